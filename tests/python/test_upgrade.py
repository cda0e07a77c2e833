"""Stores that earlier releases and other processors wrote open whole. They are in tests/stores."""

import json
import math
import re
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from support import PROJECT, SPRING, cli, eventually

import hooke
from hooke.v1 import job_service_pb2, session_service_pb2

STORES = PROJECT / "tests/stores"


def restore(server, name):
    """Gives `server` a store, and returns what its writer showed of it."""
    with closing(sqlite3.connect(server.folder / "hooke.db")) as store:
        store.executescript((STORES / name / "store.sql").read_text())
    if (STORES / name / "shown.json").exists():
        return json.loads((STORES / name / "shown.json").read_text())
    # Each session has three lines: its id, its sample, and a later one.
    lines = (STORES / name / "sessions.txt").read_text().splitlines()
    return {
        lines[i]: (json.loads(lines[i + 1]), json.loads(lines[i + 2]))
        for i in range(0, len(lines), 3)
    }


def dump(server):
    with closing(sqlite3.connect(server.folder / "hooke.db")) as store:
        return list(store.iterdump())


def has_unknown_fields(message):
    size = message.ByteSize()
    message.DiscardUnknownFields()
    return len(message.SerializeToString()) != size


@pytest.fixture
def client(idle_server):
    """It connects when it is first used."""
    with hooke.Client(idle_server.address) as client:
        yield client


@pytest.fixture
def varied(idle_server):
    """The sessions of a store of 0.2.0, by name. Its jobs, which would compute, are cancelled."""
    shown = restore(idle_server, "format2_varied")
    idle_server.sql("UPDATE jobs SET state = ?", job_service_pb2.JOB_STATE_CANCELLED)
    return shown["sessions"]


def test_the_sessions_of_0_2_0_keep_their_times_changes_and_states(idle_server, client, varied):
    ball = f"sessions/{varied['ball']['id']}"
    rows = "SELECT session, position, progress, entry, checkpoint FROM session_history"
    history = idle_server.sql(f"{rows} WHERE session != ?", ball)
    idle_server.start()
    assert set(history) <= set(idle_server.sql(rows))
    listed = {status.label: status for status in client.sessions()}
    assert {name: s.id for name, s in listed.items()} == {n: s["id"] for n, s in varied.items()}

    for name in ("spring", "new", "backward", "checkpointed", "played", "anchored", "failed"):
        old = varied[name]
        assert (listed[name].state, listed[name].t) == (old["state"], old["t"]), name
        tolerance = 0 if name in ("new", "anchored", "failed") else 1e-7
        sample = client.attach(old["id"]).sample()
        assert sample == pytest.approx(old["sample"], abs=tolerance), name
    assert listed["stopped"].state == "ended"
    assert listed["stopped"].t == pytest.approx(math.pi / 2, abs=1e-7)
    playing = client.attach(varied["playing"]["id"])
    eventually(lambda: playing.status().t > listed["playing"].t > varied["playing"]["t"])

    assert "recomputed from t = 0 to 2.2033" in listed["spring"].note
    assert "recomputed from t = 60 to 60.001" in listed["checkpointed"].note
    assert listed["new"].note is None and listed["failed"].note is None
    shown = cli("session", "show", listed["spring"].id, "--server", idle_server.address)
    assert listed["spring"].note in shown.stderr

    request = session_service_pb2.GetSessionRequest(
        name=f"sessions/{listed['spring'].id}", with_scene=True
    )
    response = client._connect().call(request, session_service_pb2.GetSessionResponse)
    assert list(response.scene.equations) == ["x'' = -k*x"]
    assert not has_unknown_fields(response)

    spring = client.attach(listed["spring"].id)
    spring.rewind(1.5)  # Its stiffness became 4 at t = 1.
    assert spring.sample()["x"] == pytest.approx(math.cos(1) ** 2 - math.sin(1) ** 2 / 2, abs=1e-7)
    spring.rewind(0.5)
    assert spring.step(to=2)["x"] == pytest.approx(math.cos(2), abs=1e-7)


def test_a_session_that_stood_on_an_event_stands_on_it_again(idle_server, client):
    shown = restore(idle_server, "format2_events")["sessions"]
    idle_server.start()
    assert len(shown) == 12
    shifts = set()
    for name, old in shown.items():
        session = client.attach(old["id"])
        assert session.status().state == old["state"], name
        assert session.sample() == pytest.approx(old["sample"], abs=1e-7), name
        assert session.sample()["hits"] == 1, name
        shifts.add(session.status().t - old["t"])
        session.rewind(1.5)
        assert session.sample()["hits"] == 0, name
    assert any(shifts)


