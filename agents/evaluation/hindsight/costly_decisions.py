"""The decisions that gave away most of an agent's chance to win."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pyramid_env import GameBatch, View, as_batch, optimal_values

from ...play.regret import move_regrets
from ...play.stored_moves import FORFEIT

if TYPE_CHECKING:
    from ..results import Result


@dataclass(frozen=True)
class CostlyDecision:
    """A move or a `FORFEIT`, and the chance of a win after each action."""

    move_number: int
    view: View
    action: int
    values: NDArray[np.float64]
    regret: float

    def __str__(self) -> str:
        best = int(np.nanargmax(self.values))
        move, left = "an illegal one", 0.0
        if self.action != FORFEIT:
            move, left = f'"{self.view.describe(self.action)}"', self.values[self.action]
        return (
            f"Move {self.move_number}, {move}, gave away "
            f"{100 * self.regret:.1f} points: it left a {left:.1%} chance, "
            f'against {self.values[best]:.1%} after "{self.view.describe(best)}".'
        )


def costliest_decisions(result: Result, name: str, count: int) -> list[tuple[int, CostlyDecision]]:
    """Search an agent's games from the most regret down, while one could hold a costlier move.

    Each comes with its deal's place in the result.
    """
    moves, by_game = result._moves(name), result.regrets(name)
    found: list[tuple[int, CostlyDecision]] = []
    for place in np.argsort(-by_game, kind="stable").tolist():
        if by_game[place] <= (found[-1][1].regret if len(found) == count else 0):
            break
        one, actions = slice(place, place + 1), moves.of_game(place)
        _, made, regrets, _ = move_regrets(GameBatch(result.rules, result.deals[one]), moves[one])
        for before, regret in zip(made[regrets > 0].tolist(), regrets[regrets > 0], strict=True):
            game = replace(result.episode(name, place), actions=actions[:before]).end()
            values = optimal_values(as_batch(game.observe()), result.rules)[0]
            decision = CostlyDecision(before + 1, game.view(), actions[before], values, regret)
            found.append((place, decision))
        found = sorted(found, key=lambda each: -each[1].regret)[:count]
    return found
