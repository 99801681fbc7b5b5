"""What every figure shares: its file formats, its colours, and labels that stay off the data."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure, FigureBase

from pyramid_env._support.errors import InputError

from .files import PathLike
from .printable import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREEDY_LINE: dict[str, Any] = {"color": "grey", "linestyle": "--", "linewidth": 1}
CEILING_LINE: dict[str, Any] = {"color": "black", "linestyle": ":", "linewidth": 1.2}
WIDTH_INCHES = 7
INCHES_FOR_A_LINE = 0.2

_LABEL_WIDTH = 24
_PRINT_DPI = 200
# With no date in it, the same figure is the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
}
# Publishers refuse matplotlib's usual Type 3 fonts. In an SVG, text stays text.
_SETTINGS: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "pyramid-env"}


def figure_format(path: PathLike) -> str:
    """The format that a path's suffix asks for; PNG if it has none."""
    suffix = Path(path).suffix.lower().removeprefix(".") or "png"
    if suffix not in _METADATA:
        raise InputError(f"cannot write {path}: a figure's name ends in .png, .pdf or .svg")
    return suffix


def figure_bytes(figure: Figure, file_format: str, dpi: int = _PRINT_DPI) -> bytes:
    file = io.BytesIO()
    with matplotlib.rc_context(_SETTINGS):
        figure.savefig(file, format=file_format, dpi=dpi, metadata=_METADATA[file_format])
    return file.getvalue()


def wrapped(name: str) -> str:
    return textwrap.fill(printable(name), _LABEL_WIDTH)


def add_legend(figure: FigureBase, items: Sequence[tuple[Any, str]], beside: bool = False) -> None:
    """A legend for (artist, label) pairs, under the axes or beside them, where it hides nothing."""
    legend = figure.legend(
        [artist for artist, _ in items],
        [""] * len(items),
        loc="outside right center" if beside else "outside lower center",
        ncols=1 if beside else len(items),
        frameon=False,
    )
    # Given as labels, "_a" could be dropped and "$a$" read as a formula.
    for text, (_, label) in zip(legend.get_texts(), items, strict=True):
        text.set(text=label, parse_math=False)
