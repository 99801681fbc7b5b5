"""Games as an animation."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from pyramid_env import View, render_image

Film = tuple[str, Sequence[View]]  # A player's name, and the table after each move.

_LAST_FRAME_SECONDS = 3
_CAPTION_HEIGHT, _FONT_SIZE, _GAP = 32, 18, 4
_FONT = ImageFont.load_default(_FONT_SIZE)


def gif_of(films: Sequence[Film], seconds_per_move: float) -> bytes:
    """Several games stand side by side under their names, and one that has ended waits."""
    first, *rest = (
        _beside([(name, views[min(move, len(views) - 1)]) for name, views in films])
        for move in range(max(len(views) for _, views in films))
    )
    durations = [1000 * seconds_per_move] * len(rest) + [1000 * _LAST_FRAME_SECONDS]
    gif = io.BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return gif.getvalue()


def _beside(tables: Sequence[tuple[str, View]]) -> Image.Image:
    images = [render_image(view) for _, view in tables]
    if len(images) == 1:
        return images[0]
    width, height = images[0].size
    frame = Image.new("RGB", (len(images) * (width + _GAP) - _GAP, _CAPTION_HEIGHT + height))
    for column, ((name, _), image) in enumerate(zip(tables, images, strict=True)):
        caption = Image.new("RGB", (width, _CAPTION_HEIGHT))  # It cuts a long name short.
        ImageDraw.Draw(caption).text((2 * _GAP, _CAPTION_HEIGHT / 2), name, font=_FONT, anchor="lm")
        frame.paste(caption, (column * (width + _GAP), 0))
        frame.paste(image, (column * (width + _GAP), _CAPTION_HEIGHT))
    return frame
