"""What can be asked of a server."""

from __future__ import annotations

import os
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any, Unpack

from numpy.typing import ArrayLike

from hooke._connection import Connection, request_id
from hooke._control import ControlLoop, numbers
from hooke._credentials import Credentials, Pem
from hooke._errors import SimulationError, warn
from hooke._job import Job, JobList, job_status
from hooke._results import (
    Gradient,
    MethodReport,
    Model,
    Optimum,
    Progress,
    fields_of,
    follow_search,
    gradient_of,
    model_of,
    report_of,
)
from hooke._samples import Assembler, Samples, Sweep
from hooke._scene import Overrides, Source, as_scene, names, settings_of
from hooke._session import Session, SessionStatus, session_status
from hooke.v1 import job_service_pb2, session_service_pb2
from hooke.v1 import simulation_service_pb2 as api


class Client:
    """Connects at its first use, and may be used from any thread.

    `address` is `host:port`, `tls://host:port` or `unix:PATH`. None means $HOOKE_SERVER, and an
    empty one a private server, which ends with the client. The credentials default to the command
    line's variables: HOOKE_TOKEN or HOOKE_TOKEN_FILE, HOOKE_TLS_CA, HOOKE_TLS_CERT, HOOKE_TLS_KEY
    and HOOKE_INSECURE, without which a token never leaves the machine unencrypted.
    Calls on sessions and jobs wait `patience` seconds for a server that was lost to come back.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls_ca: Pem | None = None,
        tls_cert: Pem | None = None,
        tls_key: Pem | None = None,
        insecure: bool = False,
        patience: float = 30,
    ):
        self._address = address
        self._credentials = Credentials(token, tls_ca, tls_cert, tls_key, insecure)
        self._patience = patience
        self._lock = threading.Lock()
        self._connection: Connection | None = None

    def close(self) -> None:
        """Cancels the calls under way, and stops a private server. A later call connects anew."""
        with self._lock:
            if self._connection is not None:
                self._connection.close()
            self._connection = None

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_connection": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def check(self, scene: Source, **overrides: Unpack[Overrides]) -> Model:
        """Validates a scene and describes its model."""
        scene = as_scene(scene, overrides)
        request = api.CheckRequest(scene=scene.message)
        model = self._connect().call(request, api.CheckResponse, [scene]).model
        warn(model.warnings)
        return model_of(model)

    def run(
        self,
        scene: Source,
        *,
        columns: str | Iterable[str] = (),
        last: bool = False,
        check: bool = False,
        **overrides: Unpack[Overrides],
    ) -> Samples:
        """The samples from `start` to `until`, or only the `last`; of all columns, or of those that
        match `columns`. A run that fails raises SimulationError, which holds the good samples.
        `check` compares it with a much more accurate run, and warns if a column loses every digit.
        """
        table = Assembler()
        warnings: list[str] = []
        stats: dict[str, Any] = {}
        verdict: dict[str, Any] | None = None
        failure = None
        try:
            with closing(self._run(scene, columns, last, overrides, check)) as responses:
                for response in responses:
                    table.add(response.samples)
                    warnings.extend(response.warnings)
                    if response.HasField("stats"):
                        stats = fields_of(response.stats)
                    if response.HasField("check"):
                        verdict = fields_of(response.check)
                        if verdict["passed"]:
                            verdict["lost_time"] = None
        except SimulationError as error:
            failure = error
        samples = table.take()
        if verdict is not None and not verdict["passed"]:
            warnings.append(verdict["summary"])
        samples.stats, samples.warnings, samples.check = stats, warnings, verdict
        warn(warnings)
        if failure is not None:
            failure.samples = samples
            raise failure
        return samples

    def stream(
        self, scene: Source, *, columns: str | Iterable[str] = (), **overrides: Unpack[Overrides]
    ) -> Generator[Samples, None, None]:
        """As `run`, in pieces of whole rows. The server waits for the reader, and stops with it."""
        table = Assembler()
        with closing(self._run(scene, columns, False, overrides)) as responses:
            for response in responses:
                table.add(response.samples)
                warn(response.warnings)
                if rows := table.take():
                    yield rows

    def compare(
        self, scene: Source, methods: str | Iterable[str] = (), **overrides: Unpack[Overrides]
    ) -> dict[str, MethodReport]:
        """Measures each of `methods`; by default, all that suit the scene."""
        scene = as_scene(scene, overrides)
        request = api.CompareRequest(scene=scene.message, methods=names(methods))
        comparison = self._connect().call(request, api.CompareResponse, [scene]).comparison
        warn(comparison.warnings)
        if all(row.failure for row in comparison.methods):
            causes = "".join(f"\n  {row.method}: {row.failure}" for row in comparison.methods)
            raise SimulationError(f"every method failed{causes}")
        return {row.method: report_of(row, comparison.reference) for row in comparison.methods}

    def gradient(
        self, scene: Source, *, check: bool = False, **overrides: Unpack[Overrides]
    ) -> Gradient:
        """The cost in the scene's `optimize` and its gradient; `check` adds finite differences."""
        scene = as_scene(scene, overrides)
        request = api.GradientRequest(scene=scene.message, check=check)
        result = gradient_of(self._connect().call(request, api.GradientResponse, [scene]).gradient)
        warn(result.warnings)
        if result.check_passed is False:
            warn(["the gradient disagrees with finite differences; see `check` in the result"])
        return result

    def optimize(
        self, scene: Source, *, progress: Progress | None = None, **overrides: Unpack[Overrides]
    ) -> Optimum:
        """Optimizes or fits as the scene's `optimize` asks.

        `progress` is called with the best point so far, and stops the search if it raises.
        """
        scene = as_scene(scene, overrides)
        request = api.OptimizeRequest(scene=scene.message)
        with closing(self._connect().stream(request, api.OptimizeResponse, [scene])) as responses:
            return follow_search(responses, scene, progress)

    def sweep(
        self,
        scene: Source,
        vary: Mapping[str, ArrayLike],
        *,
        columns: str | Iterable[str] = (),
        **overrides: Unpack[Overrides],
    ) -> Sweep:
        """Runs the grid that `vary` spans, of parameters and starting values.

        Members that fail are NaN and raise a warning; if all do, that is a SimulationError.
        """
        scene = as_scene(scene, overrides)
        axes = [api.SweepAxis(name=k, values=numbers(v, f"vary[{k!r}]")) for k, v in vary.items()]
        request = api.SweepRequest(scene=scene.message, axes=axes, columns=names(columns))
        table = Assembler()
        warnings: list[str] = []
        failures: dict[int, str] = {}
        with closing(self._connect().stream(request, api.SweepResponse, [scene])) as responses:
            for response in responses:
                table.add(response.samples)
                warnings.extend(response.warnings)
                failures.update((failure.member, failure.message) for failure in response.failures)
        sweep = Sweep(table.take(), tuple(len(axis.values) for axis in axes), failures)
        if failures:
            first = min(failures)
            summary = (
                f"{len(failures)} of {len(sweep)} members failed; index {first}: {failures[first]}"
            )
            if len(failures) == len(sweep):
                raise SimulationError(summary)
            warnings.append(summary)
        sweep.warnings = warnings
        warn(warnings)
        return sweep

    def session(
        self, scene: Source, *, keep: bool = False, **overrides: Unpack[Overrides]
    ) -> Session:
        """Starts a paused session. With `keep`, it outlasts a `with` block."""
        scene = as_scene(scene, overrides)
        request = session_service_pb2.CreateSessionRequest(
            scene=scene.message, request_id=request_id()
        )
        connection = self._connect()
        response = connection.call(request, session_service_pb2.CreateSessionResponse, [scene])
        warn(response.warnings)
        return Session(connection, response.session.name, scene, keep)

    def attach(self, id: str) -> Session:
        """The session with this id, which a `with` block leaves on the server."""
        session = Session(self._connect(), id, None, keep=True)
        session.status()
        return session

    def sessions(self) -> list[SessionStatus]:
        """All of the caller's sessions, oldest first."""
        pages = self._pages(
            session_service_pb2.ListSessionsRequest(), session_service_pb2.ListSessionsResponse
        )
        return [session_status(session) for page in pages for session in page.sessions]

    def control(
        self,
        scene: Source,
        inputs: str | Iterable[str] = (),
        outputs: str | Iterable[str] = (),
        *,
        steps: int | None = None,
        by: float | None = None,
        **overrides: Unpack[Overrides],
    ) -> ControlLoop:
        """A simulation, never stored, whose every step sets `inputs` and returns `outputs`.

        A step is `steps` of the integrator (1), or goes `by` a time.
        """
        return ControlLoop(self._connect(), as_scene(scene, overrides), inputs, outputs, steps, by)

    def submit(self, scene: Source, **overrides: Unpack[Overrides]) -> Job:
        """Queues the scene's optimization."""
        return self.submit_all([scene], **overrides)[0]

    def submit_all(self, scenes: Iterable[Source], **overrides: Unpack[Overrides]) -> list[Job]:
        """Queues an optimization for each scene: all of them, or none."""
        if isinstance(scenes, str | Mapping):
            raise TypeError("submit_all takes a list of scenes; for one, use submit")
        read = [as_scene(scene, overrides) for scene in scenes]
        request = job_service_pb2.SubmitJobsRequest(
            scenes=[scene.message for scene in read],
            settings=[job_service_pb2.JobSettings(values=settings_of(scene)) for scene in read],
            request_id=request_id(),
        )
        connection = self._connect()
        jobs = connection.call(request, job_service_pb2.SubmitJobsResponse, read).jobs
        return [Job(connection, job.name, scene) for job, scene in zip(jobs, read, strict=True)]

    def job(self, id: str) -> Job:
        """The job with this id."""
        job = Job(self._connect(), id)
        job.status()
        return job

    def jobs(self) -> JobList:
        """All of the caller's jobs, oldest first, without their histories and fitted series."""
        request = job_service_pb2.ListJobsRequest(with_parameters=True)
        pages = self._pages(request, job_service_pb2.ListJobsResponse)
        return JobList(job_status(job, [], None) for page in pages for job in page.jobs)

    def _connect(self) -> Connection:
        with self._lock:
            if self._connection is None or not self._connection.usable:
                address = os.getenv("HOOKE_SERVER", "") if self._address is None else self._address
                self._connection = Connection(address, self._credentials, self._patience)
            return self._connection

    def _run(
        self,
        scene: Source,
        columns: str | Iterable[str],
        last: bool,
        overrides: Overrides,
        check: bool = False,
    ) -> Generator[api.RunResponse, None, None]:
        scene = as_scene(scene, overrides)
        request = api.RunRequest(
            scene=scene.message, columns=names(columns), last=last, check=check
        )
        return self._connect().stream(request, api.RunResponse, [scene])

    def _pages(self, request: Any, kind: type[Any]) -> Iterator[Any]:
        while True:
            page = self._connect().call(request, kind)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token
