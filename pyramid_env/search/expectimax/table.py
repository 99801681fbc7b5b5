"""The table of positions whose wins are known. It holds whole keys, so it never mistakes one."""

import numpy as np
from numpy.typing import NDArray

from ..._support.bits import WORD_BITS, count_bits, lowest_bit
from ..._support.jit import compiled, kernel
from ..._support.records import Float64, Int64, Records, dtype_of
from ..._support.splitmix import GOLDEN_GAMMA
from .known import Known

Key = tuple[int, int, int]
CARD_BITS, _COUNT_BITS, _SHAPE_BITS = 4, 5, 11
CARDS_IN_A_WORD = 15


class Entry:
    header: Int64
    """Up to 9 cards, the shape and three counts: 62 bits. It is 0 only in an empty slot."""
    unseen: Int64
    cards: Int64
    wins: Float64


ENTRY = dtype_of(Entry)


@compiled
def key_of(known: Known, cards: NDArray[np.int8]) -> Key:
    """Of a simplified position. Cards that the last word has no room for go in the first."""
    header = packed = 0
    for card in range(count_bits(known.seen)):
        if card < CARDS_IN_A_WORD:
            packed = packed << CARD_BITS | cards[card]
        else:
            header = header << CARD_BITS | cards[card]
    header = header << _SHAPE_BITS | known.shape
    for count in (known.cursor, known.redeals, known.unseen_count + 1):
        header = header << _COUNT_BITS | count
    return header, known.unseen, packed


@compiled
def note(table: Records, key: Key, wins: float) -> None:
    entry = table[slot_of(table, key)]
    entry.header, entry.unseen, entry.cards = key
    entry.wins = wins


@compiled
def slot_of(table: Records, key: Key) -> int:
    """Where a key is, or else the empty slot where it belongs. The length is a power of 2."""
    slot = hashed(key, len(table))
    while table[slot].header and _key_in(table[slot]) != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@compiled
def hashed(words: tuple[int, ...], slots: int) -> int:
    mixed = np.uint64(0)
    for word in words:
        mixed = (mixed ^ mixed >> np.uint64(WORD_BITS // 2) ^ np.uint64(word)) * GOLDEN_GAMMA
    return int(np.int64(mixed >> np.uint64(WORD_BITS - lowest_bit(slots))))


@compiled
def _key_in(entry: Entry) -> Key:
    return entry.header, entry.unseen, entry.cards


@kernel
def copy_entries(table: Records, larger: Records) -> None:
    for slot in range(len(table)):
        if table[slot].header:
            larger[slot_of(larger, _key_in(table[slot]))] = table[slot]
