"""Writing an observation as one vector: its values in a row, or each of them one-hot.

A block for one game already holds its values in a row, so every vector is made from such a block.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.chunks import equality_tests
from .._support.jit import compiled, kernel
from .._support.records import Flag, Int64, Records, dtype_of
from ..observation import FIELDS, FIELDS_WITHOUT_MEMORY, OBSERVATION_BYTES, Block, Field
from .observe import observe
from .state import GameRecord

_FIELDS_WITHOUT_MEMORY = tuple(FIELDS_WITHOUT_MEMORY.values())


class VectorLayout:
    """Which vector to write."""

    length: Int64
    one_hot: Flag
    memory: Flag


VECTOR_LAYOUT = dtype_of(VectorLayout)


def _one_hot_writer(fields: Mapping[str, Field]) -> Any:
    """Each value has an entry for every number from 0 to its field's highest."""
    entries = [
        (place, number)
        for start, length, highest in fields.values()
        for place in range(start, start + length)
        for number in range(highest + 1)
    ]
    return equality_tests(*zip(*entries, strict=True))


_write_one_hot = _one_hot_writer(FIELDS)
_write_one_hot_without_memory = _one_hot_writer(FIELDS_WITHOUT_MEMORY)


@compiled
def _write_vector(values: Block, layout: VectorLayout, vector: Block) -> None:
    if not layout.one_hot:  # With memory, a flat vector is the block itself, and never comes here.
        _copy_fields(values, _FIELDS_WITHOUT_MEMORY, vector)
    elif layout.memory:
        _write_one_hot(vector, values)
    else:
        _write_one_hot_without_memory(vector, values)


@compiled
def _copy_fields(values: Block, fields: tuple[Field, ...], vector: Block) -> None:
    first_entry = 0
    for field in fields:
        for index in range(field.length):
            vector[first_entry + index] = values[field.start + index]
        first_entry += field.length


@compiled
def observe_vector(
    game: GameRecord, layout: VectorLayout, scratch: Block, vectors: Block, row: int
) -> None:
    """Write one game's vector. `scratch`, a block for one game, may be overwritten."""
    vector = vectors[row * layout.length :]
    is_whole_block = layout.memory and not layout.one_hot
    observe(game, vector if is_whole_block else scratch, 1, 0)
    if not is_whole_block:
        _write_vector(scratch, layout, vector)


@kernel
def observe_vectors(
    games: Records, rows: NDArray[np.int64], layouts: Records, scratch: Block, vectors: Block
) -> None:
    """Write the vectors of some games, and leave the other rows alone."""
    for row in rows:
        observe_vector(games[row], layouts[0], scratch, vectors, row)


@kernel
def write_vectors(blocks: Block, layouts: Records, vectors: Block) -> None:
    """Write a vector from each of some one-game blocks that lie end to end."""
    layout = layouts[0]
    for row in range(len(blocks) // OBSERVATION_BYTES):
        _write_vector(blocks[row * OBSERVATION_BYTES :], layout, vectors[row * layout.length :])
