"""SplitMix64 and the shuffle built on it. Numbered decks depend on every bit of this file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import compiled, kernel

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_HALF = np.uint64(32)


@compiled
def random_word(seed: Any, index: int) -> np.uint64:
    """Output number `index`, from 0, of SplitMix64 started at `seed`."""
    z = np.uint64(seed) + np.uint64(index + 1) * GOLDEN_GAMMA
    z = (z ^ (z >> np.uint64(30))) * _FIRST_MULTIPLIER
    z = (z ^ (z >> np.uint64(27))) * _SECOND_MULTIPLIER
    return z ^ (z >> np.uint64(31))


@compiled
def random_below(word: np.uint64, bound: int) -> np.int64:
    """Scale a random word to a number from 0 to `bound - 1`."""
    return np.int64(((word >> _HALF) * np.uint64(bound)) >> _HALF)


@compiled
def shuffle(cards: NDArray[np.int8], seed: Any) -> None:
    """Fisher and Yates's shuffle, in place, from the last card down."""
    for index in range(len(cards) - 1):
        last = len(cards) - 1 - index
        other = random_below(random_word(seed, index), last + 1)
        cards[last], cards[other] = cards[other], cards[last]


@kernel
def _absorb(hashes: NDArray[np.uint64], values: NDArray[Any]) -> None:
    """Mix each row's values into its hash."""
    for row in range(len(hashes)):
        for value in values[row]:
            hashes[row] = random_word(hashes[row], value)


def hash_rows(seeds: int | NDArray[Any], *arrays: NDArray[Any]) -> NDArray[np.uint64]:
    """A 64-bit hash for each row of some arrays of signed integers, from one seed or one a row."""
    hashes = np.empty(len(arrays[0]), np.uint64)
    hashes[:] = seeds
    for values in arrays:
        _absorb(hashes, np.ascontiguousarray(values))
    return hashes
