from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, binomtest, norm, ttest_1samp

from pyramid_agents.evaluation import statistics

TRIALS = 1000
# Three standard errors under 95%.
LEAST_COVERAGE = 0.95 - 3 * (0.95 * 0.05 / TRIALS) ** 0.5
NO_LUCK = statistics.DealLuck(shift=0, error=0, skew=0)


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


def test_known_values():
    assert statistics.win_rate_interval(3337, 10_000) == pytest.approx((0.32446, 0.34304), abs=1e-5)
    assert statistics.mcnemar_p(9, 1) == pytest.approx(22 / 1024)
    assert statistics.mcnemar_p(0, 0) == statistics.mcnemar_p(4, 4) == 1
    assert statistics.mcnemar_p(7, 8) == 1
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize(
    ("wins", "deals"), [(0, 1), (1, 1), (0, 50), (50, 50), (3, 10), (64, 10**4), (499_000, 10**6)]
)
def test_the_interval_and_the_test_equal_scipys(wins, deals):
    theirs = binomtest(wins, deals)
    interval = tuple(theirs.proportion_ci(method="exact"))
    assert statistics.win_rate_interval(wins, deals) == pytest.approx(interval, rel=1e-7, abs=0)
    assert statistics.mcnemar_p(wins, deals - wins) == pytest.approx(theirs.pvalue, rel=1e-9, abs=0)


@pytest.mark.parametrize("deals", [1, 20, 1000])
def test_a_win_rates_interval_covers_95_percent_at_any_rate(deals):
    wins, rates = np.arange(deals + 1), np.geomspace(1e-5, 1, 500)[:, None]
    low, high = np.array([statistics.win_rate_interval(count, deals) for count in wins]).T
    covered = (binom.pmf(wins, deals, rates) * ((low <= rates) & (rates <= high))).sum(axis=1)
    assert covered.min() >= 0.95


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
        intervals.append(statistics.mean_interval(won.mean(axis=1).tolist(), won.mean(axis=0)))
    assert coverage(intervals, 0.5) >= LEAST_COVERAGE


@pytest.mark.parametrize("wins", [0, 1, 5, 300, 999, 1000])
def test_identical_runs_get_nearly_the_exact_interval(wins):
    won = (np.arange(1000) < wins).astype(float)
    exact = tuple(binomtest(wins, 1000).proportion_ci())
    assert statistics.mean_interval([won.mean()] * 3, won) == pytest.approx(exact, abs=2e-5)


def test_a_mean_of_small_scores_gets_a_narrower_interval_than_one_of_wins():
    scores = np.random.default_rng(0).uniform(0, 0.2, 10_000)
    normal = norm.interval(0.95, scores.mean(), scores.std() / 100)
    assert statistics.mean_interval([scores.mean()], scores) == pytest.approx(normal, abs=2e-4)


@pytest.mark.parametrize("alike", [False, True])
@pytest.mark.parametrize(
    ("runs", "rate", "deals"), [(2, 0.001, 100), (3, 0.001, 1000), (8, 0.003, 1000), (3, 0.99, 100)]
)
def test_a_groups_interval_covers_when_wins_or_losses_are_rare(runs, rate, deals, alike):
    draws = np.random.default_rng(0).random((TRIALS, runs, deals), np.float32)
    # Runs that are alike share their luck in all but one deal of 50.
    won = np.where(alike & (np.arange(deals) % 50 > 0), draws[:, :1], draws) < rate
    intervals = map(statistics.mean_interval, won.mean(axis=2).tolist(), won.mean(axis=1))
    assert coverage(intervals, rate) >= 0.95


