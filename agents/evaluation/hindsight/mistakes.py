"""Where a winnable game was lost. It sees the stock, so the agent may not have known better."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pyramid_env import Advice, Position, SearchLimitError, View, advise, solve, winning_actions

from ...play.episodes import Episode

if TYPE_CHECKING:
    from ..results import Result


@dataclass(frozen=True)
class Mistake:
    """The move that made a winnable game unwinnable.

    Attributes:
        move_number: Counted from 1.
        view: The position before it.
        action: What was played.
        winning_actions: What would have kept the game winnable.
        position: What the player knew before it.
    """

    move_number: int
    view: View
    action: int
    winning_actions: list[int]
    position: Position | None = None

    @cached_property
    def advice(self) -> Advice | None:
        """The odds of each move, from what the player knew."""
        return None if self.position is None else advise(self.position)

    def __str__(self) -> str:
        better = " or ".join(f'"{self.view.describe(action)}"' for action in self.winning_actions)
        return (
            f'In hindsight, move {self.move_number}, "{self.view.describe(self.action)}", '
            f"lost the game; {better} kept it winnable."
        ) + (f" {self._judgement(self.advice)}" if self.advice else "")

    def _judgement(self, advice: Advice) -> str:
        if advice.exact:
            return "A blunder: no card was unseen."
        played, best = advice.odds_of(self.action), advice.moves[0]
        odds = f"perfect play after it could win {played.winnable:.1%} of the possible stocks"
        if played.winnable == best.winnable:
            return f"Bad luck: {odds}, and no move had better odds."
        is_close = best.winnable - played.winnable < advice.margin + played.unknown
        return (
            f"{'A close call' if is_close else 'A blunder'}: {odds}, "
            f'against {best.winnable:.1%} after "{self.view.describe(best.action)}".'
        )


def find_mistake(episode: Episode, max_nodes: int | None = None) -> Mistake | None:
    """None if the deal was never winnable, or still is at the episode's end."""
    game = episode.start()
    if solve(game, max_nodes=max_nodes).status == "unwinnable":
        return None
    for number, action in enumerate(episode.actions, 1):
        if len(game.legal_actions()) > 1 and action not in (
            winning := winning_actions(game, max_nodes)
        ):
            return Mistake(number, game.view(), action, winning, game.position())
        game.play(action)
    return None


def first_mistakes(result: Result, name: str, count: int) -> list[tuple[int, Mistake]]:
    """Those of the first winnable deals that an agent lost, each with its deal's place.

    A game whose mistake cannot be found within the result's `max_nodes` is passed over.
    """
    found: list[tuple[int, Mistake]] = []
    for place in np.flatnonzero(~result.won(name)[: len(result._moves(name))]).tolist():
        if len(found) == count:
            break
        episode = result.episode(name, place)
        is_winnable = solve(episode.start(), max_nodes=result.max_nodes).status == "winnable"
        with contextlib.suppress(SearchLimitError):
            if is_winnable and (mistake := find_mistake(episode, result.max_nodes)):
                found.append((place, mistake))
    return found
