"""Writing what a player knows of a game into a block of observations."""

import numpy as np
from numpy.typing import NDArray

from ..cards import RANK_BITS
from ..jit import compiled, kernel
from ..layout import STOCK_SIZE, WASTE_SLOT
from ..observation import FIELDS, OBSERVATION_BYTES, Block, Field, new_block
from .shapes import COVERAGE as COVERAGE_OF_SHAPE
from .state import Record, Records
from .words import BYTES_OF_BITS, EACH_BYTE, WORD, load_word, store_word

ACTION_MASK = FIELDS["action_mask"]
COVERAGE = FIELDS["coverage"]
PLAYABLE = FIELDS["playable"]
PYRAMID = FIELDS["pyramid"]
REDEALS_LEFT = FIELDS["redeals_left"]
STOCK = FIELDS["stock"]
STOCK_COUNT = FIELDS["stock_count"]
UNSEEN = FIELDS["unseen"]
WASTE = FIELDS["waste"]
WASTE_TOP = FIELDS["waste_top"]

_WITHOUT_SUITS = RANK_BITS * EACH_BYTE
_ONE_BYTE = 0xFF

# _TOP_RANKS[n] keeps the ranks of a pile's top n cards, and blanks all else.
_TOP_RANKS = (np.tri(STOCK_SIZE + 1, STOCK_SIZE, -1, np.int8) * np.int8(RANK_BITS)).view(np.int64)


@compiled
def offset_of(field: Field, count: int, row: int) -> int:
    """Where one game's field starts, in a block of `count` games."""
    return field.start * count + field.length * row


@compiled
def observe(game: Record, block: Block, count: int, row: int) -> None:
    _write_bits(block, offset_of(ACTION_MASK, count, row), game.legal, ACTION_MASK.length)
    _write(block, COVERAGE, count, row, COVERAGE_OF_SHAPE[game.shape_id])
    _write(block, PLAYABLE, count, row, game.playable)
    _write(block, PYRAMID, count, row, game.pyramid)
    _write(block, UNSEEN, count, row, game.unseen)
    seen = game.stock_count - game.unseen_count
    _write_pile(block, offset_of(STOCK, count, row), game.stock, game.stock_count, seen)
    _write_pile(block, offset_of(WASTE, count, row), game.waste, game.waste_count, game.waste_count)
    block[offset_of(REDEALS_LEFT, count, row)] = game.redeals_left
    block[offset_of(STOCK_COUNT, count, row)] = game.stock_count
    block[offset_of(WASTE_TOP, count, row)] = game.playable[WASTE_SLOT]


@compiled
def _word_start(index: int, length: int) -> int:
    """The last word overlaps the one before it, so that nothing is written past a field."""
    return min(index * WORD, length - WORD)


@compiled
def _write(block: Block, field: Field, count: int, row: int, values: NDArray[np.int8]) -> None:
    offset = offset_of(field, count, row)
    for index in range((field.length + WORD - 1) // WORD):
        start = _word_start(index, field.length)
        store_word(block, offset + start, load_word(values, start) & _WITHOUT_SUITS)


@compiled
def _write_bits(block: Block, offset: int, bits: int, length: int) -> None:
    for index in range((length + WORD - 1) // WORD):
        start = _word_start(index, length)
        store_word(block, offset + start, BYTES_OF_BITS[(bits >> start) & _ONE_BYTE])


@compiled
def _write_pile(block: Block, offset: int, pile: NDArray[np.int8], size: int, seen: int) -> None:
    for index in range(STOCK_SIZE // WORD):
        cards = load_word(pile, STOCK_SIZE - size + index * WORD)
        store_word(block, offset + index * WORD, cards & _TOP_RANKS[seen, index])


@kernel
def observe_rows(games: Records, block: Block) -> None:
    count = len(block) // OBSERVATION_BYTES
    for row in range(count):
        observe(games[row], block, count, row)


def observe_all(games: Records) -> Block:
    block = new_block(len(games))
    observe_rows(games, block)
    return block
