"""Turning the removals that a search found into actions, by playing them in the engine."""

import numpy as np
from numpy.typing import NDArray

from .._support.bits import highest_bit, lowest_bit
from .._support.jit import compiled, kernel
from .._support.records import Records
from ..actions import ACTION_OF_SLOTS, DRAW, KING_ACTION, KING_ACTION_BITS
from ..engine.moves import is_legal, is_over, play
from ..engine.shapes import EXPOSED
from ..engine.state import GameRecord
from ..layout import DECK_SIZE, LANE_OF, STOCK_SIZE, STOCK_SLOT, WASTE_SLOT
from ..rules import MAX_PASSES
from .position import FIRST_TALON_CARD

LONGEST_GAME = MAX_PASSES * (STOCK_SIZE + 1) + DECK_SIZE

_OUT_OF_REACH = -1
_PYRAMID_KINGS = KING_ACTION_BITS & ((1 << int(KING_ACTION[WASTE_SLOT])) - 1)


@kernel
def write_line(games: Records, searches: Records, actions: NDArray[np.int64]) -> int:
    """Play the search's best line in the game. Returns how many actions that took."""
    game, search = games[0], searches[0]
    talon = ((1 << game.waste_count + game.stock_count) - 1) << FIRST_TALON_CARD
    length = step = 0
    while not is_over(game):
        first = second = _OUT_OF_REACH
        if step < search.best_depth:
            first = _slot_of(game, talon, search.best_line[step, 0])
            second = _slot_of(game, talon, search.best_line[step, 1])
        kings = game.legal & (_PYRAMID_KINGS if search.shortest else KING_ACTION_BITS)
        if kings:
            action = lowest_bit(kings)
        elif first != _OUT_OF_REACH and second != _OUT_OF_REACH:
            action = ACTION_OF_SLOTS[first, second]
            step += 1
        else:
            action = KING_ACTION[STOCK_SLOT] if is_legal(game, KING_ACTION[STOCK_SLOT]) else DRAW
        if not is_legal(game, action):
            break
        talon = _play_and_track(game, talon, action)
        actions[length] = action
        length += 1
    return length


@compiled
def _stock_of(game: GameRecord, talon: int) -> int:
    """The talon cards that are in the game's stock."""
    for _ in range(game.waste_count):
        talon &= talon - 1
    return talon


@compiled
def _slot_of(game: GameRecord, talon: int, card: int) -> int:
    """The slot in which a numbered card is playable, or _OUT_OF_REACH."""
    if card < FIRST_TALON_CARD:
        return (
            int(LANE_OF[card]) if EXPOSED[game.shape_id, LANE_OF[card]] == card else _OUT_OF_REACH
        )
    stock = _stock_of(game, talon)
    if card == highest_bit(talon & ~stock):
        return WASTE_SLOT
    return STOCK_SLOT if game.open_stock and card == lowest_bit(stock) else _OUT_OF_REACH


@compiled
def _play_and_track(game: GameRecord, talon: int, action: int) -> int:
    """Make a move, and return the talon cards that remain."""
    stock = _stock_of(game, talon)
    waste, waste_count, stock_count = talon & ~stock, game.waste_count, game.stock_count
    play(game, action)
    if action != DRAW and game.waste_count < waste_count:
        talon &= ~(1 << highest_bit(waste))
    if action != DRAW and game.stock_count < stock_count:
        talon &= ~(1 << lowest_bit(stock))
    return talon
