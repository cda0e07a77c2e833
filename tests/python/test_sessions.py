import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import BLOW_UP, SPRING

import hooke

CART = {
    "parameters": {"push": [0, 0]},
    "equations": ["x'' = push[0] - push[1]"],
    "initial": {"x": 0},
    "integrator": {"dt": 0.25},
    "time": {"until": 2},
    "events": [{"when": "x > 8", "stop": True}],
}


def test_steps_changes_rewinds_and_forks():
    with hooke.session(CART) as session:
        assert session.step().t == 0.25
        assert session.step(by=1, set={"push": [3, 1]})["x"] == pytest.approx(1)
        with session.fork() as copy:
            session.set({"x'": 0}, push=np.zeros(2))
            assert session.step(to=2.25)["x"] == pytest.approx(1)
            assert copy.step(4)["x"] == pytest.approx(4)
        session.rewind(0.75)
        assert dict(session.sample("x")) == pytest.approx({"t": 0.75, "x": 0.25})
        assert [each.id for each in hooke.sessions()] == [session.id]
    with pytest.raises(hooke.NotFoundError):
        session.status()


def test_bad_requests_change_nothing():
    with hooke.session(SPRING) as session:
        for wrong in ({"x": 5, "kk": 1}, {"x": 5, "k": np.inf}, {"x": "five"}):
            with pytest.raises(hooke.InputError):
                session.set(wrong)
        with pytest.raises(hooke.InputError, match="by=0.1"):
            session.step(0.1)
        with pytest.raises(hooke.InputError, match="one of"):
            session.step(to=1, by=1)
        assert dict(session.sample()) == {"t": 0, "x": 1, "x'": 0}


def test_a_watch_follows_play_to_the_end():
    with hooke.session(SPRING) as session:
        frames = session.watch("x")
        assert next(frames).t == 0
        session.play(speed=10)
        t, x = np.array([frame.array for frame in frames]).T
        assert t[-1] == 1
        assert_allclose(x, np.cos(t), atol=1e-7)
        assert session.status().state == "ended"


def test_a_failure_is_raised_by_step_and_by_watch():
    with hooke.session(BLOW_UP) as session:
        with pytest.raises(hooke.SimulationError, match="`x`"):
            session.step(to=2)
        with pytest.raises(hooke.SimulationError, match="`x`"):
            list(session.watch())


def test_a_session_rides_out_a_restart(server, client):
    with client.session(CART, keep=True) as session:
        session.step(4, set={"push[0]": 2})
        frames = session.watch()
        assert next(frames).t == 1
        server.kill()
        restart = threading.Timer(0.2, server.start)
        restart.start()
        assert session.step(4)["x"] == pytest.approx(4)
        assert next(frames).t == 2
        restart.join()
    with client.attach(session.id) as again:
        assert again.status().steps == 8
    assert len(client.sessions()) == 1


def test_patience_ends(server):
    with hooke.Client(server.address, patience=0.2) as client:
        session = client.session(CART)
        server.kill()
        with pytest.raises(hooke.ServerError, match="lost the server at unix:"):
            session.step()


def test_a_session_is_optimized_from_where_it_stands():
    with hooke.session(SPRING) as session:
        session.set(x=0.6)
        best = session.optimize(apply=True)
        assert best.parameters["k"] == pytest.approx(np.arccos(-0.5 / 0.6) ** 2, rel=1e-4)
        assert session.step(to=1)["x"] == pytest.approx(-0.5, abs=1e-5)


def test_a_control_loop_on_a_scene():
    with hooke.control(CART, "push", ["x", "x'"], by=1) as loop:
        assert (loop.input_sizes, loop.outputs) == ({"push": 2}, ("x", "x'"))
        assert_allclose(loop.step([3, 1]).outputs, [1, 2])
        with pytest.raises(hooke.InputError):
            loop.step([1, 2, 3])
        assert loop.step().at_until
        end = loop.step()
        assert end.stopped
        assert end.t == pytest.approx(np.sqrt(8))
        assert_allclose(loop.reset({"x": 3}).outputs, [3, 0])
    with pytest.raises(hooke.ServerError, match="has ended"):
        loop.step()


