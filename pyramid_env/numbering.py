"""The numbers of a position's cards, and which of those cards an action takes.

Numbers 0 to 27 are the pyramid. The rest are the *talon*: the waste from its bottom, and then, from
a *cursor* on, the stock from its top. A set of cards is a word of bits.
"""

import numpy as np
from numpy.typing import NDArray

from ._support.bits import count_bits, first_bits, highest_bit, lowest_bit, without_lowest_bit
from ._support.jit import compiled, kernel
from .actions import FIRST_SLOT, SECOND_SLOT
from .cards import KING, NO_CARD, RANK_BITS
from .layout import LANE_OF, LANES, LIES_ON, LIES_UNDER, PYRAMID_CARDS, PYRAMID_SIZE, STOCK_SLOT

Cards = NDArray[np.int8]
NONE = -1
# Where only the piles' tops matter, they are numbered as if each pile held one card.
WASTE_TOP, STOCK_TOP = PYRAMID_SIZE, PYRAMID_SIZE + 1
PILE_TOPS = 1 << WASTE_TOP | 1 << STOCK_TOP

_LANE_CARDS = (np.arange(LANES)[:, None] == LANE_OF) @ (1 << np.arange(PYRAMID_SIZE))
_CARDS_OF_SLOT = np.append(_LANE_CARDS, [~PYRAMID_CARDS, ~PYRAMID_CARDS])


@compiled
def number_cards(ranks: Cards, pyramid: Cards, waste: Cards, stock: Cards) -> None:
    """Write each card's rank at its number. The piles hold only cards, and begin at their tops."""
    for position in range(PYRAMID_SIZE):
        ranks[position] = pyramid[position] & RANK_BITS
    cursor = PYRAMID_SIZE + len(waste)
    for depth in range(len(waste)):
        ranks[cursor - 1 - depth] = waste[depth] & RANK_BITS
    for depth in range(len(stock)):
        ranks[cursor + depth] = stock[depth] & RANK_BITS


@compiled
def cards_present(cards: Cards, count: int) -> int:
    """The set of the first `count` numbers that hold a card."""
    present = 0
    for number in range(count):
        present |= (cards[number] != NO_CARD) << number
    return present


@compiled
def cards_of_action(action: int, pyramid: Cards, present: int, cursor: int) -> tuple[int, int]:
    """The two cards that a legal removal takes, or a King twice. NONE stands for a missing card.

    Those are the last cards of its two slots, or the last two of its one lane. Under `overlap` the
    second may lie on the first.
    """
    first = last_card(FIRST_SLOT[action], present, cursor)
    second = last_card(SECOND_SLOT[action], present, cursor)
    if first == second and 0 <= second < PYRAMID_SIZE and pyramid[second] & RANK_BITS != KING:
        first = last_card(FIRST_SLOT[action], present ^ 1 << second, cursor)
    return first, second


@compiled
def last_card(slot: int, present: int, cursor: int) -> int:
    """The lowest card of a lane, or the top of a pile; NONE if it is empty."""
    reach = 1 << cursor if slot == STOCK_SLOT else first_bits(cursor)
    return int(highest_bit(present & _CARDS_OF_SLOT[slot] & reach))


@compiled
def uncovered_by(removed: int, coverage: Cards) -> int:
    """The set of pyramid cards that taking away some others newly exposes."""
    beneath = uncovered = 0
    cards = removed
    while cards:
        beneath, cards = beneath | LIES_ON[lowest_bit(cards)] & ~removed, without_lowest_bit(cards)
    while beneath:
        card, beneath = lowest_bit(beneath), without_lowest_bit(beneath)
        uncovered |= (count_bits(LIES_UNDER[card] & removed) == coverage[card]) << card
    return uncovered


@kernel
def places_of_action(action: int, pyramid: Cards) -> tuple[int, int]:
    """`cards_of_action` for Python: positions in the pyramid, WASTE_TOP or STOCK_TOP."""
    present = cards_present(pyramid, PYRAMID_SIZE) | PILE_TOPS
    return cards_of_action(action, pyramid, present, STOCK_TOP)
