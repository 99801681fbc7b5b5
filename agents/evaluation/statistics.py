"""Intervals and tests for win counts, and for means over runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # Its parts load on first use. `stats` takes half a second, so `special` serves.
from numpy.typing import NDArray

SIGNIFICANCE = 0.05
_LEAST_P = 1e-30  # Beyond this, the quantiles of t lose their precision.
_LEAST_SKEW = 1e-6  # Below this the normal serves, and the gamma's shape has no bound.

Interval = tuple[float, float]


def win_rate_interval(wins: int, deals: int) -> Interval:
    """Clopper and Pearson's interval, which covers at least 95% at any win rate."""

    def low_end(count: int) -> float:
        beta = count, deals - count + 1
        return float(scipy.special.betaincinv(*beta, SIGNIFICANCE / 2)) if count else 0.0

    return low_end(wins), 1 - low_end(deals - wins)


def mcnemar_p(only_first: int, only_second: int) -> float:
    """The exact two-sided test on the deals that just one of two agents won."""
    fewer, more = sorted((only_first, only_second))
    return 2 * float(scipy.special.betainc(more, fewer + 1, 0.5)) if more > fewer + 1 else 1.0


def difference_interval(
    only_first: int, only_second: int, deals: int, comparisons: int = 1
) -> Interval:
    """Bonett and Price's interval for a paired difference, which holds at very low win rates.

    It is widened (Bonferroni) so that all of `comparisons` such intervals hold together. Where it
    and `mcnemar_p` would disagree about 0, the end nearer to 0 is the exact test's own.
    """
    if only_first < only_second:
        low, high = difference_interval(only_second, only_first, deals, comparisons)
        return -high, -low
    tail = SIGNIFICANCE / comparisons / 2
    first, second = (only_first + 1) / (deals + 2), (only_second + 1) / (deals + 2)
    error = math.sqrt((first + second - (first - second) ** 2) / (deals + 2))
    margin = -float(scipy.special.ndtri(tail)) * error
    low, high = max(-1.0, first - second - margin), min(1.0, first - second + margin)
    if only_first:
        # Clopper and Pearson's limit for the first's share of the deals that just one won.
        share = float(scipy.special.betaincinv(only_first, only_second + 1, tail))
        exact_low = (2 * share - 1) * (only_first + only_second) / deals
        if (exact_low > 0) != (low > 0):
            low = exact_low
    return low, high


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for how many there are, in the order given."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = corrected[index] = min(
            1.0, max(highest, (len(p_values) - rank) * p_values[index])
        )
    return corrected


@dataclass(frozen=True)
class DealLuck:
    """How far the true mean may lie above the mean of the deals that were played.

    The deals cannot show what none of them did, so one more joins them, with the highest score
    there is. Their mean under random weights (Dirichlet) is then taken as a gamma distribution of
    the same three moments. For wins and losses, that is close to Clopper and Pearson's exact limit.
    """

    shift: float
    error: float
    skew: float

    @classmethod
    def of(cls, by_deal: NDArray[Any], highest: float) -> "DealLuck":
        scores = np.append(by_deal.astype(np.float64), highest)
        count, mean = len(scores), float(scores.mean())
        squares = (scores - mean) ** 2
        error = math.sqrt(squares.mean() / (count + 1))
        third_moment = 2 * float((squares * (scores - mean)).mean()) / (count + 1) / (count + 2)
        return cls((highest - mean) / len(by_deal), error, third_moment / error**3 if error else 0)

    def margin(self, tail: float) -> float:
        if abs(self.skew) < _LEAST_SKEW:
            errors = -scipy.special.ndtri(tail)
        else:
            shape = 4 / self.skew**2
            quantile = scipy.special.gammainccinv if self.skew > 0 else scipy.special.gammaincinv
            errors = (quantile(shape, tail) - shape) * self.skew / 2
        return max(0.0, self.shift + float(errors) * self.error)


