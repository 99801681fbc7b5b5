"""What an agent is, and how one is asked for its moves."""

import contextlib
import functools
import operator
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeGuard, cast, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Rules, forced_actions, select_rows
from pyramid_env._support.arrays import as_array
from pyramid_env._support.checks import check_integer
from pyramid_env._support.errors import InputError
from pyramid_env._support.splitmix import hash_rows
from pyramid_env.actions import as_actions
from pyramid_env.cards import RANK_BITS
from pyramid_env.observation import Observation, as_arrays, as_batch, masks_of
from pyramid_env.rules import as_rules

from ._support.calling import Caller
from ._support.files import UnavailableError
from ._support.padding import call_in_few_sizes, rows_of

NOT_STATED = "not stated"  # What an agent was given, if it has no `given`.

Actions = NDArray[np.int64]
State = NDArray[Any] | Mapping[str, NDArray[Any]]

_NAME_IT_RULES = "; a function that builds an agent must call its first argument rules"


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


def one_or_many(method: Callable[..., Any]) -> Callable[..., Any]:
    """Let a batch's method also take one game's observation. One action is then an `int`."""

    @functools.wraps(method)
    def on_either(agent: Any, observations: Any, *state: Any, **named: Any) -> Any:
        masks = observations.get("action_mask") if hasattr(observations, "get") else None
        if state or named or as_array(masks).ndim != 1:
            return method(agent, observations, *state, **named)
        answer = method(agent, as_batch(observations))[0]
        return answer if np.ndim(answer) else int(answer)

    return on_either


class FunctionAgent:
    """A function of one game's observation, and perhaps of `rules` and `rng`, as an agent."""

    games_at_once = 64  # It plays one at a time in any case, and results are saved between batches.

    def __init__(self, function: Callable[..., Any], rules: Rules, seed: int = 0) -> None:
        self.rules, self.given = rules, getattr(function, "given", NOT_STATED)
        self._call, self._rng = Caller(function), np.random.default_rng(seed)

    @one_or_many
    def act(self, observations: Observation) -> Actions:
        """The function's action for each row."""
        rows = (select_rows(observations, row) for row in range(len(observations["action_mask"])))
        return np.array([self.action_for(row, self._rng) for row in rows], np.int64)

    def action_for(self, observation: Observation, rng: np.random.Generator) -> int:
        answer = self._call(observation, rules=self.rules, rng=rng)
        if type(answer) is int:
            return answer
        if not isinstance(answer, bool):
            with contextlib.suppress(TypeError):
                return operator.index(answer)
        code = getattr(self._call.function, "__code__", None)
        place = f" ({Path(code.co_filename).name}, line {code.co_firstlineno})" if code else ""
        raise InputError(
            f"the function{place} must return an action's number, not {type(answer).__name__}"
            + (_NAME_IT_RULES if hasattr(answer, "act") else "")
        )


def as_agent(given: Any, rules: Rules, name: str, seed: int = 0) -> Any:
    """An agent for these rules, from a class or an object with `act`, or from a function."""
    if isinstance(given, type) and hasattr(given, "act"):
        try:
            given = given(rules)
        except Exception as error:
            raise InputError(f"{name} did not load: {type(error).__name__}: {error}") from error
    if has_act(given):
        check_rules(given, rules, name)
        return given
    if isinstance(given, type) or not callable(given):
        raise InputError(
            f"{name} is not an agent: it must be a function of an observation, "
            "or a class or an object with an act method"
        )
    try:
        return FunctionAgent(given, rules, seed)
    except InputError as error:
        raise InputError(f"{name} is not an agent: {error}") from None


def has_act(given: object) -> bool:
    return not isinstance(given, type) and callable(getattr(given, "act", None))


class ChoosingAgent:
    """A base for agents that play forced moves at once, and `choose` everywhere else."""

    skip_forced = True

    @one_or_many
    def act(self, observations: Observation) -> Actions:
        """One legal action for each row, or 0 where a game is over. For one game, an `int`."""
        actions, observations = forced_actions(observations), as_arrays(observations)
        if not self.skip_forced:
            actions[:] = -1
        rows = np.flatnonzero(actions < 0)
        rows = rows[masks_of(observations)[rows].any(axis=1)]
        if len(rows):
            chosen = call_in_few_sizes(self, self.choose, select_rows(observations, rows))
            actions[rows] = _as_numbers(chosen)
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

    def act(self, observations: Observation) -> Actions:
        agent, count = self._agent, len(observations["action_mask"])
        if self._state is None:
            return as_actions(_as_numbers(call_in_few_sizes(agent, agent.act, observations)), count)
        answer = call_in_few_sizes(agent, agent.act, observations, self._state)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError("an agent with initial_state must return (actions, state)")
        self._state = _checked_state(answer[1], count)
        return as_actions(_as_numbers(answer[0]), count)

    def keep(self, rows: NDArray[np.bool_]) -> None:
        """Drop the state of all other games."""
        if self._state is not None:
            self._state = rows_of(self._state, rows)


def _as_numbers(answer: Any) -> NDArray[Any]:
    """The moves that `legal_moves` lists stand for their actions."""
    array = as_array(answer)
    if array.dtype == object and array.ndim == 1:
        return np.array([*map(operator.index, array)])
    return array


def is_stateful(agent: AnyAgent) -> TypeGuard[StatefulAgent]:
    return hasattr(agent, "initial_state")


def rules_of(agent: object) -> Rules | None:
    """The rules that an agent was built for, if it keeps them as `rules`."""
    with contextlib.suppress(InputError):  # A user's own `rules` may be anything.
        return as_rules(getattr(agent, "rules", ""))
    return None


def check_rules(agent: object, rules: Rules, name: str) -> None:
    if (own := rules_of(agent)) and own != rules:
        raise UnavailableError(
            f"{name} was built for {own.name}; build it for {rules.name} to play those"
        )


def game_seeds(seed: int, decks: NDArray[np.int8]) -> NDArray[np.int64]:
    """A seed below 2**32 for each deck, the same whether it was typed or dealt by number."""
    hashes = hash_rows(check_integer("seed", seed, 0, 2**64 - 1), decks & np.int8(RANK_BITS))
    return (hashes >> np.uint64(32)).astype(np.int64)


def _checked_state(state: State, count: int) -> State:
    for values in state.values() if isinstance(state, Mapping) else [state]:
        if getattr(values, "shape", ())[:1] != (count,):
            raise InputError(
                f"state must be an array or a dict of arrays, with {count} rows; tensors also do"
            )
    return cast(State, rows_of(state, slice(None)))
