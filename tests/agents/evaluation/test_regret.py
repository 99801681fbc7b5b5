import base64
import csv
import json
import re
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import as_decks

from pyramid_agents import (
    StorageError,
    add_agents,
    evaluate,
    load_agent,
    load_result,
    markdown,
    merge_results,
    play_episode,
    save_chart,
    save_result,
)
from pyramid_agents.evaluation.reports.charts import chart_figure
from pyramid_env import GameBatch, Rules, SearchLimitError, as_batch, optimal_values


def measured(agents, deals=60, rules="mini", **options):
    return evaluate(agents, rules, deals, regret=True, **options)


def move_regrets(spec, deal, rules="mini"):
    """Straight from the definition, with no move skipped."""
    episode = play_episode(load_agent(spec, rules), rules, deal)
    game, regrets = episode.start(), []
    for action in episode.actions:
        (values,) = optimal_values(as_batch(game.observe()), rules)
        regrets.append(np.nanmax(values) - values[action])
        game.play(action)
    return regrets


@pytest.mark.parametrize(
    "rules", ["mini", Rules(1, open_stock=True, clear_all=True, overlap=True, rows=4)]
)
def test_a_games_regret_is_the_sum_over_all_its_moves(rules):
    result = measured("random,greedy", 25, rules, batch_size=7)
    for name in result:  # Random has a state, and passes over Kings.
        expected = [sum(move_regrets(name, deal, rules)) for deal in result.deals]
        assert result.regrets(name) == pytest.approx(expected, abs=1e-9)
        assert result[name].regret == pytest.approx(np.mean(expected)) and any(expected)


def test_wins_and_regret_add_up_to_the_best_fair_win_rate():
    result = measured("random,greedy,guide", 1000, split="validation")
    best = np.nanmax(optimal_values(GameBatch("mini", result.deals).observe(), "mini"), axis=1)
    for name in result:
        luck = result.won(name) + result.regrets(name) - best
        assert abs(luck.mean()) < 3 * luck.std() / len(luck) ** 0.5 < result[name].regret / 3
        low, high = result[name].regret_ci95
        assert low < result[name].regret < high


def test_the_optimal_agent_has_no_regret_and_the_oracle_no_such_figure():
    result = measured("optimal,oracle")
    assert result["optimal"].regret == result["optimal"].regret_ci95[0] == 0
    assert result["oracle"].regret is None
    assert evaluate("greedy", "mini", 5)["greedy"].regret is None


def test_an_agent_gets_no_more_games_at_once_than_it_asks_for():
    class Few:
        games_at_once = 7

        def act(self, observations):
            assert len(observations["pyramid"]) <= 7
            return load_agent("greedy").act(observations)

    result = measured([Few(), "greedy"])
    assert result.regrets("Few").tolist() == result.regrets("greedy").tolist()


def test_regret_is_the_same_without_memory_with_decks_and_in_any_company(tmp_path):
    expected = measured("greedy,random").regrets("random").tolist()
    for options in ({"memory": False}, {"batch_size": 1}, {"deals": as_decks(range(60), "mini")}):
        result = measured("random", **options)
        save_result(result, tmp_path / "r.json")
        loaded = load_result(tmp_path / "r.json")
        assert (loaded.regrets("random").tolist(), loaded.deals) == (expected, result.deals)


@pytest.mark.slow
def test_regret_is_the_same_on_any_workers():
    from distributed import LocalCluster

    decks = as_decks(range(70), "mini")
    expected = measured("random,guide", decks)
    with LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None) as cluster:
        for workers in ({"jobs": 2}, {"scheduler": cluster.scheduler_address}):
            result = measured("random,guide", decks, batch_size=20, **workers)
            assert result.scores == expected.scores


def test_a_group_has_its_runs_mean_in_every_report(tmp_path):
    result = measured({"both": ["greedy", "guide"], "random": "random", "oracle": "oracle"})
    group = result["both"]
    assert group.regret == pytest.approx((result["both[0]"].regret + result["both[1]"].regret) / 2)
    assert group.regret_ci95[1] > result["both[0]"].regret_ci95[1]
    assert f"| {100 * group.regret:.2f} |" in markdown(result)
    save_result(result, tmp_path / "r.json")
    document = json.loads((tmp_path / "r.json").read_text())
    assert document["groups"][0]["regret_ci95"] == list(group.regret_ci95)
    assert document["agents"][2]["regret"] == result["random"].regret
    bars = save_chart(result, tmp_path / "chart.png").axes[1].patches
    assert [bar.get_width() for bar in bars] == [group.regret, result["random"].regret]


