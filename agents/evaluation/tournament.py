"""Playing several agents on the same deals, in batches, on any workers."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Deck, GameBatch, Rules

from .._support.printable import printable
from .._support.workers import ClusterLostError, Workers
from ..play.memory import WithoutMemory
from ..play.regret import game_regrets
from ..play.rollout import AgentError, Deals, Line, batches, play_deals
from ..user_code import PickledAgent, own_imports
from .results import Entry, Result

# Called with the agent that is playing, the games played so far, and the games in all.
OnProgress = Callable[[str, int, int], None]

_DEALS_VALUED_AT_ONCE = 32  # A second or two of `small` games.


@dataclass(frozen=True)
class Oracle:
    max_nodes: int | None = None


@dataclass(eq=False)
class Player:
    """An agent, pickled if workers play it. `outcomes` is filled for the first `played` deals."""

    entry: Entry
    agent: Any
    outcomes: NDArray[np.int8]
    played: int = 0
    error: str | None = None
    lines: list[Line] = field(default_factory=list)
    regrets: NDArray[np.float64] | None = None
    forfeits: int = 0

    @property
    def is_playing(self) -> bool:
        return self.error is None and self.played < len(self.outcomes)


class _Batch(NamedTuple):
    rules: Rules
    deals: Deals
    seed: int
    memory: bool
    keeps_lines: bool
    may_forfeit: bool


class _Played(NamedTuple):
    outcomes: NDArray[np.int8]
    lines: Sequence[Line] = ()
    forfeits: int = 0


class _Failure(NamedTuple):
    """An error as text, which any worker can send back."""

    cause: str
    traceback: Sequence[str] = ()


@dataclass(frozen=True)
class Tournament:
    """Plays by the settings of `plan`. However `run` ends, `result` has what was finished."""

    plan: Result
    players: Sequence[Player]
    batch_size: int
    workers: Workers
    on_progress: OnProgress | None = None
    regret: bool = False
    may_forfeit: bool = False

    def run(self) -> None:
        if not self.workers.is_local:
            for player in self.players:
                self._pickle(player)
        try:
            if self._play(self.players):
                # Any of those that were playing may be to blame, so each goes on alone.
                for player in self.players:
                    if player.is_playing and (death := self._play([player])):
                        player.error = self._stopped(player, death)
        except ClusterLostError as error:
            for player in self.players:
                if player.is_playing:
                    player.error = self._stopped(player, str(error))
        else:
            self._find_regrets()

    def result(self) -> Result:
        return replace(self.plan, entries=[self._entry(player) for player in self.players])

    def _entry(self, player: Player) -> Entry:
        error = self._stopped(player, "interrupted") if player.is_playing else player.error
        if error:
            return replace(player.entry, error=error)
        forfeits = player.forfeits if self.may_forfeit and not player.entry.is_oracle else None
        return replace(
            player.entry, outcomes=player.outcomes, regrets=player.regrets, forfeits=forfeits
        )

    def _stopped(self, player: Player, cause: str) -> str:
        if not player.played:
            return cause
        won = player.entry.wins_among(player.outcomes[: player.played], self.plan.rules)
        return f"{cause}, after {np.count_nonzero(won):,} wins in the first {player.played:,} deals"

    def _play(self, players: Sequence[Player]) -> str | None:
        """Play the deals that they have left. If a worker dies, stop and say so."""
        play = _play_batch if self.workers.is_local else _play_on_a_worker
        try:
            with self.workers.map(play, self._tasks(players)) as outputs:
                for index, outcome in outputs:
                    self._record(index, outcome)
        except ClusterLostError:
            raise
        except ChildProcessError as error:
            return str(error)
        return None

    def _find_regrets(self) -> None:
        """After all the play, so that the agents share each deal's search."""
        players = [player for player in self.players if player.lines and not player.error]
        if not players:
            return
        deals = self.plan.deals
        regrets = np.empty((len(players), len(deals)))
        size = min(self.batch_size, _DEALS_VALUED_AT_ONCE)
        parts = [slice(start, start + size) for start in range(0, len(deals), size)]
        tasks = ((self.plan.rules, deals[part], [p.lines[part] for p in players]) for part in parts)
        with self.workers.map(game_regrets, tasks) as outputs:
            for part, found in zip(parts, outputs, strict=True):
                regrets[:, part] = found
                self._show("regret", len(self.players) * len(deals) + min(part.stop, len(deals)))
        for player, own in zip(players, regrets, strict=True):
            player.regrets = own

    def _show(self, words: str, done: int) -> None:
        if self.on_progress:
            self.on_progress(words, done, (len(self.players) + self.regret) * len(self.plan.deals))

    def _tasks(self, players: Sequence[Player]) -> Iterator[tuple[Any, ...]]:
        plan = self.plan
        for player in players:
            index = self.players.index(player)
            for deals in batches(plan.deals[player.played :], self.batch_size):
                if player.error:
                    break
                batch = _Batch(
                    plan.rules, deals, plan.seed, plan.memory, self.regret, self.may_forfeit
                )
                yield index, player.agent, batch

    def _pickle(self, player: Player) -> None:
        try:
            shares_files = self.workers.scheduler is None
            player.agent = PickledAgent(player.agent, shares_files)
        except Exception as error:
            player.error = f"it cannot be sent to workers ({error}); use one job"

    def _record(self, index: int, outcome: _Played | _Failure) -> None:
        player, deals = self.players[index], len(self.plan.deals)
        if player.error:
            return
        if isinstance(outcome, _Failure):
            player.error = outcome.cause
            _show_traceback(player.entry.name, outcome.traceback)
        else:
            played = player.played + len(outcome.outcomes)
            player.outcomes[player.played : played] = outcome.outcomes
            player.lines += outcome.lines
            player.forfeits += outcome.forfeits
            player.played = played
        self._show(player.entry.name, index * deals + (deals if player.error else player.played))


def _show_traceback(name: str, lines: Sequence[str]) -> None:
    if lines:
        with contextlib.suppress(OSError):  # The others play on, though standard error is closed.
            print(f"{printable(name)} raised an error:", *lines, sep="\n", file=sys.stderr)


def _play_batch(index: int, agent: Any, batch: _Batch) -> tuple[int, _Played | _Failure]:
    if isinstance(agent, Oracle):
        return index, _Played(GameBatch(batch.rules, batch.deals).verdicts(agent.max_nodes))
    lines = [Line() for _ in batch.deals] if batch.keeps_lines else []
    forfeited: list[int | Deck] | None = [] if batch.may_forfeit else None
    try:
        with own_imports(agent):
            player = agent if batch.memory else WithoutMemory(agent)
            outcomes = play_deals(player, batch.rules, batch.deals, batch.seed, lines, forfeited)
            return index, _Played(outcomes, lines, len(forfeited or ()))
    except AgentError as error:
        return index, _Failure(str(error), error.traceback_lines())


def _play_on_a_worker(
    index: int, pickled: PickledAgent, batch: _Batch
) -> tuple[int, _Played | _Failure]:
    try:
        agent = pickled.load()
    except Exception as error:
        return index, _Failure(f"a worker cannot load it: {type(error).__name__}: {error}")
    return _play_batch(index, agent, batch)
