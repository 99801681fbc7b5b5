"""What the player knows, with all that cannot matter left out, so that many positions become one.

Kings are left out, since they go on sight. The piles' seen cards are one row, as in `numbering`.
"""

from typing import Annotated, NamedTuple

import numpy as np

from ..._support.bits import first_bits, lowest_bit, without_lowest_bit
from ..._support.jit import compiled
from ..._support.records import Int8Array, Int64, Int64Array, Records, dtype_of
from ...cards import ACE, KING
from ...engine.state import GameRecord, RulesRecord
from ...layout import DECK_SIZE, STOCK_SIZE
from ...numbering import number_cards
from ...rules import LONGEST_GAME
from .automaton import MOST_TAKES
from .tallies import EVERY_RANK, all_of, one_of

JUNK = KING  # Stands for any card that can never leave its pile.
DUG_SLOTS = 2**12


class Known(NamedTuple):
    shape: int
    depth: int  # Which of the search's rows of cards holds its piles.
    seen: int  # The set of that row's cards that remain.
    cursor: int  # Those before it are the waste.
    redeals: int
    unseen: int  # A tally, which may leave out junk.
    unseen_count: int


class Search:
    """The rules, the limits, and room for each depth."""

    nodes_left: Int64
    """How many more positions it may note before it pauses."""
    digging_left: Int64
    """How many more steps `digging` may take for the position in hand."""
    dug: Annotated[Int64Array, (DUG_SLOTS, 2)]
    """Its recent questions and answers, which halve the time of a search."""
    moves: Annotated[Int64Array, (LONGEST_GAME, 2 * MOST_TAKES + 2, 4)]
    """The shape, seen cards, cursor and redeals after each move that turns no card."""
    cards: Annotated[Int8Array, (LONGEST_GAME, DECK_SIZE)]
    rules: RulesRecord


SEARCH = dtype_of(Search)


@compiled
def known_in(game: GameRecord, search: Search, states: Records) -> Known:
    """Of a game with no suits."""
    waste = game.waste[STOCK_SIZE - game.waste_count :]
    stock = game.stock[STOCK_SIZE - game.stock_count : STOCK_SIZE - game.unseen_count]
    cards, first, seen, unseen = search.cards[0], len(game.pyramid), 0, 0
    number_cards(cards, game.pyramid, waste, stock)
    for card in range(first, first + len(waste) + len(stock)):
        seen |= (cards[card] != KING) << card
    for rank in range(ACE, KING):
        unseen += game.unseen[rank - ACE] * one_of(rank)
    shape, redeals = np.int64(states[game.shape_id].alias), np.int64(game.redeals_left)
    count = game.unseen_count - game.unseen[KING - ACE]
    return Known(int(shape), 0, seen, first + len(waste), int(redeals), unseen, count)


@compiled
def simplified(known: Known, search: Search, states: Records) -> Known:
    """The same position in the next row of cards, where a run of junk is one card."""
    cards, kept = search.cards[known.depth], search.cards[known.depth + 1]
    wanted = EVERY_RANK if search.rules.open_stock else states[known.shape].wanted
    seen, size, cursor = known.seen, 0, 0
    while seen:
        card, seen = lowest_bit(seen), without_lowest_bit(seen)
        kept[size] = cards[card] if wanted & all_of(cards[card]) else JUNK
        starts_a_pile = size == (0 if card < known.cursor else cursor)
        if starts_a_pile or not kept[size] == kept[size - 1] == JUNK:
            size, cursor = size + 1, cursor + (card < known.cursor)
    depth, unseen = known.depth + 1, known.unseen & wanted
    return Known(
        known.shape, depth, first_bits(size), cursor, known.redeals, unseen, known.unseen_count
    )
