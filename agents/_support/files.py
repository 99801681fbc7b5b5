"""Users' paths: files are written whole or not at all, and read up to a limit."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from pyramid_env._support.errors import InputError

PathLike = str | os.PathLike[str]


class StorageError(InputError):
    """A file that is missing, damaged, of another kind, or from a newer release."""


class UnavailableError(InputError):
    """There is no such agent, or none for these rules."""


def expanded(path: PathLike) -> Path:
    """With `~` as the home folder. `Path.expanduser` would fail on a name such as `~old.py`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def absolute(path: PathLike) -> Path:
    return expanded(path).absolute()


def write_atomically(path: PathLike, content: bytes | str | Iterable[str]) -> None:
    pieces = [content] if isinstance(content, bytes | str) else content
    data = (piece if isinstance(piece, bytes) else piece.encode() for piece in pieces)
    try:
        if is_stream(path):
            with expanded(path).open("ab") as stream:
                stream.writelines(data)
        else:
            _replace(_file_at(path), data)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None


def _replace(target: Path, data: Iterable[bytes]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:64]}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            file.writelines(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise StorageError(f"cannot write {path}: {folder} is not a writable folder")
        for name in target.relative_to(folder).parts:
            (folder / name).exists()  # It raises if the name is too long.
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
