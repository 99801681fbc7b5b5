"""What an agent is, and how one is asked for its moves."""

import contextlib
from collections.abc import Mapping
from typing import Any, Protocol, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Rules, forced_actions, select_rows
from pyramid_env._support.arrays import as_array, is_tensor
from pyramid_env._support.checks import check_integer
from pyramid_env._support.errors import InputError
from pyramid_env._support.splitmix import hash_rows
from pyramid_env.cards import RANK_BITS
from pyramid_env.observation import Observation, as_arrays, masks_of
from pyramid_env.rules import as_rules

Actions = NDArray[np.int64]
State = NDArray[Any] | Mapping[str, NDArray[Any]]


@runtime_checkable
class Agent(Protocol):
    """Anything that turns a batch of observations into one action for each row."""

    def act(self, observations: Observation) -> Actions:
        """One legal action for each row."""


@runtime_checkable
class StatefulAgent(Protocol):
    """An agent with memory or random state. Its state has one row for each game."""

    def initial_state(self, seeds: NDArray[np.int64]) -> Any:
        """An array or a tensor, or a dict of them, with a row for each game's seed."""

    def act(self, observations: Observation, state: Any) -> tuple[Actions, Any]:
        """The actions, and the state to pass in with the next observations."""


AnyAgent = Agent | StatefulAgent


class ChoosingAgent:
    """A base for agents that play forced moves at once, and `choose` everywhere else."""

    skip_forced = True

    def act(self, observations: Observation) -> Actions:
        """One legal action for each row, or 0 where a game is over."""
        actions, observations = forced_actions(observations), as_arrays(observations)
        if not self.skip_forced:
            actions[:] = -1
        rows = np.flatnonzero(actions < 0)
        rows = rows[masks_of(observations)[rows].any(axis=1)]
        if len(rows):
            actions[rows] = as_array(self.choose(select_rows(observations, rows)))
        return np.maximum(actions, 0)  # A vector environment ignores a finished row's action.

    def choose(self, observations: Observation) -> Actions:
        """One legal action for each row. Every row has at least one."""
        raise NotImplementedError


class Actor:
    """Runs an agent on a batch of games: keeps the agent's state in step and checks its answers."""

    def __init__(self, agent: AnyAgent, decks: NDArray[np.int8], seed: int) -> None:
        self._agent: Any = agent
        self._state: State | None = None
        if is_stateful(agent):
            self._state = _checked_state(agent.initial_state(game_seeds(seed, decks)), len(decks))

    def act(self, observations: Observation) -> Any:
        if self._state is None:
            return self._agent.act(observations)
        count = len(observations["action_mask"])
        answer = self._agent.act(observations, self._state)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError("an agent with initial_state must return (actions, state)")
        self._state = _checked_state(answer[1], count)
        return answer[0]

    def keep(self, rows: NDArray[np.bool_]) -> None:
        """Drop the state of all other games."""
        if isinstance(self._state, Mapping):
            self._state = select_rows(self._state, rows)
        elif self._state is not None:
            self._state = self._state[rows]


def is_stateful(agent: AnyAgent) -> TypeGuard[StatefulAgent]:
    return hasattr(agent, "initial_state")


def rules_of(agent: object) -> Rules | None:
    """The rules that an agent was built for, if it keeps them as `rules`."""
    with contextlib.suppress(InputError):  # A user's own `rules` may be anything.
        return as_rules(getattr(agent, "rules", ""))
    return None


def check_rules(agent: object, rules: Rules, name: str) -> None:
    if (own := rules_of(agent)) and own != rules:
        raise InputError(
            f"{name} was built for {own.name}; build it for {rules.name} to play those"
        )


def game_seeds(seed: int, decks: NDArray[np.int8]) -> NDArray[np.int64]:
    """A seed below 2**32 for each deck, the same whether it was typed or dealt by number."""
    hashes = hash_rows(check_integer("seed", seed, 0, 2**64 - 1), decks & np.int8(RANK_BITS))
    return (hashes >> np.uint64(32)).astype(np.int64)


def _checked_state(state: Any, count: int) -> State:
    for values in state.values() if isinstance(state, Mapping) else [state]:
        is_array = isinstance(values, np.ndarray) or is_tensor(values)
        if not is_array or values.shape[:1] != (count,):
            raise InputError(
                f"state must be an array or a dict of arrays, with {count} rows; tensors also do"
            )
    checked: State = state
    return checked
