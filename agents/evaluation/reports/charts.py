"""A result as a chart of win rates, with their intervals and the ceiling, and of any regrets."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import PercentFormatter

from ..._support import figures
from ..hindsight.losses import KINDS, UNDECIDED
from ..scores import GroupScore
from . import why as losing
from .tables import REGRET_DECIMALS, chart_rows, decimals, runs_in, stacked_names, title

if TYPE_CHECKING:
    from ..results import Result

_TITLE_WIDTH = 70


def chart_figure(result: Result, why: bool = False) -> Figure:
    """A bar for each agent or group. Every label is outside the axes, so none lies on a line."""
    scores = chart_rows(result)
    names = [figures.wrapped(score.name) for score in scores]
    lines = max((name.count("\n") + 1 for name in names), default=1)
    height = 1.5 + len(scores) * (lines + 0.75) * figures.INCHES_FOR_A_LINE
    figure = Figure(figsize=(figures.WIDTH_INCHES, height * (1 + why)), layout="constrained")
    if why:
        above, below = figure.subfigures(2, squeeze=False)[:, 0]
        _draw_wins(above, result)
        _draw_losses(below, result)
    else:
        _draw_wins(figure, result)
    return figure


def _draw_losses(figure: FigureBase, result: Result) -> None:
    names = stacked_names(result)
    _, by_kind, by_pass = losing.shares_lost(result, names)
    by_kind.pop(UNDECIDED, None)  # Those deals may not have been winnable.
    colours: dict[str, Any] = dict(zip(reversed(KINDS), figures.COLOURS, strict=False))
    colours |= zip(by_pass, colormaps["Purples"](np.linspace(0.9, 0.3, len(by_pass))), strict=True)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, stacks, label in zip(panels, (by_kind, by_pass), ("by kind", "by pass"), strict=True):
        left = np.zeros(len(names))
        for key, shares in stacks.items():
            axes.barh(range(len(names)), shares, 0.6, left, color=colours[key], label=key)
            left = left + shares
        axes.set_xlabel(f"points of win rate, {label}")
        axes.locator_params("x", nbins=5)
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}")
        if stacks:
            axes.legend(
                loc="lower center",
                bbox_to_anchor=(0.5, 1),
                ncols=3,
                frameon=False,
                fontsize="small",
                columnspacing=0.8,
                handlelength=1,
            )
    panels[0].set_yticks(range(len(names)), map(figures.wrapped, names), parse_math=False)
    panels[0].invert_yaxis()
    panels[0].use_sticky_edges = panels[1].use_sticky_edges = False
    panels[0].set_xlim(left=0)
    figure.suptitle(
        "Winnable deals that were lost, by the fatal move in hindsight", fontsize="medium"
    )


def _draw_wins(figure: FigureBase, result: Result) -> None:
    names, digits = [figures.wrapped(score.name) for score in chart_rows(result)], decimals(result)
    axes, *beside = figure.subplots(1, 1 + result.has_regret, squeeze=False)[0]
    legend = _draw_bars(axes, result, "win_rate", "ci95", digits)
    if result.oracle:
        ceiling = result.scores[result.oracle.name]
        band = axes.axvspan(*ceiling.ci95, color="black", alpha=0.08, linewidth=0)
        line = axes.axvline(ceiling.win_rate, **figures.CEILING_LINE)
        legend[f"ceiling, {ceiling.win_rate:.{digits}%}"] = (band, line)
    if legend:
        figures.add_legend(figure, [(artist, label) for label, artist in legend.items()])
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_xlabel("deals won, with 95% intervals")
    for panel in beside:
        _draw_bars(panel, result, "regret", "regret_ci95", REGRET_DECIMALS)
        panel.set(yticks=[], ylim=axes.get_ylim(), xlabel="regret; less is better")
        panel.set_xlim(left=0)
    axes.set_xlim(0, min(1, axes.get_xlim()[1]))
    figure.suptitle(textwrap.fill(title(result), _TITLE_WIDTH), fontsize="medium")


def _draw_bars(axes: Axes, result: Result, share: str, ci95: str, digits: int) -> dict[str, Any]:
    """Draw the scores' figure and interval of these names. Returns what the legend explains."""
    legend: dict[str, Any] = {}
    labels = {}
    for row, score in enumerate(chart_rows(result)):
        if (value := getattr(score, share)) is None:
            continue
        labels[row], is_baseline = f"{value:.{digits}%}", runs_in(score) == result.baseline_runs
        colour = "grey" if is_baseline else figures.COLOURS[0]
        bar = axes.barh(row, value, height=0.6, color=colour, alpha=0.6)
        axes.plot(getattr(score, ci95), [row, row], color="black", marker="|", linewidth=1)
        if is_baseline:
            legend["baseline"] = bar
        if isinstance(score, GroupScore):
            runs = [getattr(result.scores[member], share) for member in score.members]
            (legend["one run"],) = axes.plot(
                runs, [row] * len(runs), "o", color="black", markerfacecolor="white", markersize=4
            )
    values = axes.secondary_yaxis("right")
    values.set_ticks(list(labels), list(labels.values()))
    values.tick_params(length=0)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return legend
