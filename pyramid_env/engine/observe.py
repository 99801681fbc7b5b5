"""Writing what a player knows of a game into a block of observations."""

import numpy as np
from numpy.typing import NDArray

from .._support.chunks import CHUNK, copy_chunk, copy_words, spread_bits
from .._support.jit import compiled, kernel
from .._support.records import Records
from ..cards import RANK_BITS
from ..layout import PYRAMID_SIZE, STOCK_SIZE, WASTE_SLOT
from ..observation import FIELDS, OBSERVATION_BYTES, Block, Field, new_block
from .shapes import COVERAGE as COVERAGE_OF_SHAPE
from .state import GameRecord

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

# _TOP_RANKS[n] keeps the ranks of the first n cards, without their suits, and blanks the rest.
_TOP_RANKS = np.tri(2 * CHUNK, k=-1, dtype=np.int8) * np.int8(RANK_BITS)


@compiled
def offset_of(field: Field, count: int, row: int) -> int:
    """Where one game's field starts, in a block of `count` games."""
    return field.start * count + field.length * row


@compiled
def observe(game: GameRecord, block: Block, count: int, row: int) -> None:
    """Write one game's row, in a block of `count` games."""
    _write_mask(block, offset_of(ACTION_MASK, count, row), game.legal)
    _write_long(block, COVERAGE, count, row, COVERAGE_OF_SHAPE[game.shape_id], 0, PYRAMID_SIZE)
    _write_long(block, PYRAMID, count, row, game.pyramid, 0, PYRAMID_SIZE)
    stock_top, waste_top = STOCK_SIZE - game.stock_count, STOCK_SIZE - game.waste_count
    seen = game.stock_count - game.unseen_count
    _write_long(block, STOCK, count, row, game.stock, stock_top, seen)
    _write_long(block, WASTE, count, row, game.waste, waste_top, game.waste_count)
    copy_words(block, offset_of(PLAYABLE, count, row), game.playable, 0, PLAYABLE.length)
    copy_words(block, offset_of(UNSEEN, count, row), game.unseen, 0, UNSEEN.length)
    block[offset_of(REDEALS_LEFT, count, row)] = game.redeals_left
    block[offset_of(STOCK_COUNT, count, row)] = game.stock_count
    block[offset_of(WASTE_TOP, count, row)] = game.playable[WASTE_SLOT]


@compiled
def _write_mask(block: Block, offset: int, legal: int) -> None:
    """Write a byte for each bit of `legal`. The last chunk overlaps, to end with the field."""
    for start in (0, CHUNK, ACTION_MASK.length - CHUNK):
        spread_bits(block, offset + start, legal >> start)


@compiled
def _write_long(
    block: Block,
    field: Field,
    count: int,
    row: int,
    cards: NDArray[np.int8],
    first: int,
    shown: int,
) -> None:
    """Fill 16 to 32 bytes with the ranks of `shown` cards from `first`, and then zeros.

    The two chunks overlap, so that neither writes past the end. They may read past a pile's end,
    into the record's next field: loops that stop at its last card make a step 80% slower.
    """
    at = offset_of(field, count, row)
    for start in (0, field.length - CHUNK):
        copy_chunk(block, at + start, cards, first + start, _TOP_RANKS[shown], start)


@kernel
def observe_rows(games: Records, block: Block) -> None:
    """Write every game's observation into a block."""
    count = len(block) // OBSERVATION_BYTES
    for row in range(count):
        observe(games[row], block, count, row)


def observe_all(games: Records) -> Block:
    """A new block with every game's observation."""
    block = new_block(len(games))
    observe_rows(games, block)
    return block
