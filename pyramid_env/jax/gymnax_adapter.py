"""`JaxPyramid` as a gymnax `Environment`. Importing this needs gymnax."""

from functools import partial
from typing import TYPE_CHECKING, Any

import jax
from gymnax.environments.environment import Environment
from jax import Array

from .dynamics import State

if TYPE_CHECKING:
    from .gymnax_env import JaxPyramid, Params, Step

_TELLS_ENDS_APART = hasattr(Environment, "is_truncated")  # From gymnax 1.0.


class GymnaxPyramid(Environment):  # type: ignore[misc]
    """It has its own `step`, since gymnax's deals a game for every row at every step."""

    def __init__(self, game: "JaxPyramid") -> None:
        self._game = game
        self.reset_env, self.state_of = game.reset, game.state_of
        self.action_space, self.observation_space = game.action_space, game.observation_space

    name = property(lambda self: self._game.name)
    num_actions = property(lambda self: self._game.num_actions)
    default_params = property(lambda self: self._game.default_params)

    @partial(jax.jit, static_argnames="self")
    def step(self, key: Array, state: State, action: Array, params: "Params | None" = None) -> Any:
        *outcome, done, info = self._game.step(key, state, action, params)
        ends = (info["terminated"], info["truncated"]) if _TELLS_ENDS_APART else (done,)
        return *outcome, *ends, info

    def step_env(self, key: Array, state: State, action: Array, params: "Params") -> "Step":
        seen, state, reward, done, info = self._game.step_env(key, state, action, params)
        return seen, state, reward, info["terminated"] if _TELLS_ENDS_APART else done, info

    def get_obs(self, state: State, params: "Params | None" = None, key: Any = None) -> Any:
        return self._game.get_obs(state)

    def is_terminated(self, state: State, params: "Params") -> Array:
        return ~state.legal.any()

    def is_truncated(self, state: State, params: "Params") -> Array:
        return state.steps >= params.max_steps_in_episode
