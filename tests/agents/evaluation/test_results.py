import numpy as np
import pytest

from pyramid_agents import Result
from pyramid_agents.evaluation.results import Entry
from pyramid_env import Rules

DEALS = 1000


def run_that_wins_the_first(count, name, group):
    return Entry(name, group=group, outcomes=np.where(np.arange(DEALS) < count, 28, 27))


def test_a_groups_spread():
    entries = [
        run_that_wins_the_first(500, "a", "three"),
        run_that_wins_the_first(600, "b", "three"),
        run_that_wins_the_first(400, "c", "three"),
        Entry("failed", group="three", error="it raised"),
        run_that_wins_the_first(900, "d", "alone"),
    ]
    (group,) = Result(Rules(), range(DEALS), 0, entries).groups
    assert (group.name, group.members) == ("three", ["a", "b", "c"])
    assert (group.lowest, group.win_rate, group.highest) == pytest.approx((0.4, 0.5, 0.6))
    assert group.standard_deviation == pytest.approx(0.1)
    # Runs: 4.303 × 0.1 / √3 = 0.2484. Deals: 800 lie 1/2 from the mean and 200 lie 1/6 from it,
    # so 1.96 × √(0.2056 / 1000) = 0.0281. In quadrature, 0.2500.
    assert group.ci95 == pytest.approx((0.25, 0.75), abs=1e-4)
