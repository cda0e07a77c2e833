"""A session is the same simulation as a run, and its stored state is its record."""

import pytest
from support import EXAMPLES, eventually

import hooke

LORENZ = {
    "equations": ["x' = 10*(y - x)", "y' = x*(28 - z) - y", "z' = x*y - 8/3*z"],
    "initial": {"x": 1, "y": 1, "z": 1},
    "time": {"until": 40, "every": 0.125},
}
# Its checkpoints are too large to be taken at every commit.
LARGE = {
    "equations": ["u[i]' = sin(i*t + u[i]) for i in 1..20000"],
    "initial": {"u[i]": 0},
    "integrator": {"method": "rk4", "dt": 0.125},
}
SCENES = {
    "auto": LORENZ,
    **{m: {**LORENZ, "integrator": {"method": m}} for m in ("dop853", "rodas", "radau")},
    **{m: {**LORENZ, "integrator": {"method": m, "dt": 0.007}} for m in ("rk4", "abm4")},
    **{name: EXAMPLES / f"{name}.yaml" for name in ("double_pendulum", "bouncing_ball", "dice")},
}
each_scene = pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)


def stamp_as_another_build(server):
    # Of two values of a field, protobuf keeps the last. This is `build: "other"`.
    stamped = "CAST(checkpoint || x'2a05' || 'other' AS BLOB)"
    server.sql(f"UPDATE session_history SET checkpoint = {stamped}")


def ends_with_state(server, session):
    [(stored,)] = server.sql(
        "SELECT checkpoint NOT NULL FROM session_history WHERE session = ? "
        "ORDER BY position DESC LIMIT 1",
        f"sessions/{session.id}",
    )
    return stored


@each_scene
def test_a_stepped_session_passes_through_the_samples_of_a_run(server, client, scene):
    run = client.run(scene)
    session = client.session(scene)
    for number in (1, len(run) // 3, len(run) // 2, len(run) - 1):
        sample = run.row(number)
        session.step(by=0.37 * (sample.t - session.status().t))
        assert session.step(to=sample.t) == sample
    session.rewind(0.123 * run.last.t)
    session.step(2)
    with pytest.raises(hooke.InputError):
        session.set(unknown=1)
    with session.control(by=0.0123 * run.last.t) as loop:
        for _ in range(10):
            loop.step()
    server.kill()
    server.start()
    assert session.fork().step(to=run.last.t) == run.last


@each_scene
def test_a_played_and_watched_session_ends_where_a_run_does(client, scene):
    end = client.run(scene, last=True).last
    session = client.session(scene)
    session.play(4 * end.t)
    frames = list(session.watch())
    assert frames[-1] == end
    stepped = client.session(scene)
    for frame in frames:
        assert stepped.step(to=frame.t) == frame


def test_a_playing_session_keeps_few_of_its_states(server, client):
    scene = {**LORENZ, "time": {"until": 1e6}}
    session = client.session(scene)
    session.play(5)
    eventually(lambda: server.sql("SELECT updates FROM sessions")[0][0] >= 5)
    server.kill()
    assert ends_with_state(server, session)
    assert server.sql("SELECT count(*) FROM session_history")[0][0] <= 3
    server.start()
    session.pause()
    stepped = client.session(scene)
    earlier = stepped.step(to=session.status().t / 2)
    assert stepped.step(to=session.status().t) == session.sample()
    session.rewind(earlier.t)
    assert session.sample() == earlier


def test_a_history_at_its_limit_drops_states_before_rows(idle_server):
    idle_server.start("--max-history-mib", "1")
    with hooke.Client(idle_server.address) as client:
        scene = {**LARGE, "equations": ["u[i]' = sin(i*t + u[i]) for i in 1..2000"]}
        session = client.session(scene)
        shown = [session.step(by=0.3, set={"u[1]": step}) for step in range(60)]
        [(states, size)] = idle_server.sql(
            "SELECT count(checkpoint), total(length(checkpoint)) FROM session_history"
        )
        assert 5 < states < 40 and size < 2**20
        for sample in (shown[30], shown[1]):
            session.rewind(sample.t - 0.01)
            assert session.step(to=sample.t) == sample


def test_another_build_shows_the_same_state_and_goes_on_from_it(server, client):
    session = client.session(LORENZ)
    shown = {t: session.step(to=t) for t in (29, 30)}
    stepped = session.step(30)
    later = session.fork().step(by=0.5)
    server.kill()
    stamp_as_another_build(server)
    server.start()
    assert session.sample() == stepped
    assert session.status().note is None
    assert session.step(by=0.5) == pytest.approx(later, abs=1e-5)

    # Counted from the start, or by the other build's steps, it would be somewhere else by now.
    session.rewind(stepped.t)
    assert session.sample() == stepped
    session.rewind(30)
    assert session.sample() == shown[30]
    session.rewind(29.5)
    assert session.step(to=30) == pytest.approx(shown[30], abs=1e-5)


def test_a_large_state_is_replayed_after_a_kill(server, client):
    session = client.session(LARGE)
    session.step(2, set={"u[7]": 1})
    shown = session.step(by=0.01)
    server.kill()
    assert not ends_with_state(server, session)
    server.start()
    assert session.sample() == shown
    assert session.status().note is None

    server.kill()
    stamp_as_another_build(server)
    server.start()
    assert session.sample() == pytest.approx(shown, abs=1e-12)
    assert "recomputed from t = 0 to 0.26" in session.status().note
    assert ends_with_state(server, session)


def test_a_large_state_is_stored_at_a_clean_stop(server, client):
    session = client.session(LARGE)
    session.step(1)
    copy = session.fork()
    undone = client.session(LARGE)
    for each in (session, undone):
        each.step(to=0.3)
    with pytest.raises(hooke.InputError):
        undone.step(to=0.2, set={"u[1]": 5})
    shown = [each.sample() for each in (session, copy)]
    server.stop()
    assert all(ends_with_state(server, each) for each in (session, copy, undone))
    stamp_as_another_build(server)
    server.start()
    assert [each.sample() for each in (session, copy)] == shown
    assert undone.sample() == shown[0]
    assert all(status.note is None for status in client.sessions())


def test_a_large_state_is_stored_when_its_session_leaves_memory(idle_server):
    idle_server.start("--idle-seconds", "1")
    with hooke.Client(idle_server.address) as client:
        session = client.session(LARGE)
        session.step(1)
        eventually(lambda: ends_with_state(idle_server, session))
