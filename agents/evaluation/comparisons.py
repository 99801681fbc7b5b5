"""Agents and groups beside a baseline, on the same deals."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from . import statistics
from .statistics import Interval


@dataclass(frozen=True)
class Comparison:
    """An agent or a group beside the baseline.

    Attributes:
        difference: Its win rate, less the baseline's.
        ci95: The difference's interval, widened for the number of comparisons.
        only_agent: The deals that it won and the baseline lost; with a group on either side,
            those that a greater share of its runs won.
        only_baseline: The same, the other way round.
        p: From the exact McNemar test; with a group, from the interval's method. Uncorrected.
        p_holm: `p` with Holm's correction, which no interval here matches.
        p_bonferroni: `p` corrected as `ci95` is, so under 0.05 just when that excludes 0.
            The table shows this one.
    """

    difference: float
    ci95: Interval
    only_agent: int
    only_baseline: int
    p: float
    p_holm: float
    p_bonferroni: float


@dataclass(frozen=True, eq=False)
class Runs:
    """One or more runs' wins: the rate of each run, and the share of them that won each deal."""

    rates: list[float]
    by_deal: NDArray[np.float32]

    @classmethod
    def of(cls, wins: Iterable[NDArray[np.bool_]], deals: int) -> "Runs":
        rates, by_deal = [], np.zeros(deals, np.float32)
        for won in wins:
            rates.append(int(np.count_nonzero(won)) / deals)
            by_deal += won
        by_deal /= len(rates)
        return cls(rates, by_deal)


def compare(contenders: Iterable[Runs], baseline: Runs, count: int) -> list[Comparison]:
    """Each of `count` contenders beside the baseline, corrected together."""
    comparisons = [_compare_one(runs, baseline, count) for runs in contenders]
    corrected = statistics.holm([comparison.p for comparison in comparisons])
    return [replace(each, p_holm=p) for each, p in zip(comparisons, corrected, strict=True)]


def _compare_one(runs: Runs, baseline: Runs, count: int) -> Comparison:
    lead = runs.by_deal - baseline.by_deal
    ahead, behind = int(np.count_nonzero(lead > 0)), int(np.count_nonzero(lead < 0))
    if len(runs.rates) == len(baseline.rates) == 1:
        difference, p = (ahead - behind) / len(lead), statistics.mcnemar_p(ahead, behind)
        interval = statistics.difference_interval(ahead, behind, len(lead), count)
    else:
        estimate = statistics.group_difference(runs.rates, baseline.rates, lead)
        difference, p, interval = estimate.value, estimate.p(), estimate.interval(count)
    return Comparison(difference, interval, ahead, behind, p, p, min(1.0, count * p))
