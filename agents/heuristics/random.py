"""Uniformly random legal play."""

import numpy as np
from numpy.typing import NDArray

from pyramid_env._support.splitmix import hash_rows
from pyramid_env.observation import Observation, masks_of

from ..protocol import Actions, one_or_many

RandomStates = NDArray[np.uint64]


class RandomAgent:
    """With state, each game has its own random state, so the batch cannot change its moves."""

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)

    def initial_state(self, seeds: NDArray[np.int64]) -> RandomStates:
        return np.asarray(seeds).astype(np.uint64)

    @one_or_many
    def act(
        self, observations: Observation, state: RandomStates | None = None
    ) -> Actions | tuple[Actions, RandomStates]:
        mask = masks_of(observations)
        if state is None:
            return _pick(mask, self._rng.integers(2**64, size=len(mask), dtype=np.uint64))
        advanced = hash_rows(state, np.zeros((len(mask), 1), np.int8))
        return _pick(mask, advanced), advanced


def _pick(mask: NDArray[np.int8], random_words: RandomStates) -> Actions:
    legal_so_far = mask.cumsum(axis=1, dtype=np.int8)
    chosen = random_words % np.maximum(legal_so_far[:, -1], 1).astype(np.uint64)
    actions: Actions = (legal_so_far > chosen.astype(np.int8)[:, None]).argmax(axis=1)
    return actions
