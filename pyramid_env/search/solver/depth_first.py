"""Depth-first search on an explicit stack, so that it can pause and let Ctrl-C through."""

import numpy as np
from numpy.typing import NDArray

from ..._support.jit import compiled, kernel
from ..._support.records import Records
from ...engine.moves import is_over, is_won
from ...engine.state import GameRecord
from ...numbering import NONE
from .bounds import fewest_removals, may_finish_this_pass
from .node import Cards, Node, is_cleared, set_up
from .progress import NEVER, Search
from .removals import decline, next_removal, settle, take
from .transpositions import FIRST_BITS, clear, visit
from .verdicts import UNKNOWN, UNWINNABLE, WINNABLE

_IDLE = -1
_SET_UP_NODES = 8  # What setting up a search counts for, within a slice.


@kernel
def search_rows(
    games: Records,
    verdicts: NDArray[np.int8],
    searches: Records,
    all_cards: Records,
    stack: Records,
    table: NDArray[np.int64],
    slice_nodes: int,
) -> bool:
    """Go on through the games for about `slice_nodes`. True once all have their verdicts."""
    search, cards = searches[0], all_cards[0]
    while search.row < len(games):
        if slice_nodes <= 0:
            return False
        if not search.running:
            _begin(games[search.row], search, cards, stack[0], table)
            slice_nodes -= _SET_UP_NODES
        before = search.nodes
        finished = _explore(
            search, cards, stack, table, min(before + slice_nodes, search.max_nodes)
        )
        slice_nodes -= search.nodes - before
        if finished or search.nodes == search.max_nodes:
            found = WINNABLE if search.best_cost != NEVER else UNWINNABLE
            verdicts[search.row] = found if finished else UNKNOWN
            search.row += 1
            search.all_nodes += search.nodes
            search.running = False
    return True


@compiled
def _begin(
    game: GameRecord, search: Search, cards: Cards, root: Node, table: NDArray[np.int64]
) -> None:
    """Set up a game's search, which stays idle if the answer is already plain."""
    search.running, search.depth = True, _IDLE
    search.nodes = search.best_depth = 0
    search.best_cost = 0 if is_won(game) else NEVER
    if not set_up(game, cards, root) or is_over(game):
        return
    if not search.shortest:
        root.talon &= ~cards.kings  # Removed on sight, they are never in the way.
    settle(cards, root)
    if is_cleared(cards, root):
        search.best_cost = root.cost
    else:
        search.depth = 0
        clear(search, table, FIRST_BITS)


@compiled
def _explore(
    search: Search, cards: Cards, stack: Records, table: NDArray[np.int64], node_limit: int
) -> bool:
    """Search until the answer is known, which returns True, or the nodes run out."""
    while search.depth != _IDLE:
        parent, child = stack[search.depth], stack[search.depth + 1]
        first, second = next_removal(cards, parent)
        if first == NONE:
            search.depth -= 1
            continue
        if search.nodes >= node_limit:
            return False
        search.nodes += 1
        parent.move[0], parent.move[1] = first, second
        stack[search.depth + 1] = parent
        take(cards, child, first, second)
        decline(cards, parent, first, second)
        if is_cleared(cards, child):
            _note_win(search, stack, child.cost)
        elif visit(search, table, child) and _may_improve(search, cards, child):
            search.depth += 1
    return True


@compiled
def _note_win(search: Search, stack: Records, cost: int) -> None:
    """Keep the line on the stack if it is the best so far, and stop if any win will do."""
    if cost < search.best_cost:
        search.best_cost, search.best_depth = cost, search.depth + 1
        for depth in range(search.best_depth):
            search.best_line[depth, 0] = stack[depth].move[0]
            search.best_line[depth, 1] = stack[depth].move[1]
    if not search.shortest:
        search.depth = _IDLE


@compiled
def _may_improve(search: Search, cards: Cards, position: Node) -> bool:
    """False if a bound shows that no win from here beats the best so far."""
    if search.shortest and position.cost + fewest_removals(cards, position) >= search.best_cost:
        return False
    # With a redeal left this test seldom fails, and costs more than it saves.
    return position.redeals_left > 0 or may_finish_this_pass(cards, position)
