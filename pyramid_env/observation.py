"""The fields of an observation, and the block of bytes in which kernels read and write them.

A block for `n` games holds each field's `(n, length)` array in turn, so one allocation serves
a whole batch and every field is contiguous.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._support.arrays import as_array, is_tensor
from ._support.bits import lowest_bit, without_lowest_bit
from ._support.chunks import CHUNK, equal_bytes
from ._support.errors import InputError
from ._support.jit import compiled
from .actions import ACTIONS, FIRST_SLOT, KING_ACTION_BITS, NO_ACTION
from .cards import KING, RANKS, SUITS
from .layout import LANE_OF, LANES, PYRAMID_SIZE, SLOTS, STOCK_SIZE
from .rules import MAX_PASSES

Observation = dict[str, NDArray[np.int8]]
ObservationLike = Mapping[str, NDArray[Any]]
Block = NDArray[np.int8]


class Field(NamedTuple):
    start: int
    length: int
    highest: int


_LENGTH_AND_HIGHEST = {
    "action_mask": (ACTIONS, 1),
    "coverage": (PYRAMID_SIZE, 2),
    "playable": (SLOTS, KING),
    "pyramid": (PYRAMID_SIZE, KING),
    "redeals_left": (1, MAX_PASSES - 1),
    "stock": (STOCK_SIZE, KING),
    "stock_count": (1, STOCK_SIZE),
    "unseen": (RANKS, SUITS),
    "waste": (STOCK_SIZE, KING),
    "waste_top": (1, KING),
}
*_starts, OBSERVATION_BYTES = accumulate(
    (length for length, _ in _LENGTH_AND_HIGHEST.values()), initial=0
)
FIELDS = {
    key: Field(start, *size)
    for start, (key, size) in zip(_starts, _LENGTH_AND_HIGHEST.items(), strict=True)
}
MEMORY_KEYS = ("stock", "unseen", "waste")
FIELDS_WITHOUT_MEMORY = {key: field for key, field in FIELDS.items() if key not in MEMORY_KEYS}
_split = itemgetter(*(slice(start, start + length) for start, length, _ in FIELDS.values()))


def new_block(count: int) -> Block:
    return np.empty(count * OBSERVATION_BYTES, np.int8)


def unpack(block: Block, fields: Mapping[str, Field] = FIELDS) -> Observation:
    """A batch of observations that are views of the block."""
    count = len(block) // OBSERVATION_BYTES
    return {
        key: np.ndarray((count, length), np.int8, block, start * count)
        for key, (start, length, _) in fields.items()
    }


def unpack_one(block: Block) -> Observation:
    """One game's observation, as views of its block. A loop makes a step 16% slower."""
    mask, coverage, playable, pyramid, redeals, stock, count, unseen, waste, top = _split(block)
    return {
        "action_mask": mask,
        "coverage": coverage,
        "playable": playable,
        "pyramid": pyramid,
        "redeals_left": redeals,
        "stock": stock,
        "stock_count": count,
        "unseen": unseen,
        "waste": waste,
        "waste_top": top,
    }


def pack(observations: ObservationLike) -> Block:
    """Copy a batch of observations into a block."""
    fields = checked_fields(observations, FIELDS)
    return np.concatenate([values.ravel() for values in fields.values()])


def packer_of_one(*keys: str) -> Callable[[ObservationLike], bytearray]:
    """Makes a function that joins these fields of one game's observation, after `checked_fields`.

    Fields that are bytes within their bounds, as ours are, pass in a twentieth of its time.
    """
    fields, get = [FIELDS[key] for key in keys], itemgetter(*keys)
    lengths = [field.length for field in fields]
    in_bounds = re.compile(b"".join(rb"[\0-\%03o]{%d}" % (f.highest, f.length) for f in fields))

    def pack_one(observation: ObservationLike) -> bytearray:
        try:
            data = bytearray().join(values := get(observation))
            if in_bounds.fullmatch(data) and [*map(len, values)] == lengths:
                return data
        except (LookupError, TypeError):
            pass
        if np.ndim(_check_dict(observation).get("action_mask", 0)) > 1:
            raise InputError("this takes one game's observation, and not a batch")
        return bytearray().join(get(checked_fields(as_batch(observation), keys)))

    return pack_one


def checked_fields(observations: ObservationLike, keys: Iterable[str]) -> Observation:
    """Some fields of a batch as kernels take them, refusing values that those cannot index by."""
    checked = {key: _checked_field(observations, key) for key in keys}
    _check_lengths(checked)
    return checked


def masks_of(observations: ObservationLike) -> NDArray[np.int8]:
    """A batch's action masks, as kernels take them."""
    return _checked_field(observations, "action_mask")