def test_an_owner_gets_what_was_stored_under_an_escaped_name(idle_server, varied, monkeypatch):
    stored = {
        "spring": r"ann\+lab",
        "new": "ann+lab",
        "backward": r"LAB\bob",
        "failed": r"LAB\\bob",
    }
    for name, owner in stored.items():
        session = f"sessions/{varied[name]['id']}"
        idle_server.sql("UPDATE sessions SET owner = ? WHERE name = ?", owner, session)
    idle_server.sql("UPDATE jobs SET owner = ?", stored["spring"])
    monkeypatch.setenv("HOOKE_SERVER_TOKENS", r"ann+lab:a,LAB\bob:b")
    idle_server.start()
    ann, bob = (hooke.Client(idle_server.address, token=token) for token in "ab")
    assert {status.label for status in ann.sessions()} == {"spring", "new"}
    assert {status.label for status in bob.sessions()} == {"backward", "failed"}
    assert ann.jobs() and not bob.jobs()


def test_a_replay_that_now_fails_leaves_the_last_good_state(idle_server, client, varied):
    idle_server.start()
    ball = client.attach(varied["ball"]["id"])
    status, sample = ball.status(), ball.sample()
    assert status.state == "failed"
    # The bounces pile up at (1 + e)/(1 - e) times the first fall, or sooner with coarse steps.
    assert 3 < status.t / math.sqrt(2 / 11.7) < 1.7 / 0.3
    assert sample["y"] == pytest.approx(0, abs=1e-6)
    assert "t = 186 before. These changes were not applied: g = 1 at t = 100" in status.note
    idle_server.kill()
    idle_server.start()
    assert (ball.status(), ball.sample()) == (status, sample)
    ball.rewind(0.31)
    assert (ball.status().state, ball.status().note) == ("paused", None)
    assert ball.sample()["y'"] == pytest.approx(-11.7 * 0.31)


@pytest.mark.parametrize(
    ("event", "format_left"),
    [
        ("UPDATE ON job_scenes", 2),
        ("INSERT ON session_history WHEN new.progress > 60", 3),
    ],
    ids=["rewriting", "recomputing"],
)
def test_a_migration_survives_a_kill_midway(idle_server, client, varied, event, format_left):
    def still_sessions():
        return {
            status.label: (status, dict(client.attach(status.id).sample()))
            for status in client.sessions()
            if status.state != "playing"
        }

    shutil.copy(idle_server.folder / "hooke.db", "old.db")
    idle_server.start()
    undisturbed = still_sessions()
    idle_server.stop()
    shutil.copy("old.db", idle_server.folder / "hooke.db")
    before = dump(idle_server)

    # The trigger writes more than SQLite's cache holds, and then computes for ever.
    idle_server.sql("CREATE TABLE ballast (bytes)")
    idle_server.sql(f"""
        CREATE TRIGGER stall BEFORE {event} BEGIN
          INSERT INTO ballast VALUES (randomblob(8000000));
          SELECT count(*) FROM (WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x FROM c)
                                SELECT x FROM c);
        END""")
    idle_server.launch()
    journal = idle_server.folder / "hooke.db-wal"
    eventually(lambda: journal.exists() and journal.stat().st_size > 4e6)
    idle_server.kill()
    idle_server.sql("DROP TRIGGER stall")
    idle_server.sql("DROP TABLE ballast")
    assert idle_server.sql("PRAGMA user_version") == [(format_left,)]
    assert (dump(idle_server) == before) == (format_left == 2)

    idle_server.start()
    assert still_sessions() == undisturbed


def test_a_damaged_session_does_not_stop_the_migration(idle_server, client, varied):
    name = f"sessions/{varied['spring']['id']}"
    idle_server.sql("UPDATE session_scenes SET checksum = 1 WHERE session = ?", name)
    assert "cannot be recomputed" in idle_server.start()
    with pytest.raises(hooke.Error, match="damaged"):
        client.attach(name).sample()
    assert client.attach(varied["anchored"]["id"]).sample() == varied["anchored"]["sample"]


