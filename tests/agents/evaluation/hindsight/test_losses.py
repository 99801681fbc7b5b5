"""Every winnable deal that was lost has one fatal move, of one kind."""

import base64
import csv
import json
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import as_decks

from pyramid_agents import (
    StorageError,
    evaluate,
    find_mistake,
    load_agent,
    load_result,
    markdown,
    play_episode,
    save_chart,
    save_result,
)
from pyramid_agents.evaluation import growing, results
from pyramid_agents.evaluation.reports import why
from pyramid_agents.evaluation.reports.charts import chart_figure
from pyramid_env import DRAW, as_batch, pairings

NONE = dict.fromkeys(["forfeit", "missed", "stranded", "wrong_pair", "too_soon"], 0)


@pytest.mark.parametrize(
    ("name", "preset", "counts"),
    [
        ("greedy", "standard", (182, 26, 115)),
        ("guide", "standard", (0, 28, 149)),
        ("greedy", "mini", (32, 49, 137)),
        ("guide", "mini", (0, 41, 140)),
    ],
)
def test_known_counts(name, preset, counts):
    wanted = NONE | dict(zip(["stranded", "wrong_pair", "too_soon"], counts, strict=True))
    assert evaluate(name, preset, 1000).losses(name) == wanted


def kind_and_pass(episode):
    """One game at a time, with every action solved."""
    if (mistake := find_mistake(episode)) is None:
        return None
    game = episode.start()
    for action in episode.actions[: mistake.move_number]:
        game.play(action)
    kinds = {
        "missed": mistake.action == DRAW,
        "stranded": pairings(as_batch(game.observe()), game.rules).dead[0],
        "wrong_pair": mistake.winning_actions != [DRAW],
        "too_soon": True,
    }
    return next(kind for kind, fits in kinds.items() if fits), mistake.view.pass_number


def test_each_loss_agrees_with_the_mistake_in_its_episode(rules):
    result = evaluate("random,oracle", rules, 40)
    found = Counter(kind_and_pass(result.episode("random", index)) for index in range(40))
    for number in range(1, rules.passes + 1):
        assert result.losses("random", number) == {kind: found[kind, number] for kind in NONE}
    assert sum(result.losses("random").values()) == result["oracle"].wins - result["random"].wins


class Illegal:
    def act(self, observations):
        return np.full(len(observations["pyramid"]), 44)


def test_forfeits_count_only_in_winnable_deals_and_a_group_has_its_mean():
    result = evaluate({"g": [Illegal(), "greedy"], "o": "oracle"}, "mini", 50, on_illegal="lose")
    assert result.losses("g[0]") == NONE | {"forfeit": result["o"].wins}
    assert result.losses("g")["forfeit"] == result["o"].wins / 2
    assert result.losses("g")["too_soon"] == result.losses("g[1]")["too_soon"] / 2 > 0
    assert result.episode("g[0]", 0).actions == ()


def test_deals_that_the_solver_leaves_open_are_counted_apart():
    limited, whole = (evaluate("greedy", deals=100, max_nodes=nodes) for nodes in (40, None))
    counts = limited.losses("greedy")
    assert counts.pop("unknown") > 0 and "counted apart" in markdown(limited, why=True)
    assert all(count <= whole.losses("greedy")[kind] for kind, count in counts.items())


@pytest.mark.parametrize("deals", [range(5, 12), as_decks(range(5, 12))])
def test_a_stored_episode_is_the_game_that_was_played(deals, tmp_path):
    save_result(evaluate("random,oracle", deals=deals, seed=3), tmp_path / "r.json")
    result, wanted = (
        load_result(tmp_path / "r.json"),
        play_episode(load_agent("random"), deal=11, seed=3),
    )
    assert (
        result.episode("random", 6).actions
        == result.episode("random", -1).actions
        == wanted.actions
    )
    assert result.episode("random", 6).end().view() == wanted.end().view()
    for name, index, cause in [("random", 7, "from -7 to 6"), ("oracle", 0, "has no moves")]:
        with pytest.raises(ValueError, match=cause):
            result.episode(name, index)