def test_results_with_and_without_regret_join():
    plain, both = evaluate("greedy,random", "mini", 60), measured("greedy,random")
    assert merge_results(plain, both).scores == merge_results(both, plain).scores == both.scores
    with pytest.warns(UserWarning, match="has random already"):
        mixed = add_agents(plain, "random", regret=True)
    assert mixed.scores == add_agents(plain, [], regret=True).scores == both.scores
    mixed = merge_results(plain, measured("random"))
    assert (mixed["greedy"].regret, mixed["random"].regret) == (None, both["random"].regret)
    assert add_agents(mixed, "guide")["guide"].regret > 0
    assert add_agents(mixed, "guide", regret=False)["guide"].regret is None
    grouped = replace(mixed, entries=[replace(entry, group="all") for entry in mixed.entries])
    assert grouped["all"].regret is None


def test_a_failed_agent_has_no_regret_and_a_stopped_search_keeps_the_wins():
    class Failing:
        def act(self, observations):
            if len(observations["pyramid"]) < 7 and self.has_played:
                raise KeyError
            return observations["action_mask"].argmax(axis=1)

        has_played = False

    def watch(words, done, total):
        Failing.has_played = True
        assert done <= total

    result = measured([Failing(), "greedy"], batch_size=30, on_progress=watch)
    assert not result.entry("Failing").games.has_regret and result["greedy"].regret > 0

    def stop(words, done, total):
        if words == "regret":
            raise KeyboardInterrupt

    kept = []
    with pytest.raises(KeyboardInterrupt):
        measured("greedy", on_progress=stop, on_partial=kept.append)
    assert (kept[0]["greedy"].wins, kept[0]["greedy"].regret) == (result["greedy"].wins, None)
    assert kept[0].partial and "regret is unfinished" in markdown(kept[0])


def test_the_command_names_the_costliest_decisions_and_writes_each_deals_regret(cli):
    asked = ("evaluate", "--rules", "mini", "--agents", "guide", "--deals", 40, "--regret")
    status, out, _ = cli(*asked, "--mistakes", 6, "--json", "r.json")
    every = {
        (deal, number): regret
        for deal in range(40)
        for number, regret in enumerate(move_regrets("guide", deal), 1)
    }
    named = re.findall(r"guide, deal (\d+)\n.* Move (\d+), .* gave away ([\d.]+) points", out)
    highest = [f"{100 * regret:.1f}" for regret in sorted(every.values(), reverse=True)[:6]]
    assert status == 0 and [points for _, _, points in named] == highest
    assert [f"{100 * every[int(deal), int(move)]:.1f}" for deal, move, _ in named] == highest

    rows = csv.DictReader(cli("evaluate", "--load", "r.json", "--csv", "-")[1].splitlines())
    assert sum(float(row["guide regret"]) for row in rows) == pytest.approx(sum(every.values()))

    document = json.loads(Path("r.json").read_text())
    for regrets, cause in [([0.0] * 41, "too many"), ([np.nan] * 40, "impossible")]:
        packed = zlib.compress(np.array(regrets).tobytes())
        document["agents"][0]["regrets"] = base64.b64encode(packed).decode()
        Path("bad.json").write_text(json.dumps(document))
        with pytest.raises(StorageError, match=cause):
            load_result("bad.json")


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["standard", "one-pass"])
def test_a_full_size_game_is_refused_before_any_play(rules):
    played = []
    with pytest.raises(SearchLimitError, match="as in mini; or five"):
        measured("greedy", rules=rules, on_progress=lambda *progress: played.append(progress))
    assert not played


def test_an_interval_holds_a_regret_of_over_100_points():
    result = measured("random", range(39, 42))
    low, high = result["random"].regret_ci95
    assert low < result["random"].regret == pytest.approx(1.3033, abs=1e-4) and high > 1.31
    assert chart_figure(result).axes[1].get_xlim()[1] >= high


def test_regret_works_with_four_rows_nine_passes_and_every_card_to_clear():
    result = measured("greedy,optimal", rules="rows=4,passes=9,clear-all")
    assert result["optimal"].regret == 0 < result["greedy"].regret


def test_five_rows_with_redeals_are_refused_before_any_play():
    with pytest.raises(SearchLimitError, match="out of reach under rows=5"):
        measured("greedy", rules="rows=5", on_progress=pytest.fail)


def test_each_games_costliest_move_is_stored_with_its_regret(tmp_path):
    save_result(evaluate("guide", "mini", 40, regret=True), tmp_path / "r.json")
    costliest = load_result(tmp_path / "r.json").entry("guide").games.costliest
    assert len(costliest) == 40 and 0 < np.count_nonzero(costliest["move"]) < 40
    for deal, (move, _, regret) in enumerate(costliest.tolist()):
        regrets = list(move_regrets("guide", deal))
        assert regret == pytest.approx(max(regrets), abs=1e-6)
        assert not move or regrets[move - 1] == pytest.approx(regret)
