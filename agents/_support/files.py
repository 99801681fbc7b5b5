"""Users' paths: files are written whole or not at all, and read up to a limit."""

import errno
import itertools
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from pyramid_env._support.errors import InputError

PathLike = str | os.PathLike[str]
Spare = Callable[[Path], Path]  # From a file that is in use, to one beside it.

_SECONDS_OF_PATIENCE = 2
_SECONDS_BETWEEN_TRIES = 0.02


class StorageError(InputError):
    """A file that is missing, damaged, of another kind, or from a newer release."""


class UnavailableError(InputError):
    """There is no such agent, or none for these rules."""


class InUseError(PermissionError):
    """Windows replaces no file that a program has open."""

    spare: Path

    @classmethod
    def of(cls, file: Path, spare: Path, advice: str = "") -> Self:
        cause = f"cannot replace {file}, which another program may have open"
        error = cls(errno.EACCES, f"{cause}; the new one is saved as {spare.name}{advice}")
        error.spare = spare
        return error


def expanded(path: PathLike) -> Path:
    return Path(with_home(os.fspath(path)))


def with_home(path: str) -> str:
    """With `~` as the home folder. A name such as `~old.py` stays, unless a user has it."""
    first = re.split(r"[/\\]", path)[0]
    is_home = first == "~" or os.path.isdir(os.path.expanduser(first))  # noqa: PTH111, PTH112
    return os.path.expanduser(path) if is_home else path  # noqa: PTH111


def absolute(path: PathLike) -> Path:
    return expanded(path).absolute()


def unused_spare(file: Path) -> Path:
    names = (file.with_stem(f"{file.stem[:64]}.new-{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def write_atomically(
    path: PathLike,
    content: bytes | str | Iterable[str],
    spare: Spare = unused_spare,
    aside: Path | None = None,
) -> None:
    """If the file is in use, the content goes to its `spare`, and `InUseError` says so.

    Those who save again and again keep to one spare, which a later save clears away.
    The earlier file is moved to any `aside`.
    """
    try:
        if is_stream(path):
            with expanded(path).open("ab") as stream:
                stream.writelines(encoded(content))
        else:
            _replace(_file_at(path), encoded(content), spare, aside)
    except InUseError:
        raise
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None


def encoded(content: bytes | str | Iterable[str]) -> Iterable[bytes]:
    pieces = [content] if isinstance(content, bytes | str) else content
    return (piece if isinstance(piece, bytes) else piece.encode() for piece in pieces)


def _replace(target: Path, data: Iterable[bytes], spare: Spare, aside: Path | None) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    newest = draft = target.with_name(f".{target.name[:64]}.{secrets.token_hex(4)}.tmp")
    beside = spare(target)
    try:
        with draft.open("xb") as file:
            file.writelines(data)
            file.flush()
            os.fsync(file.fileno())
        try:
            if beside.exists():  # By way of it, so that it is never older than the target.
                newest = move(draft, beside)
        except PermissionError:
            raise InUseError.of(beside, move(draft, unused_spare(target))) from None
        try:
            if aside:
                move(target, aside)
            move(newest, target)
        except PermissionError:
            raise InUseError.of(target, move(newest, beside)) from None
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path) -> Path:
    """Waits for a reader, such as a virus scanner or `train --seeds`, that is done in a moment."""
    deadline = time.monotonic() + _SECONDS_OF_PATIENCE
    while True:
        try:
            return source.replace(target)
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_SECONDS_BETWEEN_TRIES)


def _file_at(path: PathLike) -> Path:
    if os.path.basename(path) in ("", ".", ".."):  # noqa: PTH119 - A `Path` drops a last slash.
        raise StorageError(f"cannot write {path}: it is a folder's name, and not a file's")
    return Path(os.path.realpath(expanded(path)))


def is_stream(path: PathLike) -> bool:
    """A pipe, a device or a name for an open descriptor, which must never be replaced."""
    file = absolute(path)
    descriptor = str(file).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return descriptor or (file.exists() and not file.is_file())


def check_writable(path: PathLike) -> None:
    """Fail before a long job if its output could not be written after it."""
    if expanded(path).is_dir():
        raise StorageError(f"cannot write {path}: it is a folder")
    if not is_stream(path):
        target = _file_at(path)
        folder = next(filter(Path.exists, target.parents), Path(target.anchor))
        if not folder.is_dir():
            raise StorageError(f"cannot write {path}: {folder} is not a writable folder")
        # Only a try tells which names a file system takes, and what Windows permits.
        trial = folder / f".{secrets.token_hex(4)}"
        try:
            (trial / target.relative_to(folder)).mkdir(parents=True)
        except OSError as error:
            raise StorageError(f"cannot write {path}: {error.strerror}") from None
        finally:
            shutil.rmtree(trial, ignore_errors=True)
    elif not os.access(expanded(path), os.W_OK):
        raise StorageError(f"cannot write {path}: it is not open for writing")


def read_limited(path: PathLike, most_bytes: int) -> bytes:
    try:
        with expanded(path).open("rb") as file:
            chunks = []
            while most_bytes >= 0 and (chunk := file.read(2**20)):
                chunks.append(chunk)
                most_bytes -= len(chunk)
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    if most_bytes < 0:
        raise StorageError(f"{path} is too large to be such a file")
    return b"".join(chunks)
