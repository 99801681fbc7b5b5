"""The best fair player, where a game is small enough to search to its end."""

import numpy as np

from pyramid_env import Rules, optimal_values
from pyramid_env.observation import Observation
from pyramid_env.search.effort import GAMES_KEPT

from ..protocol import Actions, ChoosingAgent


class OptimalAgent(ChoosingAgent):
    """Plays the first action with the best true chance. It never sees an unseen card."""

    games_at_once = GAMES_KEPT  # With more, each game's search would be lost between its moves.

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    def choose(self, observations: Observation) -> Actions:
        actions: Actions = np.nanargmax(optimal_values(observations, self.rules), axis=1)
        return actions
