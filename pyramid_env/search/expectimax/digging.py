"""How deep in the waste a win could still dig, on the last pass through a closed stock.

Forgetting the cards below that leaves a tenth of the positions.
"""

import numpy as np
from numpy.typing import NDArray

from ..._support.bits import count_bits, first_bits, highest_bit, lowest_bit, without_lowest_bit
from ..._support.jit import compiled, recursive
from ..._support.records import Records
from .known import DUG_SLOTS, Known, Search
from .table import CARD_BITS, CARDS_IN_A_WORD, hashed
from .tallies import EVERY_RANK, TALLY_BITS, all_of, covers, first_rank, least_of, one_of

LOST = -1
_MOST_STEPS = 1000  # After these, it takes the cards to be in reach.


@compiled
def buried_cards(known: Known, search: Search, states: Records) -> int:
    """The set of waste cards that no win can reach, or LOST if the counts allow no win."""
    state, cards = states[known.shape], search.cards[known.depth]
    waste = known.seen & first_bits(known.cursor)
    to_come = known.unseen + _tally(known.seen ^ waste, cards)
    piles = to_come + _tally(waste, cards)
    must_take_all = search.rules.clear_all and not search.rules.open_stock
    if not covers(piles, state.needs) or (must_take_all and not covers(state.most, piles)):
        return LOST
    if known.redeals or search.rules.open_stock:
        return 0
    # Dig as far as the quick tests allow, then give up the deepest card until a win can take all.
    dug, digits, tally, wanted = 0, 0, 0, state.wanted
    while dug != waste:
        card, depth = highest_bit(waste ^ dug), count_bits(dug)
        if not (wanted & all_of(cards[card]) and covers(state.most, tally + one_of(cards[card]))):
            break
        if depth == CARDS_IN_A_WORD:
            return 0
        dug, digits = dug | (1 << card), digits | (cards[card] << (CARD_BITS * depth))
        tally, wanted = tally + one_of(cards[card]), wanted & state.wanted_after[cards[card]]
    search.digging_left = _MOST_STEPS
    while not _can_dig(known.shape, digits, tally, to_come, search, states):
        if not dug:
            return LOST
        dug, tally = without_lowest_bit(dug), tally - one_of(cards[lowest_bit(dug)])
        digits &= first_bits(CARD_BITS * count_bits(dug))
    return LOST if dug != waste and search.rules.clear_all else waste ^ dug


@recursive
def _can_dig(
    shape: int, digits: int, tally: int, to_come: int, search: Search, states: Records
) -> bool:
    """Whether a win could take some waste cards in turn, with any of those to come between them.

    The waste cards' ranks are the digits of a word, from its lowest, and they have this tally.
    """
    state, rank = states[shape], digits & first_bits(CARD_BITS)
    if not (covers(to_come + tally, state.needs) and covers(state.most, tally)):
        return False
    search.digging_left -= 1
    if not digits or search.digging_left < 0:
        return True
    if (tally - one_of(rank)) & ~state.wanted_after[rank]:
        return False
    others = to_come = least_of(to_come, state.most - tally)
    question = shape << TALLY_BITS | to_come  # A tally leaves its lowest bit free for the answer.
    slot = hashed((digits, question), DUG_SLOTS)
    if search.dug[slot, 0] == digits and search.dug[slot, 1] & ~1 == question:
        return bool(search.dug[slot, 1] & 1)

    can = False
    for index in range(state.take_count[rank]):
        after, rest = int(np.int64(state.takes[rank, index])), tally - one_of(rank)
        can = can or _can_dig(after, digits >> CARD_BITS, rest, to_come, search, states)
    while others and not can:
        other = first_rank(others)
        others &= ~all_of(other)
        for index in range(state.take_count[other]):
            after, rest = int(np.int64(state.takes[other, index])), to_come - one_of(other)
            can = can or _can_dig(after, digits, tally, rest, search, states)
    search.dug[slot, 0], search.dug[slot, 1] = digits, question | can
    return can


@compiled
def _tally(members: int, cards: NDArray[np.int8]) -> int:
    tally = 0
    while members:
        tally, members = tally + one_of(cards[lowest_bit(members)]), without_lowest_bit(members)
    return tally & EVERY_RANK
