"""One score over four games. These play the quick suite."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, stored_form

from pyramid_agents import evaluate, load_result
from pyramid_agents.evaluation import statistics
from pyramid_agents.evaluation.suite import playing
from pyramid_agents.evaluation.suite.anchors import anchor_file, work_out_anchors
from pyramid_agents.evaluation.suite.protocol import GAMES

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained under", "ignore:the result has")
FIRST = "def first(seen):\n    return seen['action_mask'].argmax()\nfirst.given = 'a hunch'"


def suite(cli, agents, *more):
    status, out, err = cli("suite", "--quick", "--agents", agents, "--json=s.json", *more)
    return (
        status,
        {each["name"]: each for each in json.loads(Path("s.json").read_text())["agents"]},
        out + err,
    )


def without_times(path):
    document = json.loads(Path(path).read_text())
    return document | {
        "games": {game: stored_form(json.dumps(each)) for game, each in document["games"].items()}
    }


@pytest.mark.slow
@pytest.mark.parametrize("quick", [True, False])
@pytest.mark.parametrize("game", GAMES)
def test_the_anchors_are_what_the_code_gives(game, quick):
    shipped, fresh = load_result(anchor_file(game, quick)), work_out_anchors(game, quick)
    assert shipped.deals == fresh.deals
    assert all(np.array_equal(shipped.outcomes(name), fresh.outcomes(name)) for name in fresh)
    assert not fresh.has_regret or np.array_equal(
        shipped.regrets("greedy"), fresh.regrets("greedy")
    )
    assert np.array_equal(*(each.entry("greedy").games.costliest for each in (shipped, fresh)))


@pytest.mark.slow
def test_the_scores_follow_from_the_results_and_are_in_every_output(cli):
    Path("me.py").write_text(FIRST)
    outputs = ("--why", "--csv=s.csv", "--markdown=s.md", "--chart=s.svg", "--html=s.html")
    status, scores, said = suite(cli, "greedy,guide,optimal,ppo-cards,me=me.py:first", *outputs)
    assert status == 0 and json.loads(Path("s.json").read_text())["protocol"] == 1
    assert scores["greedy"]["ci95"] == scores["greedy"]["ci95s"]["mini"] == [0, 0]
    assert scores["greedy"]["score"] == 0 and scores["optimal"]["scores"] == {
        "mini": 100,
        "small": 100,
    }
    wins = evaluate("greedy,guide,oracle", deals=1000, split="validation")
    lead, gap = (wins[name].wins - wins["greedy"].wins for name in ("guide", "oracle"))
    regret = evaluate("greedy,guide", "mini", 1000, split="validation", regret=True)
    guide = scores["guide"]
    assert guide["scores"]["standard"] == pytest.approx(100 * lead / gap)
    assert guide["scores"]["mini"] == pytest.approx(
        100 - 100 * regret["guide"].regret / regret["greedy"].regret
    )
    assert guide["ci95"][0] < guide["score"] == pytest.approx(np.mean([*guide["scores"].values()]))
    assert scores["ppo-cards"]["score"] is None and "no ppo-cards weights ship for small" in said
    assert "me was given: a hunch" in said and "rewards. Training steps: 1M to 10M" in said
    for text in (said, *(Path(f"s.{kind}").read_text() for kind in ("md", "svg", "html"))):
        assert f"{guide['score']:.1f}" in text and "protocol 1" in text
    rows = list(csv.DictReader(Path("s.csv").read_text().splitlines()))
    assert (
        len(rows) == 7100
        and sum(int(r["guide won"]) for r in rows if r["game"] == "standard") == wins["guide"].wins
    )
    assert cli("suite", "--load=s.json", "--why")[1] in said


@pytest.mark.slow
def test_a_stopped_suite_goes_on_to_the_same_result(cli, monkeypatch):
    suite(cli, "random,guide")
    shutil.move("s.json", "whole.json")
    grow = playing.grow

    def stopping(plan):
        for step in grow(plan):
            yield step
            if plan.result.rules.name == "standard" and step.words == "guide":
                raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(playing, "grow", stopping)
        status, scores, said = suite(cli, "random,guide")
    assert status == 130 and scores["random"]["reasons"] == {"one-pass": "not played"}
    assert "--load s.json" in said and "failed" not in said
    assert suite(cli, "random,guide", "--load=s.json", "--jobs=2")[0] == 0
    assert without_times("s.json") == without_times("whole.json")


def test_a_folder_for_each_game_and_a_placeholder_make_the_same_group(cli):
    for game, runs in {
        "mini": ["format-2/ppo", "format-1/taught"],
        "standard": ["format-2/ppo"],
    }.items():
        for seed, run in enumerate(runs):
            shutil.copytree(DATA / run, f"r@v2/all/{game}/seed{seed}")
    _, scores, said = suite(cli, "a=r@v2/all,b=r@v2/all/{rules}/seed*/latest.safetensors")
    assert scores["a"]["runs"] == scores["b"]["runs"] == {"mini": 2, "standard": 1}
    assert "Runs in each game: 2 in mini, 1 in standard." in said
    assert (
        scores["a"]["reasons"].keys() == {"small", "one-pass"} and "a has no score in small" in said
    )
    assert (
        len(scores["a"]["training_steps"]["mini"]) == 2
        and "labels from search" in scores["a"]["given"]["mini"]
    )
    assert len(load_result("s.json").results["mini"]["b"].members) == 2
    assert "two agents are called a" in cli("suite", "--load=s.json", "--agents=a=guide")[2]

    before = Path("s.json").read_bytes()
    shutil.rmtree("r@v2/all/standard/seed0")
    shutil.copytree(DATA / "format-1/ppo", "r@v2/all/standard/seed0")
    status, _, said = suite(cli, "new=greedy,a=r@v2/all", "--load=s.json")
    assert status == 2 and "its weights have changed" in said
    assert Path("s.json").read_bytes() == before


PICKY = """
class A:
    def __init__(self, rules):
        print(rules.name, file=open("built", "a"))
        assert rules.name == "standard"

    def act(self, seen):
        return seen["action_mask"].argmax(1)
