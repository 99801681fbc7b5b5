"""The loop that all learners share: validation, checkpoints and logs."""

import contextlib
import pkgutil
import time
import warnings
from collections.abc import Callable, Iterator

from torch.utils.tensorboard import SummaryWriter

from pyramid_env import split_deals
from pyramid_env._support.errors import InputError
from pyramid_env.search.effort import is_quick_to_search

from .._support.files import InUseError, write_atomically
from ..heuristics import GreedyAgent
from ..play.regret import mean_regret
from ..play.rollout import AgentError, win_rate
from .algorithms.learner import Learner, OnScreening
from .config import Config
from .networks import Network, OwnClass
from .networks.divergence import DivergedError, outputs_checked
from .networks.players import make_player
from .runs.checkpoints import Snapshot, load_checkpoint
from .runs.curve import curve_csv, curves_png
from .runs.folder import Run, spare_of
from .runs.progress import Progress, Validation
from .runs.starting import first_network

_LOG_SECONDS = 1.0
_EARLY_VALIDATIONS = 4  # Before the first even one: at a half of its steps, a quarter, and so on.

OnProgress = Callable[[Progress], None]


class Trainer:
    """One stretch of training, from the start of a run or from its latest checkpoint."""

    def __init__(
        self,
        run: Run,
        config: Config,
        first: Network | None,
        own: OwnClass | None,
        on_progress: OnProgress,
    ) -> None:
        self.run, self.config, self.on_progress = run, config, on_progress
        run.catch_up()
        started = run.latest.exists() or run.best.exists()
        self.checkpoint = load_checkpoint(run.latest) if started else None
        self.progress = self.checkpoint.progress if self.checkpoint else Progress()
        if self.checkpoint:
            self.network = self.checkpoint.network(config.rules, own)
        else:
            self.network = first or first_network(config, own)
        self.network.to(config.device)
        self.deals = split_deals("validation", config.validation_deals)
        self.unsaved: Snapshot | None = None

    def train(self, on_screening: OnScreening) -> None:
        run, config = self.run, self.config
        if self.progress.steps >= config.steps:
            return
        self.started_at = time.monotonic() - self.progress.seconds
        self.saved_at = self.logged_at = time.monotonic()
        run.write_config(config)
        # This comes before the first checkpoint, so settings that cannot start claim no folder.
        kind = pkgutil.resolve_name(f"{__package__}.algorithms.{config.learner}")
        self.learner: Learner = kind(config, self.network, on_screening)
        if self.checkpoint:
            self.checkpoint.restore(self.learner.optimizer)
        else:
            self._take_snapshot()
            self._save()
        self.greedy_rate = win_rate(GreedyAgent(), config.rules, self.deals)
        self.log = SummaryWriter(str(run.logs), purge_step=self.progress.steps + 1)
        try:
            with outputs_checked(self.network):
                self._learn()
        except DivergedError as error:
            raise InputError(
                f"training diverged after {self.progress.steps:,} steps: {error}. The best weights "
                f"are kept in {run.weights()}; start a new run with a lower learning_rate"
            ) from None
        finally:
            with _only_warning_of(OSError):
                self.log.close()
        run.catch_up()

    def _learn(self) -> None:
        try:
            if not self.progress.steps and not self.progress.validations:
                self._validate()
                self._take_snapshot()
                self._save()
            self.learner.learn(self.progress.steps, self._on_update)
        except BaseException:
            # Whatever stopped the run, its last whole update is kept, unless that had diverged.
            with contextlib.suppress(DivergedError):
                self._save()
            raise

    def _on_update(self, steps: int, figures: dict[str, float]) -> None:
        validates = self._stage(steps) > self._stage(self.progress.steps)
        self.progress.steps, self.progress.seconds = steps, time.monotonic() - self.started_at
        if validates or time.monotonic() - self.logged_at >= _LOG_SECONDS:
            self.logged_at = time.monotonic()
            self._log(figures)
        if validates:
            self._validate()
        self._take_snapshot()  # Only now, or resuming would skip a validation that was cut off.
        if validates or time.monotonic() - self.saved_at >= self.config.checkpoint_seconds:
            self._save()
        self.on_progress(self.progress)

    def _stage(self, steps: int) -> int:
        """How many validations are due by now, after the one at step 0."""
        fine = (steps * self.config.validations << _EARLY_VALIDATIONS) // self.config.steps
        return min(fine.bit_length(), _EARLY_VALIDATIONS) + (fine >> _EARLY_VALIDATIONS)

    def _validate(self) -> None:
        config, progress = self.config, self.progress
        player = make_player(self.network, config.rules, config.skips_forced)
        try:
            figures = {"win_rate": win_rate(player, config.rules, self.deals)}
            if config.has_gap:
                seen = config.training_deals[: config.validation_deals]
                figures["train_win_rate"] = win_rate(player, config.rules, seen)
            if is_quick_to_search(config.rules):
                figures["regret"] = mean_regret(player, config.rules, self.deals)
        except AgentError as error:
            cause = error.__cause__ or error  # The player is ours, and may have diverged.
            raise cause from cause.__cause__
        progress.validations.append(
            Validation(progress.steps, round(progress.seconds, 1), **figures)
        )
        self._log(figures | {"greedy_win_rate": self.greedy_rate}, prefix="validation/")

    def _log(self, figures: dict[str, float], prefix: str = "") -> None:
        with _only_warning_of(OSError):
            for name, value in figures.items():
                self.log.add_scalar(prefix + name, value, self.progress.steps)

    def _take_snapshot(self) -> None:
        self.unsaved = Snapshot(self.config, self.progress, self.network, self.learner.optimizer)

    def _save(self) -> None:
        """Bring every file up to the last snapshot. If this is cut short, it can be done again."""
        if self.unsaved is None:
            return
        run, progress = self.run, self.unsaved.progress
        if progress.best and progress.best.steps == progress.steps:
            with _only_warning_of(InUseError):
                self.unsaved.save(run.best, with_optimizer=False)
        with _only_warning_of(InUseError):
            self.unsaved.save(run.latest)
        if (points := progress.validations) and points[-1].steps == progress.steps:
            picture = curves_png([(self.config, points, self.greedy_rate)])
            for file, content in ((run.curve_csv, curve_csv(points)), (run.curve, picture)):
                with _only_warning_of(OSError):
                    write_atomically(file, content, spare_of)
        self.unsaved, self.saved_at = None, time.monotonic()


@contextlib.contextmanager
def _only_warning_of(kind: type[OSError]) -> Iterator[None]:
    """For a file that only shows progress, or whose content is safe in a spare."""
    try:
        yield
    except kind as error:
        warnings.warn(str(error if error.filename else error.strerror or error), stacklevel=1)
