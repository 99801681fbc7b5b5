"""A run's learning curve."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from .checkpoints import Validation
from .config import Config


def curve_png(config: Config, validations: Sequence[Validation], greedy_rate: float) -> bytes:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    steps, rates = [point.steps for point in validations], [point.win_rate for point in validations]
    axes.plot(steps, rates, marker="o", markersize=3, label=config.algo)
    axes.axhline(greedy_rate, color="grey", linestyle="--", label="greedy")
    axes.set_title(f"{config.algo}, {config.rules.name}")
    axes.set_xlabel("decisions")
    axes.set_ylabel(f"wins on {config.validation_deals:,} validation deals")
    axes.set_xlim(0, max([config.steps, *steps]))
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
