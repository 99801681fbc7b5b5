"""What the training loop needs of a learner, and the games that learners train on."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from pyramid_env import SPLITS, WINNABLE, GameBatch
from pyramid_env._support.errors import InputError

from ...play.rollout import batches
from ..config import Config, RewardConfig

# Called after each update, with the steps done so far and figures for the log.
OnUpdate = Callable[[int, dict[str, float]], None]
# Called with how many deals are solved, and out of how many.
OnScreening = Callable[[int, int], None]

_SCREENING_NODES = 3000
_SCREENING_BATCH = 2**12


class Learner(Protocol):
    optimizer: torch.optim.Optimizer

    def learn(self, steps_done: int, on_update: OnUpdate) -> None:
        """Train from `steps_done` to the config's `steps`."""


def games_seed(config: Config, steps_done: int) -> int:
    """The seed of one stretch of a run, so that a resumed run deals new games."""
    sequence = np.random.SeedSequence([config.seed, steps_done])
    return int(sequence.generate_state(1, np.uint64)[0]) >> 1


def env_options(config: RewardConfig, on_screening: OnScreening | None = None) -> dict[str, Any]:
    deals = (
        _winnable_deals(config, on_screening) if config.screened_deals else config.training_deals
    )
    return {"rules": config.rules, "skip_forced": config.skip_forced, "deals": deals}


def _winnable_deals(config: RewardConfig, on_screening: OnScreening | None) -> NDArray[np.int64]:
    start = games_seed(config, 0) % (len(SPLITS["train"]) - config.screened_deals)
    candidates = SPLITS["train"][start : start + config.screened_deals]
    winnable = []
    for part in batches(candidates, _SCREENING_BATCH):
        verdicts = GameBatch(config.rules, part).verdicts(_SCREENING_NODES)
        winnable.append(part.start + np.flatnonzero(verdicts == WINNABLE))
        if on_screening:
            on_screening(part.stop - candidates.start, len(candidates))
    if not any(map(len, winnable)):
        raise InputError(f"none of {config.screened_deals} deals is winnable; raise screened_deals")
    return np.concatenate(winnable)
