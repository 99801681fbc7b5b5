"""The forms that an observation can take: a dict, a flat vector, or a one-hot vector."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ._support.arrays import as_array
from ._support.checks import check_choice, check_flag
from ._support.errors import InputError
from ._support.records import Records
from .actions import ACTIONS
from .engine.forms import FORM, observe_chosen_rows, write_vectors
from .engine.state import copy_rows
from .observation import (
    FIELDS,
    FIELDS_WITHOUT_MEMORY,
    MEMORY_KEYS,
    OBSERVATION_BYTES,
    Block,
    Observation,
    ObservationLike,
    as_batch,
    checked_fields,
    new_block,
    unpack,
    unpack_one,
)

VECTOR_TYPES = ("flat", "onehot")
OBS_TYPES = ("dict", *VECTOR_TYPES)

Observations = Any
"""A dict of arrays or one array, by `obs_type`."""


class _Form:
    record: Records  # What the kernels need to know of it.

    def observe(self, games: Records, rows: NDArray[np.int64], block: Block) -> None:
        """Write some games' rows into a block for all of them."""
        observe_chosen_rows(games, rows, self.record, new_block(1), block)


class DictForm(_Form):
    """An array for each field."""

    row_bytes = OBSERVATION_BYTES

    def __init__(self, memory: bool) -> None:
        self.memory = memory
        self.fields = FIELDS if memory else FIELDS_WITHOUT_MEMORY
        self.record = np.array([(self.row_bytes, False, False, memory)], FORM)
        self.of_block = unpack_one if memory else _unpack_one_without_memory

    def space(self, dtype: Any = np.int8) -> spaces.Dict:
        return spaces.Dict(
            {
                key: spaces.Box(0, field.highest, (field.length,), dtype)
                for key, field in self.fields.items()
            }
        )

    def unpack(self, block: Block) -> Observations:
        return unpack(block, self.fields)

    def views(self, observations: Observation) -> Observation:
        return {key: values.view() for key, values in observations.items()}

    def masks(self, observations: Observation) -> NDArray[np.int8]:
        return observations["action_mask"]

    def observe_each(self, games: Records, rows: NDArray[np.int64]) -> list[Observation]:
        """A separate observation of each of some games."""
        blocks = vector_form("flat", True).observe_each(games, rows)  # That is one game's block.
        return [*map(self.of_block, blocks)]


def _unpack_one_without_memory(block: Block) -> Observation:
    return {key: values for key, values in unpack_one(block).items() if key not in MEMORY_KEYS}


class VectorForm(_Form):
    """The fields' values end to end, either as they are or each one-hot."""

    def __init__(self, one_hot: bool, memory: bool) -> None:
        self.one_hot, self.memory = one_hot, memory
        self.fields = FIELDS if memory else FIELDS_WITHOUT_MEMORY
        highest = np.concatenate([[each.highest] * each.length for each in self.fields.values()])
        self._space_high = (
            np.ones((highest + 1).sum(), np.int8) if one_hot else highest.astype(np.int8)
        )
        self.row_bytes = len(self._space_high)
        self.record = np.array([(self.row_bytes, True, one_hot, memory)], FORM)
        # The mask comes first, and the second of a flag's two one-hot entries is the flag itself.
        self._mask_entries = slice(1, 2 * ACTIONS, 2) if one_hot else slice(ACTIONS)

    def space(self, dtype: Any = np.int8) -> spaces.Box:
        return spaces.Box(0, self._space_high.astype(dtype), dtype=dtype)

    def unpack(self, block: Block) -> Observations:
        return block.reshape(-1, self.row_bytes)

    def views(self, vectors: NDArray[np.int8]) -> NDArray[np.int8]:
        return vectors.view()

    def masks(self, vectors: NDArray[np.int8]) -> NDArray[np.int8]:
        return vectors[..., self._mask_entries]

    def observe_each(self, games: Records, rows: NDArray[np.int64]) -> list[NDArray[np.int8]]:
        """A separate observation of each of some games."""
        vectors = np.empty((len(rows), self.row_bytes), np.int8)
        self.observe(copy_rows(games, rows), np.arange(len(rows)), vectors.ravel())
        return list(vectors)

    def of_block(self, blocks: Block) -> Block:
        """The vector of a one-game block. Several of each may lie end to end."""
        if self.memory and not self.one_hot:
            return blocks
        vectors = np.empty(len(blocks) // OBSERVATION_BYTES * self.row_bytes, np.int8)
        write_vectors(blocks, self.record, vectors)
        return vectors

    def of_dict(self, observations: ObservationLike) -> NDArray[np.int8]:
        """One vector from one observation, or a row for each of a batch."""
        is_single = as_array(observations.get("action_mask", None)).ndim == 1
        fields = checked_fields(as_batch(observations) if is_single else observations, self.fields)
        blocks = np.empty((len(fields["action_mask"]), OBSERVATION_BYTES), np.int8)
        for key, (start, length, _) in self.fields.items():
            blocks[:, start : start + length] = fields[key]
        vectors: NDArray[np.int8] = self.unpack(self.of_block(blocks.ravel()))
        return vectors[0] if is_single else vectors


Form = DictForm | VectorForm


def form_of(obs_type: str, memory: bool) -> Form:
    memory = check_flag("memory", memory)
    if check_choice("obs_type", obs_type, OBS_TYPES) == "dict":
        return DictForm(memory)
    return vector_form(obs_type, memory)


@functools.cache
def vector_form(obs_type: str, memory: bool) -> VectorForm:
    return VectorForm(obs_type == "onehot", memory)


def to_flat(observations: ObservationLike, memory: bool | None = None) -> NDArray[np.int8]:
    """What `obs_type="flat"` gives, from one dict observation or a batch of them.

    `memory=False` leaves out the memory keys. By default they are used if they are there.
    """
    return _to_vectors("flat", observations, memory)


def to_onehot(observations: ObservationLike, memory: bool | None = None) -> NDArray[np.int8]:
    """What `obs_type="onehot"` gives, from one dict observation or a batch of them.

    `memory=False` leaves out the memory keys. By default they are used if they are there.
    """
    return _to_vectors("onehot", observations, memory)


def _to_vectors(
    obs_type: str, observations: ObservationLike, memory: bool | None
) -> NDArray[np.int8]:
    if not isinstance(observations, Mapping):
        raise InputError(f"this takes dict observations, not {type(observations).__name__}")
    if memory is None:
        memory = any(key in observations for key in MEMORY_KEYS)
    return vector_form(obs_type, check_flag("memory", memory)).of_dict(observations)
