"""Gymnasium's render modes."""

from typing import Any

import numpy as np

from .._support.checks import check_choice
from ..render.ansi import render_text
from ..render.view import View

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 2


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else check_choice("render_mode", mode, RENDER_MODES)


def render_view(view: View, mode: str | None) -> Any:
    if mode == "ansi":
        return render_text(view)
    if mode == "rgb_array":
        from ..render.image import render_image  # Pillow loads only for those who draw.

        return np.array(render_image(view))
    if mode == "human":
        print(render_text(view), end="\n\n")
    return None
