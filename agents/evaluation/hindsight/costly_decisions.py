"""The decisions that gave away most of an agent's chance to win."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyramid_env import (
    GameBatch,
    View,
    as_batch,
    optimal_values,
)

from ...play.regret import move_regrets
from ...play.rollout import FORFEIT, Line
from ...protocol import AnyAgent
from ..results import Result
from .mistakes import replay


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


def costliest_decisions(
    agent: AnyAgent, result: Result, name: str, count: int
) -> list[tuple[int, CostlyDecision]]:
    """Replay an agent's games from the most regret down, while one could hold a costlier move.

    Each comes with its deal's place in the result.
    """
    by_game = result.regrets(name)
    found: list[tuple[int, CostlyDecision]] = []
    for place in np.argsort(-by_game, kind="stable").tolist():
        if by_game[place] <= (found[-1][1].regret if len(found) == count else 0):
            break
        episode = replay(agent, result, name, place)
        game, games = episode.start(), GameBatch(result.rules, result.deals[place : place + 1])
        line = Line(episode.actions if episode.end().over else [*episode.actions, FORFEIT])
        regrets = move_regrets(games, [line])[0].tolist()
        for number, (action, regret) in enumerate(zip(line, regrets, strict=True), 1):
            if regret:
                values = optimal_values(as_batch(game.observe()), result.rules)[0]
                found.append((place, CostlyDecision(number, game.view(), action, values, regret)))
            if action != FORFEIT:
                game.play(action)
        found = sorted(found, key=lambda each: -each[1].regret)[:count]
    return found
