"""The channel to a server, and the errors of calls on it."""

from __future__ import annotations

import queue
import secrets
import socket
import threading
import time
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from hooke._channel import Channel
from hooke._credentials import Credentials
from hooke._errors import Error, InputError, NotFoundError, ServerError, SimulationError
from hooke._programs import Program, find_program
from hooke._relay import Endpoint
from hooke._scene import Scene, placed
from hooke.v1 import errors_pb2

_Response = TypeVar("_Response", bound=Message)
_Result = TypeVar("_Result")

_KINDS: dict[str, type[Error]] = {
    "INVALID_SCENE": InputError,
    "INVALID_REQUEST": InputError,
    "WRONG_STATE": InputError,
    "NOT_FOUND": NotFoundError,
    "SIMULATION_FAILED": SimulationError,
}

# The arguments that fill fields of another name.
_ARGUMENTS = {
    "changes": "set",
    "axes": "vary",
    "open.inputs": "inputs",
    "open.outputs": "outputs",
    "open.steps": "steps",
    "open.by": "by",
}

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # Despite its name, this is how long one attempt to connect may take.
    ("grpc.min_reconnect_backoff_ms", 4000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # A quiet stream must not wait forever on a server that has vanished.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Otherwise a new channel inherits the failure of an old one to the same address.
    ("grpc.use_local_subchannel_pool", 1),
]
_RETRY_SECONDS = 0.1


class _Lost(ServerError):
    """A server that had answered does so no more, and may come back."""


def request_id() -> str:
    return str(uuid.uuid4())


def _method_taking(request: Message) -> str:
    for service in request.DESCRIPTOR.file.services_by_name.values():
        for method in service.methods:
            if method.input_type.full_name == request.DESCRIPTOR.full_name:
                return f"/{service.full_name}/{method.name}"
    raise TypeError(f"no method takes a {request.DESCRIPTOR.full_name}")


class Connection:
    """Any thread may use it. With no `address` it starts a server that ends with it."""

    def __init__(self, address: str, credentials: Credentials, patience: float):
        self._address = address
        self._patience = patience
        self._answered = False
        self._closed = threading.Event()
        self._server: Program | None = None
        self._metadata: list[tuple[str, str]] = []
        if address:
            endpoint, self._metadata = credentials.prepare(address, _CHANNEL_OPTIONS)
            self._channel = Channel(endpoint)
            return
        # The server lets in only its own user, and a socket without a file leaves nothing behind.
        name = f"hooke-{secrets.token_hex(16)}"
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"\0{name}")
            listener.listen()
            number = listener.fileno()
            server = find_program("hooke-server")
            self._server = Program(server, "--private-fd", str(number), keep_open=(number,))
        options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0)]
        self._channel = Channel(Endpoint(f"unix-abstract:{name}", options))

    @property
    def usable(self) -> bool:
        return self._server is None or self._server.usable

    def close(self) -> None:
        self._closed.set()
        self._channel.close()
        if self._server is not None:
            self._server.close()

    def stream(
        self,
        request: Message,
        kind: type[_Response],
        scenes: Sequence[Scene] = (),
        timeout: float | None = None,
    ) -> Generator[_Response, None, None]:
        """Calls the method that takes `request`. Closing the generator cancels the call."""
        # On the wire, a single response is a stream of one.
        return self._exchange(request, request.SerializeToString(), kind, scenes, timeout)

    def call(
        self, request: Message, kind: type[_Response], scenes: Sequence[Scene] = ()
    ) -> _Response:
        """For a method with one response, which is harmless to repeat."""
        return self.patiently(lambda: list(self.stream(request, kind, scenes)))[-1]

    def converse(
        self,
        first: Message,
        rest: queue.SimpleQueue[Any],
        kind: type[_Response],
        scenes: Sequence[Scene],
    ) -> Generator[_Response, None, None]:
        """A two-way call that sends `first`, and then what is put in `rest` until that is None."""
        rest.put(first)
        requests: Iterator[Message] = iter(rest.get, None)
        sent = (request.SerializeToString() for request in requests)
        return self._exchange(first, sent, kind, scenes, None)

    def patiently(self, action: Callable[[], _Result]) -> _Result:
        """Repeats `action` while a server that has been lost may yet come back."""
        return list(self.following(lambda: iter([action()])))[-1]

    def following(self, start: Callable[[], Iterator[_Result]]) -> Generator[_Result, None, None]:
        """What `start` yields, starting again while a server that has been lost may come back."""
        deadline = None
        while True:
            try:
                for item in start():
                    deadline = None
                    yield item
                return
            except _Lost as error:
                deadline = deadline or time.monotonic() + self._patience
                if time.monotonic() >= deadline:
                    raise ServerError(str(error), error.reason, error.metadata) from None
                self._closed.wait(_RETRY_SECONDS)

    def _exchange(
        self,
        first: Message,
        sent: bytes | Iterator[bytes],
        kind: type[_Response],
        scenes: Sequence[Scene],
        timeout: float | None,
    ) -> Generator[_Response, None, None]:
        if self._closed.is_set():
            raise ServerError("the client has been closed")
        responses = self._channel.exchange(_method_taking(first), sent, self._metadata, timeout)
        try:
            for response in responses:
                self._answered = True
                yield kind.FromString(response)
            return
        except grpc.RpcError as failure:
            error = self._explain(failure)
            # The failure is the call itself, which must not live on in a cycle of references.
            failure.__traceback__ = None
        finally:
            responses.close()
        raise placed(error, scenes) if isinstance(error, Error) else error

    def _explain(self, failure: Any) -> Error | TimeoutError:
        if self._closed.is_set():
            return ServerError("the client has been closed")
        code, message = failure.code(), failure.details() or ""
        lost = self._answered and self._server is None and code == grpc.StatusCode.UNAVAILABLE
        trouble: type[Error] = _Lost if lost else ServerError
        for key, value in failure.trailing_metadata() or ():
            if key != "grpc-status-details-bin":
                continue
            for detail in errors_pb2.ErrorTrailer.FromString(value).details:
                kind = _KINDS.get(detail.info.reason, trouble)
                metadata = dict(detail.info.metadata)
                argument = _ARGUMENTS.get(metadata.get("field", ""))
                if argument and detail.info.reason == "INVALID_REQUEST":
                    message = f"{argument}: {metadata['cause']}"
                return kind(message, detail.info.reason, metadata)
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return TimeoutError("the time to wait has run out")
        if code == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in message:
            return InputError(f"the request is past the server's limit on size: {message}")
        if code == grpc.StatusCode.UNIMPLEMENTED:
            server = f"the server at {self._address}" if self._address else "the private server"
            return ServerError(f"{server} lacks this method; it may be older than this package")
        if self._server is not None:
            return ServerError(f"the private server {self._server.fate() or 'failed: ' + message}")
        what = "lost the server" if self._answered else "cannot reach a hooke server"
        return trouble(f"{what} at {self._address}: {message}")
