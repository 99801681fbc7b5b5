"""Rebuilding games from observations. The unseen cards come back in order of rank."""

import numpy as np
from numpy.typing import NDArray

from .._support.bits import count_bits
from .._support.checks import as_generator
from .._support.jit import compiled, kernel
from .._support.records import Records
from .._support.splitmix import shuffle
from ..cards import ACE, KING, NO_CARD, PAIR_TOTAL, RANKS, SUITS
from ..deals import TYPED_DECK
from ..layout import DECK_SIZE, PYRAMID_SIZE, STOCK_SIZE
from ..observation import Block, ObservationLike, pack, unpack
from ..rules import Rules
from .moves import is_top_card_unseen, update_lanes, update_piles
from .observe import (
    PYRAMID,
    REDEALS_LEFT,
    STOCK,
    STOCK_COUNT,
    UNSEEN,
    WASTE,
    observe_all,
    offset_of,
)
from .shapes import PRESENT_BITS, SHAPES
from .state import NO_ACTION, GameRecord, new_games

_SOUND, _FLOATING_CARD, _WRONG_PILES, _WRONG_RANKS, _WRONG_RULES = range(5)
_FAULTS = {
    _FLOATING_CARD: "a pyramid card is gone while a card that covers it remains",
    _WRONG_PILES: "its stock, waste, unseen cards and stock count do not add up",
    _WRONG_RANKS: "its cards are not what removing Kings and pairs leaves of one deck",
    _WRONG_RULES: "it has too many redeals left, or an open stock whose top is unseen",
}


def restore(observations: ObservationLike, rules: Rules, afterstate: bool = False) -> Records:
    """Raises ValueError for an observation that no game under these rules gives.

    Only in an `afterstate` may the top of an open stock be unseen.
    """
    block = pack(observations)
    given = unpack(block)
    games = new_games(len(given["action_mask"]), rules)
    row, fault = _restore_rows(block, games, afterstate, np.empty(KING + 1, np.int64))
    if fault != _SOUND:
        raise ValueError(f"observation {row} is impossible under {rules.name}: {_FAULTS[fault]}")
    # An illegal action can end a game that still has moves.
    games["legal"] *= given["action_mask"].any(axis=1)
    rebuilt = observe_all(games)
    if not np.array_equal(rebuilt, block):
        key = next(key for key, values in unpack(rebuilt).items() if (values != given[key]).any())
        raise ValueError(f"the observation's {key!r} does not fit its cards under {rules.name}")
    return games


@kernel
def _restore_rows(
    block: Block, games: Records, afterstate: bool, tally: NDArray[np.int64]
) -> tuple[int, int]:
    """Fill new records from a block. Returns the first faulty row and its fault, or _SOUND."""
    for row in range(len(games)):
        fault = _restore_game(games[row], block, len(games), row, tally)
        if fault == _SOUND and not _fits_rules(games[row], afterstate):
            fault = _WRONG_RULES
        if fault != _SOUND:
            return row, fault
    return 0, _SOUND


@compiled
def _restore_game(
    game: GameRecord, block: Block, count: int, row: int, tally: NDArray[np.int64]
) -> int:
    """Returns the observation's fault, or _SOUND."""
    game.deal = TYPED_DECK
    game.last_action = NO_ACTION
    game.redeals_left = block[offset_of(REDEALS_LEFT, count, row)]
    game.stock_count = block[offset_of(STOCK_COUNT, count, row)]
    if not _restore_pyramid(game, block[offset_of(PYRAMID, count, row) :]):
        return _FLOATING_CARD
    _restore_waste(game, block[offset_of(WASTE, count, row) :])
    stock, unseen = block[offset_of(STOCK, count, row) :], block[offset_of(UNSEEN, count, row) :]
    if not _restore_stock(game, stock, unseen):
        return _WRONG_PILES
    if not _ranks_pair_up(game, tally):
        return _WRONG_RANKS
    left = count_bits(PRESENT_BITS[game.shape_id])
    piles = game.stock_count + game.waste_count
    game.cleared = DECK_SIZE - left - piles if game.clear_all else PYRAMID_SIZE - left
    update_lanes(game)
    update_piles(game)
    return _SOUND


@compiled
def _restore_pyramid(game: GameRecord, pyramid: Block) -> bool:
    """False if no game can leave the pyramid in this shape."""
    present = 0
    for position in range(PYRAMID_SIZE):
        game.pyramid[position] = pyramid[position]
        present |= (pyramid[position] != NO_CARD) << position
    low, span = 0, SHAPES
    while span > 1:  # A binary search that never branches on the data.
        half = span // 2
        low += half * (PRESENT_BITS[low + half] <= present)
        span -= half
    game.shape_id = low
    return bool(PRESENT_BITS[low] == present)


@compiled
def _restore_waste(game: GameRecord, waste: Block) -> None:
    size = 0
    while size < STOCK_SIZE and waste[size] != NO_CARD:
        size += 1
    for depth in range(size):
        game.waste[STOCK_SIZE - size + depth] = waste[depth]
    game.waste_count = size


@compiled
def _restore_stock(game: GameRecord, stock: Block, unseen: Block) -> bool:
    """Put the seen cards on top of the unseen ones. False if the counts do not add up."""
    end = STOCK_SIZE
    for rank in range(KING, ACE - 1, -1):
        game.unseen[rank - ACE] = unseen[rank - ACE]
        for _ in range(unseen[rank - ACE]):
            end -= 1
            game.stock[max(end, 0)] = rank
    game.unseen_count = STOCK_SIZE - end
    if not game.unseen_count <= game.stock_count <= STOCK_SIZE - game.waste_count:
        return False
    for depth in range(game.stock_count - game.unseen_count):
        if stock[depth] == NO_CARD:
            return False
        game.stock[STOCK_SIZE - game.stock_count + depth] = stock[depth]
    return True


@compiled
def _ranks_pair_up(game: GameRecord, tally: NDArray[np.int64]) -> bool:
    """Whether each rank has as many cards left as its partner, and no more than a deck has."""
    for rank in range(KING + 1):
        tally[rank] = 0
    for position in range(PYRAMID_SIZE):
        tally[game.pyramid[position]] += 1
    for depth in range(STOCK_SIZE):  # The unused part of a pile still holds zeros.
        tally[game.stock[depth]] += 1
        tally[game.waste[depth]] += 1
    sound = tally[KING] <= SUITS
    for rank in range(ACE, RANKS):
        sound &= tally[rank] == tally[PAIR_TOTAL - rank] and tally[rank] <= SUITS
    return bool(sound)


@compiled
def _fits_rules(game: GameRecord, afterstate: bool) -> bool:
    """Whether the rules allow so many redeals, and an unseen card on top of the stock."""
    if game.redeals_left >= game.passes:
        return False
    return afterstate or not (game.open_stock and is_top_card_unseen(game))


@compiled
def shuffle_unseen(game: GameRecord, seed: np.uint64) -> None:
    shuffle(game.stock[STOCK_SIZE - game.unseen_count :], seed)


@kernel
def shuffle_unseen_rows(games: Records, seeds: NDArray[np.uint64]) -> None:
    for row in range(len(games)):
        shuffle_unseen(games[row], seeds[row])


def guess(games: Records, rng: np.random.Generator | int | None) -> Records:
    """The same records, with their unseen cards now in a random order."""
    seeds = as_generator(rng).integers(2**64, size=len(games), dtype=np.uint64)
    shuffle_unseen_rows(games, seeds)
    return games
