"""Rebuilding games from observations. The unseen cards come back in order of rank."""

import numpy as np
from numpy.typing import NDArray

from .._support.arrays import as_array
from .._support.bits import lowest_bit
from .._support.checks import as_generator
from .._support.chunks import (
    BYTE_BITS,
    CHUNK,
    EACH_BYTE,
    WORD,
    copy_words,
    equal_bytes,
    load_word,
    reversed_bytes,
    store_word,
)
from .._support.errors import InputError
from .._support.jit import compiled, kernel
from .._support.records import Records
from .._support.splitmix import shuffle
from ..actions import NO_ACTION
from ..cards import ACE, KING, NO_CARD, PAIR_TOTAL, PAIRS, RANKS, SUITS, new_deck, rank_of
from ..deals import TYPED_DECK
from ..layout import DECK_SIZES, PYRAMID_CARDS, PYRAMID_SIZE, PYRAMID_SIZES, ROWS, STOCK_SIZE
from ..observation import OBSERVATION_BYTES, Block, ObservationLike, mask_bits, pack, unpack
from ..rules import Rules
from .moves import is_turning, update_lanes, update_piles
from .observe import (
    ACTION_MASK,
    PYRAMID,
    REDEALS_LEFT,
    STOCK,
    STOCK_COUNT,
    UNSEEN,
    WASTE,
    observe,
    observe_all,
    offset_of,
)
from .shapes import PRESENT_BITS, SHAPE_MODULUS, SHAPE_OF
from .state import GameRecord, new_games

_TALLY_BYTES = (1 << BYTE_BITS * (PAIRS + 1)) - 1
_TOP_BITS = 0x80 * EACH_BYTE & _TALLY_BYTES
_UP_TO_A_DECK = (0x7F - SUITS) * EACH_BYTE & _TALLY_BYTES  # Any higher count reaches its top bit.

# By the pyramid's rows: a bit for each rank in its deck, and for NO_CARD.
_RANKS_DEALT = np.array(
    [sum(1 << rank for rank in {NO_CARD, *map(rank_of, new_deck(size))}) for size in DECK_SIZES]
)

_SOUND, _FLOATING_CARD, _WRONG_PILES, _WRONG_RANKS, _WRONG_RULES, _TOO_LARGE = range(6)
_FAULTS = {
    _FLOATING_CARD: "a pyramid card is gone while a card that covers it remains",
    _WRONG_PILES: "its stock, waste, unseen cards and stock count do not add up",
    _WRONG_RANKS: "its cards are not what removing Kings and pairs leaves of one deck",
    _WRONG_RULES: "it has too many redeals left, or an open stock whose top is unseen",
    _TOO_LARGE: "it has more cards or other ranks than a pyramid of so few rows is dealt",
}


