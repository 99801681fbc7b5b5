"""The memory that a batch's steps are written to.

Fresh memory from the system costs more than a whole step does. So a buffer is used again, but only
once no array that was returned from it is alive.
"""

import sys
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.step import OUTCOME_DTYPES, Outcomes
from ..observation import OBSERVATION_BYTES, Block

_CACHE_LINE = 64
_MOST_BUFFERS = 3  # A loop holds one step's outputs, and perhaps the last, while it asks for more.


class OutputPool:
    def __init__(self, count: int, overwrite: bool, row_bytes: int = OBSERVATION_BYTES) -> None:
        self._count, self._overwrite, self._row_bytes = count, overwrite, row_bytes
        self._arrays: list[tuple[int, np.dtype[Any]]] = [(count * row_bytes, np.dtype(np.int8))]
        self._arrays += [(count, np.dtype(dtype)) for dtype in OUTCOME_DTYPES]
        sizes = [
            -(-length * dtype.itemsize // _CACHE_LINE) * _CACHE_LINE
            for length, dtype in self._arrays
        ]
        *self._starts, self._size = accumulate(sizes, initial=0)
        self._buffers: list[NDArray[np.int8]] = []

    def take(self) -> tuple[Block, Outcomes]:
        buffer = self._free_buffer()
        block, *outcomes = (
            np.ndarray(length, dtype, buffer, start)
            for (length, dtype), start in zip(self._arrays, self._starts, strict=True)
        )
        return block, Outcomes._make(outcomes)

    def _free_buffer(self) -> NDArray[np.int8]:
        for index in range(len(self._buffers)):
            if self._overwrite or _references(self._buffers, index) == _UNSHARED:
                return self._buffers[index]
        self._buffers = [np.empty(self._size, np.int8), *self._buffers[: _MOST_BUFFERS - 1]]
        return self._buffers[0]

    def __reduce__(self) -> tuple[type, tuple[int, bool, int]]:
        return OutputPool, (self._count, self._overwrite, self._row_bytes)


def _references(buffers: list[NDArray[np.int8]], index: int) -> int:
    """Every view of a buffer, and every tensor or view made from one, keeps a reference to it."""
    return sys.getrefcount(buffers[index])


_UNSHARED = _references([np.empty(1, np.int8)], 0)
