"""The fair planner: it guesses at the unseen cards many times, and solves each guess."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Afterstates, Rules, afterstates, pairings, sampled_wins, select_rows
from pyramid_env._support.checks import check_integer
from pyramid_env.observation import Observation
from pyramid_env.rules import as_rules

from .protocol import Actions, ChoosingAgent

if TYPE_CHECKING:
    from .learning.players import ValueAgent

DEFAULT_EFFORT = 200
_MOST_EFFORT = 10_000
_NODES_FOR_A_GUESS = 500
_NODES_ONCE_ALL_IS_SEEN = 10_000_000
_WORTH_OF_UNKNOWN = 0.2  # A guess that is hard to decide is usually lost.
# With a redeal to come, the player will learn what a guess assumes. On the last pass it never
# does, so guesses mislead and advice counts for more.
_ADVICE_WITH_A_REDEAL = 0.1
_ADVICE_ON_THE_LAST_PASS = 1.0
_ADVICE_AS_A_TIE_BREAK = 1e-6  # Once all is seen, the solver is exact.
_WINS_TO_START_WITH = 1.0  # So that one lucky guess does not outweigh the advice.
_FAR_BEHIND = 1.0  # A move this far behind on advice is not solved.
_HOPELESS = -1000.0  # Only a move that is known to lose has a lower log-chance.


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
        has_redeal = before["redeals_left"][:, 0] > 0
        weights = np.where(has_redeal, _ADVICE_WITH_A_REDEAL, _ADVICE_ON_THE_LAST_PASS)
        scores = np.where(guessing, weights, _ADVICE_AS_A_TIE_BREAK) * log_chances
        scores[log_chances < _HOPELESS] = -np.inf

        contenders = _contenders(after, scores)
        for entries, samples, max_nodes in (
            (contenders & guessing, self.effort, _NODES_FOR_A_GUESS),
            (contenders & ~guessing, 1, _NODES_ONCE_ALL_IS_SEEN),
        ):
            positions, actions = select_rows(before, entries), after.actions[entries]
            wins, unknown = sampled_wins(
                positions, self.rules, actions, samples, self.seed, max_nodes
            )
            scores[entries] += np.log(wins + _WORTH_OF_UNKNOWN * unknown + _WINS_TO_START_WITH)
        return after.actions[after.best_entries(scores)]

    def _advice(self, observations: Observation) -> tuple[Afterstates, NDArray[np.float64]]:
        """The log of each move's chance of a win. With no adviser, all but dead moves are equal."""
        if self.adviser is None:
            after = afterstates(observations, self.rules)
            return after, np.where(pairings(after.observations, self.rules).dead, 2 * _HOPELESS, 0)
        appraisal = self.adviser.appraise(observations)
        return appraisal.after, -np.logaddexp(0, -appraisal.log_odds.astype(np.float64))


def _contenders(after: Afterstates, scores: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The moves worth solving: those near their row's best, where there are two or more."""
    best = scores[after.best_entries(scores)][after.rows]
    near = scores > best - _FAR_BEHIND
    contenders: NDArray[np.bool_] = near & (np.bincount(after.rows, near)[after.rows] > 1)
    return contenders
