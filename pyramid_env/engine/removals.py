"""Every position that a move, and then removals alone, can reach without showing a card."""

import numpy as np
from numpy.typing import NDArray

from .._support.bits import first_bits, lowest_bit, without_lowest_bit
from .._support.jit import compiled, kernel
from .._support.records import Records
from ..actions import DRAW, NO_ACTION
from ..observation import forced_action
from .moves import is_turning, move_cards, update_piles
from .state import GameRecord


@kernel
def list_reachable(
    games: Records,
    actions: NDArray[np.int64],
    most: int,
    found: Records,
    counts: NDArray[np.int64],
) -> int:
    """Write up to `most` positions for each game's legal action, nearest first, and how many.

    A draw has one, the position before it. Returns the total. `found` has room for `most` each.
    """
    end = 0
    for row, action in enumerate(actions):
        first = head = end
        found[first], end = games[row], end + 1
        if action != DRAW:
            _remove(found[first], action)
        while action != DRAW and head < end:
            removals = 0 if is_turning(found[head]) else found[head].legal & first_bits(DRAW)
            while removals and end < first + most:
                found[end] = found[head]
                _remove(found[end], lowest_bit(removals))
                end += _is_new(found, first, end)
                removals = without_lowest_bit(removals)
            head += 1
        counts[row] = end - first
    return end


@compiled
def _remove(game: GameRecord, action: int) -> None:
    """Make a removal, and take the Kings that it frees, until a card is to turn."""
    while NO_ACTION < action < DRAW:
        move_cards(game, action)
        update_piles(game)
        action = NO_ACTION if is_turning(game) else _first_king(game)


@compiled
def _first_king(game: GameRecord) -> int:
    """With the draw counted as legal, a pair is never the sole move."""
    return forced_action(game.legal | 1 << DRAW, game.playable)


@compiled
def _is_new(found: Records, first: int, last: int) -> bool:
    """Removals only take from the tops of the piles, so their sizes say what is left in them."""
    game = found[last]
    for index in range(first, last):
        other = found[index]
        if (
            other.shape_id == game.shape_id
            and other.waste_count == game.waste_count
            and other.stock_count == game.stock_count
        ):
            return False
    return True
