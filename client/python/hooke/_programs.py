"""Starts the programs that the package relies on."""

import contextlib
import os
import shutil
import subprocess
import weakref
from collections.abc import Mapping
from pathlib import Path

from hooke._errors import ServerError

_GRACE_SECONDS = 1


def find_program(name: str) -> str:
    """Looks in $HOOKE_BIN alone if that is set; otherwise beside the package, and on PATH."""
    if chosen := os.environ.get("HOOKE_BIN"):
        if found := shutil.which(name, path=chosen):
            return os.path.abspath(found)
        raise ServerError(f"HOOKE_BIN is {chosen}, which has no program `{name}`")
    package = Path(__file__).parent
    folders = [package / "bin"]
    if package.parent.name == "dist-packages":
        folders.append(package.parents[3] / "bin")  # Where `cmake --install` puts them.
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))) or shutil.which(name):
        return found
    raise ServerError(
        f"cannot find the program `{name}`; install hooke's .deb, "
        "or set HOOKE_BIN to the folder that holds it, such as build/bin"
    )


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() != owner:
        return
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        if pipe is not None:
            with contextlib.suppress(OSError):
                pipe.close()


class Program:
    """A process that ends with this object. It also ends by itself when this process does."""

    def __init__(
        self,
        path: str,
        *arguments: str,
        keep_open: tuple[int, ...] = (),
        environment: Mapping[str, str] | None = None,
    ):
        try:
            # In a session of its own, the terminal's Ctrl-C reaches Python alone.
            process = subprocess.Popen(
                [path, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=keep_open,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise ServerError(f"cannot start {path}: {error.strerror}") from None
        assert process.stdin is not None and process.stdout is not None
        self.input, self.output = process.stdin, process.stdout
        self._process = process
        self._owner = os.getpid()
        self._finalize = weakref.finalize(self, _stop, process, self._owner)

    def close(self) -> None:
        self._finalize()

    @property
    def usable(self) -> bool:
        """Whether it runs, and was not just inherited through a fork."""
        return self._owner == os.getpid() and self._process.poll() is None

    def fate(self) -> str | None:
        """How it ended, or None if it still runs after a moment."""
        try:
            status = self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            return None
        return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
