"""A game as a picture. Suits are drawn as shapes and the font is Pillow's own, so it needs no
display and no installed font."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw, ImageFont

from ..cards import (
    CLUBS,
    DIAMONDS,
    HEARTS,
    NO_CARD,
    NO_SUIT,
    card_text,
    is_red,
    rank_of,
    suit_of,
)
from ..layout import LANE_OF, ROW_OF, ROWS, STOCK_SLOT, WASTE_SLOT
from .ansi import TextStyle, ending_text, progress_text

if TYPE_CHECKING:  # A view shows itself with these.
    from .view import View

WIDTH, HEIGHT = 528, 432  # For seven rows.
_LEAST_WIDTH = 432  # Room for the piles and the longest move.
_BLOCK = 16  # Video encoders want each side to be a multiple of this.
_CARD_WIDTH, _CARD_HEIGHT = 64, 88
_COLUMN_PITCH, _ROW_PITCH = 72, 44
_MARGIN = 16
_CORNER_PIP, _LARGE_PIP = (49, 19, 9), (32, 62, 17)  # Centre and radius.
_OVERSAMPLE = 4  # Cards are drawn large and scaled down, for smooth edges.

_FELT, _EMPTY_PILE, _TEXT, _ENDING = "#1d6b45", "#3f8f68", "#f2f2e9", "#ffd75e"
_PLAYABLE, _COVERED, _BACK, _EDGE = "#ffffff", "#c3c9c5", "#2d4f9e", "#22302a"
_RED, _BLACK = "#c81e28", "#15151a"

Points = list[tuple[float, float]]


def render_image(view: View) -> Image.Image:
    """The table as an RGB image: `WIDTH` by `HEIGHT`, or less for fewer rows.

    Covered cards are shaded.
    """
    rows = view.rules.rows
    width = _whole_blocks(max(WIDTH - (ROWS - rows) * _COLUMN_PITCH, _LEAST_WIDTH))
    height = _whole_blocks(HEIGHT - (ROWS - rows) * _ROW_PITCH)
    image = Image.new("RGB", (width, height), _FELT)
    for position, card in enumerate(view.pyramid):
        if card != NO_CARD:
            from_middle = LANE_OF[position] - ROW_OF[position] / 2
            corner = (
                int((width - _CARD_WIDTH) / 2 + from_middle * _COLUMN_PITCH),
                int(_MARGIN + ROW_OF[position] * _ROW_PITCH),
            )
            _place(image, _face(card, position in view.exposed), corner)
    _draw_pile(image, _MARGIN, "Stock", view.stock_count, view.slots[STOCK_SLOT])
    _draw_pile(
        image, width - _MARGIN - _CARD_WIDTH, "Waste", view.waste_count, view.slots[WASTE_SLOT]
    )
    pen = ImageDraw.Draw(image)
    pen.text((_MARGIN, height - 52), progress_text(view), _TEXT, _font(16))
    if view.last_move:
        words = view.last_move.words(TextStyle(symbols=False).name)
        pen.text((_MARGIN, height - 28), f"Last: {words}", _TEXT, _font(15))
    if view.over:
        pen.text((width - _MARGIN, height - 56), ending_text(view), _ENDING, _font(24), "ra")
    return image


def _whole_blocks(pixels: int) -> int:
    return math.ceil(pixels / _BLOCK) * _BLOCK


def _draw_pile(image: Image.Image, left: int, name: str, count: int, top: int) -> None:
    picture = _face(top, True) if top != NO_CARD else _back() if count else _outline()
    _place(image, picture, (left, _MARGIN))
    below = (left + _CARD_WIDTH // 2, _MARGIN + _CARD_HEIGHT + 6)
    ImageDraw.Draw(image).text(below, f"{name} {count}", _TEXT, _font(14), "ma")


def _place(image: Image.Image, card: Image.Image, corner: tuple[int, int]) -> None:
    image.paste(card, corner, card)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _blank(fill: str | None, edge: str) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    card = Image.new("RGBA", (_CARD_WIDTH * _OVERSAMPLE, _CARD_HEIGHT * _OVERSAMPLE))
    pen = ImageDraw.Draw(card)
    pen.rounded_rectangle(
        (0, 0, card.width - 1, card.height - 1), 6 * _OVERSAMPLE, fill, edge, _OVERSAMPLE
    )
    return card, pen


@functools.cache
def _outline() -> Image.Image:
    return _blank(None, _EMPTY_PILE)[0].reduce(_OVERSAMPLE)


@functools.cache
def _back() -> Image.Image:
    card, pen = _blank(_PLAYABLE, _EDGE)
    inset = 5 * _OVERSAMPLE
    pen.rounded_rectangle((inset, inset, card.width - inset, card.height - inset), inset, _BACK)
    return card.reduce(_OVERSAMPLE)


@functools.cache
def _face(card: int, playable: bool) -> Image.Image:
    picture, pen = _blank(_PLAYABLE if playable else _COVERED, _EDGE)
    ink, rank = _RED if is_red(card) else _BLACK, card_text(rank_of(card), ten="10")
    pen.text((6 * _OVERSAMPLE, 3 * _OVERSAMPLE), rank, ink, _font(25 * _OVERSAMPLE), stroke_width=2)
    if suit_of(card) != NO_SUIT:
        # A covered card's large pip would show through the gaps between its neighbours.
        for x, y, radius in (_CORNER_PIP, _LARGE_PIP) if playable else (_CORNER_PIP,):
            for shape in _suit_shapes(suit_of(card)):
                points = [
                    ((x + dx * radius) * _OVERSAMPLE, (y + dy * radius) * _OVERSAMPLE)
                    for dx, dy in shape
                ]
                pen.polygon(points, ink)
    return picture.reduce(_OVERSAMPLE)


def _suit_shapes(suit: int) -> list[Points]:
    """Polygons within the square from -1 to 1, with y running down."""
    stem = [(0.0, 0.0), (0.32, 1.0), (-0.32, 1.0)]
    if suit == DIAMONDS:
        return [[(0, -1), (0.78, 0), (0, 1), (-0.78, 0)]]
    if suit == CLUBS:
        leaves = ((0, -0.54, 0.44), (-0.5, 0.2, 0.44), (0.5, 0.2, 0.44), (0, 0, 0.25))
        return [stem, *(_circle(*leaf) for leaf in leaves)]
    heart = [
        _circle(-0.46, -0.42, 0.5),
        _circle(0.46, -0.42, 0.5),
        [(-0.86, -0.12), (0, -0.42), (0.86, -0.12), (0, 1)],
    ]
    if suit == HEARTS:
        return heart
    return [stem, *([(0.92 * x, -0.85 * y - 0.15) for x, y in shape] for shape in heart)]


def _circle(x: float, y: float, radius: float) -> Points:
    angles = (math.tau * step / 32 for step in range(32))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]