@compiled
def mask_bits(masks: Block, offset: int) -> int:
    """The mask at an offset, as one bit for each legal action."""
    rest = ACTIONS - 2 * CHUNK
    return int(equal_bytes(masks, offset, 1) | equal_bytes(masks, offset + rest, 1) << rest)


@compiled
def forced_action(legal: int, playable: NDArray[np.int8]) -> int:
    """The first King, or else the sole legal move. NO_ACTION where there is a choice or no move."""
    one_slot = legal & KING_ACTION_BITS
    while one_slot:
        action, one_slot = lowest_bit(one_slot), without_lowest_bit(one_slot)
        if playable[FIRST_SLOT[action]] == KING:
            return int(action)
    if legal and not without_lowest_bit(legal):
        return int(lowest_bit(legal))
    return NO_ACTION


def _checked_field(observations: ObservationLike, key: str) -> NDArray[np.int8]:
    values, highest = field_of(observations, key), FIELDS[key].highest
    # Read as unsigned, a negative byte is too high, so the usual dtype needs only one pass.
    numbers = values.view(np.uint8) if values.dtype == np.int8 else values
    if len(values) and not (
        numbers.max() <= highest and (numbers.dtype.kind == "u" or numbers.min() >= 0)
    ):
        raise InputError(f"the values of {key!r} must lie from 0 to {highest}")
    # For a read-only array, Numba would compile the kernel again.
    checked = values.astype(np.int8, order="C", copy=not values.flags.writeable)
    if values.dtype.kind == "f" and (checked != values).any():
        raise InputError(f"the values of {key!r} must be whole numbers")
    return checked


def _check_lengths(arrays: Observation) -> None:
    first = "action_mask" if "action_mask" in arrays else next(iter(arrays))
    count = len(arrays[first])
    for key, values in arrays.items():
        if not values.ndim or len(values) != count:
            rows = len(values) if values.ndim else "no"
            raise InputError(f"{key!r} has {rows} rows, but {first!r} has {count}")


def field_of(observations: ObservationLike, key: str) -> NDArray[Any]:
    """One field of a batch, checked for its shape."""
    if key not in _check_dict(observations):
        reason = ", which memory=False leaves out" if key in MEMORY_KEYS else ""
        raise InputError(f"this needs the observation's {key!r}{reason}")
    values, length = as_array(observations[key]), FIELDS[key].length
    if values.shape == (length,):
        raise InputError(
            "this takes a batch of observations, and got one game's; use as_batch(observation)"
        )
    if values.ndim != 2 or values.shape[1] != length or values.dtype.kind not in "biuf":
        raise InputError(
            f"{key!r} must be a batch of numbers with shape (n, {length}), "
            f"not {values.dtype} with shape {values.shape}"
        )
    return values


def _check_dict(observations: ObservationLike) -> ObservationLike:
    if not hasattr(observations, "keys"):
        raise InputError(f"this needs dict observations, not {type(observations).__name__}")
    return observations


def as_arrays(observations: ObservationLike) -> Observation:
    """The same batch, with an array in place of each tensor."""
    arrays = {key: as_array(values) for key, values in observations.items()}
    _check_lengths(arrays)
    return arrays


def as_batch(observation: ObservationLike) -> Observation:
    """One game's observation as a batch of one."""
    return {key: as_array(values)[None] for key, values in _check_dict(observation).items()}


def select_rows(observations: ObservationLike, rows: NDArray[Any] | slice | int) -> Observation:
    """Some rows of a batch, by any NumPy index or a tensor."""
    rows = as_array(rows) if is_tensor(rows) else rows
    return {key: _take(values, rows) for key, values in observations.items()}


def join_rows(batches: Sequence[ObservationLike]) -> Observation:
    """Several batches as one."""
    return {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}


def _take(values: Any, rows: Any) -> Any:
    """On such short rows, `take` is several times as fast as an index."""
    suits = isinstance(values, np.ndarray) and getattr(rows, "dtype", None) == np.int64
    return values.take(rows, axis=0) if suits else values[rows]


def exposed_positions(observations: ObservationLike) -> NDArray[np.int64]:
    """The pyramid position in each of the seven lane slots, or -1 where a slot is empty."""
    fields = checked_fields(observations, ("pyramid", "coverage"))
    exposed = (fields["pyramid"] > 0) & (fields["coverage"] == 0)
    rows, positions = np.nonzero(exposed)
    by_lane = np.full((len(exposed), LANES), -1)
    by_lane[rows, LANE_OF[positions]] = positions
    return by_lane
