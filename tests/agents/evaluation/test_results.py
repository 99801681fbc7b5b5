import json

import numpy as np
import pytest
from helpers import DATA
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pyramid_agents import Result, evaluate, load_result, markdown
from pyramid_agents.evaluation.entries import Entry, Games
from pyramid_agents.play.rollout import Played
from pyramid_agents.play.stored_moves import Moves
from pyramid_env import Rules

DEALS = 1000


def run_that_wins_the_first(count, name, group):
    played = Played(np.where(np.arange(DEALS) < count, 28, 27), Moves())
    return Entry(name, group=group, games=Games(DEALS, (played,)))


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


def test_a_group_that_never_wins_may_still_have_a_chance():
    low, high = result_of({"a": [0, 0, 0]}, None)["a"].ci95
    assert (low, high) == (0, pytest.approx(1 - 0.025 ** (1 / DEALS), rel=0.01))


def result_of(wins_by_group, baseline):
    entries = [
        run_that_wins_the_first(count, f"{group}{index}", group)
        for group, counts in wins_by_group.items()
        for index, count in enumerate(counts)
    ]
    return Result(Rules(), range(DEALS), 0, entries, baseline)


def test_two_groups_are_compared_by_their_means():
    result = result_of({"a": [600, 610, 620], "b": [500, 510]}, "b")
    versus = result["a"].versus_baseline
    assert (versus.only_agent, versus.only_baseline) == (120, 0)
    # a: 4.303 × 0.01 / √3 = 0.02484. b: 12.706 × 0.005 = 0.06353. Deals: the leads are 1 in 90,
    # and 1/2, 2/3 and 1/3 in 10 each. With a -1 added, a million Dirichlet weightings of them put
    # the 2.5% point 0.0188 below their mean; with a 1, the 97.5% point is 0.0200 above.
    assert versus.difference == pytest.approx(0.105)
    assert versus.ci95 == pytest.approx((0.105 - 0.07076, 0.105 + 0.07108), abs=1e-4)
    assert result.against("a")["b"].versus_baseline.p == pytest.approx(versus.p)
    assert [name for name in result if result[name].versus_baseline] == ["a"]
    assert "The base is b, the mean of 2 runs." in markdown(result)


def test_a_group_leaves_the_comparisons_of_its_members_as_they_were():
    grouped = result_of({"a": [505, 508, 510], "b": [500]}, "b")
    apart = result_of({"a": [505], "c": [508], "d": [510], "b": [500]}, "b")
    assert grouped["a0"].versus_baseline == apart["a0"].versus_baseline
    assert grouped["a"].versus_baseline.p_bonferroni == grouped["a"].versus_baseline.p
    assert grouped.against("a0")["a"].versus_baseline is None  # It holds the baseline.


def test_a_result_holds_the_names_that_have_figures():
    entries = [
        *result_of({"a": [1, 2], "b": [3]}, None).entries,
        Entry("c0", group="c", error="no"),
    ]
    result = Result(Rules(), range(DEALS), 0, entries, "c")
    assert list(result) == ["a0", "a1", "b0", "a", "b"]
    assert "a" in result and "c0" not in result and "z" not in result and 0 not in result
    assert (result["a"], result["b"]) == (result.groups[0], result["b0"])
    assert result["a"].versus_baseline is None
    for name, cause in (("c", "c has no results: no"), ("z", "must be one of a0")):
        with pytest.raises(ValueError, match=cause):
            result[name]


wins_near_the_threshold = st.lists(st.integers(500, 516), min_size=1, max_size=3)


@settings(max_examples=30)
@given(st.lists(wins_near_the_threshold, min_size=2, max_size=4))
@example([[500], [506], [512], [514]])  # Holm rejects all three, and Bonferroni only two.
@example([[500], [507], [507], [507]])  # The exact test rejects, and Bonett and Price would not.
def test_the_tables_interval_excludes_0_just_when_its_p_is_small(wins):
    result = result_of(dict(zip("abcd", wins, strict=False)), "a")
    rows = [line.strip("| ").split(" | ") for line in markdown(result).splitlines()[4:]]
    shown = [row[-2:] for row in rows if len(row) == 7]
    compared = [each for each in (*result.scores.values(), *result.groups) if each.versus_baseline]
    assert len(shown) == len(compared) > 0
    for interval, p in shown:
        low, high = map(float, interval.split(", "))
        assert low != 0 != high and (low > 0 or high < 0) == (float(p.lstrip("\\<")) < 0.05)
    for versus in (score.versus_baseline for score in compared):
        assert (versus.ci95[0] > 0 or versus.ci95[1] < 0) == (versus.p_bonferroni < 0.05)
        assert versus.p <= versus.p_holm <= versus.p_bonferroni


def test_a_former_result_keeps_its_comparisons_and_had_memory():
    path = DATA / "format-1/result.json"
    result = load_result(path)
    written = json.loads(path.read_text())["agents"][1]["versus_baseline"]
    for name, value in written.items():
        assert getattr(result["random"].versus_baseline, name) == pytest.approx(value)
    assert result.memory and "memory" not in markdown(result)


@pytest.mark.parametrize(
    ("deals", "split", "words"),
    [
        (1, "test", "1 test deal"),
        (3, "train", "3 train deals"),
        (range(70_000, 70_002), "validation", "2 validation deals (after the first 70,000)"),
    ],
)
def test_the_title_names_the_split_and_counts_the_deals(deals, split, words):
    assert markdown(evaluate("greedy", "mini", deals, split=split)).startswith(
        f"mini rules, {words}\n"
    )
