"""The statistics of a `VecNormalize`, which a model needs and its file does not hold."""

import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecNormalize

from pyramid_env._support.errors import InputError

from .._support.files import PathLike, expanded


class Statistics:
    """Scales observations as a `VecNormalize` does. That itself cannot be pickled twice."""

    def __init__(self, source: VecNormalize) -> None:
        self.moments, self.epsilon, self.limit = source.obs_rms, source.epsilon, source.clip_obs

    def __call__(self, inputs: Any) -> Any:
        if not isinstance(self.moments, dict):
            return self._scaled(inputs, self.moments)
        return inputs | {key: self._scaled(inputs[key], each) for key, each in self.moments.items()}

    def _scaled(self, values: Any, moments: Any) -> Any:
        scaled = (values - moments.mean) / np.sqrt(moments.var + self.epsilon)
        return scaled.clip(-self.limit, self.limit).astype(np.float32)


def statistics_for(model: Any, source: VecNormalize | PathLike | None) -> Statistics | None:
    """From a `VecNormalize` or its file. None where it leaves observations as they are."""
    if source is None:
        return None
    found = _unpickled(expanded(source)) if isinstance(source, str | os.PathLike) else source
    if not isinstance(found, VecNormalize):
        raise InputError(f"statistics must be a VecNormalize, not {type(found).__name__}")
    if _shapes(found.observation_space) != _shapes(model.observation_space):
        raise InputError("the VecNormalize statistics are for other observations than the model's")
    return Statistics(found) if found.norm_obs else None


def check_scaling(model: Any, has_statistics: bool) -> None:
    """Refuse to scale observations otherwise than the last ones that the model kept were.

    That a `VecNormalize` was there would not tell, since it may have scaled only the rewards.
    """
    if (seen := model._last_obs) is None:
        return
    parts = seen.values() if isinstance(seen, dict) else [seen]
    were_scaled = any((values % 1).any() for values in parts)
    if were_scaled and not has_statistics:
        raise InputError(
            "this SB3 model trained on scaled observations, so it needs its VecNormalize "
            "statistics: sb3:model.zip@vecnormalize.pkl, or SB3Agent(model, statistics=...). "
            "For any other scaling, give SB3Agent a transform"
        )
    if has_statistics and not were_scaled:
        raise InputError("this SB3 model trained on plain observations; leave out the statistics")


def _unpickled(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"there is no statistics file {path}")
    try:
        return pickle.loads(path.read_bytes())
    except Exception as error:  # Unpickling can raise anything.
        raise InputError(f"{path} did not load as a saved VecNormalize ({error})") from error


def _shapes(space: spaces.Space[Any]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: part.shape for key, part in space.items()}
    return space.shape
