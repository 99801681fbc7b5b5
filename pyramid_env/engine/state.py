"""The record that holds one game, hidden cards included."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..cards import RANKS
from ..layout import PYRAMID_SIZE, SLOTS, STOCK_SIZE
from ..rules import Rules

# Numba's records have no static type. Their fields are read as attributes.
Record = Any
Records = NDArray[np.void]

NO_ACTION = -1

GAME = np.dtype(
    [
        ("legal", np.int64),  # One bit for each legal action; 0 once the game is over.
        ("deal", np.int64),
        ("stream", np.uint64),  # The generator that picks this row's next deals.
        ("steps", np.int32),
        ("shape_id", np.int16),
        # Both piles end at the end of their arrays, so a pile of n has its top at [-n]. They
        # are read in whole chunks from there, which is why more fields must follow them.
        ("stock", np.int8, STOCK_SIZE),
        ("waste", np.int8, STOCK_SIZE),
        ("pyramid", np.int8, PYRAMID_SIZE),
        ("unseen", np.int8, RANKS),
        ("playable", np.int8, SLOTS),  # Ranks; the three arrays of cards keep their suits.
        ("stock_count", np.int8),
        ("waste_count", np.int8),
        ("unseen_count", np.int8),  # The unseen cards are always the bottom of the stock.
        ("redeals_left", np.int8),
        ("cleared", np.int8),
        ("last_action", np.int8),
        ("last_cards", np.int8, 2),  # What the last action removed or drew.
        ("passes", np.int8),
        ("open_stock", np.bool_),
        ("clear_all", np.bool_),
        ("cards_to_clear", np.int8),
    ],
    align=True,
)


def new_games(count: int, rules: Rules) -> Records:
    """Records that know their rules and have no cards yet."""
    games = np.zeros(count, GAME)
    for name in ("passes", "open_stock", "clear_all", "cards_to_clear"):
        games[name] = getattr(rules, name)
    return games


def copy_rows(records: Records, rows: NDArray[Any] | slice = slice(None)) -> Records:
    """Copy records as plain bytes, which NumPy does many times faster than field by field."""
    return records.view(f"V{records.itemsize}")[rows].copy().view(records.dtype)
