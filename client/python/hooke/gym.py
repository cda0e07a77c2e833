"""A scene as a Gymnasium environment. Importing this registers it as `hooke/Scene-v0`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias, Unpack

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

import hooke
from hooke._control import numbers
from hooke._samples import Array, Header
from hooke._scene import Overrides, Source, as_scene, names
from hooke._strip_chart import StripChart

__all__ = ["SceneEnv"]

Bounds: TypeAlias = Mapping[str, tuple[ArrayLike, ArrayLike]]


class SceneEnv(gymnasium.Env[Array, Array]):
    """Sets parameters, and advances the scene by `steps` of its integrator (1) or `by` a time.

    `actions` maps each parameter that the agent sets to its lowest and highest value.
    `observations` are columns, in which `*` matches anything, or such a mapping of them. Both are
    clipped to their bounds. `reward` is a column, or a function of the new observation and the
    action. A `stop` event terminates an episode, and the scene's `until` truncates it.

    Each reset draws the scene's `seed`, so starting values that use `uniform` or `normal` differ.
    It takes the option `set`, as ControlLoop.reset does. A simulation that fails raises
    SimulationError. With `render_mode="rgb_array"`, `render` plots the latest observations.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012 (Gymnasium's)

    def __init__(
        self,
        scene: Source,
        *,
        actions: Bounds,
        observations: str | Iterable[str] | Bounds,
        reward: str | Callable[[Array, Array], float] = "reward",
        steps: int | None = None,
        by: float | None = None,
        client: hooke.Client | None = None,
        render_mode: str | None = None,
        **overrides: Unpack[Overrides],
    ):
        if render_mode not in (None, "rgb_array"):
            raise hooke.InputError(f"render_mode is None or 'rgb_array', not {render_mode!r}")
        self.render_mode = render_mode
        self._chart = StripChart()
        outputs = names(observations)
        if not outputs or not actions:
            raise hooke.InputError("an environment needs at least one action and one observation")
        self._reward = reward
        self._owns_client = client is None
        self._client = client or hooke.Client()
        self._loop = self._client.control(
            as_scene(scene, overrides),
            actions,
            [*outputs, reward] if isinstance(reward, str) else outputs,
            steps=steps,
            by=by,
        )
        self._size = len(self._loop.outputs) - isinstance(reward, str)
        self.observation_names = self._loop.outputs[: self._size]
        if not isinstance(observations, Mapping):
            observations = dict.fromkeys(outputs, (-np.inf, np.inf))
        header = Header(list(dict.fromkeys(self.observation_names)))
        sizes = {key: int(np.size(header.find(key))) for key in outputs}
        try:
            self._acted = _bounds("actions", actions, self._loop.input_sizes)
            self._seen = _bounds("observations", observations, sizes)
        except hooke.InputError:
            self.close()
            raise
        self.action_space = gymnasium.spaces.Box(self._acted[0], self._acted[1], dtype=np.float64)
        self.observation_space = gymnasium.spaces.Box(
            self._seen[0], self._seen[1], dtype=np.float64
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        now = self._loop.reset((options or {}).get("set"), seed=int(self.np_random.integers(2**31)))
        self._chart.clear()
        return self._observe(now), {"t": now.t}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        given = numbers(action, "action")
        if len(given) != len(self._acted[0]):
            raise hooke.InputError(f"an action has {len(self._acted[0])} numbers, not {len(given)}")
        inputs = _clipped(given, self._acted)
        now = self._loop.step(inputs)
        seen = self._observe(now)
        reward = now.outputs[-1] if isinstance(self._reward, str) else self._reward(seen, inputs)
        return seen, float(reward), now.stopped, now.at_until, {"t": now.t}

    def render(self) -> NDArray[np.uint8] | None:  # type: ignore[override]
        return self._chart.draw() if self.render_mode else None

    def _observe(self, now: hooke.ControlStep) -> Array:
        seen = _clipped(now.outputs[: self._size], self._seen)
        if self.render_mode:
            self._chart.add(seen)
        return seen

    def close(self) -> None:
        try:
            self._loop.close()
        finally:
            if self._owns_client:
                self._client.close()


def _bounds(argument: str, given: Bounds, sizes: Mapping[str, int]) -> Array:
    """A row of the lowest values, and one of the highest."""
    pieces = []
    for name, size in sizes.items():
        try:
            low, high = (np.broadcast_to(numbers(end, name), size) for end in given[name])
            valid = bool(np.all(low <= high))
        except (TypeError, ValueError):
            valid = False
        if not valid:
            raise hooke.InputError(
                f"{argument}[{name!r}]: expected (lowest, highest), each a number or a list of "
                f"{size}, not {given[name]!r}"
            )
        pieces.append(np.array([low, high]))
    return np.hstack(pieces)


def _clipped(values: ArrayLike, bounds: Array) -> Array:
    clipped: Array = np.minimum(np.maximum(values, bounds[0]), bounds[1])
    return clipped


gymnasium.register("hooke/Scene-v0", entry_point=f"{__name__}:SceneEnv")
