"""Which cards may still pair with which: the dead-rank test, in its exact form.

The four cards of a rank and the four of its partner rank must end up matched one to one. Their
*links* are a 4 × 4 grid of bits: bit `4 * i + j` lets card i pair with the partner rank's card j.
Two stock or waste cards that may be left over count as linked. With no way to match all
four, the position is lost.
"""

from itertools import permutations

import numpy as np

from ..._support.jit import compiled
from ...cards import SUITS

NO_LINKS = 0
ONE_ROW = 0xF
DIAGONAL = 0x8421
_ONE_COLUMN = 0x1111


def _links_in_some_matching() -> np.ndarray:
    grids = np.arange(1 << SUITS * SUITS, dtype=np.uint16)
    usable = np.zeros_like(grids)
    for columns in permutations(range(SUITS)):
        matching = np.uint16(sum(1 << SUITS * row + column for row, column in enumerate(columns)))
        usable |= (grids & matching == matching) * matching
    return usable


_USABLE = _links_in_some_matching()


@compiled
def link(row: int, column: int) -> int:
    """The bit that lets card `row` of a rank pair with card `column` of its partner rank."""
    return 1 << SUITS * row + column


@compiled
def usable(links: int) -> int:
    """The links that belong to a full matching; none if there is no such matching."""
    return int(np.int64(_USABLE[links]))


@compiled
def committed_to(links: int, row: int, column: int) -> int:
    """The links that remain once two cards have paired."""
    return links & ~(ONE_ROW << SUITS * row | _ONE_COLUMN << column) | link(row, column)


@compiled
def transposed(links: int) -> int:
    """The same links as the partner rank sees them. Swaps bits, then 2 × 2 blocks."""
    swapped = (links ^ links >> 3) & 0x0A0A
    links ^= swapped | swapped << 3
    swapped = (links ^ links >> 6) & 0x00CC
    return links ^ (swapped | swapped << 6)
