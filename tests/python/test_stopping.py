"""Work stops when it is no longer wanted, and no owner can take the whole server.

How soon work stops is judged by the processor time that the server uses afterwards, which does not
depend on the machine's load.
"""

import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from support import BIN, SPRING, eventually

import hooke
from hooke.v1 import simulation_service_pb2 as messages

ANN, BOB = "a" * 32, "b" * 32
LONG_SUM = "sum(sin(j*x) for j in 1..900000000)"
LONG_STEP = {
    "parameters": {"k": 1},
    "equations": [f"x' = k*{LONG_SUM}"],
    "initial": {"x": 1},
    "time": {"until": 1},
}
LONG_JOB = {**LONG_STEP, "optimize": {"vary": ["k"], "minimize": "x"}}
# It is quick until its event, which takes long.
LONG_EVENT = {
    "parameters": {"k": 1, "kick": 0},
    "equations": ["x'' = -k*sin(x)"],
    "initial": {"x": 1},
    "events": [{"at": 0.5, "set": {"kick": LONG_SUM}}],
    "integrator": {"method": "rk4", "dt": 0.001},
    "time": {"until": 1, "every": 0.25},
}


def cube(n, **integrator):
    """Heat in three dimensions, whose factors fill in heavily."""
    around = " + ".join(
        "u[{}][{}][{}]".format(*(f"mod({a} + {by}, {n})" if a == axis else a for a in "ijk"))
        for axis in "ijk"
        for by in (1, n - 1)
    )
    loops = " ".join(f"for {axis} in 0..{n - 1}" for axis in "ijk")
    return {
        "equations": [f"u[i][j][k]' = {n * n}*({around} - 6*u[i][j][k]) {loops}"],
        "initial": {"u[i][j][k]": "uniform(i, j, k)"},
        "integrator": integrator,
        "time": {"until": 1},
    }


def decay(states):
    return {
        "equations": [f"x[i]' = -x[i] for i in 1..{states}"],
        "initial": {"x[i]": 1},
        "integrator": {"method": "euler", "dt": 0.5},
        "time": {"until": 1},
    }


def seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def status(server, field):
    text = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", text)[1])


def compute_for(server, duration):
    goal = seconds(server) + duration
    eventually(lambda: seconds(server) >= goal)


def assert_stopped_by(server, stop, most=1.5):
    start = seconds(server)
    stop()
    last = None
    while last != (now := seconds(server)):
        assert now - start < most, "the server is still computing"
        last = now
        time.sleep(0.3)


@pytest.fixture
def command(idle_server):
    """Starts the command line on a scene, and ends it after the test."""
    started = []

    def start(name, scene, *flags):
        Path(f"{len(started)}.json").write_text(json.dumps(scene))
        arguments = [BIN / "hooke", name, f"{len(started)}.json", "--server", idle_server.address]
        started.append(subprocess.Popen([*arguments, *flags], stdout=subprocess.DEVNULL))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def owners(idle_server):
    """Starts a server with these flags, and gives a client for each of its two owners."""
    clients = []

    def start(*flags):
        Path("tokens").write_text(f"ann:{ANN}\nbob:{BOB}\n")
        idle_server.start("--tokens-file", "tokens", "--threads", "2", *flags)
        clients.extend(hooke.Client(idle_server.address, token=token) for token in (ANN, BOB))
        return clients

    yield start
    for client in clients:
        client.close()


def endless_calls(channel, count, timeout=None):
    request = messages.RunRequest(last=True)
    request.scene.equations.append(f"x' = {LONG_SUM}")
    request.scene.initial.add(name="x", value="1")
    request.scene.time.until = "1"
    run = channel.unary_stream("/hooke.v1.SimulationService/Run", type(request).SerializeToString)
    metadata = [("authorization", f"Bearer {ANN}")]
    return [run(request, timeout=timeout, metadata=metadata) for _ in range(count)]


LONG_WORK = {
    "a compiled loop": ("run", LONG_STEP),
    "an interpreted loop": ("run", {**LONG_STEP, "integrator": {"engine": "interpreted"}}),
    "nested loops": (
        "run",
        {
            "equations": ["x[i]' = sum(sin(x[i] - x[j]) for j in 1..30000) for i in 1..30000"],
            "initial": {"x[i]": "i"},
            "time": {"until": 1},
        },
    ),
    "a compile": (
        "run",
        {
            "equations": [
                "x' = " + " + ".join(f"sin({k}*x + t)/(x^2 + {k})" for k in range(1, 15000))
            ],
            "initial": {"x": 1},
            "integrator": {"engine": "compiled"},
            "time": {"until": 1},
        },
    ),
    "a factorization": ("run", cube(30, method="rodas")),
    "building a model": (
        "check",
        {**LONG_STEP, "parameters": {"k": "sum(sin(j) for j in 1..900000000)"}},
    ),
    "a gradient": ("gradient", LONG_JOB),
    "a sweep": ("sweep", LONG_STEP, "--vary", "k=1,2,3,4,5,6,7,8"),
    "strands": (
        "run",
        {
            "strands": [
                {"name": "s", "count": 2000, "particles": 50, "stretch": 1e6, "mass": 1}
                | {"from": [0, "i", 0], "to": [1, "i", 0]}
            ],
            "world": {"gravity": [0, 0, -9.81]},
            "integrator": {"solver": "cg", "solver_iterations": 10000, "solver_tolerance": 1e-15},
            "time": {"until": 1},
        },
        "--last",
    ),
}


