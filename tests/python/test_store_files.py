"""The store's files: who can read them, and what happens when they or their volume are in trouble.

A small volume and a read-only root are real mounts, in a namespace of the test's own.
"""

import errno
import os
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from support import PROJECT, SPRING, call, eventually

import hooke

MIB = 1 << 20
ENDLESS_SEARCH = SPRING.replace(
    "minimize: (x + 0.5)^2", "minimize: k, method: gradient_descent, rate: 1e-9, iterations: 1e12"
)


def wide(inputs):
    """A scene whose history grows by 8 bytes for each of its inputs, at each step of a loop."""
    return {"parameters": {"p": [0] * inputs}, "equations": ["x' = p[0]"], "initial": {"x": 0}}


def grow(session, inputs, steps):
    with session.control("p", by=1) as loop:
        for step in range(steps):
            loop.step([step] * inputs)
            if step % 50 == 49:
                loop.save()


@pytest.fixture
def server(idle_server):
    idle_server.data = idle_server.folder / "data"
    return idle_server


@pytest.fixture
def client(server):
    with hooke.Client(server.address) as client:
        yield client


@pytest.fixture
def mount(server, request):
    """Runs a script in a new mount namespace, which the server will share. Gives the data folder
    as the server sees it."""

    def run(script):
        server.data.mkdir()
        script = f"set -e; {script}; echo mounted; read -r _"
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", server.data]
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        request.addfinalizer(holder.communicate)
        assert holder.stdout.readline() == b"mounted\n"
        server.wrapper = ["nsenter", "-t", str(holder.pid), "-U", "-m", "--preserve-credentials"]
        return Path(f"/proc/{holder.pid}/root{server.data}")

    return run


@pytest.fixture
def volume(mount):
    return mount('mount -t tmpfs -o size=16m volume "$1"')


def fill_up(volume):
    """Takes all the room that is left, as another program might."""
    with pytest.raises(OSError) as error, (volume / "other").open("ab", buffering=0) as other:
        while True:
            other.write(bytes(4096))
    assert error.value.errno == errno.ENOSPC


def used(folder):
    return sum(file.stat().st_blocks * 512 for file in folder.glob("hooke.db*"))


def modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())}


def test_the_store_is_its_owners_alone(server, client):
    server.wrapper = ["sh", "-c", 'umask 0; exec "$@"', "sh"]
    files = [f"hooke.db{end}" for end in ("", "-wal", "-shm", "-reserve")]
    private = {"data": 0o700, **dict.fromkeys(files, 0o600)}
    server.start()
    session = client.session(SPRING)
    assert modes(server.data) == private

    server.kill()
    for path in (server.data, *server.data.iterdir()):
        path.chmod(0o777 if path.is_dir() else 0o666)
    server.start()
    assert modes(server.data) == private
    assert session.status().t == 0


def test_a_folder_that_holds_more_than_the_store_keeps_its_mode(server):
    (server.data / "projects").mkdir(parents=True)
    server.data.chmod(0o755)
    assert "leaving the mode" in server.start()
    assert (modes(server.data)["data"], modes(server.data)["hooke.db"]) == (0o755, 0o600)


@pytest.mark.parametrize("end", ["kill", "stop"])
@pytest.mark.parametrize("size", [0, 1, 4096])
def test_an_emptied_store_is_not_taken_for_a_new_one(server, client, end, size):
    server.start()
    client.session(SPRING)
    getattr(server, end)()
    os.truncate(server.data / "hooke.db", size)
    check_refused(server)


def test_a_store_that_left_only_its_journal_is_not_taken_for_a_new_one(server, client):
    server.start()
    client.session(SPRING)
    server.kill()
    (server.data / "hooke.db").unlink()
    check_refused(server)
    assert (server.data / "hooke.db-wal").stat().st_size > 0
    for file in server.data.glob("hooke.db*"):
        file.unlink()
    server.start()
    assert client.sessions() == []


def check_refused(server):
    for _ in range(2):
        server.launch()
        assert server.process.wait(60) == 1
        assert "damaged" in server.log.read_text()


def test_a_first_start_that_was_killed_leaves_no_damaged_store(server, client):
    server.data.mkdir()
    (server.data / "hooke.db-new").write_bytes(b"SQLite for")
    server.start()
    assert client.sessions() == []


