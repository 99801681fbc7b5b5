"""The fair planner: it guesses at the unseen cards many times, and solves each guess."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Afterstates, Rules, afterstates, sampled_wins, select_rows
from pyramid_env.checks import check_integer
from pyramid_env.observation import Observation
from pyramid_env.rules import as_rules

from .protocol import Actions, ChoosingAgent

DEFAULT_EFFORT = 64
MOST_EFFORT = 10_000


class Adviser(Protocol):
    def win_chances(self, after: Afterstates) -> NDArray[np.float64]: ...


class Planner(ChoosingAgent):
    """Plays the move that wins most guesses, and so plays exactly once it has seen the stock.

    Args:
        rules: A `Rules` or a preset's name.
        effort: How many guesses each move gets. Time grows in line with it.
        seed: Seeds the guesses, together with the observation.
        adviser: A learned value. A guess assumes knowledge that the player will not have, and
            this corrects for that.
    """

    NODES = 500
    EXACT_NODES = 1_000_000
    ADVICE = 1.0
    UNKNOWN = 0.2

    def __init__(
        self,
        rules: Rules | str,
        effort: int = DEFAULT_EFFORT,
        seed: int = 0,
        adviser: Adviser | None = None,
    ) -> None:
        self.rules, self.seed, self.adviser = as_rules(rules), seed, adviser
        self.effort = check_integer("effort", effort, 1, MOST_EFFORT)

    def choose(self, observations: Observation) -> Actions:
        after = afterstates(observations, self.rules)
        before = select_rows(observations, after.rows)
        guessing = before["unseen"].sum(axis=1) > 1
        scores = np.zeros(len(guessing))
        for entries, samples, nodes in (
            (guessing, self.effort, self.NODES),
            (~guessing, 1, self.EXACT_NODES),
        ):
            wins, unknown = sampled_wins(
                select_rows(before, entries),
                self.rules,
                after.actions[entries],
                samples,
                self.seed,
                nodes,
            )
            scores[entries] = (wins + self.UNKNOWN * unknown) / samples
        if self.adviser:
            scores += np.where(guessing, self.ADVICE, 1e-3) * self.adviser.win_chances(after)
        return after.actions[after.best_entries(scores)]
