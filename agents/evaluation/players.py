"""An agent in a tournament: playing one batch, and what it has played so far."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import GameBatch, Rules

from ..play.rollout import AgentError, Dealt, play_deals
from ..play.stored_moves import FORFEIT, Moves
from ..user_code import PickledAgent, own_imports
from .entries import Entry


@dataclass(frozen=True)
class Oracle:
    max_nodes: int | None = None


class Batch(NamedTuple):
    rules: Rules
    deals: Dealt
    seed: int
    memory: bool
    may_forfeit: bool


class Scored(NamedTuple):
    outcomes: NDArray[np.int8]
    moves: Moves
    seconds: float
    unread: int


class Failure(NamedTuple):
    """An error as text, which any worker can send back."""

    cause: str
    traceback: Sequence[str] = ()


class Player:
    """An agent, pickled if workers play it, and its games so far. It goes on from its entry's."""

    def __init__(self, entry: Entry, agent: Any, deals: int, moves_kept: int) -> None:
        self.start, self.agent = entry, agent
        self.error: str | None = None
        self.games_at_once: int = getattr(agent, "games_at_once", deals)
        self.outcomes, self.played = np.empty(deals, np.int8), len(entry.played)
        self.outcomes[: self.played] = entry.played
        self.forfeits, self.seconds = entry.forfeits, entry.seconds or 0.0
        self.moves, self.unread = [entry.moves or Moves()], entry.unread
        # Moves are those of the first deals, so once some are left out, none may follow.
        self._moves_kept = moves_kept if len(self.moves[0]) == self.played else 0

    @property
    def is_playing(self) -> bool:
        return self.error is None and self.played < len(self.outcomes)

    def add(self, scored: Scored) -> None:
        before, played = self.played, self.played + len(scored.outcomes)
        self.outcomes[before:played] = scored.outcomes
        moves = (
            scored.moves
            if played <= self._moves_kept
            else scored.moves[: max(0, self._moves_kept - before)]
        )
        forfeits = (
            None if self.forfeits is None else self.forfeits + scored.moves.data.count(FORFEIT)
        )
        # In one statement with no call, so that Ctrl-C cannot count a part of a batch.
        self.played, self.moves, self.forfeits = played, [*self.moves, moves], forfeits
        self.unread = None if self.unread is None else self.unread + scored.unread
        self.seconds += scored.seconds

    def entry(self, rules: Rules) -> Entry:
        if len(self.moves) > 1:  # One object, which keeps its compressed form between saves.
            self.moves = [Moves(b"".join(each.data for each in self.moves))]
        moves = self.moves[0] if self.moves[0].data else None
        entry = replace(
            self.start,
            moves=moves,
            forfeits=self.forfeits,
            unread=self.unread,
            seconds=round(self.seconds, 3),
        )
        if self.played == len(self.outcomes):
            return replace(entry, outcomes=self.outcomes, first_outcomes=None, numbers=None)
        so_far, error = self.outcomes[: self.played], self.error or "interrupted"
        if self.played:
            wins = np.count_nonzero(entry.wins_among(so_far, rules))
            error += f", after {wins:,} wins in the first {self.played:,} deals"
        return replace(entry, first_outcomes=so_far, error=error)


def play_batch(name: str, agent: Any, batch: Batch) -> tuple[str, Scored | Failure]:
    rules, deals, seed, memory, may_forfeit = batch
    started, unread = time.perf_counter(), getattr(agent, "unread", 0)
    if isinstance(agent, Oracle):
        outcomes, moves = GameBatch(rules, deals).verdicts(agent.max_nodes), Moves()
    else:
        try:
            with own_imports(agent):
                outcomes, moves = play_deals(
                    agent, rules, deals, seed, memory=memory, may_forfeit=may_forfeit
                )
        except AgentError as error:
            return name, Failure(str(error), error.traceback_lines())
    unread = getattr(agent, "unread", 0) - unread
    return name, Scored(outcomes, moves, time.perf_counter() - started, unread)


def play_on_a_worker(
    name: str, pickled: PickledAgent, batch: Batch
) -> tuple[str, Scored | Failure]:
    try:
        agent = pickled.load()
    except Exception as error:
        return name, Failure(f"a worker cannot load it: {type(error).__name__}: {error}")
    return play_batch(name, agent, batch)
