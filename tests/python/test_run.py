import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal
from support import BLOW_UP, EXAMPLES, SPRING, call, cli, eventually

import hooke


def test_run_matches_the_closed_form():
    run = hooke.run(SPRING, set={"k": np.float32(4)}, until="pi", every=0.1)
    assert run.columns == ("t", "x", "x'")
    assert run.t[-1] == np.pi
    assert_allclose(run["x"], np.cos(2 * run.t), atol=1e-7)
    assert run.last["x'"] == pytest.approx(0, abs=1e-6)
    assert run.stats["steps"] > 0


def test_every_form_of_a_scene_gives_the_command_lines_bits():
    path = EXAMPLES / "triangle.yaml"
    printed = np.loadtxt(io.StringIO(cli("run", path).stdout), delimiter=",", skiprows=1)
    text = path.read_text()
    Path("wide.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    for source in (path, str(path), text, yaml.safe_load(text), "wide.yaml", hooke.Scene(path)):
        assert_array_equal(hooke.run(source), printed)


def test_pandas_gets_a_copy_with_the_same_columns():
    run = hooke.run(SPRING)
    frame = run.to_pandas()
    assert list(frame) == ["t", "x", "x'"]
    assert_array_equal(frame["x'"], run["x'"])
    frame.iloc[0, 1] = 7
    assert run["x"][0] == 1


def test_arrays_come_in_their_shape():
    run = hooke.run(
        {
            "equations": ["u[i][j]' = 10*i + j for i in 0..1 for j in 1..3"],
            "initial": {"u[i][j]": 0},
            "time": {"until": 1, "every": 1},
        }
    )
    assert_allclose(run["u"], [np.zeros((2, 3)), [[1, 2, 3], [11, 12, 13]]])
    assert_allclose(run.last["u[*][2]"], [2, 12])
    assert_allclose(run[["u[1][3]", "t"]], [[0, 0], [13, 1]])
    with pytest.raises(KeyError, match="no column `w`; there are t, u"):
        run["w"]


def test_rows_larger_than_a_message_are_joined():
    scene = {
        "equations": ["u[i]' = i for i in 0..149999"],
        "initial": {"u[i]": 0},
        "integrator": {"method": "euler", "dt": 1},
        "time": {"until": 2, "every": 1},
    }
    expected = np.outer([0, 1, 2], np.arange(150000))
    assert_array_equal(hooke.run(scene).array[:, 1:], expected)
    assert_array_equal(np.vstack(list(hooke.stream(scene)))[:, 1:], expected)


def test_columns_last_and_an_abandoned_stream():
    run = hooke.run(SPRING, columns="x'", last=True)
    assert run.columns == ("t", "x'")
    assert_allclose(run.array, [[1, -np.sin(1)]], atol=1e-7)
    assert next(hooke.stream(SPRING, until=1e12, every=0.01)).t[0] == 0


def test_data_files_are_relative_to_the_scene_and_numpy_may_fill_a_dict():
    Path("in").mkdir()
    Path("in/push.csv").write_text("t;push\n0;0\n2;1,5\n")
    Path("in/s.yaml").write_text(
        "tables: {push: {file: push.csv}}\nequations: x' = push(t)\ninitial: {x: 0}\n"
    )
    assert hooke.run("in/s.yaml", until=2).last["x"] == pytest.approx(1.5)
    scene = yaml.safe_load(Path("in/s.yaml").read_text())
    scene["tables"]["push"] = {"x": np.arange(3), "y": np.array([0, 1e-7, 0])}
    assert hooke.run(scene, until=2, atol=1e-20).last["x"] == pytest.approx(1e-7, abs=1e-15)


@pytest.mark.parametrize("wrong", [("initial", "intial"), ("-k*x", "-kk*x"), ("{x: 1}", "{x: 1")])
def test_errors_in_a_file_are_the_command_lines(wrong):
    Path("bad.yaml").write_text(SPRING.replace(*wrong))
    with pytest.raises(hooke.InputError, match=r"^bad.yaml:\d+:\d+: ") as caught:
        hooke.run("bad.yaml")
    assert str(caught.value) == cli("run", "bad.yaml", status=2).stderr.rstrip("\n")


def test_a_scene_outlives_its_file():
    Path("s.yaml").write_text(SPRING.replace("-k*x", "-kk*x"))
    scene = hooke.Scene("s.yaml")
    Path("s.yaml").unlink()
    with pytest.raises(hooke.InputError, match="^s.yaml:3:12: "):
        hooke.run(scene, until=2)


@pytest.mark.parametrize(
    ("scene", "options", "words"),
    [
        ("missing.yaml", {}, "missing.yaml.*No such file"),
        (SPRING, {"set": {"kk": 1}}, r"set\['kk'\]: .*did you mean `k`"),
        (SPRING, {"set": {"k": float("nan")}}, r"set\['k'\]: expected a finite number"),
        (SPRING, {"dt": -1}, "^dt=-1: "),
        (SPRING, {"method": "rk5"}, "^method=rk5: "),
        (SPRING, {"columns": ["y"]}, "`y`"),
        ({"parameters": {"k": {1, 2}}}, {}, r"scene\['parameters'\]\['k'\]: .* set"),
    ],
)
def test_bad_input_names_its_place(scene, options, words):
    with pytest.raises(hooke.InputError, match=words):
        hooke.run(scene, **options)


def test_a_parameter_as_a_keyword_gets_advice():
    with pytest.raises(TypeError, match="set={'k'"):
        hooke.run(SPRING, k=4)


def test_a_failed_run_raises_and_keeps_its_good_samples():
    with pytest.raises(hooke.SimulationError, match="`x`") as caught:
        hooke.run(BLOW_UP)
    assert_allclose(caught.value.samples["x"][:4], [1, 4 / 3, 2, 4], rtol=1e-6)


def test_warnings_point_at_the_caller():
    with pytest.warns(hooke.SimulationWarning, match="drift") as raised:
        run = hooke.run(SPRING + "conserved: x^2 + x'^2", method="euler", dt=0.1)
    assert raised[0].filename == __file__
    assert run.warnings == [str(warning.message) for warning in raised]


def test_check_and_compare():
    model = hooke.check(EXAMPLES / "triangle.yaml")
    assert (model.state_count, model.dt) == (12, 0.001)
    assert_allclose(model.parameters["rest"], [0.1, 0.1, 0.1 * np.sqrt(2)])
    rows = hooke.compare(SPRING, ["euler", "rk4"], dt=0.02)
    assert [round(row.order) for row in rows.values()] == [1, 4]
    printed = cli("compare", "-", "--methods=euler", "--dt=0.02", "--format=json", input=SPRING)
    assert rows["euler"].reference == yaml.safe_load(printed.stdout)["reference"]
    assert hooke.check(SPRING.replace("-k*x", "-k*sign(x)")).switch_count > 0
    assert hooke.check(SPRING).switch_count == 0


def test_threads_share_a_client():
    scene = hooke.Scene(SPRING)
    with ThreadPoolExecutor(4) as pool:
        ends = list(pool.map(lambda w: hooke.run(scene, set={"k": w * w}).last["x"], range(12)))
    assert_allclose(ends, np.cos(range(12)), atol=1e-6)


FORK = f"""
import hooke, multiprocessing
def end(until):
    try:
        return round(hooke.run({SPRING!r}, until=until).last["x"], 3)
    except hooke.InputError as error:
        return error.metadata["field"]
def in_children():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*pool.map(end, [1, 2, "oops"]), end(3))
try:
    hooke.run({BLOW_UP!r})
except hooke.SimulationError as error:
    kept = error
in_children()
frames = hooke.session({SPRING!r}).watch()
next(frames)
in_children()
"""


def test_a_forked_child_works_even_beside_an_open_call():
    lines = call(sys.executable, "-c", FORK, timeout=100).stdout.splitlines()
    assert lines == ["0.54 -0.416 time.until -0.99"] * 2


def children(parent):
    lists = Path(f"/proc/{parent}/task").glob("*/children")
    return [int(child) for listed in lists for child in listed.read_text().split()]


def runs(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_the_programs_end_with_a_python_that_is_killed():
    code = f"import hooke; hooke.run({SPRING!r}); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as python:
        python.stdout.readline()
        started = children(python.pid)
        python.kill()
    assert len(started) == 2
    eventually(lambda: not any(map(runs, started)))


def test_a_private_server_that_dies_is_reported_and_replaced():
    hooke.Scene(SPRING)
    before = children(os.getpid())
    with hooke.Client() as client:
        session = client.session(SPRING)
        (process,) = set(children(os.getpid())) - set(before)
        os.kill(process, 9)
        with pytest.raises(hooke.ServerError, match="private server was ended by signal 9"):
            session.step()
        assert client.run(SPRING).t[-1] == 1
    assert set(children(os.getpid())) == set(before)


def test_what_is_missing_is_named(monkeypatch, tmp_path):
    with pytest.raises(hooke.ServerError, match="cannot reach a hooke server at unix:none"):
        hooke.Client("unix:none").run(SPRING)
    monkeypatch.setenv("HOOKE_BIN", str(tmp_path))
    with pytest.raises(hooke.ServerError, match="has no program `hooke-server`"):
        hooke.Client().run(SPRING)


def test_doubtful_thousands_are_refused() -> None:
    Path("d.csv").write_text("t;x\n0;900\n1;990\n2;1.089\n3;1.198\n")
    Path("s.yaml").write_text(SPRING + "tables: {a: {file: d.csv}}")
    with pytest.raises(hooke.InputError, match="d.csv:4:3: `1.089` .* thousands separator"):
        hooke.run(hooke.Scene("s.yaml"), until=2)


def test_a_table_reads_dates_and_leaves_out_totals() -> None:
    Path("d.csv").write_text("Date,a (l/h),b\n2024-02-28,1,2\n2024-03-01,3,2\nTotal,4,4\n")
    Path("s.yaml").write_text(
        "tables: {a: {file: d.csv, unit: h}, b: {file: d.csv}}\n"
        "equations: v' = a(t) + b(t)\ninitial: {v: 0}"
    )
    assert cli("check", "s.yaml").stderr.count("warning: d.csv:4:1: this row sums up") == 1
    with pytest.warns(hooke.SimulationWarning, match="d.csv:4:1: this row sums up") as caught:
        result = hooke.run(hooke.Scene("s.yaml"), until=48)
    assert len(caught) == 1
    assert result["v"][-1] == pytest.approx(4 * 48)


def test_a_name_in_the_wrong_place_is_shown_the_right_one() -> None:
    with pytest.raises(hooke.InputError, match="matches `k`.* add it to the scene's `outputs`"):
        hooke.run(SPRING, columns="k")
    with pytest.raises(hooke.InputError, match="`lbfgs` is an optimizer.*`optimize.method`"):
        hooke.optimize(SPRING, method="lbfgs")
