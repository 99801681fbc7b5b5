"""`optimal_values`: the true worth of every action."""

import numpy as np
from numpy.typing import NDArray

from ..._support.checks import check_integer
from ...actions import ACTIONS
from ...engine.outcomes import outcomes_of
from ...engine.playing import rows_and_actions
from ...engine.restore import restore
from ...engine.state import copy_rows
from ...observation import ObservationLike
from ...rules import Rules, as_rules
from ..effort import EXACT_NODES
from ..solver.solutions import SearchLimitError
from ..solver.verdicts import UNKNOWN, WINNABLE
from ..solver.workspace import WORKSPACE
from .pyramids import KEPT, KeptPyramids
from .recurrence import ORDERS


def optimal_values(
    observations: ObservationLike, rules: Rules | str, max_nodes: int = EXACT_NODES
) -> NDArray[np.float64]:
    """The chance of winning after each action, for the best player who cannot see the stock.

    The answer has shape `(n, 46)`, with NaN where an action is illegal. It is exact, or else this
    raises `SearchLimitError`. What was found for the last few pyramids is kept, so give a game's
    positions in the order of play, and not far apart.

    Args:
        observations: A batch, with the memory keys.
        rules: A `Rules` or a preset's name.
        max_nodes: The most new positions that one observation may take, at up to 210 bytes each.
    """
    return values_with(
        KEPT, observations, as_rules(rules), check_integer("max_nodes", max_nodes, 0)
    )


def values_with(
    kept: KeptPyramids, observations: ObservationLike, rules: Rules, max_nodes: int
) -> NDArray[np.float64]:
    games = restore(observations, rules)
    rows, actions = rows_and_actions(games)
    moves, copies, after = outcomes_of(copy_rows(games, rows), actions)

    # With nothing left to chance, the solver is much quicker.
    wins, is_certain = np.full(len(after), np.nan), games["unseen_count"] <= 1
    certain = np.flatnonzero(is_certain[rows[moves]])
    verdicts = WORKSPACE.verdicts(copy_rows(after, certain), max_nodes)
    wins[certain] = np.where(verdicts == UNKNOWN, np.nan, verdicts == WINNABLE)

    starts = np.searchsorted(rows[moves], np.arange(len(games) + 1))
    for row in np.unique(rows[moves[np.isnan(wins)]]).tolist():
        own = slice(starts[row], starts[row + 1])
        if not kept.search(games[row : row + 1], after[own], wins[own], max_nodes):
            raise SearchLimitError(
                f"the best fair play in a position of {rules.name} with "
                f"{games['unseen_count'][row]} unseen cards is out of reach, with max_nodes "
                f"{max_nodes:,}. What fits: mini and small games, and one-pass endgames with about "
                "12 unseen"
            )
    values = np.full((len(games), ACTIONS), np.nan)
    totals = np.bincount(moves, copies * wins, len(rows))
    values[rows, actions] = totals / ORDERS[games["unseen_count"][rows]]
    return values
