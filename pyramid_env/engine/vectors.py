"""Writing an observation as one vector: its values in a row, or each of them one-hot.

A block for one game already holds its values in a row, so every vector is made from such a block.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from .._support.jit import compiled, kernel
from .._support.records import Flag, Int64, Records, UInt16Array, dtype_of
from ..observation import OBSERVATION_BYTES, Block
from .observe import observe
from .state import GameRecord


class VectorLayout:
    """Which values a vector holds, and where."""

    length: Int64
    value_count: Int64
    one_hot: Flag
    sources: Annotated[UInt16Array, OBSERVATION_BYTES]
    """Where each value lies in one game's block."""
    starts: Annotated[UInt16Array, OBSERVATION_BYTES]
    """Where its entries start in the vector."""


VECTOR_LAYOUT = dtype_of(VectorLayout)


@compiled
def _write_vector(values: Block, layout: VectorLayout, vector: Block) -> None:
    if layout.one_hot:
        for entry in range(layout.length):
            vector[entry] = 0
        for index in range(layout.value_count):
            # An unsigned index spares the check for a negative one.
            vector[layout.starts[index] + np.uint8(values[layout.sources[index]])] = 1
    else:
        for index in range(layout.value_count):
            vector[index] = values[layout.sources[index]]


@compiled
def observe_vector(
    game: GameRecord, layout: VectorLayout, scratch: Block, vectors: Block, row: int
) -> None:
    """Write one game's vector. `scratch`, a block for one game, may be overwritten."""
    vector = vectors[row * layout.length :]
    is_whole_block = not layout.one_hot and layout.value_count == OBSERVATION_BYTES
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
