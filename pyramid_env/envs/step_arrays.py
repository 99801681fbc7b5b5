"""The memory that a batch's steps are written to.

Fresh arrays for each step make it 15% slower. So a buffer is used again, but only once no array
that was returned from it is alive.
"""

import sys
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.step import OUTCOME_DTYPES, StepResults
from ..obs_types import Form, Observations

Info = dict[str, Any]

_CACHE_LINE = 64
_MOST_BUFFERS = 3  # A loop holds one step's outputs, and perhaps the last, while it asks for more.
_INFO_KEYS = ("action_mask", "is_success", "cards_cleared", "illegal_action", "deal")
_INFO_AND_MASK_KEYS = (*_INFO_KEYS, *(f"_{key}" for key in _INFO_KEYS))
_view = np.ndarray.view


class Outputs:
    """One step's arrays, in one buffer. Kernels write to them, and callers get new views."""

    def __init__(self, count: int, form: Form) -> None:
        shapes: list[tuple[int, np.dtype[Any]]] = [(count * form.row_bytes, np.dtype(np.int8))]
        shapes += [(count * len(_INFO_KEYS), np.dtype(np.bool_))]
        shapes += [(count, np.dtype(dtype)) for dtype in OUTCOME_DTYPES]
        lines = [-(-length * dtype.itemsize // _CACHE_LINE) for length, dtype in shapes]
        *starts, size = accumulate((_CACHE_LINE * each for each in lines), initial=0)
        self._buffer = np.empty(size, np.int8)
        arrays: list[NDArray[Any]] = [
            np.ndarray(length, dtype, self._buffer, start)
            for (length, dtype), start in zip(shapes, starts, strict=True)
        ]
        self.block, self._present, self.outcomes = *arrays[:2], StepResults(*arrays[2:])
        self._form, self._observations = form, form.unpack(self.block)
        self._info = [
            form.masks(self._observations),
            *(getattr(self.outcomes, key) for key in _INFO_KEYS[1:]),
            *self._present.reshape(len(_INFO_KEYS), count),
        ]
        self._own_references = self._references()

    def is_in_use(self) -> bool:
        return self._references() != self._own_references

    def observations(self) -> Observations:
        return self._form.views(self._observations)

    def info(self) -> Info:
        """Gymnasium's batched info, with every key present for every game."""
        self._present.fill(True)
        return dict(zip(_INFO_AND_MASK_KEYS, map(_view, self._info), strict=False))

    def info_of(self, rows: NDArray[np.int64]) -> Info:
        """A copy of the info that holds these games alone, and is 0 for all others."""
        copies = [np.zeros(values.shape, values.dtype) for values in self._info]
        self._present.fill(True)
        for copy, values in zip(copies, self._info, strict=True):
            copy[rows] = values.take(rows, axis=0)
        return dict(zip(_INFO_AND_MASK_KEYS, copies, strict=True))

    def _references(self) -> int:
        """Every view of a buffer, and every tensor or view made from one, refers to it."""
        return sys.getrefcount(self._buffer)


class OutputPool:
    def __init__(self, count: int, overwrite: bool) -> None:
        self._count, self._overwrite = count, overwrite
        self._outputs: list[Outputs] = []

    def take(self, form: Form) -> Outputs:
        for outputs in self._outputs:
            if self._overwrite or not outputs.is_in_use():
                return outputs
        self._outputs = [Outputs(self._count, form), *self._outputs[: _MOST_BUFFERS - 1]]
        return self._outputs[0]

    def __reduce__(self) -> tuple[type, tuple[int, bool]]:
        return OutputPool, (self._count, self._overwrite)
