"""Reading a learning curve from the `evaluations.npz` of Stable-Baselines3's callbacks."""

import zipfile
import zlib
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from ..._support.files import StorageError
from .csv_reader import Points


def read_evaluations(path: Path) -> Points:
    """The share of each evaluation's episodes that were won."""
    try:
        with path.open("rb") as file, NpzFile(file) as arrays:
            steps, wins = (arrays.get(name) for name in ("timesteps", "successes"))
    except (OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise StorageError(f"cannot read {path} as SB3's evaluations.npz: {error}") from None
    if steps is None or steps.ndim != 1 or steps.dtype.kind not in "iu":
        raise StorageError(f"{path} is not SB3's evaluations.npz: it has no timesteps")
    if wins is None or wins.ndim != 2 or len(wins) != len(steps) or not np.isin(wins, (0, 1)).all():
        raise StorageError(
            f"{path} does not say which games were won; SB3 saves that only if the evaluation "
            "environment keeps is_success in its info"
        )
    points = dict(zip(steps.tolist(), wins.mean(axis=1).tolist(), strict=True))
    if len(points) < len(steps):
        raise StorageError(f"{path}: a step comes a second time; give each run its own file")
    return points