def check_that_jobs_go_on(server, client, jobs):
    def resumed_at(name):
        found = re.search(rf"resuming jobs/{jobs[name]['id']} at iteration (\d+)", log())
        return int(found[1]) if found else 0

    log = server.log.read_text
    shown = cli("job", "show", jobs["succeeded"]["id"], "--format=json", "--server", server.address)
    assert jobs["succeeded"].items() <= json.loads(shown.stdout).items()
    for name in ("adam", "global", "lbfgs", "levenberg_marquardt"):
        eventually(lambda name=name: resumed_at(name) >= jobs[name]["iterations"])
    for name in ("adam", "global"):
        job = client.job(jobs[name]["id"])
        eventually(lambda j=job, n=name: j.status().best.iterations > resumed_at(n))
        assert job.cancel().best.cost <= jobs[name]["cost"]
    for name in ("lbfgs", "levenberg_marquardt", "queued"):
        best = client.job(jobs[name]["id"]).wait()
        assert dict(best.parameters) == pytest.approx({"a": 1, "b": 1}, abs=1e-4), name
        assert list(best.history[:, 0]) == list(range(best.iterations + 1)), name
    for job in jobs.values():
        request = job_service_pb2.GetJobRequest(name=f"jobs/{job['id']}", with_scene=True)
        scene = client._connect().call(request, job_service_pb2.GetJobResponse).scene
        assert scene.name == job["name"] and not has_unknown_fields(scene)


def test_the_jobs_of_0_2_0_go_on_from_their_saved_searches(idle_server, client):
    jobs = restore(idle_server, "format2_varied")["jobs"]
    idle_server.start("--threads", "4")
    check_that_jobs_go_on(idle_server, client, jobs)


def test_the_jobs_of_0_2_0_in_nats_go_on_from_their_saved_searches(idle_server, client, request):
    with tarfile.open(STORES / "format2_nats/jetstream.tar.gz") as archive:
        archive.extractall()
    program = shutil.which("nats-server") or "/usr/sbin/nats-server"
    log = Path("nats.log")
    log.touch()
    nats = subprocess.Popen([program, "-js", "-sd", ".", "-a", "127.0.0.1", "-p", "-1", "-l", log])
    request.addfinalizer(nats.wait)
    request.addfinalizer(nats.kill)
    eventually(lambda: "Server is ready" in log.read_text())
    address = re.search(r"client connections on (\S+)", log.read_text())[1]
    idle_server.start("--threads", "4", "--worker", "--queue", f"nats://{address}")
    jobs = json.loads((STORES / "format2_nats/shown.json").read_text())["jobs"]
    check_that_jobs_go_on(idle_server, client, jobs)
    streams = Path("jetstream").glob("*/streams/*/meta.inf")
    assert {json.loads(s.read_text())["description"] for s in streams} == {"hooke queue, format 3"}


def test_the_chaotic_sessions_of_format_2_keep_their_times(idle_server, client):
    shown = restore(idle_server, "format2")
    idle_server.start()
    ball = "99fa9df192d4"  # It had fallen through its floor.
    assert client.attach(ball).status().state == "failed"
    recomputed = {name: client.attach(name).sample() for name in shown if name != ball}
    assert len(recomputed) == 6
    idle_server.kill()
    idle_server.start()
    for name, sample in recomputed.items():
        assert sample.t == shown[name][0]["t"]
        assert client.attach(name).sample() == sample
        assert client.attach(name).fork().step(100).t > sample.t


def test_a_store_of_format_1_opens_whole(idle_server, client):
    shown = restore(idle_server, "format1")
    idle_server.start("--threads", "2")
    Path("spring.yaml").write_text(SPRING)
    for command, request_id, made in [
        (("session", "create"), "made-abm4", "cf3b1051aeae"),
        (("job", "submit"), "submitted", "aaaade5cecdf"),
    ]:
        flags = ("--request-id", request_id, "--server", idle_server.address)
        assert cli(*command, "spring.yaml", *flags).stdout.strip() == made

    # Each of these has a checkpoint, and changes after it.
    assert len(shown) == 6
    for name, (now, later) in shown.items():
        session = client.attach(name)
        assert session.sample().t == now["t"]
        assert session.sample() == pytest.approx(now, abs=1e-6), name
        assert session.step(by=1) == pytest.approx(later, abs=1e-5), name
        session.rewind(1)
    assert "t = 1" in client.attach("55ca9cd01d70").status().failure
    assert client.attach("7a9d8dcc29df").status().state == "playing"

    # One had succeeded, one was running without end, and one was queued behind it.
    rest = client.job("aaaade5cecdf").wait().parameters["rest"]
    assert list(rest) == [0.744121668412698, 0.7441216684126977, 1.3670876428320036]
    assert client.job("4bdc262a91c9").wait().cost < 1e-12
    assert client.job("6e6dcc285a0a").status().state == "running"


def test_a_store_from_a_processor_without_fma_shows_the_same_states(idle_server, client):
    shown = restore(idle_server, "format3_without_fma")["sessions"]
    idle_server.start()
    assert len(shown) == 3
    for old in shown.values():
        session = client.attach(old["id"])
        assert session.sample() == old["sample"]
        assert (session.status().steps, session.status().note) == (old["steps"], None)
        session.step(by=1)
        session.rewind(old["t"])
        assert session.sample() == old["sample"]
