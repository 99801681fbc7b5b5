"""The baseline: always remove something, and expose as much as possible."""

import numpy as np

from pyramid_env import DRAW, best_entries, exposed_positions, select_rows
from pyramid_env.actions import FIRST_SLOT, SECOND_SLOT
from pyramid_env.layout import LANES, OVERLAPS, PYRAMID_SIZE, ROW_OF, ROWS, SLOTS
from pyramid_env.observation import Observation, checked_fields

from ..protocol import Actions, ChoosingAgent

# Tables by position. Their extra last row is for -1: a card from the waste or the stock.
_LIES_ON = np.vstack([OVERLAPS, np.zeros(PYRAMID_SIZE)]).astype(np.int8)
_HEIGHT = np.append(ROWS - 1 - ROW_OF, 0)


class GreedyAgent(ChoosingAgent):
    """Removes a King if it can, or else a pair, and draws only when it must.

    Among pairs it prefers the one that newly exposes most cards, then the one with more pyramid
    cards, then the one whose cards lie higher, then the lowest action.
    """

    def choose(self, observations: Observation) -> Actions:
        observations = checked_fields(observations, ("action_mask", "coverage", "pyramid"))
        pairs = observations["action_mask"][:, :DRAW]
        actions: Actions = pairs.argmax(axis=1)
        rows = np.flatnonzero(pairs.sum(axis=1, dtype=np.int8) > 1)
        actions[rows] = _best_pairs(select_rows(observations, rows))
        return actions


def _best_pairs(observations: Observation) -> Actions:
    rows, actions = np.nonzero(observations["action_mask"][:, :DRAW])
    positions = np.full((len(observations["pyramid"]), SLOTS), -1)
    positions[:, :LANES] = exposed_positions(observations)
    first, second = positions[rows, FIRST_SLOT[actions]], positions[rows, SECOND_SLOT[actions]]

    lifted = _LIES_ON[first] + _LIES_ON[second]
    newly_exposed = ((lifted > 0) & (lifted == observations["coverage"][rows])).sum(axis=1)
    from_pyramid = np.sum([first >= 0, second >= 0], axis=0)
    height = _HEIGHT[first] + _HEIGHT[second]

    return actions[best_entries(rows, newly_exposed, from_pyramid, height)]
