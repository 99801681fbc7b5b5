"""Where a player can stop removing cards, and let the stock decide what comes next."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .actions import DRAW
from .engine.observe import observe_all
from .engine.playing import rows_and_actions
from .engine.removals import list_reachable
from .engine.restore import restore
from .engine.state import GAME, copy_rows
from .observation import Observation, ObservationLike, unpack
from .rules import Rules

MOST_FOR_AN_ACTION = 24


class Stops(NamedTuple):
    """One entry for each stop of each legal action, ordered by row and then action.

    Attributes:
        rows: The observation that the entry comes from.
        actions: The first move toward it.
        observations: The position before the draw. Where a removal from an open stock would show
            a new card, the removal is made and that card is still unseen.
        cards_cleared: How many of the cards that a win needs are gone.
        over: No card can turn, so a game that stops here has ended, won or not.
    """

    rows: NDArray[np.int64]
    actions: NDArray[np.int64]
    observations: Observation
    cards_cleared: NDArray[np.int8]
    over: NDArray[np.bool_]


def stops(observations: ObservationLike, rules: Rules) -> Stops:
    """The nearest positions that removals alone reach, taking Kings at once. The draw's is the
    present one. Needs the memory keys."""
    before = restore(observations, rules)
    rows, actions = rows_and_actions(before)
    found, counts = np.empty(len(rows) * MOST_FOR_AN_ACTION, GAME), np.empty_like(rows)
    total = list_reachable(copy_rows(before, rows), actions, MOST_FOR_AN_ACTION, found, counts)
    found = found[:total]
    return Stops(
        rows.repeat(counts),
        actions.repeat(counts),
        unpack(observe_all(found)),
        found["cleared"].astype(np.int8),
        found["legal"] >> DRAW == 0,
    )
