"""A pyramid as an automaton: for each of its shapes, where taking a pile's card of each rank leads.

A King or a pair within the pyramid can be removed at any later time, and waiting only brings news.
So those are no moves here. They happen on the way to a card that a pile needs, or at the end.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ..._support.bits import first_bits, lowest_bit, without_lowest_bit
from ..._support.jit import compiled, kernel
from ..._support.records import (
    Flag,
    Int8Array,
    Int16,
    Int16Array,
    Int64,
    Int64Array,
    Records,
    dtype_of,
)
from ...actions import DRAW
from ...cards import ACE, KING, NO_CARD, PAIR_TOTAL
from ...engine.moves import update_lanes, update_piles
from ...engine.shapes import EMPTY_SHAPE, PRESENT_BITS, SHAPE_AFTER
from ...engine.state import GameRecord
from ...layout import LANE_OF, LANES, STOCK_SIZE
from ...numbering import STOCK_TOP, cards_of_action
from .tallies import EVERY_RANK, TOO_MANY, all_of, covers, least_of, most_of, one_of

MOST_TAKES = 24
Matrix = NDArray[np.bool_]


class State:
    """One shape. Sets and counts of ranks are tallies."""

    needs: Int64
    """The fewest cards of each rank that clearing it takes from the piles."""
    most: Int64
    """The most that it can take."""
    wanted: Int64
    """The ranks that it can take, now or later."""
    wanted_after: Annotated[Int64Array, KING]
    """Those that it can take after one of each rank."""
    takes: Annotated[Int16Array, (KING, MOST_TAKES)]
    """For each rank, the shapes that taking one can leave. None is as good as another."""
    take_count: Annotated[Int8Array, KING]
    alias: Int16
    """The first shape that plays just as this one does."""
    clears: Flag
    """It can be cleared with no card from the piles."""


STATE = dtype_of(State)


@kernel
def build(games: Records, states: Records, as_good: Matrix, firsts: NDArray[np.int16]) -> bool:
    """Fill in a blank state for each shape within a pyramid. False if one has too many takes.

    Args:
        games: One game with no suits, which is used up.
        states: One for each shape up to the game's.
        as_good: Room to note whether one shape can match every take of another, to the end.
        firsts: Room to list the shapes that are their own aliases.
    """
    game, in_piles, count = games[0], piles_tally(games[0]), 0
    game.stock_count = game.waste_count = 0
    whole = PRESENT_BITS[game.shape_id]
    for shape in range(len(states)):  # Each comes after all that it can lead to.
        if PRESENT_BITS[shape] & ~whole:
            continue
        game.shape_id = shape
        if not _find_takes(game, in_piles, states, as_good):
            return False
        if states[shape].clears and not game.rules.clear_all:  # It is won, and needs no takes.
            for rank in range(KING):
                states[shape].take_count[rank] = 0
        _summarise(states[shape], states)
        states[shape].alias = _compare(shape, firsts[:count], states, as_good, game.rules.clear_all)
        firsts[count] = shape
        count += states[shape].alias == shape
    return True


@compiled
def piles_tally(game: GameRecord) -> int:
    tally = 0
    for depth in range(STOCK_SIZE - game.stock_count, STOCK_SIZE):
        tally += one_of(game.stock[depth])
    for depth in range(STOCK_SIZE - game.waste_count, STOCK_SIZE):
        tally += one_of(game.waste[depth])
    return tally & EVERY_RANK


@compiled
def _find_takes(game: GameRecord, in_piles: int, states: Records, as_good: Matrix) -> bool:
    shape, state, fits = game.shape_id, states[game.shape_id], True
    state.clears = shape == EMPTY_SHAPE
    update_lanes(game)
    update_piles(game)
    removals = game.legal & first_bits(DRAW)
    while removals:
        action, removals = lowest_bit(removals), without_lowest_bit(removals)
        later = states[states[_shape_after(game, action)].alias]
        state.clears |= later.clears
        for rank in range(ACE, KING):
            for index in range(later.take_count[rank]):
                fits &= _add_take(state, rank, later.takes[rank, index], as_good)
    for lane in range(LANES):
        if NO_CARD != game.playable[lane] != KING:
            rank, after = PAIR_TOTAL - game.playable[lane], states[SHAPE_AFTER[shape, lane]].alias
            if covers(in_piles, states[after].needs + one_of(rank)):
                fits &= _add_take(state, rank, after, as_good)
    return fits


@compiled
def _shape_after(game: GameRecord, action: int) -> int:
    first, second = cards_of_action(action, game.pyramid, PRESENT_BITS[game.shape_id], STOCK_TOP)
    shape = SHAPE_AFTER[game.shape_id, LANE_OF[second]]
    return int(shape if first == second else SHAPE_AFTER[shape, LANE_OF[first]])


@compiled
def _add_take(state: State, rank: int, shape: int, as_good: Matrix) -> bool:
    """Keep only those takes that no other is as good as. False if there is no room."""
    for index in range(state.take_count[rank]):
        if as_good[state.takes[rank, index], shape]:
            return True
    kept = 0
    for index in range(state.take_count[rank]):
        state.takes[rank, kept] = state.takes[rank, index]
        kept += not as_good[shape, state.takes[rank, index]]
    if kept == MOST_TAKES:
        return False
    state.takes[rank, kept], state.take_count[rank] = shape, kept + 1
    return True


@compiled
def _summarise(state: State, states: Records) -> None:
    state.needs = 0 if state.clears else TOO_MANY
    for rank in range(ACE, KING):
        for index in range(state.take_count[rank]):
            after = states[state.takes[rank, index]]
            state.needs = least_of(state.needs, after.needs + one_of(rank))
            state.most = most_of(state.most, after.most + one_of(rank))
            state.wanted |= after.wanted | all_of(rank)
            state.wanted_after[rank] |= after.wanted
            for other in range(ACE, KING):
                state.wanted_after[other] |= after.wanted_after[other]


@compiled
def _compare(
    shape: int, earlier: NDArray[np.int16], states: Records, as_good: Matrix, clear_all: bool
) -> int:
    """Fill in `as_good` between a shape and the earlier ones, and return its alias."""
    for other in earlier:
        as_good[other, shape] = _can_match(states[other], states[shape], as_good, clear_all)
    for other in earlier:
        as_good[shape, other] = _can_match(states[shape], states[other], as_good, clear_all)
        if as_good[shape, other] and as_good[other, shape]:
            return int(other)
    as_good[shape, shape] = True
    return shape


@compiled
def _can_match(state: State, other: State, as_good: Matrix, clear_all: bool) -> bool:
    if state.clears and not clear_all:
        return True
    if not covers(other.needs, state.needs) or (other.clears and not state.clears):
        return False
    for rank in range(ACE, KING):
        for theirs in range(other.take_count[rank]):
            is_matched = False
            for ours in range(state.take_count[rank]):
                is_matched |= as_good[state.takes[rank, ours], other.takes[rank, theirs]]
            if not is_matched:
                return False
    return True
