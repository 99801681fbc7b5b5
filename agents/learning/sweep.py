"""Training several runs side by side, such as the seeds of one method."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .._support.files import StorageError
from .._support.workers import ClusterLostError, Workers
from ..user_code import UserCodeError, users_line
from .config import Config
from .runs.checkpoints import load_checkpoint
from .runs.folder import Run
from .runs.progress import Progress
from .training import train

# Called now and then with how far each run has come, as its last checkpoint says.
OnLook = Callable[[dict[Path, Progress]], None]

_SECONDS_BETWEEN_LOOKS = 2
# A run seeds the generators of its whole process, and some workers are threads.
_ONE_RUN_AT_A_TIME = threading.Lock()


def lay_out(configs: Mapping[Path, Config]) -> None:
    """Make a folder for each run, ready to resume. If any folder is in use, make none."""
    for folder in configs:
        Run(folder).check_unused()
    for folder, config in configs.items():
        Run(folder).write_config(config)


def train_all(
    folders: list[Path], options: dict[str, Any], workers: Workers, on_look: OnLook
) -> dict[Path, str]:
    """Resume each run with these options. Returns the cause for each that failed."""
    errors, waiting = {}, list(folders)

    def run(these: list[Path]) -> None:
        tasks = ((folder, options, Path.cwd()) for folder in these)
        with workers.map(_train_one, tasks) as outputs:
            for folder, error in zip(these, outputs, strict=True):
                waiting.remove(folder)
                if error:
                    errors[folder] = error

    with _looking(folders, on_look):
        # When a worker dies, any of the runs in hand may be to blame, so each goes on alone.
        for these in (folders, *([folder] for folder in folders)):
            try:
                if these[0] in waiting:
                    run(these)
            except ClusterLostError as error:
                return errors | dict.fromkeys(waiting, str(error))
            except ChildProcessError as error:
                if these is not folders:
                    errors[these[0]] = str(error)
    return errors


def _train_one(folder: Path, options: dict[str, Any], working_folder: Path) -> str | None:
    if not folder.exists():
        return "a worker cannot see its folder; the workers must share these files"
    with _ONE_RUN_AT_A_TIME:
        os.chdir(working_folder)  # A policy's file and `start_from` may be named from there.
        try:
            train(out=folder, resume=True, **options)
        except Exception as error:
            cause = error.__cause__ if isinstance(error, UserCodeError) else None
            return f"{error}{users_line(cause) if cause else ''}" or type(error).__name__
    return None


@contextlib.contextmanager
def _looking(folders: list[Path], on_look: OnLook) -> Iterator[None]:
    """From a thread, since the caller's waits for the workers or trains."""

    def look() -> None:
        while not is_over.wait(_SECONDS_BETWEEN_LOOKS):
            on_look({folder: progress_of(folder) for folder in folders})

    is_over, looker = threading.Event(), threading.Thread(target=look)
    looker.start()
    try:
        yield
    finally:
        is_over.set()
        looker.join()


def progress_of(folder: Path) -> Progress:
    with contextlib.suppress(StorageError):  # It has no checkpoint yet.
        return load_checkpoint(Run(folder).latest).progress
    return Progress()
