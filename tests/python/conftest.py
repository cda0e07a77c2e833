import os
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from support import BIN, eventually

import hooke


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    """Each test starts in an empty folder, with none of hooke's variables set."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("HOOKE_") and name != "HOOKE_BUILD":
            monkeypatch.delenv(name)


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::hooke.SimulationWarning")


class Server:
    """A real server with a store."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.address = f"unix:{folder}/socket"
        self.log = self.folder / "log"
        self.data = self.folder
        self.wrapper = []  # A command that runs the server's.
        self.process = None

    def launch(self, *flags):
        command = [BIN / "hooke-server", "--listen", self.address, "--data", self.data, *flags]
        with self.log.open("w") as errors:
            self.process = subprocess.Popen([*self.wrapper, *command], stderr=errors)

    def start(self, *flags):
        self.launch(*flags)
        log = self.log
        eventually(lambda: "listening on" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        return log.read_text()

    def stop(self):
        self.process.terminate()
        assert self.process.wait() == 0

    def sql(self, statement, *values):
        """Runs a statement on the store, and returns its rows."""
        with closing(sqlite3.connect(self.data / "hooke.db", isolation_level=None)) as store:
            return store.execute(statement, values).fetchall()

    def kill(self):
        if self.process is not None:
            self.process.send_signal(signal.SIGKILL)
            self.process.wait()


@pytest.fixture
def idle_server():
    # The path of a socket is short, and pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        yield server
        server.kill()


@pytest.fixture
def server(idle_server):
    idle_server.start()
    return idle_server


@pytest.fixture
def client(server):
    with hooke.Client(server.address) as client:
        yield client
