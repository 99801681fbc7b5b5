"""Playing several agents on the same deals, in batches, on any workers."""

import contextlib
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import GameBatch, Rules

from .._support.text import printable
from .._support.user_code import pickle_with_code
from .._support.workers import Workers
from ..play.rollout import AgentError, batches, play_deals
from .results import Entry

# Called with the agent that is playing, the games played so far, and the games in all.
OnProgress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Oracle:
    max_nodes: int | None = None


@dataclass(frozen=True)
class Player:
    entry: Entry
    agent: Any


class _Failure(NamedTuple):
    """An error as text, which any worker can send back."""

    cause: str
    traceback: Sequence[str] = ()


def run_tournament(
    players: Sequence[Player],
    rules: Rules,
    deals: range,
    seed: int,
    batch_size: int,
    workers: Workers,
    on_progress: OnProgress | None = None,
) -> list[Entry]:
    """Each player's entry, with its outcomes or its first failure, whose traceback is printed."""
    outcomes = np.empty((len(players), len(deals)), np.int8)
    errors: dict[int, str] = {}

    def tasks() -> Iterator[tuple[Any, ...]]:
        for index, player in enumerate(players):
            try:
                agent = player.agent if workers.is_local else pickle_with_code(player.agent)
            except Exception as error:
                errors[index] = f"it cannot be sent to workers ({error}); use one job"
            for part in batches(deals, batch_size):
                if index in errors:
                    break
                yield index, agent, rules, part, seed

    with workers.map(_play_batch if workers.is_local else _play_pickled_batch, tasks()) as played:
        for index, part, outcome in played:
            if isinstance(outcome, _Failure):
                if index not in errors:
                    errors[index] = outcome.cause
                    _show_traceback(players[index].entry.name, outcome.traceback)
            else:
                outcomes[index, part.start - deals.start : part.stop - deals.start] = outcome
            if on_progress:
                done = index * len(deals) + part.stop - deals.start
                on_progress(players[index].entry.name, done, outcomes.size)
    return [
        replace(player.entry, error=errors[index])
        if index in errors
        else replace(player.entry, outcomes=outcomes[index])
        for index, player in enumerate(players)
    ]


def _show_traceback(name: str, lines: Sequence[str]) -> None:
    if lines:
        print(f"{printable(name)} raised an error:", *lines, sep="\n", file=sys.stderr)


def _play_batch(
    index: int, agent: Any, rules: Rules, deals: range, seed: int
) -> tuple[int, range, NDArray[np.int8] | _Failure]:
    if isinstance(agent, Oracle):
        return index, deals, GameBatch(rules, deals).verdicts(agent.max_nodes)
    try:
        return index, deals, play_deals(agent, rules, deals, seed)
    except AgentError as error:
        return index, deals, _Failure(str(error), error.traceback_lines())


def _play_pickled_batch(
    index: int, pickled: bytes, rules: Rules, deals: range, seed: int
) -> tuple[int, range, NDArray[np.int8] | _Failure]:
    # A worker may share its standard output with a parent that is writing a result there.
    with contextlib.redirect_stdout(sys.stderr):
        try:
            agent = pickle.loads(pickled)
        except Exception as error:
            cause = f"a worker cannot load it: {type(error).__name__}: {error}"
            return index, deals, _Failure(cause)
        return _play_batch(index, agent, rules, deals, seed)
