"""A gRPC channel that steps aside for a fork.

gRPC hangs in the child of a process that has a channel open. So the idle ones are closed before a
fork, and each process opens its own when it next needs one. If one was in use, the child leaves
gRPC alone and makes its calls through a helper process.
"""

import contextlib
import os
import re
import sys
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import grpc

from hooke._programs import Program
from hooke._relay import Endpoint, Metadata, Relay

_POLLER = "GRPC_POLL_STRATEGY"
_SHUTDOWN_SECONDS = 2

_lock = threading.RLock()
_started = threading.Event()
_channels: "weakref.WeakSet[Channel]" = weakref.WeakSet()
# In a child: the channels that were in use at the fork. Even destroying them may hang.
_inherited: list[grpc.Channel | Relay] = []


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


def _start_python(arguments: list[str], keep_open: tuple[int, ...]) -> Callable[[], Any]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    # The method keeps its program alive.
    return Program(sys.executable, *arguments, keep_open=keep_open, environment=environment).close


class Channel:
    def __init__(self, endpoint: Endpoint):
        self._endpoint = endpoint
        self._channel: grpc.Channel | Relay | None = None
        self._calls = 0
        with _lock:
            _channels.add(self)

    def exchange(
        self,
        method: str,
        requests: bytes | Iterator[bytes],
        metadata: Metadata,
        timeout: float | None,
    ) -> Generator[bytes, None, None]:
        """A call's responses, or grpc.RpcError. Closing the generator cancels the call."""
        with _lock:
            channel = self._open()
            self._calls += 1
        call: Any = None
        try:
            if isinstance(channel, Relay):
                listed = [requests] if isinstance(requests, bytes) else requests
                call = channel.call(method, listed, metadata, timeout)
            else:
                shape = "unary_stream" if isinstance(requests, bytes) else "stream_stream"
                call = getattr(channel, shape)(method)(requests, metadata=metadata, timeout=timeout)
            yield from call
        finally:
            if call is not None:
                call.cancel()
            del call, channel
            with _lock:
                self._calls -= 1

    def _open(self) -> grpc.Channel | Relay:
        if self._channel is None and _inherited:
            self._channel = Relay(self._endpoint, _start_python)
        if self._channel is None:
            with _without_epoll():
                self._channel = self._endpoint.open()
            _started.set()
        return self._channel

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
    if _started.is_set() and not _inherited and not any(channel._calls for channel in _channels):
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