"""


def test_a_constructor_that_raises_in_some_games_is_a_failure(cli):
    Path("me.py").write_text(PICKY)
    status, scores, said = suite(cli, "me=me.py:A")
    assert status == 1 and [*scores["me"]["scores"]] == ["standard"]
    assert not scores["me"]["cannot_play"] and "in mini, me failed" in said and "line 5" in said
    assert Path("built").read_text().split() == [*GAMES]


def test_each_file_of_a_pattern_has_a_row(cli):
    Path("subs").mkdir()
    Path("subs/a.py").write_text(PICKY)
    Path("subs/b.py").write_text("class A(")
    status, scores, _ = suite(cli, "subs/*.py:A")
    assert status == 1 and [*scores] == ["subs/a.py:A", "subs/b.py:A"]
    assert "SyntaxError" in scores["subs/b.py:A"]["reasons"]["mini"]
    assert "standard" in scores["subs/a.py:A"]["scores"]


@pytest.mark.filterwarnings("error:.*starts again")
def test_a_stopped_suite_of_format_3_opens_whole_and_goes_on(cli):
    shutil.copy(DATA / "format-3/suite.json", "s.json")
    (stored,) = json.loads(Path("s.json").read_text())["agents"]
    assert load_result("s.json").scores[0].scores == pytest.approx(stored["scores"])
    status, scores, _ = suite(cli, "guide", "--load=s.json")
    assert status == 0 and stored["scores"].items() < scores["guide"]["scores"].items()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give --agents"),
        ("--agents guide,gide", "no agent 'gide'"),
        ("--agents oracle", "the oracle is no agent"),
        ("--agents greedy=guide", "two agents are called greedy"),
        (f"--load {DATA}/format-3/result.json", "its kind is 'result'"),
    ],
)
def test_bad_input_is_refused_before_any_play(cli, arguments, cause):
    status, out, err = cli("suite", "--quick", *arguments.split())
    assert (status, out) == (2, "") and cause in err


def test_another_protocol_is_refused(cli):
    Path("s.json").write_text(
        '{"format": 3, "kind": "suite", "protocol": 2, "quick": true, "agents": [], "games": {}}'
    )
    assert "has protocol 2" in cli("suite", "--load=s.json")[2]


def simulated_game(rng, deals, winnable, base, skill, luck):
    """Each deal has a difficulty that all agents share, and each run a skill of its own."""
    can_win, difficulty = rng.random(deals) < winnable, rng.random(deals)
    skills, runs = skill + luck, len(luck)
    own = np.where(rng.random((runs, deals)) < 0.7, difficulty, rng.random((runs, deals)))
    lower, wins = can_win & (difficulty < base), can_win & (own < skills)
    estimate = statistics.share_of_gap(wins - 1.0 * lower, can_win - 1.0 * lower)
    return estimate, (skill - base) / (1 - base)


@pytest.mark.parametrize(
    ("runs", "spread", "shared"), [(1, 0, False), (3, 0, False), (3, 0.03, False), (8, 0.06, True)]
)
def test_intervals_cover_the_true_score_of_each_game_and_of_the_whole(runs, spread, shared):
    rng, covered = np.random.default_rng(0), []
    settings = [
        (1000, 0.85, 0.78, 0.93),
        (100, 0.57, 0.47, 0.8),
        (1000, 0.66, 0.5, 0.82),
        (5000, 0.038, 0.16, 0.2),
    ]
    for _ in range(400):
        lucks = spread * rng.standard_normal((1 if shared else 4, runs, 1)).repeat(
            1 + 3 * shared, 0
        )
        games = zip(settings, lucks, strict=True)
        estimates, truths = zip(
            *(simulated_game(rng, *each, luck) for each, luck in games), strict=True
        )
        ends = [*(each.interval() for each in estimates), statistics.interval_of_mean(estimates)]
        covered.append(
            [
                low <= truth <= high
                for (low, high), truth in zip(ends, [*truths, np.mean(truths)], strict=True)
            ]
        )
    assert np.mean(covered, axis=0).min() >= 0.92  # Three standard errors under 95%.
    assert ends[-1][1] - ends[-1][0] < 0.3
