"""Optimizations that wait in a server's queue."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from hooke._connection import Connection, request_id
from hooke._errors import SimulationError, warn
from hooke._results import Optimum, optimum_of
from hooke._scene import Scene
from hooke.v1 import job_service_pb2 as api


@dataclass(frozen=True)
class JobStatus:
    """`state` is `queued`, `running`, `succeeded`, `failed` or `cancelled`.

    `started` is when a worker last took it. That and `ended` are None until they happen.
    """

    id: str
    label: str
    state: str
    best: Optimum | None
    failure: str | None
    created: datetime
    started: datetime | None = None
    ended: datetime | None = None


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
