"""Playing several agents on the same deals, in batches, on any workers."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._support.printable import printable
from .._support.workers import ClusterLostError, Workers
from ..play.regret import game_regrets
from ..play.rollout import batches
from ..user_code import PickledAgent
from .entries import MOVES_KEPT
from .players import Batch, Failure, Player, Scored, play_batch, play_on_a_worker
from .results import Result

# Called with the agent that is playing, the games played so far, and the games in all.
OnProgress = Callable[[str, int, int], None]

_DEALS_VALUED_AT_ONCE = 32  # A second or two of `small` games.


class Tournament:
    """Finishes a result: the play of these agents, and then any regret that its entries await.

    However `run` ends, `result` has all that was done. `on_growth` is called after each batch,
    and told whether an agent has just ended.
    """

    def __init__(
        self,
        plan: Result,
        agents: dict[str, Any],
        seed: int,
        batch_size: int,
        workers: Workers,
        on_progress: OnProgress | None,
        on_growth: Callable[[bool], None],
    ) -> None:
        self.plan, self.seed, self.batch_size, self.workers = plan, seed, batch_size, workers
        self.on_progress, self.on_growth = on_progress, on_growth
        self.regrets = {e.name: [e.regrets] for e in plan.entries if e.regrets is not None}
        count = len(plan.deals)
        self.players = {
            name: Player(
                plan.entry(name), agent, count, count if name in self.regrets else MOVES_KEPT
            )
            for name, agent in agents.items()
        }

    def run(self, regret: bool) -> None:
        self._stages = len(self.players) + regret
        players = list(self.players.values())
        if not self.workers.is_local:
            for player in players:
                self._pickle(player)
        try:
            if players and self._play(players):
                # Any of those that were playing may be to blame, so each goes on alone.
                for player in players:
                    if player.is_playing:
                        player.error = self._play([player]) or player.error
        except ClusterLostError as error:
            for player in players:
                player.error = player.error or str(error)
        else:
            while regret and self._find_regrets():
                pass

    def result(self) -> Result:
        entries = []
        for entry in self.plan.entries:
            if player := self.players.get(entry.name):
                entry = player.entry(self.plan.rules)
            if parts := self.regrets.get(entry.name):
                entry = replace(entry, regrets=np.concatenate(parts))
            entries.append(entry)
        return replace(self.plan, entries=entries)

    def _play(self, players: Sequence[Player]) -> str | None:
        """Play the deals that they have left. If a worker dies, stop and say so."""
        play = play_batch if self.workers.is_local else play_on_a_worker
        try:
            with self.workers.map(play, self._tasks(players)) as outputs:
                for name, outcome in outputs:
                    self._record(name, outcome)
        except ClusterLostError:
            raise
        except ChildProcessError as error:
            return str(error)
        return None

    def _find_regrets(self) -> bool:
        """Bring the agents that are furthest behind up to the next. False if none is left.

        It comes after all the play, so that agents share each deal's search.
        """
        deals = self.plan.deals
        waiting = [
            entry
            for entry in self.result().finished
            if entry.regrets is not None and not entry.has_regret and entry.moves
        ]
        if not waiting:
            return False
        start, stop, *_ = sorted({len(deals), *(entry.deals_valued for entry in waiting)})
        behind = {e.name: e.moves for e in waiting if e.deals_valued == start and e.moves}
        size = min(self.batch_size, _DEALS_VALUED_AT_ONCE)
        parts = [slice(first, min(first + size, stop)) for first in range(start, stop, size)]
        tasks = (
            (self.plan.rules, deals[part], [moves[part] for moves in behind.values()])
            for part in parts
        )
        with self.workers.map(game_regrets, tasks) as outputs:
            for part, found in zip(parts, outputs, strict=True):
                for name, own in zip(behind, found, strict=True):
                    self.regrets[name].append(own)
                self.on_growth(False)
                self._show("regret", len(self.players), part.stop)
        return True

    def _show(self, words: str, stage: int, done: int) -> None:
        if self.on_progress:
            count = len(self.plan.deals)
            self.on_progress(words, stage * count + done, self._stages * count)

    def _tasks(self, players: Sequence[Player]) -> Iterator[tuple[Any, ...]]:
        plan = self.plan
        for player in players:
            for deals in batches(
                plan.deals[player.played :], min(self.batch_size, player.games_at_once)
            ):
                if player.error:
                    break
                batch = Batch(
                    plan.rules, deals, self.seed, plan.memory, player.forfeits is not None
                )
                yield player.start.name, player.agent, batch

    def _pickle(self, player: Player) -> None:
        try:
            player.agent = PickledAgent(player.agent, shares_files=self.workers.scheduler is None)
        except Exception as error:
            player.error = f"it cannot be sent to workers ({error}); use one job"

    def _record(self, name: str, outcome: Scored | Failure) -> None:
        player = self.players[name]
        if player.error:
            return
        if isinstance(outcome, Failure):
            player.error = outcome.cause
            _show_traceback(name, outcome.traceback)
        else:
            player.add(outcome)
        self.on_growth(not player.is_playing)
        done = len(self.plan.deals) if player.error else player.played
        self._show(name, list(self.players).index(name), done)


def _show_traceback(name: str, lines: Sequence[str]) -> None:
    if lines:
        with contextlib.suppress(OSError):  # The others play on, though standard error is closed.
            print(f"{printable(name)} raised an error:", *lines, sep="\n", file=sys.stderr)
