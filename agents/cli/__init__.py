"""The `pyramid` command. Each command's module loads its heavy parts only once it runs."""

import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import metadata
from typing import Any

from .console import report, report_traceback

COMMANDS = {
    "train": "train an agent, and compare it with greedy",
    "evaluate": "compare agents on the same deals",
    "plot": "draw the learning curves of many runs",
    "solve": "find out whether deals can be won, and how",
    "advise": "give the odds of each move in a game of your own",
    "watch": "show an agent playing",
    "play": "play a game yourself",
}
AGENT_FAILED, BAD_INPUT = 1, 2
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # As a shell reports SIGINT and SIGPIPE.


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # A name may hold what a terminal cannot encode.
            stream.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        report("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except (ValueError, OSError, MemoryError) as error:
        report_traceback(error)
        report(f"error: {_cause(error)}")
        if isinstance(error, OSError):
            _flush_or_discard_output()
        return BAD_INPUT
    return status


def _dispatch(arguments: list[str]) -> int:
    command, *rest = arguments or ["--help"]
    if command in COMMANDS:
        status: int = importlib.import_module(f".{command}", __name__).main(rest)
        return status
    if command == "--version":
        print(metadata.version("pyramid-env"))
    elif command in ("-h", "--help"):
        print("usage: pyramid COMMAND [OPTIONS]\n")
        print(*(f"  {name:<10}{purpose}" for name, purpose in COMMANDS.items()), sep="\n")
        print("\n`pyramid COMMAND --help` lists a command's options.")
    else:
        raise ValueError(f"there is no command {command!r}; there are {', '.join(COMMANDS)}")
    return 0


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or "out of memory"


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    report(f"warning: {message}")


def _flush_or_discard_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()


def _discard_output() -> None:
    """Otherwise Python fails again, with a traceback, when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
