"""Optimizations that wait in a server's queue."""

from __future__ import annotations

import ast
import time
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from hooke._connection import Connection, request_id
from hooke._errors import SimulationError, warn
from hooke._results import Optimum, Values, optimum_of
from hooke._scene import Scene
from hooke.v1 import job_service_pb2 as api

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class JobStatus:
    """`state` is `queued`, `running`, `succeeded`, `failed` or `cancelled`.

    `started` is when a worker last took it. That and `ended` are None until they happen.
    `settings` are the values that were set when it was submitted: floats, arrays, or the text of an
    expression. A keyword such as `until` is there by its field's name, as `time.until`.
    """

    id: str
    label: str
    state: str
    best: Optimum | None
    failure: str | None
    created: datetime
    started: datetime | None = None
    ended: datetime | None = None
    settings: Values = field(default_factory=dict, compare=False)


class JobList(list[JobStatus]):
    """Jobs, oldest first."""

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each job, with a column for each of its settings, such as `k`, and for each
        number of its best point, such as `best.rest[0]`. What a job lacks is NaN.
        """
        import pandas

        def columns(names: tuple[str, ...], parts: list[Any]) -> pandas.DataFrame:
            rows = [{name: getattr(part, name) for name in names} if part else {} for part in parts]
            return pandas.DataFrame(rows, columns=names)

        bests = [job.best for job in self]
        head = columns(("id", "label", "state"), self)
        result = columns(("cost", "converged", "iterations", "evaluations"), bests)
        tail = columns(("failure", "created", "started", "ended"), self)
        settings = pandas.DataFrame([_cells(job.settings) for job in self])
        taken = {name: f"set.{name}" for name in (*head, *result, *tail)}
        tuned = pandas.DataFrame([_cells(best.parameters) if best else {} for best in bests])
        parts = [head, settings.rename(columns=taken), result, tuned.add_prefix("best."), tail]
        return pandas.concat(parts, axis=1)


def _cells(values: Values) -> dict[str, float | str]:
    """One entry for each number, named as the command line names it."""
    cells: dict[str, float | str] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            cells |= _cells({f"{name}@{experiment}": each for experiment, each in value.items()})
        elif isinstance(value, np.ndarray):
            cells |= _cells({f"{name}[{index}]": each for index, each in enumerate(value)})
        else:
            cells[name] = value
    return cells


def _setting(text: str) -> Any:
    try:
        value = np.array(ast.literal_eval(text), dtype=np.float64)
    except (SyntaxError, TypeError, ValueError, OverflowError, RecursionError):
        return text
    return value if value.ndim else float(value)


def job_status(job: api.Job, history: list[api.CostPoint], scene: Scene | None) -> JobStatus:
    return JobStatus(
        job.name.removeprefix("jobs/"),
        job.label,
        api.JobState.Name(job.state).removeprefix("JOB_STATE_").lower(),
        optimum_of(job.best, history, scene) if job.HasField("best") else None,
        job.failure or None,
        job.create_time.ToDatetime(UTC),
        job.start_time.ToDatetime(UTC) if job.HasField("start_time") else None,
        job.end_time.ToDatetime(UTC) if job.HasField("end_time") else None,
        {setting.name: _setting(setting.value) for setting in job.settings},
    )


class Job:
    """Comes from `Client.submit` or `Client.job`. It goes on without this object."""

    def __init__(self, connection: Connection, name: str, scene: Scene | None = None):
        self.id = name.removeprefix("jobs/")
        self._name = f"jobs/{self.id}"
        self._connection = connection
        self._scene = scene

    def __repr__(self) -> str:
        return f"<hooke.Job {self.id}>"

    def status(self) -> JobStatus:
        response = self._connection.call(api.GetJobRequest(name=self._name), api.GetJobResponse)
        return job_status(response.job, [], self._scene)

    def watch(self, timeout: float | None = None) -> Generator[JobStatus, None, None]:
        """Yields its progress until it is over. TimeoutError after `timeout` seconds."""
        deadline = None if timeout is None else time.monotonic() + timeout

        def from_the_start() -> Iterator[JobStatus]:
            history: list[api.CostPoint] = []
            left = None if deadline is None else deadline - time.monotonic()
            request = api.WatchJobRequest(name=self._name)
            for response in self._connection.stream(request, api.WatchJobResponse, timeout=left):
                history.extend(response.history)
                yield job_status(response.job, history, self._scene)

        return self._connection.following(from_the_start)

    def wait(self, timeout: float | None = None) -> Optimum:
        """The result. SimulationError if the job failed or was cancelled.

        After `timeout` seconds it raises TimeoutError, and the job goes on.
        """
        status = deque(self.watch(timeout), maxlen=1).pop()
        if status.state != "succeeded" or status.best is None:
            raise SimulationError(status.failure or f"the job {self.id} was {status.state}")
        warn(status.best.warnings)
        return status.best

    def cancel(self) -> JobStatus:
        """Stops it. It keeps its best point."""
        request = api.CancelJobRequest(name=self._name)
        return job_status(
            self._connection.call(request, api.CancelJobResponse).job, [], self._scene
        )

    def delete(self) -> None:
        request = api.DeleteJobRequest(name=self._name, request_id=request_id())
        self._connection.call(request, api.DeleteJobResponse)