@pytest.mark.parametrize("work", LONG_WORK.values(), ids=LONG_WORK)
def test_work_ends_with_its_caller(server, client, command, work):
    caller = command(*work)
    compute_for(server, 1)
    assert caller.poll() is None
    assert_stopped_by(server, caller.kill)
    assert client.run(SPRING).t[-1] == 1


def test_deadlines_end_many_calls_and_their_threads(idle_server, owners):
    owners()
    threads = status(idle_server, "Threads")
    with grpc.insecure_channel(idle_server.address) as channel:
        calls = endless_calls(channel, 44, timeout=1)
        assert {call.code() for call in calls} == {grpc.StatusCode.DEADLINE_EXCEEDED}
        assert_stopped_by(idle_server, lambda: None)
    eventually(lambda: status(idle_server, "Threads") < threads + 15)


@pytest.mark.parametrize("stop", ["pause", "delete"])
def test_a_playing_session_stops_inside_its_step(server, client, stop):
    session = client.session(LONG_STEP)
    session.play()
    compute_for(server, 0.5)
    assert_stopped_by(server, getattr(session, stop))


def test_a_paused_session_keeps_what_it_showed(server, client):
    session = client.session(LONG_EVENT)
    session.play()
    compute_for(server, 0.8)
    shown = session.sample()
    assert_stopped_by(server, session.pause)
    paused = session.sample()
    assert 0 < shown.t <= paused.t < 0.5
    undisturbed = client.session(LONG_EVENT)
    assert paused == undisturbed.step(to=paused.t)
    later = (paused.t + 0.5) / 2
    assert session.step(to=later) == undisturbed.step(to=later)


def test_a_session_that_is_paused_again_and_again_equals_a_run(server, client):
    scene = {
        "equations": ["x'' = -sin(x) + 1e-9*sum(sin(j*x) for j in 1..2000000)"],
        "initial": {"x": 1},
        "time": {"until": 1},
        "integrator": {"method": "dopri5", "rtol": 1e-2},
    }
    session = client.session(scene)
    for duration in (0.05, 0.2, 0.3):
        session.play(1000)
        until = time.monotonic() + duration
        eventually(lambda until=until: time.monotonic() > until)
        session.pause()
    assert session.step(to=1) == client.run(scene, last=True).row(-1)


def test_sigterm_keeps_what_was_played(idle_server, command):
    idle_server.start("--drain-seconds", "0")
    with hooke.Client(idle_server.address) as client:
        session = client.session(LONG_EVENT)
        session.play()
        job = client.submit(LONG_JOB)
        command("run", LONG_STEP)
        eventually(lambda: session.sample().t > 0.4)
        compute_for(idle_server, 1)
        shown = session.sample()
        # The process stays in /proc until it is waited for.
        assert_stopped_by(idle_server, idle_server.process.terminate)
        assert idle_server.process.wait(60) == 0
        idle_server.start()
        session.pause()
        assert session.sample().t >= shown.t
        assert job.status().state in ("queued", "running")


def test_control_loops_in_long_steps_leave_the_server_answering(server, client):
    loops = [client.control(LONG_EVENT, inputs="k", outputs=["x"], by=0.01) for _ in range(3)]

    def step_on(loop):
        with pytest.raises(hooke.Error):
            for _ in range(100):
                loop.step(1)

    with ThreadPoolExecutor(len(loops)) as pool:
        stepping = [pool.submit(step_on, loop) for loop in loops]
        try:
            compute_for(server, 1)
            assert_stopped_by(server, lambda: (client.run(SPRING), client.close()))
        finally:
            server.kill()
        for each in stepping:
            each.result()


@pytest.mark.parametrize("stop", ["cancel", "delete"])
def test_a_job_stops_inside_its_step(server, client, stop):
    job = client.submit(LONG_JOB)
    compute_for(server, 0.5)
    assert_stopped_by(server, getattr(job, stop))


def test_a_job_keeps_to_its_limit(idle_server):
    idle_server.start("--max-job-seconds", "0.5")

    def run_job():
        with pytest.raises(hooke.SimulationError, match="max-job-seconds"):
            client.submit(LONG_JOB).wait()

    with hooke.Client(idle_server.address) as client:
        assert_stopped_by(idle_server, run_job)


