"""Observations, rewards and episodes over `dynamics`, in the shapes of gymnax's calls."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._support.checks import check_choice
from .._support.errors import InputError
from ..actions import ACTIONS, DRAW
from ..engine.step import WIN_REWARD
from ..envs.options import ILLEGAL_REWARD
from ..envs.registration import MAX_EPISODE_STEPS
from ..observation import FIELDS, MEMORY_KEYS, OBSERVATION_BYTES
from ..rules import Rules, as_rules
from . import dynamics
from .autoreset import deal_again
from .dynamics import State

Observation: TypeAlias = dict[str, Array] | Array
Step = tuple[Observation, State, Array, Array, dict[str, Array]]


class Params(NamedTuple):
    """An episode is cut off after so many steps, which only illegal actions can reach."""

    max_steps_in_episode: int = MAX_EPISODE_STEPS

    def replace(self, **changes: Any) -> "Params":
        """A copy with some fields changed."""
        return self._replace(**changes)


class JaxPyramid:
    """One game, for `jit`, `vmap` and `scan`. It gives what `PyramidEnv` does by default.

    An action that is illegal, or outside 0 to 45, moves nothing and earns -0.01, and `info` marks
    it as an `illegal_action`.

    Args:
        rules: A `Rules` or a preset's name.
        obs_type: `"dict"`, or `"flat"` for the same values as one vector.
    """

    name, default_params, num_actions = "PyramidSolitaire", Params(), ACTIONS

    def __init__(self, rules: Rules | str = "standard", obs_type: str = "dict") -> None:
        self.rules = as_rules(rules)
        self.obs_type = check_choice("obs_type", obs_type, ("dict", "flat"))

    def reset(self, key: Array, params: Params | None = None) -> tuple[Observation, State]:
        """Deal a game."""
        state = dynamics.deal(key, self.rules)
        return self.get_obs(state), state

    reset_env = reset

    def step(self, key: Array, state: State, action: Array, params: Params | None = None) -> Step:
        """As `step_env`, but when the game ends, the observation and state are a new deal's.

        `info["final_observation"]` is the observation that `step_env` gives.
        """
        seen, state, reward, done, info = self.step_env(key, state, action, params)
        state = deal_again(done, key, state, self.rules)
        return self.get_obs(state), state, reward, done, info | {"final_observation": seen}

    def step_env(
        self, key: Array, state: State, action: Array, params: Params | None = None
    ) -> Step:
        """The observation, state, reward, `done` and `info`. A game that is over stays as it is."""
        rules = self.rules
        is_legal = state.legal[jnp.clip(action, 0, DRAW)] & (action >= 0) & (action <= DRAW)
        illegal = ~is_legal & state.legal.any()
        after = dynamics.either(is_legal, dynamics.play(key, state, action, rules), state)
        after = after._replace(steps=state.steps + 1)

        left = dynamics.cards_left(after, rules)
        earned = (dynamics.cards_left(state, rules) - left) / rules.cards_to_clear
        reward = jnp.where(illegal, ILLEGAL_REWARD, earned + WIN_REWARD * (is_legal & (left == 0)))
        truncated = after.steps >= (params or self.default_params).max_steps_in_episode
        terminated = ~after.legal.any()
        done = terminated | truncated
        info = {
            "is_success": left == 0,
            "cards_cleared": rules.cards_to_clear - jnp.int32(left),
            "illegal_action": illegal,
            "terminated": terminated,
            "truncated": truncated,
            "discount": 1.0 - done,
        }
        return self.get_obs(after), after, reward, done, info

    def get_obs(self, state: State, params: Params | None = None) -> Observation:
        """The observation of a state."""
        seen = {
            "action_mask": jnp.int8(state.legal),
            "coverage": dynamics.coverage(state.pyramid),
            "playable": dynamics.playable(state, self.rules),
            "pyramid": state.pyramid,
            "redeals_left": state.redeals_left[None],
            "stock": state.stock,
            "stock_count": state.stock_count[None],
            "unseen": state.unseen,
            "waste": state.waste,
            "waste_top": state.waste[:1],
        }
        return seen if self.obs_type == "dict" else jnp.concatenate([seen[key] for key in FIELDS])

    def state_of(self, observation: Any) -> State:
        """The state for an observation or a batch, dict or flat, from any of our environments."""
        if np.shape(observation)[-1:] == (OBSERVATION_BYTES,):
            observation = {
                key: observation[..., start : start + length]
                for key, (start, length, _) in FIELDS.items()
            }
        if not (isinstance(observation, Mapping) and observation.keys() >= {*MEMORY_KEYS}):
            raise InputError("this needs a dict or flat observation, with the memory keys")
        seen = {key: jnp.asarray(values, jnp.int8) for key, values in observation.items()}
        zeros = jnp.zeros_like(seen["stock_count"][..., 0])  # Under `shard_map`, these vary too.
        return State(
            pyramid=seen["pyramid"],
            stock=seen["stock"],
            waste=seen["waste"],
            unseen=seen["unseen"],
            stock_count=seen["stock_count"][..., 0],
            redeals_left=seen["redeals_left"][..., 0],
            legal=seen["action_mask"] > 0,
            steps=jnp.int32(zeros),
            salt=jnp.uint32(zeros),
        )

    def as_gymnax(self) -> Any:
        """The same game as an `Environment` of the installed gymnax, for its wrappers."""
        from .gymnax_adapter import GymnaxPyramid

        return GymnaxPyramid(self)

    def action_space(self, params: Params | None = None) -> Any:
        """As one of gymnax's spaces, so this needs gymnax."""
        from gymnax.environments import spaces

        return spaces.Discrete(ACTIONS)

    def observation_space(self, params: Params | None = None) -> Any:
        """As one of gymnax's spaces, so this needs gymnax."""
        from gymnax.environments import spaces

        def box(highest: Any) -> Any:
            return spaces.Box(np.zeros_like(highest), highest, highest.shape, jnp.int8)

        tops = {key: np.full(size, top, np.int8) for key, (_, size, top) in FIELDS.items()}
        if self.obs_type == "flat":
            return box(np.concatenate([*tops.values()]))
        return spaces.Dict({key: box(top) for key, top in tops.items()})
