import numpy as np
import pytest

from pyramid_agents.evaluation import statistics

TRIALS = 1000
# Three standard errors under 95%.
LEAST_COVERAGE = 0.95 - 3 * (0.95 * 0.05 / TRIALS) ** 0.5


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


def test_known_values():
    assert statistics.wilson_interval(3337, 10_000) == pytest.approx((0.32452, 0.34300), abs=1e-5)
    assert statistics.mcnemar_p(9, 1) == pytest.approx(22 / 1024)
    assert statistics.mcnemar_p(0, 0) == statistics.mcnemar_p(4, 4) == 1
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize(
    ("rate", "deals"), [(0.33, 10_000), (0.0064, 10_000), (0.0064, 1000), (0.0013, 10_000)]
)
def test_wilson_intervals_cover(rate, deals):
    wins = np.random.default_rng(0).binomial(deals, rate, TRIALS).tolist()
    intervals = {count: statistics.wilson_interval(count, deals) for count in set(wins)}
    assert LEAST_COVERAGE <= coverage(map(intervals.get, wins), rate) < 0.99


@pytest.mark.parametrize(
    ("only_first", "only_second", "deals"),
    [
        (0.25, 0.02, 10_000),
        (0.05, 0.05, 200),
        (0.009, 0.001, 10_000),
        (0.009, 0.001, 1000),
        (0.003, 0, 2000),
    ],
)
def test_difference_intervals_cover(only_first, only_second, deals):
    counts = np.random.default_rng(0).multinomial(
        deals, [only_first, only_second, 1 - only_first - only_second], TRIALS
    )
    intervals = [
        statistics.difference_interval(first, second, deals) for first, second, _ in counts
    ]
    assert LEAST_COVERAGE <= coverage(intervals, only_first - only_second) < 0.99


def test_corrected_intervals_and_tests_hold_together():
    counts = np.random.default_rng(0).multinomial(10_000, [0.005, 0.005, 0.99], (TRIALS, 5))[
        ..., :2
    ]
    all_cover = [
        all(coverage([statistics.difference_interval(*pair, 10_000, 5)], 0) for pair in five)
        for five in counts
    ]
    none_rejected = [
        min(statistics.holm([statistics.mcnemar_p(*pair) for pair in five])) > 0.05
        for five in counts
    ]
    assert min(np.mean(all_cover), np.mean(none_rejected)) >= LEAST_COVERAGE


@pytest.mark.parametrize("spread", [0.001, 0.03])
def test_a_groups_interval_covers_when_its_runs_share_their_deals(spread):
    rng, intervals = np.random.default_rng(0), []
    for _ in range(TRIALS):
        won = rng.random(2000) < rng.normal(0.5, spread, (3, 1))
        intervals.append(
            statistics.mean_interval(won.mean(axis=1).tolist(), won.mean(axis=0).var() / 2000)
        )
    assert coverage(intervals, 0.5) >= LEAST_COVERAGE
