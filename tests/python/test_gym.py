import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import call

import hooke

gymnasium = pytest.importorskip("gymnasium")

CART = {
    "scene": {
        "parameters": {"push": 0},
        "equations": ["x'' = push"],
        "initial": {"x": "uniform(0)"},
        "outputs": {"reward": "-x^2"},
        "events": [{"when": "x > 3", "stop": True}],
        "time": {"until": 4},
    },
    "actions": {"push": (-1, 1)},
    "observations": ["x", "x'"],
    "by": 1,
}


def make(**changes):
    return gymnasium.make("hooke.gym:hooke/Scene-v0", **CART | changes)


@pytest.mark.filterwarnings("error::UserWarning")
def test_gymnasiums_checker_passes():
    from gymnasium.utils.env_checker import check_env

    with make(observations={"x": (-9, 9), "x'": (-5, 5)}) as env:
        check_env(env.unwrapped)


def test_actions_are_clipped_and_a_stop_terminates():
    with make() as env:
        env.reset(options={"set": {"x": 0}})
        seen, reward, terminated, truncated, info = env.step(np.array([5.0]))
        assert_allclose([*seen, reward, info["t"]], [0.5, 1, -0.25, 1])
        assert not (terminated or truncated or env.step([1])[2])
        _, _, terminated, truncated, info = env.step([1])
        assert (terminated, truncated, info["t"]) == (True, False, pytest.approx(np.sqrt(6)))


def test_observations_keep_their_order_and_their_bounds():
    with make(observations={"reward": (-4, 0), "x*": (-9, [9, 1]), "x": (0, 1)}) as env:
        env.reset(options={"set": {"x": 1, "x'": 1.5}})
        seen, reward, *_ = env.step([0])
        assert env.unwrapped.observation_names == ("reward", "x", "x'", "x")
        assert_allclose([*seen, reward], [-4, 2.5, 1, 1, -6.25])


def test_until_truncates_and_a_function_may_reward():
    with make(reward=lambda seen, action: 7 + action[0]) as env:
        env.reset()
        steps = [env.step(np.zeros(1))[1:4] for _ in range(4)]
        assert steps == [(7, False, False)] * 3 + [(7, False, True)]


def test_a_seed_repeats_a_sequence_of_different_starts():
    with make() as env:
        starts = [[env.reset(seed=seed)[0][0] for seed in (3, None, None)] for _ in range(2)]
    assert_array_equal(starts[0], starts[1])
    assert len(set(starts[0])) == 3


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"actions": {"push": (1, -1)}}, r"actions\['push'\]"),
        ({"actions": {"psh": (-1, 1)}}, "`psh`"),
        ({"reward": "score"}, "`score`"),
    ],
)
def test_mistakes_are_named(changes, words):
    with pytest.raises(hooke.InputError, match=words):
        make(**changes)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vectors_of_environments(mode):
    code = f"""
import gymnasium, hooke.gym
envs = gymnasium.make_vec("hooke/Scene-v0", 2, vectorization_mode={mode!r}, **{CART!r})
envs.reset(seed=1)
print(*envs.step([[1], [-1]])[0][:, 1].round(6))
envs.close()
"""
    assert call(sys.executable, "-c", code, timeout=100).stdout == "1.0 -1.0\n"
