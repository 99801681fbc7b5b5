"""Talking to the terminal. Results go to standard output, and all else to standard error."""

import contextlib
import errno
import functools
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

from .._support.printable import printable
from ..user_code import UserCodeError

STANDARD_STREAM = "-"
_SECONDS_BETWEEN_LINES = 10

# Called with a few words on the state of things, how much is done, and out of how much.
ShowProgress = Callable[[str, int, int], None]


def report(message: str) -> None:
    try:
        print(printable(message), file=sys.stderr)
    except OSError:  # The work goes on, though standard error is closed.
        discard(sys.stderr)


def report_error(error: Exception) -> None:
    """Say the cause, after showing where a user's own code raised, if it did."""
    for line in error.traceback_lines() if isinstance(error, UserCodeError) else ():
        report(line)
    report(f"error: {_cause(error)}")


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or "out of memory"


def is_closed_pipe(error: Exception) -> bool:
    """Windows says only that an argument is invalid, and names no file."""
    is_bare = str(error) == str(OSError(errno.EINVAL, os.strerror(errno.EINVAL)))
    return isinstance(error, BrokenPipeError) or (is_bare and sys.platform == "win32")


def discard(stream: TextIO) -> None:
    """Send a broken stream nowhere, or Python fails again when it flushes at exit."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def show(renderable: Any) -> None:
    from rich.console import Console

    from ..evaluation.reports.tables import PIPE_WIDTH

    console = Console(width=None if sys.stdout.isatty() else PIPE_WIDTH, highlight=False)
    with console.capture() as captured:
        console.print(renderable)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n", flush=True)


@contextlib.contextmanager
def progress() -> Iterator[ShowProgress]:
    """A bar on a terminal. Elsewhere a line now and then, once the work has taken a while."""
    with many_progresses() as progress_of:
        yield progress_of("")


@contextlib.contextmanager
def many_progresses() -> Iterator[Callable[[str], ShowProgress]]:
    """As `progress`, with a bar of its own for each name."""
    if not sys.stderr.isatty():
        yield functools.cache(lambda _: _progress_lines())
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:

        @functools.cache
        def progress_of(_: str) -> ShowProgress:
            task = bar.add_task("starting", total=None)
            return lambda words, done, total: bar.update(
                task, completed=done, total=total, description=printable(words)
            )

        yield progress_of


def _progress_lines() -> ShowProgress:
    shown_at, shown = time.monotonic(), ("", 0)

    def show_line(words: str, done: int, total: int) -> None:
        nonlocal shown_at, shown
        if time.monotonic() - shown_at >= _SECONDS_BETWEEN_LINES and (words, done) != shown:
            shown_at, shown = time.monotonic(), (words, done)
            report(f"{min(done / total, 1):4.0%} {words}")

    return show_line
