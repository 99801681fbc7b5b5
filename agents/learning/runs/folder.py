"""A run folder: where a training run keeps its files."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pyramid_env._support.errors import InputError

from ..._support.files import (
    InUseError,
    PathLike,
    StorageError,
    expanded,
    move,
    read_limited,
    write_atomically,
)
from ..._support.storage import from_json, installed_versions, to_json
from ..config import Config, stored_config
from .groups import CONFIG_FILE, runs_in_folder

_KIND = "run"
_MOST_CONFIG_BYTES = 2**20
_LOCK = ".lock"
_DRAFTS = ".*.????????.tmp"  # A killed write leaves one.


@dataclass(frozen=True)
class _Description:
    algo: str
    config: dict[str, Any]
    versions: dict[str, str]


class Run:
    def __init__(self, folder: PathLike) -> None:
        self.folder = expanded(folder)
        self.config_file = self.folder / CONFIG_FILE
        self.latest = self.folder / "latest.safetensors"
        self.best = self.folder / "best.safetensors"
        self.curve = self.folder / "curve.png"
        self.curve_csv = self.folder / "curve.csv"
        self.logs = self.folder / "tensorboard"

    @classmethod
    def in_new_folder(cls, algo: str) -> "Run":
        stem = f"runs/{algo}-{datetime.now():%Y%m%d-%H%M%S}"
        for number in itertools.count(1):
            folder = Path(stem if number == 1 else f"{stem}-{number}")
            folder.parent.mkdir(exist_ok=True)
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                break
        return cls(folder)

    def read_config(self) -> Config:
        if runs := runs_in_folder(self.folder):
            raise StorageError(f"{self.folder} holds {len(runs)} runs; name one, such as {runs[0]}")
        if not self.config_file.is_file():
            raise StorageError(f"{self.folder} is not a run folder: it has no config.json")
        text = read_limited(self.config_file, _MOST_CONFIG_BYTES)
        description = from_json(_KIND, _Description, text, self.config_file)
        try:
            return stored_config(description.algo, description.config)
        except InputError as error:
            raise StorageError(f"{self.config_file} is damaged: {error}") from None

    def weights(self) -> Path:
        """The checkpoint that the run plays with."""
        self.read_config()
        return next(filter(Path.exists, (spare_of(self.best), self.best)), self.latest)

    def write_config(self, config: Config) -> None:
        description = _Description(config.algo, asdict(config), installed_versions())
        write_atomically(self.config_file, to_json(_KIND, description))

    def catch_up(self) -> None:
        """Put in place the checkpoints that were saved while another program had one open."""
        for file in (self.best, self.latest):
            try:
                if spare_of(file).exists():
                    move(spare_of(file), file)
            except PermissionError:
                raise InUseError.of(file, spare_of(file), ". Close it, and use --resume") from None

    def check_unused(self) -> None:
        """Refuse a folder with anything to lose. A run that got no checkpoint written has not."""
        if self.folder.exists() and not self.folder.is_dir():
            raise StorageError(f"{self.folder} is a file, not a folder")
        leftovers = {self.folder / _LOCK, *self.folder.glob(_DRAFTS)}
        with contextlib.suppress(StorageError):  # It may be another program's config.json.
            self.read_config()
            leftovers.add(self.config_file)
        if self.folder.exists() and set(self.folder.iterdir()) - leftovers:
            if self.config_file in leftovers:
                raise StorageError(
                    f"{self.folder} holds a run; add --resume, or choose another folder"
                )
            raise StorageError(f"{self.folder} is not empty; choose another folder")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second trainer out. The system frees the lock if this process is killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / _LOCK).acquire(blocking=False)
        except Timeout:
            raise StorageError(f"another process is training in {self.folder}") from None
        with lock:
            for draft in self.folder.glob(_DRAFTS):
                draft.unlink()
            yield


def spare_of(file: Path) -> Path:
    """Where a run's file is saved while another program has it open."""
    return file.with_stem(f"{file.stem}.new")


def weights_at(path: Path) -> Path:
    """The checkpoint that a user's path means, whether it names one or a run folder."""
    return Run(path).weights() if path.is_dir() else path
