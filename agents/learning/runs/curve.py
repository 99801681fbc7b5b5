"""How a learning curve is drawn, and a run's own as CSV and as a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter
from numpy.typing import NDArray

from ..._support import figures
from ..config import Config
from .progress import Validation

_MARKER_SPACING = 0.1
_MOST_STEP_TICKS = 6
_MOST_COLUMNS = 3
_SCREEN_DPI = 100

# A run's config, its validations, and greedy's win rate on the same deals.
Curve = tuple[Config, Sequence[Validation], float]


def curve_csv(validations: Sequence[Validation]) -> str:
    columns = [name for name, value in vars(validations[0]).items() if value is not None]
    rows = [columns, *([str(getattr(point, name)) for name in columns] for point in validations)]
    return "".join(",".join(row) + "\n" for row in rows)


def curves_png(curves: Sequence[Curve]) -> bytes:
    return figures.figure_bytes(curves_figure(curves), "png", _SCREEN_DPI)


def curves_figure(curves: Sequence[Curve]) -> Figure:
    """A panel for each run."""
    columns, rows = min(len(curves), _MOST_COLUMNS), -(-len(curves) // _MOST_COLUMNS)
    figure = Figure(figsize=(4.8 * columns, 3.4 * rows), layout="constrained")
    for number, curve in enumerate(curves, 1):
        _draw_run(figure.add_subplot(rows, columns, number), *curve)
    figures.add_legend(figure, [(line, str(line.get_label())) for line in figure.axes[0].lines])
    return figure


def draw_curve(
    axes: Axes, steps: NDArray[Any], rates: NDArray[Any], name: str, colour: str, marker: str
) -> Line2D:
    (line,) = axes.plot(
        steps,
        rates,
        color=colour,
        marker=marker,
        markersize=3.5,
        markevery=_MARKER_SPACING if len(steps) > 1 / _MARKER_SPACING else None,
        clip_on=False,
        label=name,
    )
    return line


def frame_curves(axes: Axes, title: str, last_step: int) -> None:
    """Give the axes their title, limits and labels, once every line is drawn."""
    axes.set_title(title, fontsize="medium", wrap=True)
    axes.set_xlim(0, max(1, last_step))
    axes.set_ylim(0, 1.05 * max(axes.dataLim.ymax, 0.001))
    axes.set_xlabel("training steps")
    axes.set_ylabel("validation deals won")
    axes.locator_params("x", nbins=_MOST_STEP_TICKS, integer=True)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def _draw_run(
    axes: Axes, config: Config, validations: Sequence[Validation], greedy_rate: float
) -> None:
    steps = np.array([point.steps for point in validations])
    rates = np.array([point.win_rate for point in validations])
    draw_curve(axes, steps, rates, "the run", figures.COLOURS[0], "o")
    if config.has_gap:
        rates = np.array([point.train_win_rate for point in validations])
        draw_curve(axes, steps, rates, "on training deals", figures.COLOURS[1], "s")
    axes.axhline(greedy_rate, label="greedy", **figures.GREEDY_LINE)
    learner = f"{config.algo} ({config.network['policy']})"
    title = f"{learner}, {config.rules.name}, on {config.validation_deals:,} deals"
    frame_curves(axes, title, max([config.steps, *steps]))
