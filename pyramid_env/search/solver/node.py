"""Positions as the search sees them.

Cards have the numbers that `numbering` gives. Their order never changes, so a draw only moves the
cursor that divides the two piles.
"""

from typing import Annotated

import numpy as np

from ..._support.bits import WORD_BITS, count_bits, first_bits, lowest_bit, without_lowest_bit
from ..._support.chunks import (
    CHUNK,
    equal_bytes,
    sets_that_meet,
)
from ..._support.jit import compiled
from ..._support.records import (
    Int8,
    Int8Array,
    Int16,
    Int64,
    Int64Array,
    UInt16Array,
    dtype_of,
)
from ...cards import ACE, KING, NO_CARD, PAIR_TOTAL, PAIRS, SUITS
from ...engine.shapes import COVERAGE, EMPTY_SHAPE, EXPOSED, NO_POSITION, SHAPE_AFTER
from ...engine.state import GameRecord, RulesRecord
from ...layout import DECK_SIZE, LANE_OF, PYRAMID_CARDS, PYRAMID_SIZE, STOCK_SIZE
from ...numbering import number_cards
from ...rules import Rules, cannot_pair
from .links import DIAGONAL, NO_LINKS, ONE_ROW, transposed, usable

FIRST_TALON_CARD = PYRAMID_SIZE
SUBSETS = 1 << SUITS
_CARD_NUMBERS = WORD_BITS + 1  # The lowest bit of an empty set is 64, which stands for a gone card.

# _PICKS[index, bits] is all ones if the bits pick that card, and otherwise 0.
_PICKS = -(np.arange(SUBSETS) >> np.arange(SUITS)[:, None] & 1)

EXPOSED_BITS = ((EXPOSED != NO_POSITION) << np.maximum(EXPOSED, 0).astype(np.int64)).sum(axis=1)

COVERED_ONCE_BITS = (COVERAGE == 1) @ (1 << np.arange(PYRAMID_SIZE))
# Without `overlap` and with it.
_CANNOT_PAIR = np.pad(
    [cannot_pair(Rules(overlap=each)) for each in (False, True)],
    [(0, 0), (0, _CARD_NUMBERS - PYRAMID_SIZE)],
)


class Cards:
    """What stays the same throughout a search."""

    each: Annotated[Int64Array, (KING + 1, SUITS)]
    """`each[rank, index]`: the set of just that one of a rank's cards; empty if it is gone."""
    sets: Annotated[Int64Array, (KING + 1, SUBSETS)]
    """`sets[rank, bits]`: the set of those of a rank's four cards that the bits pick."""
    kings: Int64
    """The set of Kings."""
    rank: Annotated[Int8Array, DECK_SIZE]
    """Each card's rank, or NO_CARD."""
    index: Annotated[Int8Array, _CARD_NUMBERS]
    """Which of its rank's four cards each is."""
    rules: RulesRecord


class Node:
    """A position, as one level of the search's stack."""

    talon: Int64
    """The set of talon cards that remain."""
    declined_kings: Int64
    """The set of Kings that stay in the waste for good."""
    links: Annotated[UInt16Array, KING]
    """For each rank, which of its cards may still pair with which."""
    declined: Annotated[UInt16Array, KING]
    """Talon pairs that may be left over, but not removed."""
    shape_id: Int16
    """As in a `GameRecord`."""
    cost: Int16
    """Moves since the start of the search."""
    cursor: Int8
    """Talon cards below this number are in the waste."""
    redeals_left: Int8
    draws_left: Int8
    """Until the draws have gone once around with no removal."""
    move: Annotated[Int8Array, 2]
    """The cards whose removal is being tried from here."""


CARDS = dtype_of(Cards)
NODE = dtype_of(Node)


@compiled
def set_up(game: GameRecord, cards: Cards, position: Node) -> bool:
    """Number a game's cards and link them. False if the dead-rank test shows that it is lost."""
    cards.rules = game.rules
    talon_size = game.waste_count + game.stock_count
    _number_cards(game, cards)
    for rank in range(ACE, KING + 1):
        _enrol(cards, rank)
    cards.kings = all_of_rank(cards, KING)
    position.talon = first_bits(talon_size) << FIRST_TALON_CARD
    position.cursor = FIRST_TALON_CARD + game.waste_count
    position.shape_id, position.redeals_left = game.shape_id, game.redeals_left
    position.cost = position.declined_kings = 0
    alive = True
    for rank in range(ACE, PAIRS + 1):
        position.declined[rank] = position.declined[PAIR_TOTAL - rank] = NO_LINKS
        alive &= set_links(position, rank, _possible_links(cards, rank))
    return alive


