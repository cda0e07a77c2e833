"""The control loop: one round trip for each step."""

from __future__ import annotations

import contextlib
import queue
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hooke._connection import Connection
from hooke._errors import InputError, ServerError, SimulationError, warn
from hooke._samples import Array
from hooke._scene import Scene, names
from hooke.v1 import session_service_pb2 as api


def numbers(value: ArrayLike, place: str) -> list[float]:
    try:
        return list(np.asarray(value, dtype=np.float64).ravel().tolist())
    except (TypeError, ValueError):
        raise InputError(f"{place}: expected numbers, not {value!r}") from None


def changes(values: Mapping[str, ArrayLike] | None) -> list[api.Change]:
    return [api.Change(name=k, values=numbers(v, k)) for k, v in (values or {}).items()]


@dataclass(frozen=True, eq=False)
class ControlStep:
    """Where a loop stands. `stopped` is set by a `stop` event, and `at_until` by the time."""

    t: float
    outputs: Array
    stopped: bool
    at_until: bool


class ControlLoop:
    """Comes from `Client.control` or `Session.control`. Use it from one thread at a time.

    `input_sizes` says how many numbers each input takes, `outputs` names the outputs, and `now` is
    the latest step. A simulation that fails raises SimulationError, and can then be reset.
    """

    def __init__(
        self,
        connection: Connection,
        target: Scene | str,
        inputs: str | Iterable[str],
        outputs: str | Iterable[str],
        steps: int | None,
        by: float | None,
    ):
        if steps is not None and by is not None:
            raise InputError("give at most one of steps and by")
        opening = api.ControlOpen(inputs=names(inputs), outputs=names(outputs), steps=steps, by=by)
        scenes: Sequence[Scene] = ()
        if isinstance(target, Scene):
            opening.scene.CopyFrom(target.message)
            scenes = [target]
        else:
            opening.name = target
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._end_requests = weakref.finalize(self, self._requests.put, None)
        self._responses = connection.converse(
            api.ControlSessionRequest(open=opening),
            self._requests,
            api.ControlSessionResponse,
            scenes,
        )
        response = self._receive()
        if response.state == api.CONTROL_STATE_FAILED:
            if scenes:
                raise SimulationError(response.error)
            warn([f"the session has failed, and can be reset: {response.error}"])
        layout = response.layout
        self.input_sizes = dict(zip(opening.inputs, layout.input_sizes, strict=True))
        self.outputs = tuple(layout.outputs)

    def step(self, inputs: ArrayLike = ()) -> ControlStep:
        """Sets the inputs, one after another, and advances. With none they stay as they are."""
        return self._ask(step=api.ControlStep(inputs=numbers(inputs, "inputs")))

    def reset(
        self, set: Mapping[str, ArrayLike] | None = None, *, seed: int | None = None
    ) -> ControlStep:
        """Returns to the scene's start, perhaps with another seed, and applies `set`."""
        return self._ask(reset=api.ControlReset(changes=changes(set), seed=seed))

    def save(self) -> None:
        """Returns once the session has stored every step so far."""
        self._ask(save=api.ControlSave())

    def close(self) -> None:
        self._end_requests()
        # The server ends the call once it has stored the last steps.
        for _ in self._responses:
            pass

    def __enter__(self) -> ControlLoop:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with contextlib.suppress(*(() if kind is None else (ServerError,))):
            self.close()

    def _ask(self, **action: Any) -> ControlStep:
        self._requests.put(api.ControlSessionRequest(**action))
        response = self._receive()
        if response.state == api.CONTROL_STATE_FAILED:
            raise SimulationError(response.error)
        return self.now

    def _receive(self) -> api.ControlSessionResponse:
        try:
            response = next(self._responses)
        except BaseException as error:
            # After Ctrl-C too, since the next answer would be the one to this request.
            self._responses.close()
            self._end_requests()
            if isinstance(error, StopIteration):
                raise ServerError("the control loop has ended") from None
            raise
        if response.state == api.CONTROL_STATE_REFUSED:
            raise InputError(response.error)
        self.now = ControlStep(
            response.time,
            np.array(response.outputs[:], dtype=np.float64),
            response.state == api.CONTROL_STATE_STOPPED,
            response.state == api.CONTROL_STATE_AT_UNTIL,
        )
        warn(response.warnings)
        return response