def restore(observations: ObservationLike, rules: Rules, afterstate: bool = False) -> Records:
    """Raises ValueError for an observation that no game under these rules gives.

    Only in an `afterstate` may the top of an open stock be unseen.
    """
    block = pack(observations)
    games = new_games(len(block) // OBSERVATION_BYTES, rules)
    row, fault = _restore_rows(block, games, afterstate)
    if fault != _SOUND:
        raise InputError(f"observation {row} is impossible under {rules.name}: {_FAULTS[fault]}")
    rebuilt = observe_all(games)
    if not np.array_equal(rebuilt, block):
        for key, given in unpack(block).items():
            if len(rows := np.flatnonzero((unpack(rebuilt)[key] != given).any(axis=1))):
                raise InputError(
                    f"in observation {rows[0]}, {key!r} does not fit its cards under {rules.name}"
                )
    return games


@kernel
def _restore_rows(block: Block, games: Records, afterstate: bool) -> tuple[int, int]:
    """Fill new records from a block. Returns the first faulty row and its fault, or _SOUND."""
    for row in range(len(games)):
        fault = _restore_checked(games[row], block, len(games), row, afterstate)
        if fault != _SOUND:
            return row, fault
    return 0, _SOUND


@compiled
def restore_one(game: GameRecord, block: Block, rebuilt: Block) -> bool:
    """Fill a new record from a block of one game. False where `restore` would raise."""
    if _restore_checked(game, block, 1, 0, False) != _SOUND:
        return False
    observe(game, rebuilt, 1, 0)
    differences = 0
    for index in range(OBSERVATION_BYTES):
        differences |= rebuilt[index] ^ block[index]
    return differences == 0


@compiled
def _restore_checked(game: GameRecord, block: Block, count: int, row: int, afterstate: bool) -> int:
    fault = _restore_game(game, block, count, row)
    if fault == _SOUND and not _fits_rules(game, afterstate):
        fault = _WRONG_RULES
    if fault == _SOUND and game.rules.rows < ROWS and not _fits_short_deck(game):
        fault = _TOO_LARGE
    return fault


@compiled
def _restore_game(game: GameRecord, block: Block, count: int, row: int) -> int:
    """Returns the observation's fault, or _SOUND."""
    pyramid, waste = offset_of(PYRAMID, count, row), offset_of(WASTE, count, row)
    stock, unseen = offset_of(STOCK, count, row), offset_of(UNSEEN, count, row)
    present = PYRAMID_CARDS & ~equal_bytes(block, pyramid, NO_CARD)
    game.shape_id = SHAPE_OF[np.uint32(present) % np.uint32(SHAPE_MODULUS)]
    if PRESENT_BITS[game.shape_id] != present:
        return _FLOATING_CARD

    game.waste_count = _pile_size(block, waste)
    game.stock_count = block[offset_of(STOCK_COUNT, count, row)]
    unseen_count = _sum_of_unseen(block, unseen)
    seen_count = game.stock_count - unseen_count
    too_many = game.stock_count + game.waste_count > STOCK_SIZE
    if too_many or not 0 <= seen_count <= _pile_size(block, stock):
        return _WRONG_PILES
    if not _ranks_pair_up(block, pyramid, waste, stock, unseen):
        return _WRONG_RANKS

    # Each pile spills into the field after it, so these go in the record's order. Loops that stop
    # at its last card make `afterstates` 30% slower.
    game.unseen_count = unseen_count
    copy_words(game.stock, STOCK_SIZE - game.stock_count, block, stock, STOCK_SIZE)
    _stack_unseen(game, block, unseen)
    copy_words(game.waste, STOCK_SIZE - game.waste_count, block, waste, STOCK_SIZE)
    copy_words(game.pyramid, 0, block, pyramid, PYRAMID_SIZE)
    copy_words(game.unseen, 0, block, unseen, RANKS)

    game.redeals_left = block[offset_of(REDEALS_LEFT, count, row)]
    game.deal, game.last_action = TYPED_DECK, NO_ACTION
    update_lanes(game)
    update_piles(game)
    # An illegal action can end a game that still has moves.
    game.legal *= mask_bits(block, offset_of(ACTION_MASK, count, row)) != 0
    return _SOUND


@compiled
def _pile_size(block: Block, pile: int) -> int:
    """The cards before a pile's first gap. The read ends with the pile, within the block."""
    before = 2 * CHUNK - STOCK_SIZE
    return int(lowest_bit(equal_bytes(block, pile - before, NO_CARD) >> before | 1 << STOCK_SIZE))


@compiled
def _sum_of_unseen(block: Block, unseen: int) -> int:
    total = 0
    for index in range(RANKS):
        total += block[unseen + index]
    return total


@compiled
def _stack_unseen(game: GameRecord, block: Block, unseen: int) -> None:
    """Lay each rank as a whole word of copies, for the next rank to cut short."""
    depth = STOCK_SIZE - game.unseen_count
    for rank in range(ACE, KING + 1):
        store_word(game.stock, depth, rank * EACH_BYTE)
        depth += block[unseen + rank - ACE]


@compiled
def _ranks_pair_up(block: Block, pyramid: int, waste: int, stock: int, unseen: int) -> bool:
    """Whether each rank has as many cards left as its partner, and no more than a deck has.

    A kernel cannot allocate counters, so byte r of one word counts rank r, and byte r of another
    its partner. Kings are the partner of 0.
    """
    low = load_word(block, unseen) << BYTE_BITS & _TALLY_BYTES
    high = reversed_bytes(load_word(block, unseen + RANKS - WORD)) & _TALLY_BYTES
    for low_count, high_count in (
        _tally(block, pyramid, PYRAMID_SIZE),
        _tally(block, waste, STOCK_SIZE),
        _tally(block, stock, STOCK_SIZE),
    ):
        low, high = low + low_count, high + high_count
    return bool(low >> BYTE_BITS == high >> BYTE_BITS and not (high + _UP_TO_A_DECK) & _TOP_BITS)


@compiled
def _tally(block: Block, start: int, length: int) -> tuple[int, int]:
    low = high = 0
    for index in range(length):
        rank = block[start + index]
        one = 1 << BYTE_BITS * min(rank, PAIR_TOTAL - rank)
        low, high = low + one * (rank <= PAIRS), high + one * (rank > PAIRS)
    return low, high


@compiled
def _fits_rules(game: GameRecord, afterstate: bool) -> bool:
    """Whether the rules allow so many redeals, and an unseen card on top of the stock."""
    if game.redeals_left >= game.rules.passes:
        return False
    return afterstate or not is_turning(game)


@compiled
def _fits_short_deck(game: GameRecord) -> bool:
    size, deck_size = PYRAMID_SIZES[game.rules.rows], DECK_SIZES[game.rules.rows]
    ranks = 0
    for position in range(PYRAMID_SIZE):
        ranks |= 1 << game.pyramid[position]
    for depth in range(STOCK_SIZE - game.stock_count, STOCK_SIZE):
        ranks |= 1 << game.stock[depth]
    for depth in range(STOCK_SIZE - game.waste_count, STOCK_SIZE):
        ranks |= 1 << game.waste[depth]
    too_many = (
        PRESENT_BITS[game.shape_id] >> size
        or game.stock_count + game.waste_count > deck_size - size
    )
    return not (too_many or ranks & ~_RANKS_DEALT[game.rules.rows])


@kernel
def shuffle_unseen_rows(games: Records, seeds: NDArray[np.uint64]) -> None:
    for row in range(len(games)):
        shuffle(games[row].stock[STOCK_SIZE - games[row].unseen_count :], seeds[row])


def guess(games: Records, rng: np.random.Generator | int | NDArray[np.uint64] | None) -> Records:
    """The same records, with their unseen cards now in a random order. An array seeds each row."""
    if (seeds := as_array(rng)).ndim:
        if seeds.dtype.kind not in "iu" or seeds.shape != games.shape:
            raise InputError(f"as an array, rng must be {len(games)} integers, one for each row")
        seeds = seeds.astype(np.uint64)
    else:
        seeds = as_generator(rng).integers(2**64, size=len(games), dtype=np.uint64)
    shuffle_unseen_rows(games, seeds)
    return games
