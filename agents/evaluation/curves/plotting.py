"""`plot_curves`: a mean and a band for each group of runs, beside greedy and the ceiling."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyramid_env import Rules
from pyramid_env._support.checks import check_flag
from pyramid_env._support.errors import InputError
from pyramid_env.rules import as_rules

from ..._support import figures
from ..._support.files import PathLike, write_atomically
from ..._support.wording import counted
from ...learning.runs.curve import draw_curve, frame_curves
from ...loading.registry import ORACLE
from ..evaluate import evaluate
from ..lineup import Agents
from ..reports.tables import decimals
from .csv_reader import check_columns
from .sources import RunCurve, load_curves

_USUAL_DEALS = 2000
_LEAST_HEIGHT_INCHES = 3.6
_MARKERS = "os^Dv"  # They tell lines apart in grey, and once the colours have run out.
_FEW_DECADES = 2


def plot_curves(
    runs: Agents,
    out: PathLike | None = None,
    *,
    rules: Rules | str | None = None,
    deals: int | range | None = None,
    log_steps: bool = False,
    columns: tuple[str, str] | None = None,
) -> Figure:
    """Draw learning curves, and return the matplotlib figure.

    A group's line is the mean of its runs, and its band reaches from the lowest to the highest.

    Args:
        runs: Run folders, checkpoints, shipped agents' names, CSV files and SB3's
            `evaluations.npz`, listed, named and grouped like `evaluate`'s agents. Those with one
            name make a group.
        out: Write the figure here, as PNG, PDF or SVG by the suffix.
        rules: The rules that were played, which a file that names none needs. Shipped agents take
            these, or the other runs', or else `standard`.
        deals: The validation deals for greedy and the ceiling. By default the most that any run
            used, or 2,000 if none says.
        log_steps: Make the step axis logarithmic, with a short linear stretch down to step 0.
        columns: The names of the steps and the win rate in CSV files, such as `("Step", "Value")`.
            Run folders, and files that lack them, are read as usual.
    """
    file_format = figures.figure_format("" if out is None else out)
    log_steps = check_flag("log_steps", log_steps)
    columns = None if columns is None else check_columns(columns)
    groups, rules = load_curves(runs, None if rules is None else as_rules(rules), columns)
    curves = [curve for group in groups.values() for curve in group]
    if deals is None:
        used = (curve.config.validation_deals for curve in curves if curve.config)
        deals = max(used, default=_USUAL_DEALS)

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    styles = zip(itertools.cycle(figures.COLOURS), itertools.cycle(_MARKERS))
    legend = [_draw_group(axes, name, group, *next(styles)) for name, group in groups.items()]
    legend += _draw_references(axes, rules, deals)
    figures.add_legend(figure, legend, beside=True)
    steps = np.concatenate([curve.steps for curve in curves])
    last = max(1, int(steps.max()))
    frame_curves(axes, f"{rules.name} rules", last)
    if log_steps:
        _use_log_steps(axes, int(steps[steps > 0].min(initial=last)), last)
    lines = sum(label.count("\n") + 1.5 for _, label in legend)
    height = max(_LEAST_HEIGHT_INCHES, (lines + 4) * figures.INCHES_FOR_A_LINE)
    figure.set_size_inches(figures.WIDTH_INCHES, height)
    if out is not None:
        write_atomically(out, figures.figure_bytes(figure, file_format))
    return figure


def _draw_group(
    axes: Axes, name: str, curves: Sequence[RunCurve], colour: str, marker: str
) -> tuple[Any, str]:
    """Draw the steps that every run spans, so that the mean is of the same runs throughout."""
    start, end = max(curve.steps[0] for curve in curves), min(curve.steps[-1] for curve in curves)
    if start > end:
        raise InputError(
            f"the runs of {name} have no mean: one ends at step {end:,}, "
            f"before another starts at {start:,}"
        )
    every = np.unique(np.concatenate([curve.steps for curve in curves]))
    rates = np.array([np.interp(every, curve.steps, curve.win_rates) for curve in curves])
    shared = (start <= every) & (every <= end)
    steps = every[shared]
    line = draw_curve(axes, steps, rates[:, shared].mean(axis=0), name, colour, marker)
    if len(curves) == 1:
        return line, figures.wrapped(name)
    lowest, highest = rates[:, shared].min(axis=0), rates[:, shared].max(axis=0)
    band = axes.fill_between(steps, lowest, highest, color=colour, alpha=0.2, linewidth=0)
    for curve, own in zip(curves, rates, strict=True):  # What lies beyond is drawn run by run.
        for low, high in ((curve.steps[0], start), (end, curve.steps[-1])):
            if low < high:
                part = (low <= every) & (every <= high)
                axes.plot(every[part], own[part], color=colour, linewidth=0.6)
    return (band, line), f"{figures.wrapped(name)}\n(mean and range of {len(curves)})"


def _draw_references(axes: Axes, rules: Rules, deals: int | range) -> list[tuple[Any, str]]:
    result = evaluate({"ceiling": ORACLE, "greedy": "greedy"}, rules, deals, split="validation")
    legend = []
    for name, style in (("ceiling", figures.CEILING_LINE), ("greedy", figures.GREEDY_LINE)):
        rate = result[name].win_rate
        label = f"{name}, {rate:.{decimals(result)}%}\n(of {counted(len(result.deals), 'deal')})"
        legend.append((axes.axhline(rate, label=name, **style), label))
    return legend


def _use_log_steps(axes: Axes, first: int, last: int) -> None:
    """Linear up to the first step after 0. Matplotlib's own ticks would crowd that stretch."""
    decades = math.log10(last / first)
    formatter = axes.xaxis.get_major_formatter()  # A new scale brings its own.
    axes.set_xscale("symlog", linthresh=first, linscale=max(0.25, decades / 8))
    axes.xaxis.set_major_formatter(formatter)

    def ticks(multiples: Sequence[int]) -> list[int]:
        rounds = (each * 10**power for power in range(len(str(last))) for each in multiples)
        return [step for step in rounds if first <= step <= last]

    axes.set_xticks([0, *(ticks([1] if decades > _FEW_DECADES else [1, 2, 5]) or [last])])
    axes.set_xticks(ticks(range(1, 10)), minor=True)
