"""Kernels take a batch in groups of rows, so that the games in hand stay in the nearest cache.

A CPU cannot guess whether the next game draws or removes. So a group's draws go first, and then its
removals, each as a set of bits that count from the group's first row.
"""

import numpy as np
from numpy.typing import NDArray

from .._support.bits import WORD_BITS
from .._support.jit import compiled
from ..actions import DRAW

GROUP_SIZE = WORD_BITS


@compiled
def group_from(first: int, stop: int) -> range:
    return range(first, min(first + GROUP_SIZE, stop))


@compiled
def draws_and_removals(actions: NDArray[np.int64], rows: range) -> tuple[int, int]:
    """The two sets of a group's rows."""
    draws = 0
    for row in rows:
        draws |= (actions[row] == DRAW) << (row - rows.start)
    every_row = ~(-2 << (len(rows) - 1))  # A shift by 64 is undefined.
    return draws, every_row & ~draws
