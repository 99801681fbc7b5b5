"""Finding the learning curves of run folders, checkpoints, shipped agents and users' files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Rules
from pyramid_env._support.errors import InputError

from ... import pretrained
from ..._support.files import StorageError, expanded
from ...learning.config import Config
from ...learning.runs.folder import Run
from ..lineup import Agents, listed
from .csv_reader import Columns, read_curve_csv
from .npz_reader import read_evaluations


@dataclass(frozen=True, eq=False)
class RunCurve:
    """One run's win rates, at rising step counts. A user's file has no config."""

    path: Path
    steps: NDArray[np.int64]
    win_rates: NDArray[np.float64]
    rules: Rules | None
    config: Config | None

    @classmethod
    def of(
        cls,
        path: Path,
        points: Mapping[int, float],
        rules: Rules | None = None,
        config: Config | None = None,
    ) -> "RunCurve":
        if not points:
            raise StorageError(f"{path} has no validations yet, so it has no curve")
        steps = sorted(points)
        return cls(path, np.array(steps), np.array([points[step] for step in steps]), rules, config)


def load_curves(
    runs: Agents, rules: Rules | None, columns: Columns | None = None
) -> tuple[dict[str, list[RunCurve]], Rules]:
    """The curves under each name, and the rules that they share."""
    sources = [(each.entry.group or each.entry.name, each.source) for each in listed(runs)]
    if not sources:
        raise InputError("give at least one run")
    own = {
        index: _load(source, columns)
        for index, (_, source) in enumerate(sources)
        if not (isinstance(source, str) and source in pretrained.SHIPPED)
    }
    rules = _shared_rules(list(own.values()), rules)
    groups: dict[str, list[RunCurve]] = {}
    for index, (name, source) in enumerate(sources):
        curve = own.get(index) or _from_checkpoint(pretrained.required_weights(source, rules))
        if any(curve.path.samefile(other.path) for other in groups.setdefault(name, [])):
            raise InputError(f"{name} has {source} twice")
        groups[name].append(curve)
    return groups, rules


def _shared_rules(curves: list[RunCurve], wanted: Rules | None) -> Rules:
    stated = [(curve.path, curve.rules) for curve in curves if curve.rules]
    if wanted:
        stated.insert(0, (Path("the figure"), wanted))
    elif unstated := [curve.path for curve in curves if not curve.rules]:
        raise InputError(
            f"{unstated[0]} does not say which rules were played; "
            "name them with --rules, or in Python with rules="
        )
    for path, rules in stated:
        if rules != stated[0][1]:
            raise InputError(
                f"one figure cannot mix rules: {stated[0][0]} has {stated[0][1].name}, "
                f"and {path} has {rules.name}"
            )
    return stated[0][1] if stated else Rules()


def _load(source: Any, columns: Columns | None) -> RunCurve:
    if not isinstance(source, str | Path):
        raise InputError(f"a run is given by its path or name, not as {type(source).__name__}")
    path = expanded(source)
    if not source or not path.exists():
        raise InputError(
            f"there is no run {str(source)!r}. Give a run folder, a checkpoint, a CSV file, "
            f"SB3's evaluations.npz, or one of {', '.join(pretrained.SHIPPED)}"
        )
    if path.is_dir():
        return _from_run(Run(path))
    if path.suffix == ".safetensors":
        return _from_checkpoint(path)
    if path.suffix.lower() == ".npz":
        return RunCurve.of(path, read_evaluations(path))
    run = Run(path.parent)
    if path == run.curve_csv and run.latest.exists():
        return _from_run(run)  # The folder knows the rules.
    return RunCurve.of(path, *read_curve_csv(path, columns))


def _from_run(run: Run) -> RunCurve:
    config = run.read_config()
    if not run.curve_csv.exists():
        return _from_checkpoint(run.latest if run.latest.exists() else run.best)
    points, _ = read_curve_csv(run.curve_csv)
    if max(points, default=0) < config.steps and run.latest.exists():
        # The file falls behind the checkpoint while a spreadsheet has it open.
        saved = _from_checkpoint(run.latest)
        if saved.steps[: len(points)].tolist() == sorted(points):
            points = dict(zip(saved.steps.tolist(), saved.win_rates, strict=True)) | points
    return RunCurve.of(run.curve_csv, points, config.rules, config)


def _from_checkpoint(path: Path) -> RunCurve:
    # Torch loads only where there is no whole CSV.
    from ...learning.runs.checkpoints import load_checkpoint

    checkpoint = load_checkpoint(path)
    points = {point.steps: point.win_rate for point in checkpoint.progress.validations}
    return RunCurve.of(path, points, checkpoint.config.rules, checkpoint.config)
