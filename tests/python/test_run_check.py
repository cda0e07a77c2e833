"""A checked run's verdict, beside the true error where that has a closed form."""

import numpy as np
import pytest
from support import SPRING, cli

import hooke

LORENZ = """
equations: [x' = 10*(y - x), y' = x*(28 - z) - y, z' = x*y - 8/3*z]
initial: {x: 1, y: 1, z: 1}
"""
OSCILLATOR = "equations: [x'' = -x]\ninitial: {x: 1}\ntime: {until: 10}\n"


@pytest.mark.parametrize(
    "integrator",
    [
        "rtol: 1e-4",
        "method: radau, rtol: 1e-6",
        "method: euler, dt: 0.001",
        "method: verlet, dt: 0.01",
        "dt: 0.05",
        "dt: 0.001, precision: float",
    ],
)
@pytest.mark.parametrize("until", [10, -10])
def test_the_error_is_the_true_one(integrator, until):
    run = hooke.run(OSCILLATOR + f"integrator: {{{integrator}}}", until=until, check=True)
    error = max(abs(run["x"] - np.cos(run.t)).max(), abs(run["x'"] + np.sin(run.t)).max())
    assert run.check["passed"]
    assert run.check["lost_time"] is None
    assert run.check["error"] == pytest.approx(error, rel=0.1)
    assert run.check["digits"] == int(-np.log10(run.check["error"]))


def test_a_check_changes_no_sample():
    plain = hooke.run(LORENZ, until=5)
    assert plain.check is None
    assert (hooke.run(LORENZ, until=5, check=True).array == plain.array).all()
    last = hooke.run(LORENZ, until=5, last=True, columns="y", check=True)
    assert last.array.tolist() == [[5, plain.last["y"]]]
    assert last.check["column"] == "y"


def test_the_tightest_run_is_compared_with_a_looser_one():
    check = hooke.run(OSCILLATOR, rtol=1e-14, atol=1e-16, check=True).check
    assert "rtol 1e-13" in check["summary"]
    assert 11 <= check["digits"] < 15


def test_the_time_is_that_at_which_the_digits_go():
    # Euler's method gives this orbit the radius exp(dt*t/2), which is 1.11 at t = 21.
    with pytest.warns(UserWarning, match="no digit of"):
        check = hooke.run(OSCILLATOR, until=50, method="euler", dt=0.01, check=True).check
    assert (check["passed"], check["digits"]) == (False, 0)
    assert 18 < check["lost_time"] < 23


@pytest.mark.parametrize(
    "scene",
    [
        # Each sample falls on a jump.
        "equations: [x' = cos(x)]\ninitial: {x: 0}\n"
        "events: [{when: x > asin(tanh(0.1)), set: {x: 0}}]\ntime: {until: 2, every: 0.1}",
        "equations: [y'' = -1]\ninitial: {y: 1}\n"
        "events: [{when: y < 0, stop: true}]\ntime: {until: 9}",
        "equations: [x'' = -x - x']\ninitial: {x: 1}\ntime: {until: 200}",
        OSCILLATOR + "outputs: {drift: x^2 + x'^2 - 1, rounding: sin(x)^2 + cos(x)^2 - 1}",
    ],
)
def test_sound_runs_raise_no_alarm(scene):
    assert hooke.run(scene, check=True).check["digits"] >= 5


@pytest.mark.filterwarnings("ignore")
def test_a_small_column_is_judged_by_its_own_size():
    scene = "equations: [T' = 0, q'' = -q]\ninitial: {T: 300, q: 1e-18}\ntime: {until: 30}"
    check = hooke.run(scene, method="euler", dt=0.1, check=True).check
    assert not check["passed"]
    assert check["column"].startswith("q")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("pressure", [1, 101325, 1e20])
def test_another_columns_units_do_not_change_the_verdict(pressure):
    scene = f"equations: [P' = 0, q' = 100*(exp(-50*t) - q)]\ninitial: {{P: {pressure}, q: 0}}"
    check = hooke.run(scene, until=1, method="euler", dt=0.019, check=True).check
    assert (check["passed"], check["column"]) == (False, "q")


@pytest.mark.filterwarnings("ignore")
def test_a_run_that_steps_over_a_blow_up_does_not_pass():
    scene = "equations: [x' = x^2]\ninitial: {x: 1}\ntime: {until: 1.5, every: 1.5}"
    check = hooke.run(scene, method="euler", dt=0.1, check=True).check
    assert not check["passed"]
    assert 1 < check["lost_time"] <= 1.5


def test_the_command_line_says_the_verdict(tmp_path):
    (tmp_path / "spring.yaml").write_text(SPRING)
    (tmp_path / "lorenz.yaml").write_text(LORENZ)
    assert "digits hold" in cli("run", tmp_path / "spring.yaml", "--check").stderr
    lost = cli("run", tmp_path / "lorenz.yaml", "--until=60", "--last", "--check", status=1)
    assert "holds from t = " in lost.stderr
    assert lost.stdout.splitlines()[1].startswith("60,")