@pytest.mark.parametrize("comparisons", [1, 5])
def test_identical_runs_lead_over_an_agent_that_never_wins_is_covered_at_any_rate(comparisons):
    wins = np.arange(60)
    estimates = (
        statistics.group_difference([count / 1000] * 3, [0], 1.0 * (np.arange(1000) < count))
        for count in wins
    )
    low, high = np.transpose([estimate.interval(comparisons) for estimate in estimates])
    rates = np.geomspace(0.001, 0.02, 200)[:, None]
    covered = (binom.pmf(wins, 1000, rates) * ((low <= rates) & (rates <= high))).sum(axis=1)
    assert covered.min() >= 1 - 0.05 / comparisons


@pytest.mark.parametrize("comparisons", [1, 3, 20])
def test_the_interval_excludes_0_just_when_the_exact_test_rejects(comparisons):
    for first in range(40):
        for second in range(first + 1):
            rejects = comparisons * statistics.mcnemar_p(first, second) < 0.05
            for deals in (max(1, first + second), 10_000):
                low, high = statistics.difference_interval(first, second, deals, comparisons)
                assert (low > 0) == rejects and high > 0
                assert low <= (first - second) / deals


def simulated_method(rng, hardness, runs, rate, spread, noise):
    """Wins by trial, run and deal. A deal suits some methods, and each run has its own skill."""
    trials, _, deals = hardness.shape
    luck = hardness + 0.5 * rng.standard_normal(hardness.shape, np.float32)
    luck = luck + noise * rng.standard_normal((trials, runs, deals), np.float32)
    luck += spread * rng.standard_normal((trials, runs, 1), np.float32)
    return luck < norm.ppf(rate) * np.sqrt(1.25 + noise**2 + spread**2)


def simulated_differences(first, second, deals):
    rng = np.random.default_rng(0)
    hardness = rng.standard_normal((TRIALS, 1, deals), np.float32)
    wins = [simulated_method(rng, hardness, *method) for method in (first, second)]
    rates = [won.mean(axis=2).tolist() for won in wins]
    leads = wins[0].mean(axis=1) - wins[1].mean(axis=1)
    return list(map(statistics.group_difference, *rates, leads))


# Each side is (runs, win rate, spread between runs, noise within a run), and then come the deals.
GROUP_CASES = {
    "runs matter most": ((3, 0.55, 0.2, 0.5), (3, 0.5, 0.2, 0.5), 500),
    "deals matter most": ((5, 0.55, 0, 0.02), (5, 0.5, 0, 0.02), 300),
    "both matter": ((3, 0.55, 0.06, 0.3), (3, 0.5, 0.06, 0.3), 500),
    "two unsteady runs": ((2, 0.5, 0.3, 0.5), (8, 0.5, 0.01, 0.5), 300),
    "against one agent": ((3, 0.55, 0.15, 0.3), (1, 0.33, 0, 0.3), 500),
    "rare wins": ((3, 0.013, 0.03, 0.1), (3, 0.006, 0, 0), 1000),
}


@pytest.mark.parametrize("case", GROUP_CASES)
def test_the_interval_between_groups_covers(case):
    first, second, _ = GROUP_CASES[case]
    intervals = [estimate.interval() for estimate in simulated_differences(*GROUP_CASES[case])]
    assert LEAST_COVERAGE <= coverage(intervals, first[1] - second[1]) < 0.998


@pytest.mark.parametrize(
    ("case", "left_out"),
    [
        ("runs matter most", {"means_by_group": []}),
        ("deals matter most", {"below": NO_LUCK, "above": NO_LUCK}),
    ],
)
def test_it_would_not_cover_without_either_kind_of_luck(case, left_out):
    estimates = simulated_differences(*GROUP_CASES[case])
    assert coverage([replace(each, **left_out).interval() for each in estimates], 0.05) < 0.8


def test_a_groups_p_is_the_t_tests_where_deals_add_nothing():
    rates = [0.52, 0.55, 0.57]
    estimate = statistics.Estimate(np.mean(rates) - 0.5, NO_LUCK, NO_LUCK, [rates, [0.5]], (-1, 1))
    assert estimate.p() == pytest.approx(ttest_1samp(rates, 0.5).pvalue)
