"""The fair planner: it guesses at the unseen cards many times, and solves each guess."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Afterstates, Rules, afterstates, pairings, select_rows
from pyramid_env._support.checks import check_integer
from pyramid_env._support.errors import InputError
from pyramid_env.observation import Observation
from pyramid_env.rules import as_rules

from ..protocol import Actions, ChoosingAgent, check_rules
from .race import Floats, Race

DEFAULT_EFFORT = 200
_MOST_EFFORT = 10_000
_ADVICE_AS_A_TIE_BREAK = 1e-6  # Once all is seen, the solver is exact.


@runtime_checkable
class Adviser(Protocol):
    def scores(self, observations: Observation) -> NDArray[Any]:
        """A logit for each action; or with `scores_are_log_chances`, the log-chance of a win."""


class _Trust(NamedTuple):
    """How far to follow one kind of advice: on the last pass, and with a redeal to come.

    With a redeal to come, the player will learn what a guess assumes. On the last pass it never
    does, so guesses mislead and advice counts for more.
    """

    weights: tuple[float, float]
    far_behind: tuple[float, float]  # A move this far behind on advice is not solved.


# Each was tuned on validation deals.
_IN_A_VALUE = _Trust(weights=(1.0, 0.1), far_behind=(1.0, 10.0))
_IN_A_POLICY = _Trust(weights=(0.1, 0.0003), far_behind=(2.0, np.inf))


class Planner(ChoosingAgent):
    """Plays the move that wins most guesses, and so plays exactly once it has seen the stock.

    Args:
        rules: A `Rules` or a preset's name.
        effort: The most guesses that a move gets.
        seed: Seeds the guesses, together with the observation.
        adviser: A trained agent, such as `taught`, `value` or an `SB3Agent`. Solving a guess
            assumes knowledge that the player will not have, so the adviser's `scores` for each
            action are weighed in.
    """

    def __init__(
        self,
        rules: Rules | str,
        effort: int = DEFAULT_EFFORT,
        seed: int = 0,
        adviser: Adviser | None = None,
    ) -> None:
        self.rules, self.adviser = as_rules(rules), adviser
        self.effort = check_integer("effort", effort, 1, _MOST_EFFORT)
        self.seed = check_integer("seed", seed, 0)
        if not isinstance(adviser, Adviser | None):
            raise InputError(
                f"an adviser needs a scores method, as trained agents have, "
                f"and {type(adviser).__name__} has none"
            )
        check_rules(adviser, self.rules, "the adviser")

    def choose(self, observations: Observation) -> Actions:
        after = afterstates(observations, self.rules)
        advice = self._advice(observations, after)
        is_value = getattr(self.adviser, "scores_are_log_chances", False)
        trust = _IN_A_VALUE if is_value else _IN_A_POLICY
        before = select_rows(observations, after.rows)
        guessing = before["unseen"].sum(axis=1) > 1
        has_redeal = before["redeals_left"][:, 0] > 0
        weights = np.where(guessing, np.take(trust.weights, has_redeal), _ADVICE_AS_A_TIE_BREAK)
        far_behind = np.where(guessing, np.take(trust.far_behind, has_redeal), np.inf)
        near = advice > advice[after.best_entries(advice)][after.rows] - far_behind

        race = Race(before, after, self.rules, self.seed, advice, weights)
        race.run_exactly(near & ~guessing)
        race.run_in_heats(near & guessing & has_redeal, self.effort)
        race.run_in_full(near & guessing & ~has_redeal, self.effort)  # Wins are too rare for heats.
        return race.winners()

    def _advice(self, observations: Observation, after: Afterstates) -> Floats:
        """The adviser's score for each move; minus infinity if the move is dead."""
        advice = np.where(pairings(after.observations, self.rules).dead, -np.inf, 0)
        if self.adviser is not None:
            advice += self.adviser.scores(observations)[after.rows, after.actions]
        return advice
