"""How the value learner plays: by afterstates, or on the card network by stops."""

from typing import Any

import numpy as np
from scipy.special import expit

from pyramid_env import best_entries, select_rows
from pyramid_env.observation import Observation
from pyramid_env.stops import stops

from ..config import ValueConfig
from ..networks import CardValueNetwork, ValueNetwork
from ..networks.players import CERTAIN, StopValues, ValueAgent
from .learner import OnScreening
from .td import Step, TDLearner


def make_learner(
    config: ValueConfig, network: Any, on_screening: OnScreening | None = None
) -> TDLearner:
    kind = CardValueLearner if config.policy == "cards" else ValueLearner
    return kind(config, network, on_screening)


class ValueLearner(TDLearner):
    """On afterstates. It always plays its best move: the deals supply the variety."""

    network: ValueNetwork

    def play(self, steps_done: int) -> Step:
        agent = ValueAgent(self.network, self.config.rules)
        after, inputs, log_odds, undecided = agent.appraise(self.observations)
        best = after.best_entries(log_odds)
        self.observations, _, terminated, _, info = self.games.step(after.actions[best])
        ended = terminated | (log_odds[best] == -CERTAIN)
        outcome = self.config.outcome(info["cards_cleared"], steps_done)
        value = np.where(undecided[best], expit(log_odds[best]), outcome)
        return Step(select_rows(inputs, best), undecided[best], value, ended, outcome)


class CardValueLearner(TDLearner):
    """On the position before each draw: removals are certain, and only draws are not."""

    network: CardValueNetwork
    warm_up_steps = 20_000  # The first targets are far off, most of all where wins are rare.
    _updated_at: int | None = None

    def play(self, steps_done: int) -> Step:
        config = self.config
        if steps_done != self._updated_at:
            self._updated_at, self._log_odds_of = steps_done, StopValues(self.network, config.rules)
        found = stops(self.observations, config.rules)
        outcomes = config.outcome(found.cards_cleared, steps_done)
        values = np.where(found.over, outcomes, expit(self._log_odds_of(found)))
        noise = config.noise * self.rng.gumbel(size=len(values)) * ~found.over
        best = best_entries(found.rows, values + noise)
        self.observations, _, terminated, _, info = self.games.step(found.actions[best])

        stop, value, over = select_rows(found.observations, best), values[best], found.over[best]
        # A stop that takes several moves to reach is learned once, at the last of them.
        arrived = _has_passed(stop, self.observations) & ~over
        outcome = np.where(over, value, config.outcome(info["cards_cleared"], steps_done))
        return Step(stop, arrived, value, terminated | over, outcome)


def _has_passed(stop: Observation, now: Observation) -> Any:
    """Whether the card or the redeal that each stop waits for has come."""
    keys = ("stock_count", "redeals_left", "unseen")
    return np.any([(now[key] < stop[key]).any(axis=1) for key in keys], axis=0)
