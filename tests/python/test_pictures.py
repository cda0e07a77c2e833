"""`--plot` and `--frames`, read back as a viewer would."""

import re
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from support import BLOW_UP, EXAMPLES, SPRING, cli

SVG = "{http://www.w3.org/2000/svg}"


def draw(command, scene, *flags, status=0):
    text = scene if isinstance(scene, str) else yaml.safe_dump(scene)
    cli(command, "-", "--plot", "p.svg", *flags, input=text, status=status)
    return ET.parse("p.svg").getroot()


def texts(svg):
    return [text.text for text in svg.iter(f"{SVG}text")]


def curves(svg, panel=0):
    """The points of each path, from 0 to 1 across and up its panel."""
    box = svg.findall(f"{SVG}clipPath/{SVG}rect")[panel]
    x, y, width, height = (float(box.get(key)) for key in ("x", "y", "width", "height"))
    paths = svg.findall(f"{SVG}g")[panel]
    points = [np.array(re.findall(r"[ML](\S+) ([-\d.]+)", p.get("d")), float) for p in paths]
    return [(each - (x, y + height)) / (width, -height) for each in points]


def spread(values):
    return (values - values.min()) / np.ptp(values)


def test_a_run_is_drawn_where_its_ticks_say():
    svg = draw("run", SPRING, "--until", "6", "--columns", "x")
    ticks = [text for text in svg.iter(f"{SVG}text") if text.get("text-anchor") == "end"]
    pixels = [float(tick.get("y")) - 4 for tick in ticks]
    scale = np.polyfit(pixels, [float(tick.text.replace("−", "-")) for tick in ticks], 1)
    drawn = re.findall(r"[ML]\S+ ([\d.]+)", svg.find(f"{SVG}g/{SVG}path").get("d"))
    assert_allclose(
        np.polyval(scale, np.array(drawn, float)), np.cos(np.linspace(0, 6, 101)), 0, 2e-3
    )


@pytest.mark.parametrize("flags", [(), ("--last",)])
def test_plotting_changes_nothing_that_is_printed(flags):
    run = ("run", EXAMPLES / "bouncing_ball.yaml", *flags)
    assert cli(*run, "--plot", "p.svg").stdout == cli(*run).stdout


def test_a_long_run_makes_a_small_file_that_keeps_its_spike():
    scene = SPRING + "outputs: {spike: 'if(abs(t - 0.70001) < 4e-6, 1, 0)'}"
    svg = draw("run", scene, "--every", "1e-5", "--last", "--columns", "spike")
    assert Path("p.svg").stat().st_size < 100_000
    (curve,) = curves(svg)
    assert curve[curve[:, 1].argmax(), 0] == pytest.approx(0.7, abs=0.002)


def test_markup_stays_text_and_a_failure_is_said():
    name = '<script>alert("&")</script>'
    svg = draw("run", BLOW_UP | {"name": name}, status=1)
    assert texts(svg)[0] == f"{name} (failed)"
    assert svg.find(f".//{SVG}script") is None


@pytest.mark.parametrize("output", ["0", "1e308*cos(3*t)", "1e-310*t", "1 + 1e-15*t", "log(t - 2)"])
def test_odd_values_leave_the_drawing_finite(output):
    svg = draw("run", SPRING + f"outputs: {{odd: {output}}}")
    attributes = " ".join(value for node in svg.iter() for value in node.attrib.values())
    assert "odd" in texts(svg)
    assert not re.search("nan|inf", attributes)


def test_a_comparison_ranks_the_methods():
    svg = draw("compare", SPRING, "--methods", "rk4,euler,heun", "--dt", "0.1")
    assert [text for text in texts(svg) if text in ("rk4", "euler", "heun")][:3] == [
        "euler",
        "heun",
        "rk4",
    ]
    assert np.all(np.diff(curves(svg)[0][:, 0]) < 0)


def test_an_optimization_shows_its_cost_falling():
    svg = draw("optimize", SPRING)
    assert {"cost", "before", "after"} <= set(texts(svg))
    cost = curves(svg)[0][:, 1]
    assert len(cost) > 2
    assert np.all(np.diff(cost) <= 0)


