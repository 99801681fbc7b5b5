"""The `pyramid` command. Each command's module loads its heavy parts only once it runs."""

import contextlib
import importlib
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from pyramid_env._support.errors import InputError
from pyramid_env._support.terminal import enable_ansi

from .console import discard, is_closed_pipe, report, report_error
from .signals import as_interrupts

COMMANDS = {
    "train": "train an agent, and compare it with greedy",
    "evaluate": "compare agents on the same deals",
    "suite": "give agents one score over four fixed games",
    "plot": "draw the learning curves of many runs",
    "solve": "find out whether deals can be won, and how",
    "advise": "give the odds of each move in a game of your own",
    "watch": "show an agent playing",
    "play": "play a game yourself",
}
AGENT_FAILED, BAD_INPUT = 1, 2
_SIGNALLED, _PIPE_CLOSED = 128, 141  # A shell reports a signal as 128 plus its number.


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    _prepare_streams()
    with as_interrupts(), warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
            sys.stdout.flush()
        except KeyboardInterrupt as stop:
            report("interrupted")
            return _SIGNALLED + next(iter(stop.args), signal.SIGINT)
        except (InputError, OSError, MemoryError) as error:
            if is_closed_pipe(error):
                return _PIPE_CLOSED
            report_error(error)
            return AGENT_FAILED if isinstance(error, ChildProcessError) else BAD_INPUT
        finally:
            _flush_or_discard_output()
    return status


def _prepare_streams() -> None:
    """A name may hold what a terminal cannot encode, and what is typed may not be text."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed before we started.
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115 - It stays open.
        stream = getattr(sys, name)
        if hasattr(stream, "reconfigure"):
            with contextlib.suppress(OSError):  # Too late for an input that has been read from.
                stream.reconfigure(errors="backslashreplace")
    enable_ansi()  # Tables and help have ANSI codes too.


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
        raise InputError(f"there is no command {command!r}; there are {', '.join(COMMANDS)}")
    return 0


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    report(f"warning: {message}")


def _flush_or_discard_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        discard(sys.stdout)