def test_an_owner_with_endless_calls_has_half_of_the_time(idle_server, owners):
    _, bob = owners()
    work = {**LONG_STEP, "equations": ["x' = sum(sin(j*x)/j for j in 1..2000000)"]}
    work["integrator"] = {"method": "rk4", "dt": 1}
    with grpc.insecure_channel(idle_server.address) as channel:
        start = seconds(idle_server)
        alone = bob.run(work, last=True)["x"][-1]
        cost = seconds(idle_server) - start
        calls = endless_calls(channel, 44)
        compute_for(idle_server, 0.5)
        start = seconds(idle_server)
        assert bob.run(SPRING).t[-1] == 1
        assert bob.run(work, last=True)["x"][-1] == alone
        # With one share for each call, it would take 45 times as long.
        assert seconds(idle_server) - start < 5 * cost + 1
        assert not any(call.done() for call in calls)


def test_an_owner_past_the_limit_on_long_steps_is_still_answered(idle_server, owners):
    ann, bob = owners()
    with grpc.insecure_channel(idle_server.address) as channel:
        calls = endless_calls(channel, 67)
        eventually(lambda: any(call.done() for call in calls))
        [refused] = [call for call in calls if call.done()]
        assert "limit of 66 long steps" in refused.details()
        assert ann.run(SPRING).t[-1] == bob.run(SPRING).t[-1] == 1


def test_an_owner_cannot_take_every_place_for_a_job(owners):
    ann, bob = owners()
    endless = ann.submit_all([LONG_JOB] * 6)
    assert bob.submit(SPRING).wait(60).converged
    assert [job.status().state for job in endless] == ["running"] * 2 + ["queued"] * 4
    endless[0].cancel()
    eventually(lambda: endless[2].status().state == "running")


def test_strands_keep_to_the_servers_threads(idle_server, command):
    idle_server.start("--threads", "1")
    command(*LONG_WORK["strands"])
    compute_for(idle_server, 0.5)
    start, used = time.monotonic(), seconds(idle_server)
    compute_for(idle_server, 1)
    assert seconds(idle_server) - used < 1.3 * (time.monotonic() - start)


@pytest.mark.parametrize(
    ("states", "flag", "limit", "share"),
    [(1_000_000, "--max-memory-mib", 600, 450), (20_000, "--max-owner-memory-mib", 50, 50)],
    ids=["large blocks", "small blocks"],
)
def test_an_owner_cannot_take_all_of_the_memory(idle_server, owners, states, flag, limit, share):
    ann, bob = owners(flag, str(limit))
    sessions = []
    with pytest.raises(hooke.ServerError, match=f"{share} MiB of memory for one owner"):
        for _ in range(1000):
            sessions.append(ann.session(decay(states)))
    assert bob.session(decay(20_000)).step(to=1)["x[1]"] == 0.25
    assert status(idle_server, "VmHWM") < (share + 120) << 10
    for session in sessions:
        session.delete()
    assert ann.session(decay(states)).step(to=1)["x[1]"] == 0.25


def test_factors_that_pass_the_memory_limit_are_refused_before_they_are_made(idle_server):
    idle_server.start("--max-memory-mib", "200")
    with hooke.Client(idle_server.address) as client:
        with pytest.raises(hooke.ServerError, match=r"27000 unknowns.*200 MiB.*explicit method"):
            client.run(cube(30, method="rodas"), last=True, columns=["t"])
        assert status(idle_server, "VmHWM") < 200 << 10


def test_a_factorization_that_would_take_long_is_refused(client):
    with pytest.raises(hooke.InputError, match=r"limit of \d+ operations; use an explicit"):
        client.run(cube(50, method="rodas"), last=True, columns=["t"])


@pytest.mark.parametrize(("mebibytes", "stiff"), [("1000", True), ("100", False)])
def test_auto_stays_explicit_where_factors_would_take_too_much(owners, mebibytes, stiff):
    ann, _ = owners("--max-owner-memory-mib", mebibytes)
    scene = {
        "equations": ["u[i]' = -1000*(u[i] - g) for i in 1..100000", "g' = 1"],
        "initial": {"u[i]": -0.001, "g": 0},
        "time": {"until": 0.3},
    }
    run = ann.run(scene, last=True, columns=["u[1]"])
    assert run["u[1]"][-1] == pytest.approx(0.299, abs=1e-5)
    assert (run.stats["jacobians"] > 0) == stiff


@pytest.mark.parametrize("method", ["rodas", "radau", "backward_euler"])
def test_a_jacobian_past_its_limit_is_refused_at_once(server, client, method):
    def run():
        with pytest.raises(hooke.InputError, match="Jacobian passes the limit"):
            client.run(LONG_WORK["nested loops"][1], method=method, dt=0.1, last=True)

    assert_stopped_by(server, run)


def test_a_long_row_that_has_no_derivative_is_not_refused(client):
    scene = decay(20_000)
    scene["equations"] = [
        "x[i]' = -x[i] + floor(1e-9*sum(x[j] for j in 1..20000)) for i in 1..20000"
    ]
    run = client.run(scene, method="backward_euler", last=True, columns=["x[1]"])
    assert run["x[1]"][-1] == pytest.approx(1 / 1.5**2)
