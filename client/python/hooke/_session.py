"""Simulations that live on a server."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from google.protobuf.message import Message
from numpy.typing import ArrayLike

from hooke._connection import Connection, request_id
from hooke._control import ControlLoop, changes
from hooke._errors import Error, InputError, NotFoundError, SimulationError, warn
from hooke._results import Optimum, Progress, follow_search
from hooke._samples import Assembler, Sample
from hooke._scene import Scene, names
from hooke.v1 import session_service_pb2 as api


@dataclass(frozen=True)
class SessionStatus:
    """`state` is `paused`, `playing`, `ended` or `failed`.

    `note` says so if the state had to be recomputed, as after an upgrade.
    """

    id: str
    label: str
    state: str
    t: float
    steps: int
    failure: str | None
    created: datetime
    note: str | None = None


def session_status(session: api.Session) -> SessionStatus:
    return SessionStatus(
        session.name.removeprefix("sessions/"),
        session.label,
        api.SessionState.Name(session.state).removeprefix("SESSION_STATE_").lower(),
        session.time,
        session.steps,
        session.failure or None,
        session.create_time.ToDatetime(UTC),
        session.note or None,
    )


class Session:
    """Comes from `Client.session`, `Client.attach` or `fork`.

    The end of a `with` block deletes it, unless `keep` is set, as it is by `attach`. A change takes
    effect once, even if it had to be sent again to a server that restarted.
    """

    def __init__(self, connection: Connection, name: str, scene: Scene | None, keep: bool):
        self.id = name.removeprefix("sessions/")
        self.keep = keep
        self._name = f"sessions/{self.id}"
        self._connection = connection
        self._scene = scene

    def __repr__(self) -> str:
        return f"<hooke.Session {self.id}>"

    def __enter__(self) -> Session:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if not self.keep:
            with contextlib.suppress(NotFoundError if kind is None else Error):
                self.delete()

    def status(self) -> SessionStatus:
        request = api.GetSessionRequest(name=self._name)
        return session_status(self._connection.call(request, api.GetSessionResponse).session)

    def sample(self, columns: str | Iterable[str] = ()) -> Sample:
        """The present sample; after a failure, the last good one."""
        request = api.SampleSessionRequest(name=self._name, columns=names(columns))
        return self._one_row(request, api.SampleSessionResponse)

    def step(
        self,
        steps: int | None = None,
        *,
        to: float | None = None,
        by: float | None = None,
        set: Mapping[str, ArrayLike] | None = None,
        columns: str | Iterable[str] = (),
    ) -> Sample:
        """Applies `set`, and advances by `steps` of the integrator (1), `to` a time or `by` one."""
        given = sum(goal is not None for goal in (steps, to, by))
        if given > 1:
            raise InputError("give one of steps, to and by")
        if isinstance(steps, float):
            raise InputError(f"steps is a whole number; for a span of time, write by={steps}")
        request = api.StepSessionRequest(
            name=self._name,
            steps=steps if given else 1,
            to=to,
            by=by,
            changes=changes(set),
            columns=names(columns),
            request_id=request_id(),
        )
        return self._one_row(request, api.StepSessionResponse)

    def set(self, values: Mapping[str, ArrayLike] | None = None, /, **more: ArrayLike) -> None:
        """Changes parameters and states, all or none: `set(k=4)`, or `set({"x'": 0})`."""
        request = api.SetSessionRequest(
            name=self._name, changes=changes({**(values or {}), **more}), request_id=request_id()
        )
        warn(self._connection.call(request, api.SetSessionResponse).warnings)

    def play(self, speed: float = 1) -> None:
        """Follows the clock, at `speed` simulated seconds per second."""
        request = api.PlaySessionRequest(name=self._name, speed=speed, request_id=request_id())
        self._connection.call(request, api.PlaySessionResponse)

    def pause(self) -> None:
        request = api.PauseSessionRequest(name=self._name, request_id=request_id())
        self._connection.call(request, api.PauseSessionResponse)

    def watch(self, columns: str | Iterable[str] = ()) -> Generator[Sample, None, None]:
        """Yields the present sample, and then the newest one whenever the session has moved.

        A slow reader misses some. It returns when the session ends, and raises if that fails.
        """
        request = api.WatchSessionRequest(name=self._name, columns=names(columns))

        def from_now() -> Iterator[Sample]:
            table = Assembler()
            for response in self._connection.stream(request, api.WatchSessionResponse):
                table.add(response.samples)
                warn(response.warnings)
                yield from table.take()
                if response.session.state == api.SESSION_STATE_FAILED:
                    raise SimulationError(response.session.failure)
                if response.session.state == api.SESSION_STATE_ENDED:
                    return

        return self._connection.following(from_now)

    def rewind(self, to: float) -> None:
        """Goes back to a time, and discards later changes, to parameters too."""
        request = api.RewindSessionRequest(name=self._name, to=to, request_id=request_id())
        self._connection.call(request, api.RewindSessionResponse)

    def fork(self, *, keep: bool = False) -> Session:
        """A paused copy, with the same history."""
        request = api.ForkSessionRequest(name=self._name, request_id=request_id())
        copy = self._connection.call(request, api.ForkSessionResponse).session
        return Session(self._connection, copy.name, self._scene, keep)

    def optimize(
        self,
        *,
        to: float | None = None,
        by: float | None = None,
        apply: bool = False,
        progress: Progress | None = None,
    ) -> Optimum:
        """Optimizes runs from the present to `until`, `to` a time or `by` one.

        With `apply` the session takes the result.
        """
        if to is not None and by is not None:
            raise InputError("give at most one of to and by")
        request = api.OptimizeSessionRequest(
            name=self._name, to=to, by=by, apply=apply, request_id=request_id()
        )
        responses = self._connection.stream(request, api.OptimizeSessionResponse)
        with contextlib.closing(responses):
            return follow_search(responses, self._scene, progress)

    def control(
        self,
        inputs: str | Iterable[str] = (),
        outputs: str | Iterable[str] = (),
        *,
        steps: int | None = None,
        by: float | None = None,
    ) -> ControlLoop:
        """As `Client.control`, on this session, which others can watch meanwhile.

        On a session that has failed it opens with a warning, so that the loop can reset it.
        """
        return ControlLoop(self._connection, self._name, inputs, outputs, steps, by)

    def delete(self) -> None:
        request = api.DeleteSessionRequest(name=self._name, request_id=request_id())
        self._connection.call(request, api.DeleteSessionResponse)

    def _one_row(self, request: Message, kind: type[Any]) -> Sample:
        responses: list[Any] = []

        def receive() -> None:
            responses.clear()
            for response in self._connection.stream(request, kind):
                responses.append(response)

        try:
            self._connection.patiently(receive)
        finally:
            # A step that fails sends its warnings first, and they may explain the failure.
            warn(warning for response in responses for warning in getattr(response, "warnings", ()))
        table = Assembler()
        for response in responses:
            table.add(response.samples)
        return table.take().last
