"""The record that holds one game, hidden cards included."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from .._support.records import Flag, Int8, Int8Array, Int16, Int32, Int64, Records, UInt64, dtype_of
from ..cards import RANKS
from ..layout import PYRAMID_SIZE, SLOTS, STOCK_SIZE
from ..rules import Rules


class GameRecord:
    """One game. Pickles hold these bytes, so the fields and their order must not change."""

    legal: Int64
    """One bit for each legal action; 0 once the game is over."""
    deal: Int64
    """The deal number, or TYPED_DECK."""
    stream: UInt64
    """The random state that picks this row's next deals."""
    steps: Int32
    """Environment steps since the deal, illegal ones included."""
    shape_id: Int16
    """Which positions still hold a card, as a row of the tables in `shapes`."""

    # The piles are read and restored in whole chunks from their tops, so more fields must follow
    # them, in this order.
    stock: Annotated[Int8Array, STOCK_SIZE]
    """Cards, with their suits. A pile ends where its array does, so one of n has its top at -n."""
    waste: Annotated[Int8Array, STOCK_SIZE]
    """Laid out as the stock is."""
    pyramid: Annotated[Int8Array, PYRAMID_SIZE]
    """The card at each position, or NO_CARD."""
    unseen: Annotated[Int8Array, RANKS]
    """For each rank from the Ace, how many of its cards have never been face up."""
    playable: Annotated[Int8Array, SLOTS]
    """The rank in each slot, or NO_CARD."""

    stock_count: Int8
    """How many cards the stock holds."""
    waste_count: Int8
    """How many cards the waste holds."""
    unseen_count: Int8
    """How many cards are unseen. They are always the bottom of the stock."""
    redeals_left: Int8
    """Passes to come after this one."""
    cleared: Int8
    """How many of the cards that a win needs are gone."""
    last_action: Int8
    """The last move, or NO_ACTION."""
    last_cards: Annotated[Int8Array, 2]
    """What it removed or drew, then NO_CARD."""

    # The game's `Rules`, under the same names.
    passes: Int8
    open_stock: Flag
    clear_all: Flag
    cards_to_clear: Int8


GAME = dtype_of(GameRecord)


def new_games(count: int, rules: Rules) -> Records:
    """Records that know their rules and have no cards yet."""
    blank = np.zeros(1, GAME)
    for name in ("passes", "open_stock", "clear_all", "cards_to_clear"):
        blank[name] = getattr(rules, name)
    return copy_rows(blank, np.zeros(count, np.int64))


def copy_rows(records: Records, rows: NDArray[Any] | slice = slice(None)) -> Records:
    """Copy records as plain bytes, which NumPy does many times faster than field by field."""
    plain = records.view(f"V{records.itemsize}")
    if isinstance(rows, slice):
        return plain[rows].copy().view(records.dtype)
    return (plain[rows] if rows.dtype == np.bool_ else plain.take(rows)).view(records.dtype)
