"""The fair planner: it guesses at the unseen cards many times, and solves each guess."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Afterstates, Rules, afterstates, sampled_wins, select_rows
from pyramid_env.checks import check_integer
from pyramid_env.observation import Observation
from pyramid_env.rules import as_rules

from .protocol import Actions, ChoosingAgent

if TYPE_CHECKING:
    from .learning.players import ValueAgent

DEFAULT_EFFORT = 64
_MOST_EFFORT = 10_000
_NODES_FOR_A_GUESS = 500
_NODES_ONCE_ALL_IS_SEEN = 10_000_000
_WORTH_OF_UNKNOWN = 0.2  # A guess that is hard to decide is usually lost.
_WEIGHT_OF_ADVICE = 1.0
_TIE_BREAK = 1e-9


class Planner(ChoosingAgent):
    """Plays the move that wins most guesses, and so plays exactly once it has seen the stock.

    Args:
        rules: A `Rules` or a preset's name.
        effort: How many guesses each move gets.
        seed: Seeds the guesses, together with the observation.
        adviser: A `value` agent. Solving a guess assumes knowledge that the player will not have,
            so its estimate of a fair player's chances is weighed in.
    """

    def __init__(
        self,
        rules: Rules | str,
        effort: int = DEFAULT_EFFORT,
        seed: int = 0,
        adviser: "ValueAgent | None" = None,
    ) -> None:
        self.rules, self.adviser = as_rules(rules), adviser
        self.effort = check_integer("effort", effort, 1, _MOST_EFFORT)
        self.seed = check_integer("seed", seed, 0)

    def choose(self, observations: Observation) -> Actions:
        after, log_chances = self._advice(observations)
        before = select_rows(observations, after.rows)
        guessing = before["unseen"].sum(axis=1) > 1
        scores = np.empty(len(guessing))
        share = self._winnable_share(before, after, guessing, self.effort, _NODES_FOR_A_GUESS)
        scores[guessing] = (
            np.log(share + 0.5 / self.effort) + _WEIGHT_OF_ADVICE * log_chances[guessing]
        )
        verdict = self._winnable_share(before, after, ~guessing, 1, _NODES_ONCE_ALL_IS_SEEN)
        scores[~guessing] = verdict + _TIE_BREAK * log_chances[~guessing]
        return after.actions[after.best_entries(scores)]

    def _advice(self, observations: Observation) -> tuple[Afterstates, NDArray[np.float64]]:
        if self.adviser is None:
            after = afterstates(observations, self.rules)
            return after, np.zeros(len(after.rows))
        appraisal = self.adviser.appraise(observations)
        return appraisal.after, -np.logaddexp(0, -appraisal.log_odds.astype(np.float64))

    def _winnable_share(
        self,
        before: Observation,
        after: Afterstates,
        entries: NDArray[np.bool_],
        samples: int,
        max_nodes: int,
    ) -> NDArray[np.float64]:
        positions, actions = select_rows(before, entries), after.actions[entries]
        wins, unknown = sampled_wins(positions, self.rules, actions, samples, self.seed, max_nodes)
        return (wins + _WORTH_OF_UNKNOWN * unknown) / samples
