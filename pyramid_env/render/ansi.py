"""A game as text for a terminal."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, TextIO

from .._support.terminal import enable_ansi
from ..actions import DRAW
from ..cards import NO_CARD, SUIT_SYMBOLS, card_text, is_red
from ..layout import ROWS, STOCK_SLOT, WASTE_SLOT, position_at
from ..numbering import STOCK_TOP, WASTE_TOP

if TYPE_CHECKING:  # A view shows itself with these.
    from .view import View

_RESET, _BOLD, _DIM, _RED = "\x1b[0m", "\x1b[1m", "\x1b[2m", "\x1b[31m"
_REVERSE = "\x1b[7m"
_GAP_SYMBOL = "·"


@dataclass(frozen=True)
class TextStyle:
    """How to write cards.

    Attributes:
        colour: Use ANSI colours.
        symbols: Write suits as symbols and not as letters.
        compact: Fit the pyramid in 28 columns and not 42, with T for ten.
    """

    colour: bool = False
    symbols: bool = True
    compact: bool = False

    @classmethod
    def for_stream(cls, stream: TextIO | None = None, compact: bool = False) -> TextStyle:
        """What a stream wants and can encode; standard output by default."""
        stream = stream or sys.stdout
        return cls(_wants_colour(stream), _can_encode(stream, SUIT_SYMBOLS + _GAP_SYMBOL), compact)

    @property
    def cell_width(self) -> int:
        """The columns that one card takes."""
        return 4 if self.compact else 6

    @property
    def width(self) -> int:
        """The columns that a full pyramid takes."""
        return ROWS * self.cell_width

    def name(self, card: int) -> str:
        """A card as text in this style."""
        return card_text(card, symbols=self.symbols, ten="T" if self.compact else "10")


def render_text(view: View, style: TextStyle | None = None, marked: int | None = None) -> str:
    """The pyramid, the piles and the last move. Playable cards stand in brackets.

    The cards of a `marked` action stand between `>` and `<`, as does the stock for a draw.
    """
    style = style or TextStyle.for_stream()
    if style.colour:
        enable_ansi()
    places = () if marked is None else view._places_of(marked)
    lines = [_pyramid_row(view, row, style, places) for row in range(view.rules.rows)]
    lines += ["", _piles(view, style, places, marked == DRAW), progress_text(view)]
    if view.last_move:
        lines.append(f"Last: {view.last_move.words(style.name)}")
    if view.over:
        lines.append(ending_text(view))
    return "\n".join(line.rstrip() for line in lines)


def progress_text(view: View) -> str:
    return (
        f"Pass {view.pass_number} of {view.rules.passes}   "
        f"Cleared {view.cards_cleared}/{view.rules.cards_to_clear}"
    )


def ending_text(view: View) -> str:
    return "Won!" if view.won else "Lost."


def _pyramid_row(view: View, row: int, style: TextStyle, marked: tuple[int, ...]) -> str:
    indent = " " * ((view.rules.rows - 1 - row) * style.cell_width // 2)
    positions = (position_at(row, column) for column in range(row + 1))
    return indent + "".join(
        _cell(view.pyramid[at], at in view.exposed, at in marked, style) for at in positions
    )


def _piles(view: View, style: TextStyle, marked: tuple[int, ...], draws: bool) -> str:
    stock = f"Stock {view.stock_count:<2} "
    if draws:
        stock = _painted(f">{stock.strip()}<", _BOLD + _REVERSE, style)
    if view.rules.open_stock:
        stock += _cell(view.slots[STOCK_SLOT], True, STOCK_TOP in marked, style)
    waste = f"Waste {view.waste_count:<2} "
    waste += _cell(view.slots[WASTE_SLOT], True, WASTE_TOP in marked, style)
    return stock + ("" if style.compact else "  ") + " " + waste


def _cell(card: int, playable: bool, marked: bool, style: TextStyle) -> str:
    if card == NO_CARD:
        text, codes = "  " + (_GAP_SYMBOL if style.symbols else "."), _DIM
    else:
        name = style.name(card).rjust(2)
        text = f"[{name}]" if playable else f" {name}"
        codes = (_BOLD if playable or marked else _DIM) + (_RED if is_red(card) else "")
        if marked:
            text, codes = f">{name}<", codes + _REVERSE
    return _painted(text, codes, style) + " " * (style.cell_width - len(text))


def _painted(text: str, codes: str, style: TextStyle) -> str:
    return f"{codes}{text}{_RESET}" if style.colour else text


def _wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return hasattr(stream, "isatty") and stream.isatty()


def _can_encode(stream: TextIO, text: str) -> bool:
    try:
        text.encode(getattr(stream, "encoding", None) or "utf-8")
    except (UnicodeEncodeError, LookupError):
        return False
    return True
