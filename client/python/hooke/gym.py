"""A scene as a Gymnasium environment. Importing this registers it as `hooke/Scene-v0`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

import hooke
from hooke._control import numbers
from hooke._samples import Array
from hooke._scene import Overrides, Source, as_scene, names

__all__ = ["SceneEnv"]


class SceneEnv(gymnasium.Env[Array, Array]):
    """Sets parameters, and advances the scene by `steps` of its integrator (1) or `by` a time.

    `actions` maps each parameter that the agent sets to its lowest and highest value; actions are
    clipped to those. `observations` are columns, in which `*` matches anything. `reward` is a
    column, or a function of the new observation and the action. A `stop` event terminates an
    episode, and the scene's `until` truncates it.

    Each reset draws the scene's `seed`, so starting values that use `uniform` or `normal` differ.
    It takes the option `set`, as ControlLoop.reset does. A simulation that fails raises
    SimulationError.
    """

    def __init__(
        self,
        scene: Source,
        *,
        actions: Mapping[str, tuple[ArrayLike, ArrayLike]],
        observations: str | Iterable[str],
        reward: str | Callable[[Array, Array], float] = "reward",
        steps: int | None = None,
        by: float | None = None,
        client: hooke.Client | None = None,
        render_mode: None = None,
        **overrides: Unpack[Overrides],
    ):
        if render_mode is not None:
            raise hooke.InputError("this environment does not render")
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
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (self._size,), np.float64)
        try:
            self._low, self._high = np.hstack(
                [
                    _bounds(name, actions[name], size)
                    for name, size in self._loop.input_sizes.items()
                ]
            )
        except hooke.InputError:
            self.close()
            raise
        self.action_space = gymnasium.spaces.Box(self._low, self._high, dtype=np.float64)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        now = self._loop.reset((options or {}).get("set"), seed=int(self.np_random.integers(2**31)))
        return now.outputs[: self._size], {"t": now.t}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        given = numbers(action, "action")
        if len(given) != len(self._low):
            raise hooke.InputError(f"an action has {len(self._low)} numbers, not {len(given)}")
        inputs = np.minimum(np.maximum(given, self._low), self._high)
        now = self._loop.step(inputs)
        seen = now.outputs[: self._size]
        reward = now.outputs[-1] if isinstance(self._reward, str) else self._reward(seen, inputs)
        return seen, float(reward), now.stopped, now.at_until, {"t": now.t}

    def close(self) -> None:
        try:
            self._loop.close()
        finally:
            if self._owns_client:
                self._client.close()


def _bounds(name: str, given: tuple[ArrayLike, ArrayLike], size: int) -> Array:
    """Two rows of `size`."""
    try:
        low, high = (np.broadcast_to(numbers(end, name), size) for end in given)
        if np.all(low <= high):
            return np.array([low, high])
    except (TypeError, ValueError):
        pass
    raise hooke.InputError(
        f"actions[{name!r}]: expected (lowest, highest), each one number or {size}, not {given!r}"
    )


gymnasium.register("hooke/Scene-v0", entry_point=f"{__name__}:SceneEnv")
