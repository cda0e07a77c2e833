"""Simulates and optimizes the physical models that you type. docs/python.md is the manual.

The functions here are those of one `Client`, which uses the server at $HOOKE_SERVER, or else a
private one that ends with this process.
"""

from hooke._client import Client
from hooke._control import ControlLoop, ControlStep
from hooke._errors import (
    Error,
    InputError,
    NotFoundError,
    ServerError,
    SimulationError,
    SimulationWarning,
)
from hooke._job import Job, JobList, JobStatus
from hooke._results import Gradient, MethodReport, Model, Optimum, Series
from hooke._samples import Sample, Samples, Sweep
from hooke._scene import Overrides, Scene, Source
from hooke._session import Session, SessionStatus

__version__ = "0.3.0"

_default = Client()
attach = _default.attach
check = _default.check
compare = _default.compare
control = _default.control
gradient = _default.gradient
job = _default.job
jobs = _default.jobs
optimize = _default.optimize
run = _default.run
session = _default.session
sessions = _default.sessions
stream = _default.stream
submit = _default.submit
submit_all = _default.submit_all
sweep = _default.sweep

__all__ = [
    "Client",
    "ControlLoop",
    "ControlStep",
    "Error",
    "Gradient",
    "InputError",
    "Job",
    "JobList",
    "JobStatus",
    "MethodReport",
    "Model",
    "NotFoundError",
    "Optimum",
    "Overrides",
    "Sample",
    "Samples",
    "Scene",
    "Series",
    "ServerError",
    "Session",
    "SessionStatus",
    "SimulationError",
    "SimulationWarning",
    "Source",
    "Sweep",
    "attach",
    "check",
    "compare",
    "control",
    "gradient",
    "job",
    "jobs",
    "optimize",
    "run",
    "session",
    "sessions",
    "stream",
    "submit",
    "submit_all",
    "sweep",
]