@dataclass(frozen=True)
class Estimate:
    """A value that is uncertain through the luck of the deals and that of each group's runs.

    Each source has its own margin, a t interval's for runs, and they add in quadrature. That errs
    wide, whereas pooling them with Welch's degrees of freedom covers too seldom with few runs.
    """

    value: float
    below: DealLuck
    above: DealLuck
    means_by_group: Sequence[Sequence[float]]
    bounds: Interval

    def interval(self, comparisons: int = 1) -> Interval:
        level = SIGNIFICANCE / comparisons
        low = self.value - self._margin(self.below, level)
        high = self.value + self._margin(self.above, level)
        return max(self.bounds[0], low), min(self.bounds[1], high)

    def p(self) -> float:
        """The level at which the interval just reaches 0."""
        towards_0 = self.below if self.value > 0 else self.above

        def overshoot(log_level: float) -> float:
            return self._margin(towards_0, math.exp(log_level)) - abs(self.value)

        if overshoot(0) >= 0:
            return 1.0
        if overshoot(math.log(_LEAST_P)) <= 0:
            return _LEAST_P
        return math.exp(scipy.optimize.brentq(overshoot, math.log(_LEAST_P), 0))

    def _margin(self, deals: DealLuck, level: float) -> float:
        runs = (_runs_margin(means, level) for means in self.means_by_group)
        return math.hypot(deals.margin(level / 2), *runs)


def mean_interval(by_run: Sequence[float], by_deal: NDArray[Any], highest: float = 1.0) -> Interval:
    """An interval for a method's mean score, such as its win rate or its regret.

    Args:
        by_run: Each run's mean over the same deals. One run counts as a fixed agent.
        by_deal: Each deal's mean over those runs.
        highest: The most that one deal may score. The least is 0.
    """
    below, above = DealLuck.of(-by_deal, highest=0), DealLuck.of(by_deal, highest)
    return Estimate(_mean(by_run), below, above, [by_run], (0.0, highest)).interval()


def share_of_gap(leads: NDArray[Any], gap: NDArray[Any]) -> Estimate:
    """How much of the gap between two anchors a method makes up, as a ratio of two means.

    To first order, its error is that of the mean of `lead - share * gap`, over the mean gap.

    Args:
        leads: For each run and deal, its score less the lower anchor's.
        gap: For each deal, the upper anchor's score less the lower one's.
    """
    scale = float(gap.mean())
    by_run = (leads.mean(axis=1) / scale).tolist()
    share = _mean(by_run)
    residuals = (leads.mean(axis=0) - share * gap) / scale
    # At worst a deal is lost that the lower anchor won; at best one is won that it lost.
    worst, best = max(1, share) / scale, max(0, 1 - share) / scale
    below = DealLuck.of(-residuals, max(worst, -float(residuals.min())))
    above = DealLuck.of(residuals, max(best, float(residuals.max())))
    return Estimate(share, below, above, [by_run], (-math.inf, math.inf))


def interval_of_mean(estimates: Sequence[Estimate]) -> Interval:
    """For the mean of `share_of_gap`s on independent deals.

    The same runs may have played in each, so where they are equally many, they are paired.
    """
    count, by_run = len(estimates), [each.means_by_group[0] for each in estimates]
    if len({*map(len, by_run)}) == 1:
        runs = _runs_margin(np.mean(by_run, axis=0).tolist(), SIGNIFICANCE)
    else:
        runs = math.hypot(*(_runs_margin(means, SIGNIFICANCE) for means in by_run)) / count
    below, above = (
        math.hypot(runs, *(luck.margin(SIGNIFICANCE / 2) / count for luck in side))
        for side in ([each.below for each in estimates], [each.above for each in estimates])
    )
    mean = _mean([each.value for each in estimates])
    return mean - below, mean + above


def group_difference(
    first_rates: Sequence[float], second_rates: Sequence[float], lead: NDArray[Any]
) -> Estimate:
    """How far one method leads another. A side with one run counts as a fixed agent.

    Args:
        first_rates: The win rate of each of the first method's runs.
        second_rates: The same for the second.
        lead: For each deal, the share of the first's runs that won it, less the second's.
    """
    below, above = DealLuck.of(-lead, highest=1), DealLuck.of(lead, highest=1)
    difference = _mean(first_rates) - _mean(second_rates)
    return Estimate(difference, below, above, [first_rates, second_rates], (-1.0, 1.0))


def _runs_margin(means: Sequence[float], level: float) -> float:
    """A t interval's. One run counts as a fixed agent."""
    if len(means) == 1:
        return 0.0
    return float(-scipy.special.stdtrit(len(means) - 1, level / 2) * _standard_error(means))


def _mean(rates: Sequence[float]) -> float:
    return math.fsum(rates) / len(rates)


def _standard_error(rates: Sequence[float]) -> float:
    return math.dist(rates, [_mean(rates)] * len(rates)) / math.sqrt(len(rates) * (len(rates) - 1))
