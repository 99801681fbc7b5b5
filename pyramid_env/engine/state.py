"""The record that holds one game, hidden cards included."""

import functools
from dataclasses import astuple, fields
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from .._support.records import (
    Int8,
    Int8Array,
    Int16,
    Int32,
    Int64,
    Records,
    UInt64,
    by_field_name,
    dtype_of,
)
from ..cards import RANKS
from ..layout import PYRAMID_SIZE, SLOTS, STOCK_SIZE
from ..rules import Rules

# A `Rules` as compiled code reads it: a byte for each setting.
RulesRecord = Annotated[
    Rules,
    np.dtype([(each.name, np.bool_ if each.type is bool else np.int8) for each in fields(Rules)]),
]


class GameRecord:
    """One game. Pickles are read by field name, and a field that one lacks starts at 0."""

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

    rules: RulesRecord
    cards_to_clear: Int8
    """As the rules give it."""


GAME = dtype_of(GameRecord)


class HoldsGames:
    """A base for `Game` and `GameBatch`, whose stored pickles may have an older layout."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        def renewed(games: Records) -> Records:
            return _under(state.get("rules") or state["_rules"], by_field_name(games, GAME))

        vars(self).update(state, _records=renewed(state["_records"]))
        if "_earlier" in state:
            self._earlier = [*map(renewed, state["_earlier"])]


def new_games(count: int, rules: Rules) -> Records:
    """Records that know their rules and have no cards yet."""
    return copy_rows(blank_game(rules), np.zeros(count, np.int64))


@functools.cache
def blank_game(rules: Rules) -> Records:
    """One such record, which all callers share."""
    return _under(rules, np.zeros(1, GAME))


def _under(rules: Rules, games: Records) -> Records:
    games["rules"], games["cards_to_clear"] = astuple(rules), rules.cards_to_clear
    return games


def copy_rows(records: Records, rows: NDArray[np.int64] | None = None) -> Records:
    """Copy records as plain bytes, which NumPy does many times faster than field by field."""
    plain = records.view(f"V{records.itemsize}")
    return (plain.copy() if rows is None else plain.take(rows)).view(records.dtype)