@compiled
def _number_cards(game: GameRecord, cards: Cards) -> None:
    for card in range(FIRST_TALON_CARD, DECK_SIZE):
        cards.rank[card] = NO_CARD
    waste = game.waste[STOCK_SIZE - game.waste_count :]
    number_cards(cards.rank, game.pyramid, waste, game.stock[STOCK_SIZE - game.stock_count :])


@compiled
def _enrol(cards: Cards, rank: int) -> None:
    """Fill in a rank's sets, and its cards' indexes. Those that are gone come last."""
    rest = DECK_SIZE - 2 * CHUNK
    members = equal_bytes(cards.rank, 0, rank) | equal_bytes(cards.rank, rest, rank) << rest
    for index in range(SUITS):
        cards.index[lowest_bit(members)], cards.each[rank, index] = index, members & -members
        members = without_lowest_bit(members)
    first, second, third, fourth = cards.each[rank]
    for bits in range(SUBSETS):
        cards.sets[rank, bits] = (
            first & _PICKS[0, bits]
            | second & _PICKS[1, bits]
            | third & _PICKS[2, bits]
            | fourth & _PICKS[3, bits]
        )


@compiled
def all_of_rank(cards: Cards, rank: int) -> int:
    """The set of a rank's cards at the start of the search."""
    return int(cards.sets[rank, SUBSETS - 1])


@compiled
def card_of(cards: Cards, rank: int, index: int) -> int:
    """One of a rank's four cards; 64 if it is gone."""
    return int(lowest_bit(cards.each[rank, index]))


@compiled
def _possible_links(cards: Cards, rank: int) -> int:
    """The pairs that the layout allows. Cards already gone are linked to each other."""
    # With clear_all nothing is left over, and only an open stock lets two talon cards pair.
    barred_in_talon = 0 if cards.rules.open_stock or not cards.rules.clear_all else ~PYRAMID_CARDS
    links = NO_LINKS
    for row in range(SUITS):
        card = card_of(cards, rank, row)
        allowed = ~(
            _CANNOT_PAIR[int(cards.rules.overlap), card]
            | barred_in_talon * (card >= FIRST_TALON_CARD)
        )
        links |= sets_that_meet(cards.each[PAIR_TOTAL - rank], 0, allowed) << SUITS * row
    count = count_bits(all_of_rank(cards, rank))
    return links & first_bits(SUITS * count) | DIAGONAL & ~first_bits(SUITS * count)


@compiled
def set_links(position: Node, rank: int, links: int) -> bool:
    """Keep those links that are usable, and say whether any are."""
    links = usable(links)
    position.links[rank], position.links[PAIR_TOTAL - rank] = links, transposed(links)
    return links != NO_LINKS


@compiled
def partners(cards: Cards, position: Node, card: int) -> int:
    """The cards that a card other than a King may still pair with."""
    return partners_by_index(cards, position, cards.rank[card], cards.index[card])


@compiled
def partners_by_index(cards: Cards, position: Node, rank: int, index: int) -> int:
    row = np.int64(position.links[rank]) >> SUITS * index & ONE_ROW
    return int(cards.sets[PAIR_TOTAL - rank, row])


@compiled
def remove(position: Node, card: int) -> None:
    if card < FIRST_TALON_CARD:
        position.shape_id = SHAPE_AFTER[position.shape_id, LANE_OF[card]]
    else:
        position.talon &= ~(1 << card)


@compiled
def remove_exposed_kings(cards: Cards, position: Node) -> None:
    while EXPOSED_BITS[position.shape_id] & cards.kings:
        remove(position, lowest_bit(EXPOSED_BITS[position.shape_id] & cards.kings))
        position.cost += 1


@compiled
def is_cleared(cards: Cards, position: Node) -> bool:
    """Whether the position is won."""
    return position.shape_id == EMPTY_SHAPE and not (cards.rules.clear_all and position.talon != 0)


@compiled
def waste_cards(position: Node) -> int:
    return int(position.talon & ((1 << position.cursor) - 1))


@compiled
def stock_cards(position: Node) -> int:
    return int(position.talon & -(1 << position.cursor))


@compiled
def draws_to_end(position: Node) -> int:
    """How many draws and redeals remain if nothing more is removed."""
    full_pass = count_bits(position.talon) + 1
    return int(count_bits(stock_cards(position)) + position.redeals_left * full_pass)
