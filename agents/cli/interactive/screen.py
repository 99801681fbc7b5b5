"""Showing games in a terminal of any width, and asking the person at it."""

import contextlib
import os
import shutil
import sys
import textwrap
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from pyramid_env import Game, Rules, TextStyle, View, render_text
from pyramid_env._support.errors import InputError

from ..._support.printable import printable

DRAW_WORDS = ("d", "draw", "redeal")
_CLEAR = "\x1b[H\x1b[J"
_GUTTER = 3
_LEAST_FOR_NOTES, _NOTE_INDENT = 32, 10


class NotedBoard(NamedTuple):
    title: str
    view: View
    marked: int | None
    notes: Sequence[str]


def fitting_style(boards: int = 1) -> TextStyle:
    roomy = boards * (TextStyle().width + _GUTTER) - _GUTTER
    return TextStyle.for_stream(compact=shutil.get_terminal_size().columns < roomy)


def draw(boards: Sequence[tuple[str, View]], marked: int | None = None) -> None:
    """Show titled games side by side, or one above another where they do not fit."""
    style = fitting_style(len(boards))
    columns = [
        [printable(title), *render_text(view, style, marked).splitlines()] for title, view in boards
    ]
    width = shutil.get_terminal_size().columns // len(boards)
    if len(boards) == 1 or width < style.width + 1:
        lines = [line for column in columns for line in (*column, "")]
    else:
        width = min(width, TextStyle().width + 2 * _GUTTER)
        rows = zip_longest(*columns, fillvalue="")
        lines = [line for row in rows for line in _side_by_side(row, width)] + [""]
    _show(lines)


def with_notes(noted: NotedBoard, style: TextStyle, columns: int) -> list[str]:
    """The lines of a game with its notes beside it, or under it where they do not fit."""
    title, view, marked, notes = noted
    board = render_text(view, style, marked).splitlines()
    indent = style.width + _GUTTER if columns >= style.width + _GUTTER + _LEAST_FOR_NOTES else 0
    hanging = (" " * _NOTE_INDENT * note.startswith((" ", ">")) for note in notes)
    wrapped = [
        line
        for note, hang in zip(notes, hanging, strict=True)
        for line in textwrap.wrap(note, columns - indent, subsequent_indent=hang)
    ]
    # The last lines of a board are words, and may be wider than its cards.
    rows = view.rules.rows if indent else 0
    beside = zip_longest(board[:rows], wrapped if indent else [], fillvalue="")
    lines = [(_padded(left, indent) + right).rstrip() for left, right in beside]
    return [printable(title), *lines, *board[rows:], *([] if indent else wrapped), ""]


def draw_with_notes(boards: Sequence[NotedBoard]) -> None:
    style, columns = fitting_style(), shutil.get_terminal_size().columns
    lines = [line for board in boards for line in with_notes(board, style, columns)]
    if len(boards) > 1:  # So that two fit a screen of 24 lines.
        lines = [line for line in lines if line and not line.startswith("Last:")]
    _show(lines)


def is_interactive() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def say(message: str) -> None:
    if message:
        print(textwrap.fill(printable(message), shutil.get_terminal_size().columns))


def with_overlap(help_text: str, rules: Rules) -> str:
    return help_text + " A card may pair with one that it alone covers." * rules.overlap


def refusal(error: InputError) -> str:
    return f"No: {error}. Type ? for help."


def is_quit(typed: str) -> bool:
    return typed.lower() in ("quit", "exit")  # A lone q is a Queen.


def check_legal(game: Game, action: int) -> None:
    if action not in game.legal_actions():
        raise InputError(game.view().why_illegal(action, fitting_style().name))


def ask(prompt: str) -> str | None:
    """A line from the user, or None at the end of input."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 - Importing it gives `input` its line editing.
    try:
        return input(prompt).strip()
    except EOFError:
        print()
        return None


def _show(lines: Sequence[str]) -> None:
    width = shutil.get_terminal_size().columns
    parts = (_wrapped(line, width) if line.startswith("Last:") else [line] for line in lines)
    print(_CLEAR * is_interactive() + "\n".join(chain(*parts)), flush=True)


def _wrapped(line: str, width: int) -> list[str]:
    """Words that do not fit go on below. Cards always fit, and keep their colours."""
    return [line] if _width_of(line) <= width else [*map(str, Text(line).wrap(Console(), width))]


def _side_by_side(cells: Sequence[str], width: int) -> list[str]:
    rows = zip_longest(*(_wrapped(cell, width - 1) for cell in cells), fillvalue="")
    return ["".join(_padded(cell, width) for cell in row).rstrip() for row in rows]


def _padded(line: str, width: int) -> str:
    return line + " " * (width - _width_of(line))


def _width_of(line: str) -> int:
    return Text.from_ansi(line).cell_len
