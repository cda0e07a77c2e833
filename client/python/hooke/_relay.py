"""gRPC calls that a helper process makes, for a process that cannot use gRPC itself.

The helper runs this file as a script, so the file imports nothing of the package. Each call is a
socket, whose far end is passed to the helper. It carries pickles: the call's description and then
its requests one way, with None after the last; its responses and then an ending the other way.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any, TypeAlias

import grpc

Metadata: TypeAlias = Sequence[tuple[str, str | bytes]]


@dataclass(frozen=True, repr=False)
class Endpoint:
    """How to reach a server. `tls` is the authority, key and certificate, or None for no TLS."""

    target: str
    options: Sequence[tuple[str, int]]
    tls: tuple[bytes | None, bytes | None, bytes | None] | None = None

    def open(self) -> grpc.Channel:
        if self.tls is None:
            return grpc.insecure_channel(self.target, self.options)
        secrets = grpc.ssl_channel_credentials(*self.tls)
        return grpc.secure_channel(self.target, secrets, self.options)


def _send(line: socket.socket, item: object) -> None:
    line.sendall(pickle.dumps(item))


def _received(line: socket.socket) -> Iterator[Any]:
    with line.makefile("rb") as file, contextlib.suppress(EOFError, OSError, pickle.PickleError):
        while True:
            yield pickle.load(file)


class RelayedError(grpc.RpcError):  # type: ignore[misc]
    """Has the methods of a failed gRPC call."""

    def __init__(self, code: grpc.StatusCode, details: str, trailer: Metadata):
        self.code = lambda: code
        self.details = lambda: details
        self.trailing_metadata = lambda: trailer


class RelayedCall:
    """Yields a call's responses, as gRPC's own call does."""

    def __init__(self, line: socket.socket, first: object, requests: Iterable[bytes]):
        self._line = line
        threading.Thread(target=self._feed, args=(first, requests), daemon=True).start()

    def _feed(self, first: object, requests: Iterable[bytes]) -> None:
        with contextlib.suppress(OSError):
            _send(self._line, first)
            for request in requests:
                _send(self._line, request)
            _send(self._line, None)

    def __iter__(self) -> Iterator[bytes]:
        for item in _received(self._line):
            if item is None:
                return
            if not isinstance(item, bytes):
                raise RelayedError(*item)
            yield item
        raise RelayedError(grpc.StatusCode.INTERNAL, "the process that relays calls has ended", ())

    def cancel(self) -> None:
        with contextlib.suppress(OSError):
            self._line.shutdown(socket.SHUT_RDWR)
        self._line.close()


class Relay:
    """`start` runs Python with the given arguments and descriptors, and returns what stops it."""

    def __init__(
        self, endpoint: Endpoint, start: Callable[[list[str], tuple[int, ...]], Callable[[], Any]]
    ):
        self._endpoint = endpoint
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self._stop = start(["-P", __file__, str(theirs.fileno())], (theirs.fileno(),))

    def call(
        self, method: str, requests: Iterable[bytes], metadata: Metadata, timeout: float | None
    ) -> RelayedCall:
        line, theirs = socket.socketpair()
        line.setblocking(True)
        # If the helper is gone, the call finds its socket closed.
        with theirs, contextlib.suppress(OSError):
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        return RelayedCall(line, (astuple(self._endpoint), method, metadata, timeout), requests)

    def close(self) -> None:
        self._stop()
        self._control.close()


def _serve_call(line: socket.socket, channel_for: Callable[[Endpoint], grpc.Channel]) -> None:
    line.setblocking(True)
    items = _received(line)
    description = next(items, None)
    if description is None:
        return
    endpoint, method, metadata, timeout = description
    requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    start = channel_for(Endpoint(*endpoint)).stream_stream(method)
    call = start(iter(requests.get, None), metadata=metadata, timeout=timeout)

    def feed() -> None:
        for request in items:
            requests.put(request)
        call.cancel()
        requests.put(None)

    threading.Thread(target=feed, daemon=True).start()
    with line, contextlib.suppress(OSError):
        try:
            for response in call:
                _send(line, response)
            _send(line, None)
        except grpc.RpcError:
            trailer = [tuple(entry) for entry in call.trailing_metadata() or ()]
            _send(line, (call.code(), call.details(), trailer))


def _serve(control: socket.socket) -> None:
    """Serves calls until the process that started this one closes `control`, or dies."""
    channels: list[grpc.Channel] = []

    def channel_for(endpoint: Endpoint) -> grpc.Channel:
        if not channels:
            channels.append(endpoint.open())
        return channels[0]

    control.setblocking(True)
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        line = socket.socket(fileno=descriptors[0])
        threading.Thread(target=_serve_call, args=(line, channel_for), daemon=True).start()
    os._exit(0)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
