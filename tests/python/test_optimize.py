from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import BLOW_UP, EXAMPLES, SPRING, cli

import hooke

BEST_K = (2 * np.pi / 3) ** 2


def test_gradient_matches_the_closed_form():
    result = hooke.gradient(SPRING)
    assert result.cost == pytest.approx((np.cos(1) + 0.5) ** 2)
    assert result.gradient == {"k": pytest.approx(-(np.cos(1) + 0.5) * np.sin(1))}
    assert result.check_passed is None


def test_gradient_can_be_checked():
    result = hooke.gradient(SPRING, check=True)
    assert result.check_passed
    assert result.check[0]["difference"] == pytest.approx(result.gradient["k"], rel=1e-4)


def test_the_optimum_can_be_set_and_saved():
    path = EXAMPLES / "triangle.yaml"
    best = hooke.optimize(path)
    assert best.converged
    assert best.parameters["rest"].shape == (3,)
    area = hooke.run(path, set=best.parameters).last["area"]
    assert area == pytest.approx(0.2, abs=1e-6)
    best.save("tuned.yaml")
    assert Path("tuned.yaml").read_text().startswith("# Three masses")
    assert hooke.run("tuned.yaml").last["area"] == area
    with pytest.raises(OSError, match="nowhere"):
        best.save("nowhere/tuned.yaml")


def test_progress_and_history_end_at_the_result():
    seen = []
    best = hooke.optimize(SPRING, progress=seen.append)
    assert best.parameters["k"] == pytest.approx(BEST_K, rel=1e-5)
    assert seen[-1].cost == best.cost
    assert_array_equal(best.history[-1], [best.iterations, best.cost])
    assert np.all(np.diff(best.history[:, 1]) <= 0)


def test_a_fit_of_several_experiments():
    rows = [f"{who},{t},{np.exp(-k * t)}" for who, k in (("a", 1), ("b", 2)) for t in (0.5, 1, 2)]
    Path("decay.csv").write_text("who,t,x\n" + "\n".join(rows))
    fit = hooke.optimize(
        {
            "parameters": {"k": 0.5},
            "equations": ["x' = -k*x"],
            "initial": {"x": 1},
            "optimize": {"vary": {"k": {"each": True}}, "fit": {"file": "decay.csv", "by": "who"}},
        }
    )
    assert fit.parameters == {"k": pytest.approx({"a": 1, "b": 2}, rel=1e-6)}
    assert fit.standard_errors["k"]["b"] < 1e-6
    assert [(series.name, series.experiment) for series in fit.series] == [("x", "a"), ("x", "b")]
    assert_allclose(fit.series[1].residuals, [0, 0, 0], atol=1e-7)
    with pytest.warns(hooke.SimulationWarning, match="^`k` has a value for each exp") as raised:
        fit.save("tuned.yaml")
    assert len(raised) == 1
    assert hooke.check("tuned.yaml").parameters == {"k": 0.5}


def test_a_sweep_has_the_shape_of_its_grid():
    k, x = np.linspace(1, 9, 5), [1, 2, 3]
    sweep = hooke.sweep(SPRING, {"k": k, "x": x})
    assert_allclose(sweep["x"], np.outer(np.cos(np.sqrt(k)), x), atol=1e-6)
    assert list(sweep.to_pandas()) == ["k", "initial.x", "t", "x", "x'"]
    assert sweep["x"][1, 2] == hooke.run(SPRING, set={"k": 3, "x": 3}).last["x"]


def test_members_that_fail_are_never_silent():
    with pytest.warns(hooke.SimulationWarning, match="1 of 2 members failed; index 1"):
        sweep = hooke.sweep(BLOW_UP, {"x": [0.25, 1]})
    assert_allclose(sweep["x"], [0.5, np.nan], rtol=1e-6)
    assert list(sweep.failures) == [1]
    with pytest.raises(hooke.SimulationError, match="2 of 2 members failed"):
        hooke.sweep(BLOW_UP, {"x": [1, 2]})


def test_jobs_outlive_their_client(server, client):
    with hooke.Client(server.address) as first:
        ids = [job.id for job in first.submit_all([SPRING, hooke.Scene(SPRING, until=0.5)])]
    results = [client.job(id).wait() for id in ids]
    assert [best.parameters["k"] for best in results] == pytest.approx([BEST_K, 4 * BEST_K], 1e-4)
    assert results[0].history[-1, 1] == results[0].cost
    assert [(job.id, job.state) for job in client.jobs()] == [(id, "succeeded") for id in ids]
    status = client.job(ids[0]).status()
    assert status.created <= status.started <= status.ended
    client.job(ids[0]).delete()
    with pytest.raises(hooke.NotFoundError):
        client.job(ids[0])


