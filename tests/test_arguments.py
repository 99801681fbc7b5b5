"""The three environments name their arguments, and agree on them."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from pyramid_agents import PyramidVecEnv
from pyramid_env import PyramidEnv, PyramidVectorEnv

ENVIRONMENTS = [PyramidEnv, PyramidVectorEnv, PyramidVecEnv]


def defaults_of(kind):
    parameters = inspect.signature(kind).parameters.values()
    return {each.name: each.default for each in parameters if each.kind != each.VAR_KEYWORD}


def test_shared_arguments_have_the_same_defaults():
    single, vector, sb3 = map(defaults_of, ENVIRONMENTS)
    assert single.items() < vector.items()
    assert vector | {"dtype": np.float32} == sb3 | {"autoreset_mode": AutoresetMode.NEXT_STEP}


@pytest.mark.parametrize("kind", ENVIRONMENTS)
def test_every_argument_is_checked_and_an_unknown_one_is_refused(kind):
    for name in [*defaults_of(kind), "pases"]:
        with pytest.raises(ValueError, match=name):
            kind(**{name: "nonsense"})
    with pytest.raises(TypeError, match="unexpected keyword argument 'pases'"):
        kind(pases=1)


@pytest.mark.parametrize(
    ("spelling", "mode"),
    [
        ("next-step", AutoresetMode.NEXT_STEP),
        ("same-step", AutoresetMode.SAME_STEP),
        ("disabled", AutoresetMode.DISABLED),
        *((mode.value, mode) for mode in AutoresetMode),
    ],
)
def test_autoreset_modes_by_name(spelling, mode):
    envs = gym.make_vec("PyramidSolitaire-v0", 2, autoreset_mode=spelling)
    assert envs.metadata["autoreset_mode"] is mode
