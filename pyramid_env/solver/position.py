"""Positions as the search sees them.

Cards are numbered, and a set of cards is a word of bits. Numbers 0 to 27 are the pyramid. The
rest are the *talon*: the waste from its bottom, then the stock from its top. Their order never
changes, so a draw only moves a cursor that divides the two piles.
"""

import numpy as np

from .._support.bits import count_bits, lowest_bit
from .._support.jit import compiled
from ..cards import ACE, KING, NO_CARD, PAIR_TOTAL, RANK_BITS, SUITS
from ..engine.shapes import EMPTY_SHAPE, EXPOSED, NO_POSITION, SHAPE_AFTER
from ..engine.state import Record
from ..layout import BLOCKS, DECK_SIZE, LANE_OF, PYRAMID_CARDS, PYRAMID_SIZE, STOCK_SIZE
from .links import NO_LINKS, ONE_ROW, link, transposed, usable

FIRST_TALON_CARD = PYRAMID_SIZE
LOW_RANKS = PAIR_TOTAL // 2  # Ace to 6: one rank of each pair.
SUBSETS = 1 << SUITS

EXPOSED_BITS = ((EXPOSED != NO_POSITION) << np.maximum(EXPOSED, 0).astype(np.int64)).sum(axis=1)

# Two pyramid cards never pair if one must go before the other is exposed.
_IN_LINE = np.zeros(DECK_SIZE, np.int64)
_IN_LINE[:PYRAMID_SIZE] = (BLOCKS | BLOCKS.T) @ (1 << np.arange(PYRAMID_SIZE))

# What stays the same throughout a search.
CARDS = np.dtype(
    [
        ("sets", np.int64, (KING + 1, SUBSETS)),  # [rank, bits of its four cards]: those cards.
        ("kings", np.int64),
        ("rank", np.int8, DECK_SIZE),
        ("index", np.int8, DECK_SIZE),  # Which of its rank's four cards this is.
        ("count", np.int8, KING + 1),
        ("open_stock", np.bool_),
        ("clear_all", np.bool_),
    ],
    align=True,
)

POSITION = np.dtype(
    [
        ("talon", np.int64),
        ("declined_kings", np.int64),
        ("links", np.uint16, KING),  # By rank.
        ("declined", np.uint16, KING),  # Talon pairs that may be left over, but not removed.
        ("shape_id", np.int16),
        ("cost", np.int16),  # Moves since the start of the search.
        ("cursor", np.int8),  # Talon cards below this number are in the waste.
        ("redeals_left", np.int8),
        ("draws_left", np.int8),  # Until the draws have gone once around with no removal.
        ("move", np.int8, 2),  # The cards whose removal is being tried from here.
    ],
    align=True,
)


@compiled
def set_up(game: Record, cards: Record, position: Record) -> bool:
    """Number a game's cards and link them. False if the dead-rank test shows that it is lost."""
    cards.open_stock, cards.clear_all = game.open_stock, game.clear_all
    talon_size = game.waste_count + game.stock_count
    for rank in range(KING + 1):
        cards.count[rank] = 0
    for number in range(DECK_SIZE):
        _enrol(cards, number, _card_at(game, number) & RANK_BITS)
    cards.kings = all_of_rank(cards, KING)
    position.talon = ((1 << talon_size) - 1) << FIRST_TALON_CARD
    position.cursor = FIRST_TALON_CARD + game.waste_count
    position.shape_id, position.redeals_left = game.shape_id, game.redeals_left
    position.cost = position.declined_kings = 0
    alive = True
    for rank in range(ACE, LOW_RANKS + 1):
        position.declined[rank] = position.declined[PAIR_TOTAL - rank] = NO_LINKS
        alive &= set_links(position, rank, _possible_links(cards, rank))
    return alive


@compiled
def _card_at(game: Record, number: int) -> int:
    if number < FIRST_TALON_CARD:
        return int(game.pyramid[number])
    in_waste, in_stock = number - FIRST_TALON_CARD, number - FIRST_TALON_CARD - game.waste_count
    if in_stock < 0:
        return int(game.waste[STOCK_SIZE - 1 - in_waste])
    if in_stock < game.stock_count:
        return int(game.stock[STOCK_SIZE - game.stock_count + in_stock])
    return NO_CARD


@compiled
def _enrol(cards: Record, number: int, rank: int) -> None:
    cards.rank[number] = rank
    if rank != NO_CARD:
        index = cards.index[number] = cards.count[rank]
        cards.count[rank] += 1
        for others in range(1 << index):
            cards.sets[rank, others | 1 << index] = cards.sets[rank, others] | 1 << number


@compiled
def all_of_rank(cards: Record, rank: int) -> int:
    return int(cards.sets[rank, (1 << cards.count[rank]) - 1])


@compiled
def _possible_links(cards: Record, rank: int) -> int:
    # With clear_all nothing is left over, and only an open stock lets two talon cards pair.
    talon_links = cards.open_stock or not cards.clear_all
    links = NO_LINKS
    for row in range(cards.count[rank]):
        card = lowest_bit(cards.sets[rank, 1 << row])
        barred = _IN_LINE[card] if card < FIRST_TALON_CARD or talon_links else ~PYRAMID_CARDS
        for column in range(cards.count[rank]):
            links |= link(row, column) * (cards.sets[PAIR_TOTAL - rank, 1 << column] & barred == 0)
    for removed in range(cards.count[rank], SUITS):
        links |= link(removed, removed)
    return links


@compiled
def set_links(position: Record, rank: int, links: int) -> bool:
    """Keep those links that are usable, and say whether any are."""
    links = usable(links)
    position.links[rank], position.links[PAIR_TOTAL - rank] = links, transposed(links)
    return links != NO_LINKS


@compiled
def partners(cards: Record, position: Record, card: int) -> int:
    """The cards that a card other than a King may still pair with."""
    rank = cards.rank[card]
    row = np.int64(position.links[rank]) >> SUITS * cards.index[card] & ONE_ROW
    return int(cards.sets[PAIR_TOTAL - rank, row])


@compiled
def remove(position: Record, card: int) -> None:
    if card < FIRST_TALON_CARD:
        position.shape_id = SHAPE_AFTER[position.shape_id, LANE_OF[card]]
    else:
        position.talon &= ~(1 << card)


@compiled
def remove_exposed_kings(cards: Record, position: Record) -> None:
    while EXPOSED_BITS[position.shape_id] & cards.kings:
        remove(position, lowest_bit(EXPOSED_BITS[position.shape_id] & cards.kings))
        position.cost += 1


@compiled
def is_cleared(cards: Record, position: Record) -> bool:
    return position.shape_id == EMPTY_SHAPE and not (cards.clear_all and position.talon != 0)


@compiled
def waste_cards(position: Record) -> int:
    return int(position.talon & ((1 << position.cursor) - 1))


@compiled
def stock_cards(position: Record) -> int:
    return int(position.talon & -(1 << position.cursor))


@compiled
def draws_to_end(position: Record) -> int:
    """How many draws and redeals remain if nothing more is removed."""
    full_pass = count_bits(position.talon) + 1
    return int(count_bits(stock_cards(position)) + position.redeals_left * full_pass)
