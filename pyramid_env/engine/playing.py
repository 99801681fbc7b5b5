"""Listing and playing the legal moves of many games."""

import numpy as np
from numpy.typing import NDArray

from .._support.bits import lowest_bit, without_lowest_bit
from .._support.jit import kernel
from .._support.records import Records
from ..actions import DRAW
from .moves import is_legal, play

NO_ROW = -1


@kernel
def play_rows(games: Records, actions: NDArray[np.int64]) -> int:
    """Play one legal action in every game; or move none, and return the first row with another."""
    for row, action in enumerate(actions):
        if not (0 <= action <= DRAW and is_legal(games[row], action)):
            return row
    for row, action in enumerate(actions):
        play(games[row], action)
    return NO_ROW


def rows_and_actions(games: Records) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The row and the action of every legal move, in that order."""
    count = int(np.bitwise_count(games["legal"]).sum())
    rows, actions = np.empty(count, np.int64), np.empty(count, np.int64)
    _list_moves(games, rows, actions)
    return rows, actions


@kernel
def _list_moves(games: Records, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
    entry = 0
    for row in range(len(games)):
        legal = games[row].legal
        while legal:
            rows[entry], actions[entry] = row, lowest_bit(legal)
            entry, legal = entry + 1, without_lowest_bit(legal)
