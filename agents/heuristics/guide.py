"""The advice that players are given, as an agent. Copy this file to start one of your own."""

import numpy as np
from numpy.typing import NDArray

from pyramid_agents.protocol import Actions, ChoosingAgent
from pyramid_env import DRAW, Rules, afterstates, pairings
from pyramid_env.layout import ROW_OF, ROWS
from pyramid_env.observation import Observation

# What it costs to leave each pyramid card: most for the apex, least for the base.
COST_OF_LEAVING = 2 * ROWS - ROW_OF
EXPOSED_BONUS = 2
CHAIN_BONUS = 4
DEAD_PENALTY = 1000


class GuideAgent(ChoosingAgent):
    """Scores the position after each move. `ChoosingAgent` has already taken any Kings first."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    def choose(self, observations: Observation) -> Actions:
        after = afterstates(observations, self.rules)
        return after.actions[after.best_entries(self.score(after.observations))]

    def score(self, after: Observation) -> NDArray[np.int64]:
        present = after["pyramid"] > 0
        # Clear the upper rows first.
        score: NDArray[np.int64] = -(present @ COST_OF_LEAVING)
        # Look at what a removal exposes, and at whether it chains into another.
        score += EXPOSED_BONUS * (present & (after["coverage"] == 0)).sum(axis=1)
        score += CHAIN_BONUS * after["action_mask"][:, :DRAW].any(axis=1)
        # Keep a partner that a buried card needs.
        score -= DEAD_PENALTY * pairings(after, self.rules).dead
        return score