def test_a_fit_shows_the_model_between_the_data() -> None:
    runs = {"a": (1, 1), "b": (2, 0.25)}
    rows = [
        f"{run},{size},{t},{size * np.cos(k**0.5 * t)}"
        for run, (size, k) in runs.items()
        for t in (0, 2, 4, 6, 8)
    ]
    Path("d.csv").write_text("\n".join(["run,Size,t,x", *rows]))
    scene = {
        "parameters": {"k": 0.6, "size": 5},
        "equations": ["x'' = -k*x"],
        "initial": {"x": "size"},
        "optimize": {
            "vary": {"k": {"each": True, "min": 0.2, "max": 1.1}},
            "fit": {"file": "d.csv", "by": "run"},
        },
    }
    dots_a, line_a, dots_b, line_b = curves(draw("optimize", scene))
    times = np.polyfit(dots_a[:, 0], [0, 2, 4, 6, 8], 1)
    values = np.polyfit([dots_a[0, 1], dots_b[0, 1]], [1, 2], 1)
    for line, (size, k) in zip((line_a, line_b), runs.values(), strict=True):
        t = np.linspace(0, 8, 81)
        drawn = np.interp(t, np.polyval(times, line[:, 0]), np.polyval(values, line[:, 1]))
        assert_allclose(drawn, size * np.cos(k**0.5 * t), 0, 0.02)


def test_a_sweep_shows_each_result():
    svg = draw("sweep", SPRING, "--vary", "k=1:36:36", "--columns", "x")
    assert_allclose(spread(curves(svg)[0][:, 1]), spread(np.cos(np.arange(1, 37) ** 0.5)), 0, 2e-3)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--plot", "p.png"), "ends in .svg"),
        (("--plot", "nowhere/p.svg"), "No such file"),
        (("--frames", "f.pvd"), "no particles, strands or bodies"),
    ],
)
def test_what_cannot_be_written_is_refused_at_once(flags, words):
    done = cli("run", "-", *flags, input=SPRING, status=2)
    assert words in done.stderr
    assert list(Path().iterdir()) == []


def last_frame(scene):
    """Its time, its arrays, and the standard error of the run."""
    done = cli("run", "-", "--last", "--frames", "f.pvd", input=yaml.safe_dump(scene))
    entry = ET.parse("f.pvd").findall(".//DataSet")[-1]
    head, _, data = (
        Path(entry.get("file")).read_bytes().partition(b'<AppendedData encoding="raw">\n_')
    )
    arrays = {}
    for group in ET.fromstring(head + b"</VTKFile>").find(".//Piece"):
        for array in group:
            start = int(array.get("offset")) + 8
            size = int.from_bytes(data[start - 8 : start], "little")
            values = np.frombuffer(data[start : start + size], array.get("type").lower())
            arrays[group.tag, array.get("Name")] = values
    points = arrays["Points", "position"].reshape(-1, 3)
    return float(entry.get("timestep")), points, arrays, done.stderr


def test_frames_turn_a_box():
    box = {"name": "b", "mass": 1, "shape": {"box": ["2*half", 2, 1]}}
    motion = {"velocity": [0, 0, 1], "angular_velocity": [0, 0, "pi/2"]}
    scene = {"parameters": {"half": 2}, "bodies": [box | motion], "time": {"until": 1}}
    time, points, arrays, _ = last_frame(scene)
    assert time == 1
    assert_allclose([points.min(0), points.max(0)], [[-1, -2, 0.5], [1, 2, 1.5]], atol=1e-6)
    velocities = np.cross([0, 0, np.pi / 2], points) + [0, 0, 1]
    assert_allclose(arrays["PointData", "velocity"].reshape(-1, 3), velocities, atol=1e-6)
    assert list(arrays["CellData", "part"]) == [3] * 6


def test_frames_join_strands_and_say_what_they_leave_out():
    strands = {"name": "s", "count": 2, "particles": 3, "from": ["i", 0], "to": ["i", 2]}
    _, points, arrays, errors = last_frame(
        {
            "strands": [strands | {"stretch": 1}],
            "springs": [{"between": ["s[0][j]", "s[1][j]"], "for": "j in 1..2", "stiffness": 1}],
            "world": {"spheres": [{"center": ["9 + t", 0], "radius": 1}]},
            "time": {"until": 0.1},
        }
    )
    lines = np.split(points[arrays["Lines", "connectivity"], :2], arrays["Lines", "offsets"][:-1])
    assert [line.round(9).tolist() for line in lines] == [
        [[0, 1], [1, 1]],
        [[0, 2], [1, 2]],
        [[0, 0], [0, 1], [0, 2]],
        [[1, 0], [1, 1], [1, 2]],
    ]
    assert list(arrays["CellData", "part"]) == [1, 1, 2, 2]
    assert "world.spheres[0]" in errors