@pytest.mark.parametrize("killed", [False, True])
def test_a_volume_that_sessions_filled_recovers_by_deleting(server, client, volume, killed):
    inputs = 5000
    server.start()
    kept = client.session(SPRING)
    sample = kept.step(to=1)
    large, last = client.session(wide(inputs)), client.session(wide(inputs))
    grow(large, inputs, 6 * MIB // (8 * inputs))
    with pytest.raises(hooke.Error, match="no room"):
        grow(last, inputs, 16 * MIB // (8 * inputs))
    fill_up(volume)
    if killed:
        server.kill()
        fill_up(volume)
        server.start()
    with pytest.raises(hooke.Error, match="no room"):
        client.session(wide(100_000))
    assert kept.sample() == sample
    assert last.sample().t > 0

    large.delete()
    assert shutil.disk_usage(volume).free > 5 * MIB
    assert kept.fork().step(to=2).t == 2
    last.delete()
    assert used(volume) < 2.5 * MIB
    server.kill()
    server.start()
    assert kept.sample() == sample
    assert len(client.sessions()) == 2


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_server_starts_reads_and_deletes_on_a_volume_that_another_filled(
    server, client, volume, end
):
    server.start()
    sessions = [client.session(SPRING) for _ in range(20)]
    sample = sessions[0].step(to=1)
    sessions[1].play(0.001)
    job = client.submit(ENDLESS_SEARCH)
    eventually(lambda: job.status().best is not None)
    fill_up(volume)
    for _ in range(2):
        getattr(server, end)()
        fill_up(volume)
        server.start()
        assert sessions[0].sample() == sample
        assert job.status().state in ("queued", "running")
    job.delete()
    for session in sessions[1:]:
        fill_up(volume)
        session.delete()
    assert (len(client.sessions()), client.jobs()) == (1, [])

    (volume / "other").unlink()
    assert sessions[0].step(to=2).t == 2
    assert (volume / "hooke.db-reserve").stat().st_size == 2 * MIB


def test_many_small_rows_are_deleted_on_a_full_volume(server, client, volume):
    """Deleting such rows at once takes a journal as large as they are, so more than the reserve."""
    server.start()
    session, job = client.session(SPRING), client.submit(SPRING)
    job.wait()
    server.stop()
    for rows in (
        f"session_history SELECT 'sessions/{session.id}', value, value, x'19', NULL, 0, 0",
        f"job_costs SELECT 'jobs/{job.id}', value, zeroblob(40)",
    ):
        insert = f"INSERT INTO {rows} FROM generate_series(1000, 51000)"
        call(*server.wrapper, "sqlite3", server.data / "hooke.db", insert)
    server.start()
    for each in (session, job):
        fill_up(volume)
        each.delete()
        assert shutil.disk_usage(volume).free > 2.5 * MIB
    assert (client.sessions(), client.jobs()) == ([], [])


def test_a_state_that_fits_the_journal_but_not_the_file_is_refused(server, client, volume):
    server.start()
    kept = client.session(SPRING)
    scene = {"equations": ["x' = 1"], "initial": {"x": 0}, "name": "x" * (9 * MIB)}
    with pytest.raises(hooke.Error, match="no room"):
        client.session(scene)
    assert used(volume) < 2.5 * MIB
    assert kept.step(to=1).t == 1


def test_the_store_of_an_earlier_release_shrinks_too(server, client):
    server.data.mkdir()
    with closing(sqlite3.connect(server.data / "hooke.db")) as store:
        store.executescript((PROJECT / "tests/stores/format2/store.sql").read_text())
    server.start()
    session = client.session(wide(5000))
    grow(session, 5000, 200)
    assert used(server.data) > 10 * MIB
    session.delete()
    assert used(server.data) < 2.5 * MIB
    assert server.sql("PRAGMA integrity_check") == [("ok",)]


def test_a_long_history_is_forked_under_a_read_only_root(server, client, mount, monkeypatch):
    # These are the folders that SQLite would use. The server's socket is beside its data.
    mount("""mount --bind "$1/.." "$1/.."
        for folder in / /tmp /var/tmp; do
          mount -o remount,bind,ro "$(findmnt -no TARGET -T $folder | tail -n 1)"
          test ! -w $folder
        done""")
    for name in ("TMPDIR", "SQLITE_TMPDIR"):
        monkeypatch.delenv(name, raising=False)
    server.start()
    session = client.session(wide(5000))
    grow(session, 5000, 100)
    assert session.fork().sample() == session.sample()
