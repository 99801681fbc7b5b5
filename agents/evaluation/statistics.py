"""Intervals and tests for win counts."""

import math
from collections.abc import Sequence

import scipy  # It loads `stats`, which is slow, on first use.

CONFIDENCE = 0.95

Interval = tuple[float, float]


def wilson_interval(wins: int, deals: int) -> Interval:
    low, high = scipy.stats.binomtest(wins, deals).proportion_ci(CONFIDENCE, "wilson")
    return float(low), float(high)


def mcnemar_p(only_first: int, only_second: int) -> float:
    """The exact two-sided test on the deals that just one of two agents won."""
    fewer = min(only_first, only_second)
    return min(1.0, 2 * float(scipy.stats.binom.cdf(fewer, only_first + only_second, 0.5)))


def difference_interval(
    only_first: int, only_second: int, deals: int, comparisons: int = 1
) -> Interval:
    """Bonett and Price's interval for a paired difference, which holds at very low win rates.

    It is widened (Bonferroni) so that all of `comparisons` such intervals hold together.
    """
    first, second = (only_first + 1) / (deals + 2), (only_second + 1) / (deals + 2)
    error = math.sqrt((first + second - (first - second) ** 2) / (deals + 2))
    margin = float(scipy.stats.norm.isf((1 - CONFIDENCE) / comparisons / 2)) * error
    return max(-1.0, first - second - margin), min(1.0, first - second + margin)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for how many there are, in the order given."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = corrected[index] = min(
            1.0, max(highest, (len(p_values) - rank) * p_values[index])
        )
    return corrected


def mean_interval(rates: Sequence[float], deal_variance: float) -> Interval:
    """An interval for a method's win rate from two or more runs on the same deals.

    The runs' spread misses the luck of those shared deals, so its variance is added.
    """
    seeds = float(scipy.stats.t.isf((1 - CONFIDENCE) / 2, len(rates) - 1) * scipy.stats.sem(rates))
    deals = float(scipy.stats.norm.isf((1 - CONFIDENCE) / 2)) * math.sqrt(deal_variance)
    mean, margin = sum(rates) / len(rates), math.hypot(seeds, deals)
    return max(0.0, mean - margin), min(1.0, mean + margin)
