"""Exact labels: the true chance after every action, in the positions that a player reaches."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import GameBatch, forced_actions, optimal_values, select_rows
from pyramid_env.observation import Observation, join_rows

from ...protocol import Actions


class ExactLessons(NamedTuple):
    """A batch of `n` decisions.

    Attributes:
        observations: What the player knew.
        values: `(n, 46)`, from `optimal_values`.
    """

    observations: Observation
    values: NDArray[np.float64]

    def take(self, rows: NDArray[Any]) -> "ExactLessons":
        return ExactLessons(select_rows(self.observations, rows), self.values[rows])

    @property
    def regrets(self) -> NDArray[np.float64]:
        """For each action, the chance that it gives away; 0 where it is illegal."""
        behind: NDArray[np.float64] = np.nanmax(self.values, axis=1, keepdims=True) - self.values
        return np.nan_to_num(behind)


def play_and_value(
    games: GameBatch, choose: Callable[[Observation], Actions], plays: int = 1
) -> ExactLessons:
    """Play games to their ends, and value each decision. Each run of `plays` shares a pyramid."""
    numbers = np.arange(len(games))
    steps: list[tuple[Observation, NDArray[np.int64]]] = []
    while len(games):
        observations = games.observe()
        actions = forced_actions(observations)
        choosing = actions < 0
        if choosing.any():
            actions[choosing] = choose(select_rows(observations, choosing))
        # One search from a pyramid's start serves all of its plays, so that is valued in any case.
        kept = choosing if steps else choosing | (numbers % plays == 0)
        steps.append((select_rows(observations, kept), numbers[kept] // plays))
        games.play(actions)
        numbers = numbers[~games.over]
        games.keep(~games.over)
    seen, pyramids = zip(*steps, strict=True)
    order = np.argsort(np.concatenate(pyramids), kind="stable")
    observations = select_rows(join_rows(seen), order)
    return ExactLessons(observations, optimal_values(observations, games.rules))