def test_a_job_that_does_not_succeed_raises(client):
    endless = client.submit(SPRING, until=1e12)
    with pytest.raises(TimeoutError):
        endless.wait(timeout=0.05)
    assert endless.status().ended is None
    assert endless.cancel().state == "cancelled"
    with pytest.raises(hooke.SimulationError, match="was cancelled"):
        endless.wait()
    doomed = BLOW_UP | {"parameters": {"k": 1}, "optimize": {"vary": ["k"], "minimize": "k*x"}}
    with pytest.raises(hooke.SimulationError, match="`x`"):
        client.submit(doomed).wait()


def test_the_bad_scene_of_a_batch_is_named(client):
    Path("bad.yaml").write_text(SPRING.replace("-k*x", "-kk*x"))
    with pytest.raises(hooke.InputError, match="^bad.yaml:3:12: "):
        client.submit_all([SPRING, "bad.yaml"])
    assert client.jobs() == []


def drop(cost: str, world: dict[str, object]) -> dict[str, object]:
    ball = {"mass": 1, "shape": {"sphere": 0.1}}
    return {
        "parameters": {"h": 1},
        "world": {"gravity": [0, 0, -9.81]} | world,
        "bodies": [
            ball | {"name": "a", "position": [5, 0, 1]},
            ball | {"name": "b", "position": [0, 0, "h"]},
        ],
        "outputs": {"load": "b.az/9.81"},
        "time": {"until": 1},
        "optimize": {"vary": ["h"], "minimize": cost},
    }


@pytest.mark.parametrize("cost", ["highest(b.az)", "integral(load^2) + lowest(b.vz')", "b.az"])
def test_a_cost_that_misses_impacts_is_warned_of(cost: str) -> None:
    scene = drop(cost, {"ground": {"normal": [0, 0, 1]}})
    for command in (hooke.check, hooke.gradient):
        with pytest.warns(hooke.SimulationWarning) as caught:
            command(scene)
        assert sum("of `b`, which leaves out its impacts" in str(w.message) for w in caught) == 1


def test_a_cost_that_misses_no_impact_is_not() -> None:
    hooke.check(drop("highest(b.z) + b.vz", {"ground": {"normal": [0, 0, 1]}}))
    hooke.check(drop("highest(b.az)", {}))
    own = {"spheres": [{"attach": "b", "center": [0, 0, 0], "radius": 0.1}]}
    hooke.check(drop("highest(b.az)", own))


def test_an_optimum_on_a_bound_says_so() -> None:
    with pytest.warns(hooke.SimulationWarning, match="on a bound.*: `k` at its `max` of 2$"):
        best = hooke.optimize(SPRING.replace("[k]", "{k: {max: 2}}"))
    assert best.parameters["k"] == 2
    hooke.optimize(SPRING.replace("[k]", "{k: {max: 5}}"))


def test_parameters_without_effect_are_not_called_alike() -> None:
    Path("d.csv").write_text("t,x\n1,2\n2,4.1\n3,6\n")
    scene = {
        "parameters": {"speed": 1, "wind": 0, "cut": 0.5, "late": 100},
        "equations": ["x' = speed + wind"],
        "initial": {"x": 0},
        "events": [{"at": "late", "set": {"speed": "speed*cut"}}],
        "optimize": {
            "vary": {"speed": {}, "wind": {}, "cut": {}, "late": {"min": 50}},
            "fit": "d.csv",
        },
    }
    with pytest.warns(hooke.SimulationWarning) as caught:
        hooke.optimize(scene)
    idle, alike = (str(warning.message) for warning in caught)
    assert "`cut` and `late`, which have no effect" in idle
    assert "cannot tell `speed` and `wind` apart" in alike


def test_an_entry_of_a_formula_is_saved() -> None:
    scene = SPRING.replace("k: 1", "'k[i]': i for i in 1..3").replace("-k*", "-k[2]*")
    Path("s.yaml").write_text(scene.replace("vary: [k]", "vary: ['k[2]']"))
    for _ in range(2):
        cli("optimize", "s.yaml", "-o", "s.yaml")
        assert_allclose(hooke.check("s.yaml").parameters["k"], [1, BEST_K, 3], 1e-4)
        assert Path("s.yaml").read_text().count("if(") == 1
