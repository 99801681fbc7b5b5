"""A result as a chart of win rates, with their intervals and the ceiling."""

import io
import textwrap

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .._support.text import printable
from .reports import title
from .results import GroupScore, Result, Score

_LABEL_WIDTH = 30


def chart_png(result: Result) -> bytes:
    """A PNG of the win rates, with their intervals and any ceiling."""
    scores: list[Score | GroupScore] = [result[e.name] for e in result.finished if not e.is_oracle]
    scores += result.groups
    figure = Figure(figsize=(7, 1.4 + 0.35 * len(scores)), layout="constrained")
    axes = figure.subplots()
    for row, score in enumerate(scores):
        colour = "grey" if score.name == result.baseline else "tab:blue"
        axes.barh(row, score.win_rate, height=0.6, color=colour, alpha=0.75)
        axes.plot(score.ci95, [row, row], color="black", marker="|")
        axes.annotate(
            f"{score.win_rate:.2%}",
            (score.ci95[1], row),
            (5, 0),
            textcoords="offset points",
            va="center",
        )
    if result.oracle:
        ceiling = result[result.oracle.name]
        axes.axvspan(*ceiling.ci95, color="tab:red", alpha=0.15)
        axes.axvline(ceiling.win_rate, color="tab:red", label=f"ceiling, {ceiling.win_rate:.2%}")
        figure.legend(loc="outside lower right", frameon=False)
    labels = [textwrap.fill(printable(score.name), _LABEL_WIDTH) for score in scores]
    axes.set_yticks(range(len(scores)), labels, parse_math=False)
    axes.invert_yaxis()
    axes.set_xlim(0, 1.15 * axes.get_xlim()[1])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("deals won, with 95% intervals")
    axes.set_title(title(result))
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
