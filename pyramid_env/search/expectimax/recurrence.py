"""Expectimax over what the player knows.

A position's *wins* are how many orders of its unseen cards the best fair player wins. They are
whole numbers, which floats hold exactly up to 18 unseen cards, so equal moves tie exactly.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..._support.bits import count_bits
from ..._support.jit import compiled, kernel, recursive
from ..._support.records import Records
from ...cards import PAIR_TOTAL
from ...engine.moves import is_over, is_won
from ...layout import STOCK_SIZE
from .digging import LOST, buried_cards
from .known import JUNK, Known, Search, known_in, simplified
from .table import key_of, note, slot_of
from .tallies import all_of, count_of, first_rank, one_of

ORDERS = np.array([float(math.factorial(count)) for count in range(STOCK_SIZE + 1)])
_PAUSED = -1.0


@kernel
def find_wins(
    games: Records, wins: NDArray[np.float64], searches: Records, states: Records, table: Records
) -> bool:
    """Fill in each game's wins where they are NaN. False if it paused first."""
    for row in range(len(games)):
        game = games[row]
        if is_over(game):
            wins[row] = is_won(game) * _orders(game.unseen_count)
        elif np.isnan(wins[row]):
            known = known_in(game, searches[0], states)
            found = _wins(known, searches[0], states, table)
            if found == _PAUSED:
                return False
            # The unseen Kings may lie anywhere among the others.
            wins[row] = found * (_orders(game.unseen_count) / _orders(known.unseen_count))
    return True


@recursive
def _wins(given: Known, search: Search, states: Records, table: Records) -> float:
    every_order, has_cards = _orders(given.unseen_count), given.seen or given.unseen_count
    if states[given.shape].clears and not (search.rules.clear_all and has_cards):
        return every_order
    buried = buried_cards(given, search, states)
    if buried == LOST:
        return 0.0
    known = simplified(_without(given, buried), search, states)
    key = key_of(known, search.cards[known.depth])
    entry = table[slot_of(table, key)]
    if entry.header:
        return float(entry.wins)
    if search.nodes_left <= 0:
        return _PAUSED

    best = 0.0
    for move in range(_list_moves(known, search, states)):
        if best < every_order:
            best = max(best, _wins(_after_move(known, move, search), search, states, table))
    # Turn a card, for as long as that could still beat the best move.
    total, ranks, copies_left = 0.0, known.unseen, _copies_to_turn(known)
    while copies_left and total + copies_left * _orders(known.unseen_count - 1) > best:
        rank = first_rank(ranks) if ranks else JUNK
        copies = count_of(ranks, rank) if ranks else copies_left
        total += copies * _wins(_after_turning(known, rank, search), search, states, table)
        ranks, copies_left = ranks & ~all_of(rank), copies_left - copies
    best = max(best, total)

    if search.nodes_left <= 0:  # Then a part of `best` may have paused, so it must not be noted.
        return _PAUSED
    search.nodes_left -= 1
    note(table, key, best)
    return best


@compiled
def _orders(count: int) -> float:
    return float(ORDERS[count])


@compiled
def _list_moves(known: Known, search: Search, states: Records) -> int:
    """Write the moves that turn no unseen card, and return how many."""
    shape, depth, seen, cursor, redeals, _, unseen_count = known
    cards, moves, size, count = search.cards[depth], search.moves[depth], count_bits(seen), 0
    is_open = search.rules.open_stock
    if is_open and _copies_to_turn(known):  # An open stock shows its top before any move.
        return 0
    for top in range(max(cursor - 1, 0), min(cursor + is_open, size)):
        for index in range(states[shape].take_count[cards[top]] if cards[top] != JUNK else 0):
            after = states[shape].takes[cards[top], index]
            count = _add(moves, count, after, seen ^ (1 << top), cursor, redeals)
    if is_open and 0 < cursor < size and cards[cursor - 1] + cards[cursor] == PAIR_TOTAL:
        count = _add(moves, count, shape, seen ^ (0b11 << (cursor - 1)), cursor, redeals)
    if cursor < size:
        count = _add(moves, count, shape, seen, cursor + 1, redeals)
    elif redeals and size and not unseen_count:
        count = _add(moves, count, shape, seen, 0, redeals - 1)
    return count


@compiled
def _add(
    moves: NDArray[np.int64], count: int, shape: int, seen: int, cursor: int, redeals: int
) -> int:
    move = moves[count]
    move[0], move[1], move[2], move[3] = shape, seen, cursor, redeals
    return count + 1


@compiled
def _after_move(known: Known, index: int, search: Search) -> Known:
    move = search.moves[known.depth, index]
    return Known(move[0], known.depth, move[1], move[2], move[3], known.unseen, known.unseen_count)


@compiled
def _copies_to_turn(known: Known) -> int:
    """How many unseen cards could be the next to show: none while a seen card is in the stock."""
    return 0 if known.seen >> known.cursor else known.unseen_count


@compiled
def _after_turning(known: Known, rank: int, search: Search) -> Known:
    """The card goes on the waste, or stays on top of an open stock."""
    shape, depth, seen, cursor, redeals, unseen, unseen_count = known
    search.cards[depth, cursor] = rank
    unseen -= one_of(rank) if rank != JUNK else 0
    after = cursor if search.rules.open_stock else cursor + 1
    return Known(shape, depth, seen | (1 << cursor), after, redeals, unseen, unseen_count - 1)


@compiled
def _without(known: Known, cards: int) -> Known:
    shape, depth, seen, cursor, redeals, unseen, unseen_count = known
    return Known(shape, depth, seen ^ cards, cursor, redeals, unseen, unseen_count)
