"""What a server reports, in Python's types. proto/hooke/v1/results.proto describes each field."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from google.protobuf.message import Message

from hooke._errors import InputError, warn
from hooke._samples import Array
from hooke._scene import Scene, save_with
from hooke.v1 import job_service_pb2, results_pb2

Values: TypeAlias = dict[str, Any]
"""A float or an array for each name; for one varied with `each`, a dict of them by experiment."""


def _values(entries: Iterable[results_pb2.NamedValues]) -> Values:
    values: Values = {}
    for entry in entries:
        value = np.array(entry.values).reshape(entry.shape) if entry.shape else entry.values[0]
        if entry.experiment:
            values.setdefault(entry.name, {})[entry.experiment] = value
        else:
            values[entry.name] = value
    return values


def fields_of(message: Message) -> dict[str, Any]:
    """For a message without lists. A message inside it is left out if it is unset."""
    fields = {}
    for name in message.DESCRIPTOR.fields_by_name:
        value = getattr(message, name)
        if not isinstance(value, Message):
            fields[name] = value
        elif message.HasField(name):
            fields[name] = fields_of(value)
    return fields


def _optional(message: Message, name: str) -> float | None:
    return float(getattr(message, name)) if message.HasField(name) else None


@dataclass(frozen=True, eq=False)
class Model:
    """A valid scene, summarized. An array is one of the `states`, such as `u[1..99]`."""

    name: str
    state_count: int
    states: list[str]
    outputs: list[str]
    parameters: Values
    events: list[str]
    method: str
    dt: float | None
    start: float
    until: float | None
    warnings: list[str]
    switch_count: int = 0


def model_of(model: results_pb2.ModelDescription) -> Model:
    return Model(
        model.name,
        model.state_count,
        list(model.states),
        list(model.outputs),
        _values(model.parameters),
        list(model.events),
        model.method,
        _optional(model, "dt"),
        model.start,
        _optional(model, "until"),
        list(model.warnings),
        model.switch_count,
    )


@dataclass(frozen=True)
class MethodReport:
    """One method in a comparison. If it has a `failure`, its `error` is NaN.

    `reference` says what the errors of the comparison are measured against.
    """

    error: float
    order: float | None
    drift: float | None
    evaluations: int
    steps: int
    seconds: float
    failure: str | None
    reference: str = ""


def report_of(row: results_pb2.MethodReport, reference: str) -> MethodReport:
    return MethodReport(
        np.nan if row.failure else row.error,
        _optional(row, "order"),
        _optional(row, "drift"),
        row.evaluations,
        row.steps,
        row.seconds,
        row.failure or None,
        reference,
    )


@dataclass(frozen=True, eq=False)
class Gradient:
    """A cost, and its derivative by each varied parameter.

    After a check, `check` holds the rows of hooke.v1.GradientCheck, and `check_passed` its verdict.
    """

    cost: float
    gradient: Values
    mode: str
    warnings: list[str]
    check: list[dict[str, Any]]
    check_passed: bool | None


def gradient_of(result: results_pb2.Gradient) -> Gradient:
    return Gradient(
        result.cost,
        _values(result.gradient),
        result.mode,
        list(result.warnings),
        [fields_of(row) for row in result.check.rows],
        result.check.passed if result.HasField("check") else None,
    )


@dataclass(frozen=True, eq=False)
class Series:
    """The measurements of one quantity in one experiment, beside the fitted model."""

    name: str
    experiment: str
    t: Array
    measured: Array
    fitted: Array
    sigma: Array | None

    @property
    def residuals(self) -> Array:
        return self.measured - self.fitted


@dataclass(frozen=True, eq=False)
class Optimum:
    """The best point of an optimization. `history` has the rows (iteration, best cost).

    Only a fit has `standard_errors`, which are NaN where the data cannot tell, and `series`.
    """

    cost: float
    parameters: Values
    iterations: int
    evaluations: int
    converged: bool
    stop_reason: str
    warnings: list[str]
    standard_errors: Values
    series: list[Series] = field(repr=False)
    history: Array = field(repr=False)
    _message: results_pb2.Optimum = field(repr=False)
    _scene: Scene | None = field(repr=False)

    def save(self, path: str | os.PathLike[str], scene: Scene | None = None) -> None:
        """Writes the scene with these parameters in it, as `hooke optimize -o` does."""
        scene = scene or self._scene
        if scene is None:
            raise InputError("another client sent this scene; give it as scene=hooke.Scene(...)")
        save_with(scene, self._message, path)


Progress: TypeAlias = Callable[[Optimum], object]


def optimum_of(
    best: results_pb2.Optimum, history: Iterable[job_service_pb2.CostPoint], scene: Scene | None
) -> Optimum:
    series = [
        Series(
            fit.name,
            fit.experiment,
            np.array(fit.times),
            np.array(fit.measured),
            np.array(fit.fitted),
            np.array(fit.sigma) if fit.sigma else None,
        )
        for fit in best.series
    ]
    return Optimum(
        best.cost,
        _values(best.parameters),
        best.iterations,
        best.evaluations,
        best.converged,
        best.stop_reason,
        list(best.warnings),
        _values(best.standard_errors),
        series,
        np.array([(point.iteration, point.cost) for point in history], float).reshape(-1, 2),
        best,
        scene,
    )


def follow_search(
    responses: Iterable[Any], scene: Scene | None, progress: Progress | None
) -> Optimum:
    """The result in the responses of Optimize or OptimizeSession."""
    history: list[job_service_pb2.CostPoint] = []
    best = results_pb2.Optimum()
    for response in responses:
        best = response.optimum
        history.extend(getattr(response, "history", ()))
        if progress is not None and best.parameters:
            progress(optimum_of(best, history, scene))
    warn(best.warnings)
    return optimum_of(best, history, scene)
