"""Turning the removals that a search found into actions, by playing them in the engine."""

import numpy as np
from numpy.typing import NDArray

from ..._support.bits import first_bits, lowest_bit, without_lowest_bit
from ..._support.jit import compiled, kernel
from ..._support.records import Records
from ...actions import DRAW
from ...engine.moves import is_legal, is_over, play
from ...engine.shapes import PRESENT_BITS
from ...engine.state import GameRecord
from ...layout import DECK_SIZE, PYRAMID_SIZE
from ...numbering import cards_of_action


@kernel
def write_line(games: Records, searches: Records, actions: NDArray[np.int64]) -> int:
    """Play the search's best line in the game. Returns how many actions that took."""
    game, search = games[0], searches[0]
    talon = first_bits(game.waste_count + game.stock_count) << PYRAMID_SIZE
    length = step = 0
    while not is_over(game):
        wanted = 0
        if step < search.best_depth:
            wanted = 1 << search.best_line[step, 0] | 1 << search.best_line[step, 1]
        action, taken = _next_move(game, talon, wanted, search.shortest)
        if not is_legal(game, action):
            break
        play(game, action)
        actions[length] = action
        talon, step, length = talon & ~taken, step + (taken == wanted != 0), length + 1
    return length


@compiled
def _next_move(game: GameRecord, talon: int, wanted: int, shortest: bool) -> tuple[int, int]:
    """An action and the set of cards that it takes: a King, else the `wanted` cards, else a draw.

    A shortest line names the waste's Kings itself, and takes the stock's only in place of a draw.
    """
    stock = talon
    for _ in range(game.waste_count):
        stock = without_lowest_bit(stock)
    present, cursor = PRESENT_BITS[game.shape_id] | talon, min(lowest_bit(stock), DECK_SIZE)
    move, removals = (DRAW, 0), game.legal & first_bits(DRAW)
    while removals:
        action, removals = lowest_bit(removals), without_lowest_bit(removals)
        first, second = cards_of_action(action, game.pyramid, present, cursor)
        taken, is_king = 1 << first | 1 << second, first == second
        if is_king and (first < PYRAMID_SIZE or not shortest):
            return action, taken
        if taken == wanted or (is_king and first == cursor and move[0] == DRAW):
            move = action, taken
    return move
