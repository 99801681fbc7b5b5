"""The training loop that all learners share: validation, checkpoints and logs."""

import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter

from pyramid_env import split_deals

from .._support.inference import torch_threads
from .._support.storage import PathLike, write_atomically
from ..heuristics import GreedyAgent
from ..play.rollout import win_rate
from .algorithms.dqn import DQNLearner
from .algorithms.learner import Learner
from .algorithms.ppo import PPOLearner
from .algorithms.taught import TaughtLearner
from .algorithms.value import ValueLearner
from .checkpoints import Progress, Validation, load_checkpoint, save_checkpoint
from .config import DEFAULT_ALGO, Config, make_config
from .curve import curve_csv, curves_png
from .players import make_player
from .runs import Run
from .starting import first_network, new_config

LEARNERS: dict[str, Callable[[Any, Any], Learner]] = {
    "ppo": PPOLearner,
    "dqn": DQNLearner,
    "value": ValueLearner,
    "taught": TaughtLearner,
}
_MAY_CHANGE_ON_RESUME = ("steps", "device", "threads", "checkpoint_seconds")
_LOG_SECONDS = 1.0
_EARLY_VALIDATIONS = 4  # Before the first even one: at a half of its steps, a quarter, and so on.

OnProgress = Callable[[Progress], None]


def train(
    algo: str | None = None,
    *,
    out: PathLike | None = None,
    resume: bool = False,
    on_start: Callable[[Path], None] | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Path:
    """Train a learner and return its run folder.

    Args:
        algo: `ppo` (the default), `dqn`, `value` or `taught`.
        out: The run folder; by default a new one under `runs/`.
        resume: Go on with the run in `out`, with its own config. Only `steps`, `device`,
            `threads` and `checkpoint_seconds` may change.
        on_start: Called with the folder, before training.
        on_progress: Called after each update.
        options: Fields of the learner's config, such as `rules`, `steps` and `seed`.
    """
    if not resume:
        config = new_config(algo or DEFAULT_ALGO, options)
    elif out is None:
        raise ValueError("resuming needs the run's folder: give --out")
    else:
        config = _resumed_config(Run(out), algo, options)
    _check_device(config.device)
    run = Run.in_new_folder(config.algo) if out is None else Run(out)
    if not resume:
        run.check_unused()
    with run.locked(), torch_threads(config.threads):
        if on_start:
            on_start(run.folder)
        _Trainer(run, config, on_progress).train()
    return run.folder


def _resumed_config(run: Run, algo: str | None, options: dict[str, Any]) -> Config:
    stored = run.read_config()
    if algo not in (None, stored.algo):
        raise ValueError(f"{run.folder} is a {stored.algo} run, and cannot resume as {algo}")
    config = make_config(stored.algo, asdict(stored) | options)
    for name in options:
        if name not in _MAY_CHANGE_ON_RESUME and getattr(config, name) != getattr(stored, name):
            raise ValueError(
                f"{run.folder} has {name} {getattr(stored, name)}, and must resume with it"
            )
    return config


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(
            f"device {device!r} cannot be used: {str(error).splitlines()[0]}"
        ) from None


class _Trainer:
    """One stretch of training, from the start of a run or from its latest checkpoint."""

    def __init__(self, run: Run, config: Config, on_progress: OnProgress | None) -> None:
        self.run, self.config, self.on_progress = run, config, on_progress
        started = run.latest.exists() or run.best.exists()
        self.checkpoint = load_checkpoint(run.latest) if started else None
        self.progress = self.checkpoint.progress if self.checkpoint else Progress()
        self.started_at = time.monotonic() - self.progress.seconds
        self.saved_at = self.logged_at = time.monotonic()
        if self.checkpoint:
            self.network = self.checkpoint.network(config.rules)
        else:
            self.network = first_network(config)
        self.network.to(config.device)
        self.deals = split_deals("validation", config.validation_deals)

    def train(self) -> None:
        run, config = self.run, self.config
        if self.progress.steps >= config.steps:
            return
        run.write_config(config)
        for path in () if self.checkpoint else (run.latest, run.best):
            save_checkpoint(path, config, self.progress, self.network)
        try:
            self.learner = LEARNERS[config.algo](config, self.network)
        except (ValueError, MemoryError):
            # Settings that cannot start must not claim the folder.
            for path in () if self.checkpoint else (run.config_file, run.latest, run.best):
                path.unlink()
            raise
        if self.checkpoint:
            self.checkpoint.restore(self.learner.optimizer)
        self.greedy_rate = win_rate(GreedyAgent(), config.rules, self.deals)
        self.log = SummaryWriter(str(run.logs), purge_step=self.progress.steps + 1)
        try:
            if not self.progress.steps:
                self._validate()
            self.learner.learn(self.progress.steps, self._on_update)
        finally:
            self.log.close()

    def _on_update(self, steps: int, figures: dict[str, float]) -> None:
        validates = self._stage(steps) > self._stage(self.progress.steps)
        self.progress.steps, self.progress.seconds = steps, time.monotonic() - self.started_at
        if validates or time.monotonic() - self.logged_at >= _LOG_SECONDS:
            self.logged_at = time.monotonic()
            for name, value in figures.items():
                self.log.add_scalar(name, value, steps)
        if validates:
            self._validate()
        if validates or time.monotonic() - self.saved_at >= self.config.checkpoint_seconds:
            self.saved_at = time.monotonic()
            save_checkpoint(
                self.run.latest, self.config, self.progress, self.network, self.learner.optimizer
            )
        if self.on_progress:
            self.on_progress(self.progress)

    def _stage(self, steps: int) -> int:
        """How many validations are due by now, after the one at step 0."""
        fine = (steps * self.config.validations << _EARLY_VALIDATIONS) // self.config.steps
        return min(fine.bit_length(), _EARLY_VALIDATIONS) + (fine >> _EARLY_VALIDATIONS)

    def _validate(self) -> None:
        config, progress = self.config, self.progress
        player = make_player(self.network, config.rules, config.skips_forced)
        rate = win_rate(player, config.rules, self.deals)
        is_best = all(rate >= earlier.win_rate for earlier in progress.validations)
        progress.validations.append(Validation(progress.steps, round(progress.seconds, 1), rate))
        if is_best:
            save_checkpoint(self.run.best, config, progress, self.network)
        self.log.add_scalar("validation/win_rate", rate, progress.steps)
        self.log.add_scalar("validation/greedy_win_rate", self.greedy_rate, progress.steps)
        write_atomically(self.run.curve_csv, curve_csv(progress.validations))
        write_atomically(
            self.run.curve, curves_png([(config, progress.validations, self.greedy_rate)])
        )
