"""The table of positions already searched.

An entry may be overwritten or dropped at any time. That only repeats work, so a full table can
neither hang the search nor change its answer. It starts small, to stay in the CPU's cache.
"""

import numpy as np
from numpy.typing import NDArray

from ..._support.jit import compiled
from ..._support.splitmix import GOLDEN_GAMMA
from ...layout import STOCK_SIZE
from .node import FIRST_TALON_CARD, Node, draws_to_end
from .progress import Search

FIRST_BITS = 8
MOST_BITS = 24  # 128 MiB
_GROWTH_BITS = 2

# An entry holds the cards that remain, then the draws left, then the moves made.
_FIELD_BITS = 10
_FIELD = (1 << _FIELD_BITS) - 1
_EMPTY = -1


@compiled
def clear(search: Search, table: NDArray[np.int64], bits: int) -> None:
    """Empty the table, and use `2**bits` of its slots from now on."""
    search.table_bits, search.table_entries = bits, 0
    for slot in range(1 << bits):
        table[slot] = _EMPTY


@compiled
def visit(search: Search, table: NDArray[np.int64], position: Node) -> bool:
    """Note a position. False if one with the same cards, and at least as good, came before."""
    cards = np.int64(position.shape_id) << STOCK_SIZE | position.talon >> FIRST_TALON_CARD
    draws = draws_to_end(position)
    # For a shortest line, an earlier pass may have cost more; so each pass has its own entry.
    cost = position.cost + draws if search.shortest else 0
    key = cards << _FIELD_BITS | (position.redeals_left if search.shortest else 0)
    slot = np.uint64(key) * GOLDEN_GAMMA >> np.uint64(64 - search.table_bits)
    entry = table[slot]
    same_cards = entry >> 2 * _FIELD_BITS == cards
    if same_cards and (entry >> _FIELD_BITS) & _FIELD >= draws and entry & _FIELD <= cost:
        return False
    table[slot] = (cards << _FIELD_BITS | draws) << _FIELD_BITS | cost
    search.table_entries += 1
    if search.table_entries > 1 << search.table_bits and len(table) > 1 << search.table_bits:
        clear(search, table, search.table_bits + _GROWTH_BITS)
    return True
