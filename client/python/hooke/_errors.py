"""What can go wrong. The kinds are those of the command line's exit status."""

from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hooke._samples import Samples

# Controls but for the line break, separators of lines, and the marks that reorder one.
_CONTROL = re.compile(r"[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text`, with a space for each character that could steer a terminal."""
    return _CONTROL.sub(" ", text)


class Error(Exception):
    """Any error of hooke's.

    `reason` and `metadata` are those of hooke.v1.ErrorInfo, or empty if no server sent the error.
    """

    def __init__(self, message: str, reason: str = "", metadata: dict[str, str] | None = None):
        super().__init__(printable(message))
        self.reason = reason
        self.metadata = metadata or {}


class SimulationError(Error):
    """A simulation or optimization failed. After a run, `samples` holds the good ones."""

    samples: Samples | None = None


class InputError(Error, ValueError):
    """Bad input, input past a limit, or a session in the wrong state."""


class NotFoundError(InputError):
    """There is no such session or job."""


class ServerError(Error):
    """The server is unreachable, went away, refused the caller or is at capacity."""


class SimulationWarning(UserWarning):
    """A reason to doubt a result, or something valid that was probably not meant."""


def warn(messages: Iterable[str]) -> None:
    """Raises each as a warning at the line that called into the package."""
    for message in messages:
        level, frame = 1, inspect.currentframe()
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(printable(message), SimulationWarning, stacklevel=level)