def test_a_control_loop_leaves_its_steps_in_a_session(server, client):
    session = client.session(CART)
    with session.control("push[0]", "x", steps=4) as loop:
        loop.step(2)
    server.kill()
    server.start()
    assert session.sample()["x"] == pytest.approx(1)


def test_a_control_loop_reports_failures():
    with pytest.raises(hooke.InputError, match="`psh`"):
        hooke.control(CART, "psh")
    with hooke.control(BLOW_UP, by=2) as loop:
        with pytest.raises(hooke.SimulationError, match="`x`"):
            loop.step()
        assert loop.reset().t == 0


def test_a_control_loop_can_reset_a_session_that_has_failed():
    with hooke.session(BLOW_UP) as session:
        with pytest.raises(hooke.SimulationError):
            session.step(to=2)
        with pytest.warns(hooke.SimulationWarning, match="has failed.*`x`"):
            loop = session.control(outputs="x", by=0.5)
        with loop:
            assert loop.reset().t == 0
            assert_allclose(loop.step().outputs, [2], rtol=1e-6)


def test_a_step_that_fails_keeps_its_warnings():
    unstable = {"equations": ["x' = -1000*x"], "initial": {"x": 1}}
    with (
        hooke.session(unstable, method="euler", dt=0.1) as session,
        pytest.warns(hooke.SimulationWarning),
        pytest.raises(hooke.SimulationError),
    ):
        session.step(1000)


def test_errors_name_the_argument():
    with hooke.session(SPRING) as session:
        for start, wrong in {
            "set: ": lambda: session.step(set={"q": 1}),
            "vary: ": lambda: hooke.sweep(SPRING, {"q": [1]}),
            "inputs: ": lambda: session.control("q"),
            "outputs: ": lambda: session.control("k", "q"),
            "steps: it is 0": lambda: session.control(steps=0),
            "by: it is -1": lambda: session.control(by=-1),
            "speed: it is 0": lambda: session.play(0),
        }.items():
            with pytest.raises(hooke.InputError, match=f"^{start}"):
                wrong()
    with pytest.raises(hooke.InputError, match="give `until`") as raised:
        hooke.run({"equations": ["x' = 1"], "initial": {"x": 0}})
    assert "--" not in str(raised.value)


def test_a_change_without_effect_is_warned_of_once() -> None:
    scene = {
        "parameters": {
            "seed_size": 1,
            "x0": "2*seed_size",
            "base": 1,
            "k": "2*base",
            "both": 1,
            "edge": 9,
            "due": 9,
            "kick": 1,
            "scale": 1,
            "target": 1,
        },
        "discrete": {"count": 0},
        "equations": ["x' = if(x < edge, -k*x, 0) + both"],
        "initial": {"x": "x0 + both"},
        "events": [{"at": "due", "set": {"x": "kick"}}],
        "outputs": {"y": "scale*x"},
        "optimize": {"vary": ["base"], "minimize": "integral((x - target)^2)"},
    }
    with hooke.session(scene) as session:
        session.set(base=2, k=3, both=2, edge=8, due=8, kick=2, scale=2, target=2, count=1)
        with pytest.warns(hooke.SimulationWarning, match="setting `x0` has no effect"):
            session.set(x0=100)
        assert session.sample()["x"] == 3
        session.set(x0=50)
        with pytest.warns(hooke.SimulationWarning, match="setting `seed_size` has no effect"):
            session.step(by=0.1, set={"seed_size": 5})


def test_a_fit_uses_the_measurements_in_its_window() -> None:
    Path("d.csv").write_text("t,x\n0.5,77\n2,3\n3,5\n4,99\n9,99\n")
    scene = {
        "parameters": {"speed": 1},
        "equations": ["x' = speed"],
        "initial": {"x": 0},
        "optimize": {"vary": ["speed"], "fit": "d.csv"},
    }
    with hooke.session(scene) as session:
        session.step(to=1)
        for best in (session.optimize(by=2), session.optimize(to=3.5)):
            assert best.parameters["speed"] == pytest.approx(2)
            assert best.cost == pytest.approx(0, abs=1e-12)
        with pytest.raises(hooke.InputError, match="nothing is measured from t = 1 to 1.5"):
            session.optimize(by=0.5)
