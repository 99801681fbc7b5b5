"""Seeding the streams that games draw their deals from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._support.checks import check_integer
from .._support.errors import InputError
from .._support.records import Records
from ..engine.next_deals import seed_streams

UNKNOWN_SEED = -1  # Gymnasium's `np_random_seed` once a generator has been assigned.
_SEED_MODULUS = 2**64
_SEED_BYTES = 8


def check_seed(seed: object) -> int:
    return check_integer("a seed", seed, 0)


def seeds_of_batch(seed: Any, count: int) -> list[int | None]:
    """A seed or None for each game, from one seed or from a list with one for each."""
    if seed is None:
        return [None] * count
    if not isinstance(seed, Sequence | np.ndarray) or getattr(seed, "ndim", 1) == 0:
        # With the usual `seed + row`, batches seeded 1 and 2 would share all their games but one.
        first = check_seed(seed)
        return [first, *np.random.SeedSequence(first).generate_state(count - 1, np.uint64).tolist()]
    if len(seed) != count:
        raise InputError(f"give one seed, or one for each of {count} games")
    return [None if each is None else check_seed(each) for each in seed]


def seed_rows(games: Records, seeds: Mapping[int, int]) -> None:
    values = np.array([seed % _SEED_MODULUS for seed in seeds.values()], np.uint64)
    seed_streams(games, np.array(list(seeds), np.int64), values)


def seed_at_random(games: Records) -> None:
    games["stream"] = np.random.default_rng().integers(_SEED_MODULUS, size=len(games), dtype="u8")


def seed_from_generators(games: Records, generators: Mapping[int, Any]) -> None:
    """Seed some rows, each with a draw from its generator, or at random where that is None."""
    for generator in generators.values():
        if not isinstance(generator, np.random.Generator | np.random.RandomState | None):
            raise InputError(f"np_random must be a NumPy Generator, not {generator!r}")
    seeds = {
        row: int.from_bytes((generator or np.random.default_rng()).bytes(_SEED_BYTES))
        for row, generator in generators.items()
    }
    seed_rows(games, seeds)
