"""Talking to the terminal. Results go to standard output, and all else to standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from .._support.text import printable
from .._support.tracebacks import UserCodeError

STANDARD_STREAM = "-"
_SECONDS_BETWEEN_LINES = 10

# Called with a few words on the state of things, how much is done, and out of how much.
ShowProgress = Callable[[str, int, int], None]


def report(message: str) -> None:
    print(printable(message), file=sys.stderr)


def report_traceback(error: Exception) -> None:
    """Show where a user's own code raised, if that is the cause."""
    for line in error.traceback_lines() if isinstance(error, UserCodeError) else ():
        report(line)


def show(renderable: Any) -> None:
    from rich.console import Console

    # A pipe has no width, so nothing is folded to fit one.
    console = Console(width=None if sys.stdout.isatty() else 1000, highlight=False)
    with console.capture() as captured:
        console.print(renderable)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n")


def write_output(path: str, content: bytes | str | Iterable[str]) -> None:
    from .._support.storage import write_atomically

    if path != STANDARD_STREAM:
        write_atomically(path, content)
    elif isinstance(content, bytes):
        sys.stdout.buffer.write(content)
    else:
        sys.stdout.writelines([content] if isinstance(content, str) else content)


def check_outputs(*paths: str | None) -> bool:
    """Refuse outputs that cannot be written, before the work. True if one is standard output."""
    from .._support.storage import check_writable

    given = [path for path in paths if path is not None]
    targets = [Path(path).resolve() for path in given]
    for path, target in zip(given, targets, strict=True):
        if targets.count(target) > 1:
            raise ValueError(f"two outputs would go to {path}")
        if path != STANDARD_STREAM:
            check_writable(path)
    return STANDARD_STREAM in given


@contextlib.contextmanager
def progress() -> Iterator[ShowProgress]:
    """A bar on a terminal. Elsewhere a line now and then, once the work has taken a while."""
    if not sys.stderr.isatty():
        yield _progress_lines()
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
        task = bar.add_task("starting", total=None)
        yield lambda words, done, total: bar.update(
            task, completed=done, total=total, description=printable(words)
        )


def _progress_lines() -> ShowProgress:
    shown_at = time.monotonic()

    def show_line(words: str, done: int, total: int) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= _SECONDS_BETWEEN_LINES:
            shown_at = time.monotonic()
            report(f"{min(done / total, 1):4.0%} {words}")

    return show_line
