"""A run's own learning curve, as CSV and as a picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from .._support import figures
from .config import Config

if TYPE_CHECKING:  # Reading a curve does not need torch.
    from .checkpoints import Validation

CSV_HEADER = "steps,seconds,win_rate"
_MOST_COLUMNS = 3
_SCREEN_DPI = 100

# A run's config, its validations, and greedy's win rate on the same deals.
Curve = tuple[Config, Sequence["Validation"], float]


def curve_csv(validations: Sequence["Validation"]) -> str:
    rows = (f"{point.steps},{point.seconds},{point.win_rate}" for point in validations)
    return "\n".join([CSV_HEADER, *rows, ""])


def curves_png(curves: Sequence[Curve]) -> bytes:
    return figures.figure_bytes(curves_figure(curves), "png", _SCREEN_DPI)


def curves_figure(curves: Sequence[Curve]) -> Figure:
    """A panel for each run."""
    columns, rows = min(len(curves), _MOST_COLUMNS), -(-len(curves) // _MOST_COLUMNS)
    figure = Figure(figsize=(4.8 * columns, 3.4 * rows), layout="constrained")
    for number, curve in enumerate(curves, 1):
        _draw(figure.add_subplot(rows, columns, number), *curve)
    figures.add_legend(figure, list(zip(figure.axes[0].lines, ["the run", "greedy"], strict=True)))
    return figure


def _draw(
    axes: Axes, config: Config, validations: Sequence["Validation"], greedy_rate: float
) -> None:
    steps, rates = [point.steps for point in validations], [point.win_rate for point in validations]
    axes.plot(steps, rates, marker="o", markersize=3, color=figures.COLOURS[0], clip_on=False)
    axes.axhline(greedy_rate, **figures.GREEDY_LINE)
    policy = config.network["policy"]
    learner = f"{config.algo} ({policy})" if policy else config.algo
    axes.set_title(f"{learner}, {config.rules.name}", wrap=True)
    axes.set_xlabel("training steps")
    axes.set_ylabel(f"wins on {config.validation_deals:,} validation deals")
    axes.set_xlim(0, max([config.steps, *steps]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
