"""A command's outputs: checked before the work, and each written whatever befalls the others."""

import atexit
import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pyramid_env._support.errors import InputError

from .._support.files import (
    PathLike,
    check_writable,
    encoded,
    expanded,
    with_home,
    write_atomically,
)
from .console import STANDARD_STREAM, is_closed_pipe, report_error

_STDOUT, _STDERR = 1, 2


class OutputPath:
    """A path as it was typed, fixed at once, since an agent's code may change folder."""

    def __init__(self, typed: str) -> None:
        self._typed, self.is_stdout = typed, typed == STANDARD_STREAM
        # As text, since a `Path` drops the last slash of a folder's name.
        self._absolute = os.path.join(Path.cwd(), with_home(typed))  # noqa: PTH118

    def __fspath__(self) -> str:
        return self._absolute

    def __str__(self) -> str:
        return self._typed


def check_outputs(*paths: OutputPath | None, inputs: Iterable[PathLike | None] = ()) -> bool:
    """Refuse outputs that cannot be written, before the work. True if one is standard output."""
    given = [path for path in paths if path is not None]
    targets = [Path(os.path.realpath(path)) for path in given]
    sources = [Path(os.path.realpath(expanded(path))) for path in inputs if path]
    for path, target in zip(given, targets, strict=True):
        if not path.is_stdout:
            check_writable(path)
            if target in sources and target.is_file():
                raise InputError(f"{path} is read by this command, so it cannot be this output")
        if sum(other.is_relative_to(target) for other in targets) > 1:
            raise InputError(f"two outputs would go to {path}")
    return any(path.is_stdout for path in given)


def write_output(path: OutputPath, content: bytes | str | Iterable[str]) -> None:
    if not path.is_stdout:
        write_atomically(path, content)
        return
    sys.stdout.buffer.writelines(encoded(content))  # As in a file, whatever the code page.
    sys.stdout.flush()


def write_all(writers: Iterable[Callable[[], object]]) -> None:
    """Call each, though another fails. Then raise the gravest failure."""
    failures: list[Exception] = []
    for write in writers:
        try:
            write()
        except Exception as error:
            failures.append(error)
    failures.sort(key=lambda e: (is_closed_pipe(e), isinstance(e, OSError)))
    for other in failures[1:]:
        if not is_closed_pipe(other):
            report_error(other)
    if failures:
        raise failures[0]


@contextlib.contextmanager
def prints_diverted() -> Iterator[None]:
    """Send to standard error whatever an agent prints, be it from Python, C or a child process."""
    sys.stdout.flush()
    kept = os.dup(_STDOUT)
    try:
        os.dup2(_STDERR, _STDOUT)
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os.dup2(kept, _STDOUT)
        os.close(kept)
        # C's buffers and agents' exit handlers have their say last. The latest handler runs first.
        atexit.unregister(_divert_for_good)
        atexit.register(_divert_for_good)


def _divert_for_good() -> None:
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
        os.dup2(_STDERR, _STDOUT)
