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

    with make(observations={"x": (-9, 9), "x'": (-5, 5)}, render_mode="rgb_array") as env:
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


def test_a_picture_shows_the_observations():
    with make(render_mode="rgb_array") as env:
        env.reset(options={"set": {"x": 0}})
        for push in (1, -1, -1):
            env.step([push])
        picture = env.render()
    assert (picture.shape, picture.dtype) == ((320, 480, 3), np.uint8)
    # x' is 0, 1, 0 and -1. Its strip is the lower half, and a step is two pixels.
    inked = picture[160:-1].min(axis=2) < 255
    assert np.flatnonzero(inked.any(axis=1))[[0, -1]] == pytest.approx([6, 154], abs=1)
    assert inked[6, 2] and inked[154, 6] and not inked[:, 8:].any()


@pytest.mark.parametrize(("mode", "beside"), [("sync", False), ("async", False), ("async", True)])
def test_vectors_of_environments(mode, beside):
    code = f"""
import gymnasium, hooke.gym
options = {CART!r} | dict(render_mode="rgb_array")
lone = gymnasium.make("hooke/Scene-v0", **options)
lone.reset()
if not {beside}:
    lone.close()
envs = gymnasium.make_vec("hooke/Scene-v0", 2, vectorization_mode={mode!r}, **options)
envs.reset(seed=1)
print(*envs.step([[1], [-1]])[0][:, 1].round(6), len(envs.render()))
envs.close()
assert not {beside} or abs(lone.step([0.5])[0][1] - 0.5) < 1e-6
"""
    assert call(sys.executable, "-c", code, timeout=100).stdout == "1.0 -1.0 2\n"