def test_moves_are_kept_for_the_first_deals_or_with_regret_for_all(monkeypatch):
    first = evaluate("greedy", "mini", 25).losses("greedy")
    for module in (growing, results, why):
        monkeypatch.setattr(module, "MOVES_KEPT", 25)
    result = evaluate("greedy", "mini", 40, batch_size=10)
    assert result.losses("greedy") == first and "first 25 deals" in markdown(result, why=True)
    with pytest.raises(ValueError, match="in its first 25 deals"):
        result.episode("greedy", 25)
    assert evaluate("greedy", "mini", 40, regret=True).episode("greedy", 39).end().over


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: zlib.compress(data)[:-9], "cut short"),
        (lambda data: b"no zlib", "cannot be unpacked"),
        (lambda data: zlib.compress(data[:-1]), "not those of the deals"),
        (lambda data: zlib.compress(data + data), "not those of the deals"),
        (lambda data: zlib.compress(b"\x2c" + data[1:]), "cannot be played"),
        (lambda data: zlib.compress(b"\x63" + data[1:]), "do not lead"),
        (lambda data: zlib.compress(data[:-2] + b"\xff"), "do not lead"),
    ],
)
def test_damaged_moves_are_refused(damage, cause, tmp_path):
    save_result(evaluate("greedy", deals=3), path := tmp_path / "r.json")
    document = json.loads(path.read_text())
    data = zlib.decompress(base64.b64decode(document["agents"][0]["moves"]))
    document["agents"][0]["moves"] = base64.b64encode(damage(data)).decode()
    path.write_text(json.dumps(document))
    with pytest.raises(StorageError, match=f"is damaged: the moves of 'greedy' .*{cause}"):
        load_result(path)


def test_why_is_in_every_output_and_needs_no_agent(cli):
    cli("evaluate", "--agents", "greedy,guide,oracle", "--deals", 200, "--json", "r.json")
    outputs = ("--json=w.json", "--csv=w.csv", "--markdown=w.md", "--chart=w.svg")
    status, out, _ = cli("evaluate", "--load", "r.json", "--why", *outputs)
    counts = load_result("r.json").losses("greedy")
    points = f"{counts['stranded'] / 2:.1f}"
    for text in (out, Path("w.md").read_text()):
        assert status == 0 and points in text and "pass 3" in text and "hindsight" in text
    stored = json.loads(Path("w.json").read_text())["agents"][0]
    assert stored["losses"] == counts
    assert sum(each["stranded"] for each in stored["losses_by_pass"]) == counts["stranded"]
    rows = list(csv.DictReader(Path("w.csv").read_text().splitlines()))
    assert sum(row["greedy loss"] == "stranded" for row in rows) == counts["stranded"]
    assert all(bool(row["greedy loss"]) == bool(row["greedy fatal move"]) for row in rows)
    assert "stranded" in Path("w.svg").read_text()


def test_the_stacks_add_up_to_the_gap_to_the_ceiling(tmp_path):
    result = evaluate("greedy,oracle", deals=100)
    for axes in save_chart(result, tmp_path / "c.png", why=True).subfigs[1].axes:
        stacked = sum(bar.get_width() for bar in axes.patches)
        assert stacked == pytest.approx(result["oracle"].win_rate - result["greedy"].win_rate)


def test_watch_replays_a_result(cli):
    cli("evaluate", "--agents", "oracle,greedy,random", "--deals", "3:9", "--json", "r.json")
    live = cli("watch", "--agent", "random", "--versus", "greedy", "--deal", 5)
    assert (
        cli("watch", "--result", "r.json", "--agent", "random", "--versus", "greedy", "--deal", 5)
        == live
    )
    assert cli("watch", "--result", "r.json") == cli("watch", "--agent", "greedy", "--deal", 3)
    status, _, err = cli("watch", "--result", "r.json", "--deal", 2)
    assert status == 2 and "has deals 3 to 8" in err


def test_the_charts_bars_leave_out_the_open_deals_as_the_table_does():
    result = evaluate("greedy", deals=100, max_nodes=40)
    counts = result.losses("greedy")
    assert counts.pop("unknown") > 0
    for axes in chart_figure(result, why=True).subfigs[1].axes:
        assert sum(bar.get_width() for bar in axes.patches) == pytest.approx(
            sum(counts.values()) / 100
        )
