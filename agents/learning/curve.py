"""Learning curves."""

import io
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from .checkpoints import Validation
from .config import Config

_MOST_COLUMNS = 3

# A run's config, its validations, and greedy's win rate on the same deals.
Curve = tuple[Config, Sequence[Validation], float]


def curves_png(curves: Sequence[Curve]) -> bytes:
    columns, rows = min(len(curves), _MOST_COLUMNS), -(-len(curves) // _MOST_COLUMNS)
    figure = Figure(figsize=(4.8 * columns, 3.4 * rows), layout="constrained")
    for number, curve in enumerate(curves, 1):
        _draw(figure.add_subplot(rows, columns, number), *curve)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100)
    return png.getvalue()


def _draw(
    axes: Axes, config: Config, validations: Sequence[Validation], greedy_rate: float
) -> None:
    steps, rates = [point.steps for point in validations], [point.win_rate for point in validations]
    axes.plot(steps, rates, marker="o", markersize=3, label=config.algo, clip_on=False)
    axes.axhline(greedy_rate, color="grey", linestyle="--", label="greedy")
    axes.set_title(f"{config.algo}, {config.rules.name}")
    axes.set_xlabel("decisions")
    axes.set_ylabel(f"wins on {config.validation_deals:,} validation deals")
    axes.set_xlim(0, max([config.steps, *steps]))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend(loc="center right")
