"""Training several runs side by side, such as the seeds of one method."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .._support.files import StorageError
from .._support.workers import Tasks, Workers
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
    ended: dict[Path, str | ChildProcessError | None] = {}

    def tasks_left(folder: Path) -> Tasks:
        return [] if folder in ended else [(folder, options, Path.cwd())]

    with _looking(folders, on_look):
        for folder, error in workers.for_each(_train_one, folders, tasks_left):
            ended[folder] = error
    return {folder: str(error) for folder, error in ended.items() if error}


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
