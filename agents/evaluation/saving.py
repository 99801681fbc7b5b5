"""The file in which a result or a suite grows."""

import contextlib
import itertools
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from .._support.files import (
    InUseError,
    PathLike,
    StorageError,
    absolute,
    check_writable,
    is_stream,
    unused_spare,
    write_atomically,
)

_LEAST_SECONDS_BETWEEN = 1
_PLAY_FOR_EACH_SAVE = 20  # So that saving takes a twentieth of the time at most.
_ASIDE = ".earlier-"


class GrowingFile:
    """A context in which no other evaluation can write that file. With no path it does nothing.

    An earlier file that was not loaded is kept aside until the new result is whole.
    """

    def __init__(
        self, path: PathLike | None, text: Callable[[Any], str], is_loaded: bool = False
    ) -> None:
        if path is not None:
            check_writable(path)
        self._typed, self._text, self._is_ours = path, text, is_loaded
        # Fixed now, since an agent may change folder.
        self.path = None if path is None or is_stream(path) else absolute(path).resolve()
        self._due = self._took = 0.0
        self._written: Any = None

    def __enter__(self) -> Self:
        if self.path:
            self._new_folders = [folder for folder in self.path.parents if not folder.exists()]
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # The system frees it if this process is killed.
            self._lock = FileLock(self.path.with_name(f".{self.path.name[:200]}.lock"))
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                raise StorageError(f"another evaluation is writing {self._typed}") from None
            self._spare = unused_spare(self.path)
        return self

    def __exit__(self, *_: object) -> None:
        if self.path:
            with contextlib.suppress(OSError):
                Path(self._lock.lock_file).unlink()
            self._lock.release()
            with contextlib.suppress(OSError):  # They are empty only after a refusal.
                for folder in self._new_folders:
                    folder.rmdir()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    @property
    def aside(self) -> list[Path]:
        if not self.path:
            return []
        names = (Path(f"{self.path}{_ASIDE}{number}") for number in itertools.count(1))
        return [*itertools.takewhile(Path.exists, names)]

    @property
    def newest(self) -> PathLike | None:
        """Where the last save went, if there is a file."""
        return self.path and (self._spare if self._spare.exists() else self._typed)

    def save(self, so_far: Any) -> None:
        """As `write`, but the play goes on if it fails."""
        started = time.monotonic()
        try:
            self.write(so_far)
        except InUseError as error:
            warnings.warn(str(error.strerror), stacklevel=1)
        except OSError as error:
            warnings.warn(f"the result so far is not saved: {error.strerror}", stacklevel=1)
        # One slow save says little, as it may have loaded a library.
        before, self._took = self._took, time.monotonic() - started
        wait = _PLAY_FOR_EACH_SAVE * min(before, self._took)
        self._due = time.monotonic() + max(_LEAST_SECONDS_BETWEEN, wait)

    def write(self, so_far: Any) -> None:
        if not self.path or so_far is self._written:
            return
        text, aside = self._text(so_far), None
        if not self._is_ours and self.path.is_file():
            aside = Path(f"{self.path}{_ASIDE}{len(self.aside) + 1}")
        try:
            write_atomically(self.path, text, lambda _: self._spare, aside)
        except InUseError as error:
            self._spare = error.spare
            raise
        self._written, self._is_ours = so_far, True
        for earlier in () if so_far.partial else self.aside:
            with contextlib.suppress(PermissionError):  # Another program has it open.
                earlier.unlink()
