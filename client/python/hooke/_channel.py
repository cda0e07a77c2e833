"""A gRPC channel that steps aside for a fork.

gRPC hangs in the child of a process that has a channel open. So the idle ones are closed before a
fork, and each process opens its own when it next needs one.
"""

import contextlib
import os
import re
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path

import grpc

from hooke._errors import ServerError

_POLLER = "GRPC_POLL_STRATEGY"
_SHUTDOWN_SECONDS = 2

_lock = threading.RLock()
_started = threading.Event()
_channels: "weakref.WeakSet[Channel]" = weakref.WeakSet()
# In a child: the channels that were in use at the fork. Even destroying them may hang.
_inherited: list[grpc.Channel] = []


@contextlib.contextmanager
def _without_epoll() -> Iterator[None]:
    """gRPC 1.51 never closes its epoll set, so forked processes would take each other's events."""
    chosen = _POLLER in os.environ
    os.environ.setdefault(_POLLER, "poll")
    try:
        yield
    finally:
        if not chosen:
            del os.environ[_POLLER]


class Channel:
    def __init__(self, open: Callable[[], grpc.Channel]):
        self._open = open
        self._channel: grpc.Channel | None = None
        self._calls = 0
        with _lock:
            _channels.add(self)

    @contextlib.contextmanager
    def use(self) -> Iterator[grpc.Channel]:
        with _lock:
            if _inherited:
                raise ServerError(
                    "gRPC cannot be used in a process that was forked while a call, a watch or a "
                    "control loop was open; end those first, or start processes with `spawn`"
                )
            if self._channel is None:
                with _without_epoll():
                    self._channel = self._open()
                _started.set()
            channel = self._channel
            self._calls += 1
        try:
            yield channel
        finally:
            with _lock:
                self._calls -= 1

    def close(self) -> None:
        """Cancels the calls under way."""
        with _lock:
            channel, self._channel = self._channel, None
        if channel is not None:
            channel.close()


def _grpc_has_threads() -> bool:
    pythons = {str(thread.native_id) for thread in threading.enumerate()}
    for task in set(os.listdir("/proc/self/task")) - pythons:
        with contextlib.suppress(OSError):
            stat = Path("/proc/self/task", task, "stat").read_bytes()
            # One that has not yet run has not yet named itself.
            if re.search(rb"\((grpc|event_engine|lifeguard)|\) [RD] ", stat):
                return True
    return False


def _before_fork() -> None:
    _lock.acquire()
    for channel in _channels:
        if channel._calls == 0:
            channel.close()
    if _started.is_set() and not any(channel._calls for channel in _channels):
        _started.clear()
        # gRPC shuts down on a thread of its own, under a lock that a child would inherit.
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        while _grpc_has_threads() and time.monotonic() < deadline:
            time.sleep(0.002)


def _in_child() -> None:
    global _lock
    _lock = threading.RLock()
    for channel in _channels:
        if channel._channel is not None:
            _inherited.append(channel._channel)
            channel._channel = None


os.register_at_fork(
    before=_before_fork, after_in_parent=lambda: _lock.release(), after_in_child=_in_child
)
