import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, DEAL_0, ROOT, stored_form
from PIL import Image

from pyramid_agents import (
    evaluate,
    find_mistake,
    load_agent,
    load_result,
    markdown,
    play_episode,
    save_result,
)
from pyramid_env import Game, TextStyle, render_text, solve

FIRST_LEGAL = """
class Mine:
    def __init__(self, rules):
        self.rules = rules

    def act(self, observations):
        return observations["action_mask"].argmax(axis=1)
"""


def first_legal(observations):
    return observations["action_mask"].argmax(axis=1)


class Acting:
    def __init__(self, act):
        self.act = act


class Remembering:
    """Fails if its state rows ever part from their games."""

    def initial_state(self, seeds):
        assert seeds.min() >= 0 and seeds.max() < 2**32
        return {"seed": seeds, "pyramid": np.zeros((len(seeds), 28), np.int8)}

    def act(self, observations, state):
        pyramid, earlier = observations["pyramid"], state["pyramid"]
        assert sorted(observations) == sorted(Game(deal=0).observe())
        assert observations["action_mask"].any(axis=1).all()
        assert not earlier.any() or ((pyramid == earlier) | (pyramid == 0)).all()
        return first_legal(observations), state | {"pyramid": pyramid}


def test_state_stays_in_step_and_finished_games_are_never_passed():
    assert evaluate([Remembering()], deals=300).errors == {}


def test_results_do_not_depend_on_the_batch_size():
    results = [
        evaluate("random,guide,value,oracle", deals=60, batch_size=size) for size in (1, 7, None)
    ]
    assert stored_form(results[0]) == stored_form(results[1]) == stored_form(results[2])


def test_dice_follow_from_the_seed_and_the_ranks():
    agent = load_agent("random")
    assert (
        play_episode(agent, deal=0).actions
        == play_episode(agent, deck=" ".join(c[0] for c in DEAL_0.split())).actions
    )
    assert play_episode(agent, deal=0).actions != play_episode(agent, deal=0, seed=1).actions
    cleared = [play_episode(agent, deal=deal, seed=4).end().cards_cleared for deal in range(10)]
    assert evaluate("random", deals=10, seed=4).outcomes("random").tolist() == cleared


def fails_in_deal_17(failure):
    pyramid = Game(deal=17).observe()["pyramid"]

    def act(observations):
        rows = (observations["pyramid"] == pyramid).all(axis=1)
        return failure(first_legal(observations), rows) if rows.any() else first_legal(observations)

    return Acting(act)


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (lambda actions, rows: 1 / 0, "ZeroDivisionError"),
        (lambda actions, rows: exit(3), "SystemExit"),
        (lambda actions, rows: actions[:, None], "shape"),
        (lambda actions, rows: None, "shape"),
        (lambda actions, rows: actions + 0.0, "integers"),
        (lambda actions, rows: np.where(rows, 44, actions), "action 44 is illegal"),
        (lambda actions, rows: np.where(rows, 99, actions), "0 to 45"),
    ],
)
def test_a_failing_agent_is_reported_with_its_deal_and_the_others_are_kept(failure, cause):
    agents = {"bad": fails_in_deal_17(failure), "greedy": "greedy"}
    result, alone = evaluate(agents, deals=40), evaluate(agents, deals=range(15, 20), batch_size=1)
    is_illegal = "IllegalAction" in result.errors["bad"] or cause == "0 to 45"
    assert result.errors["bad"].startswith("deal 17: " if is_illegal else "deals 0 to 39: ")
    assert alone.errors["bad"].startswith("deal 17: ") and cause in alone.errors["bad"]
    assert result["greedy"].wins == evaluate("greedy", deals=40)["greedy"].wins


def test_the_figures_follow_from_the_outcomes():
    result = evaluate("guide,random,oracle", deals=500, baseline="greedy")
    guide, greedy, winnable = (result.won(name) for name in ("guide", "greedy", "oracle"))
    versus = result["guide"].versus_baseline
    assert (versus.only_agent, versus.only_baseline) == (
        (guide & ~greedy).sum(),
        (greedy & ~guide).sum(),
    )
    assert versus.ci95[0] < versus.difference == pytest.approx(guide.mean() - greedy.mean())
    assert versus.p_holm >= versus.p and result["greedy"].versus_baseline is None
    assert result["guide"].share_of_winnable == pytest.approx(guide.sum() / winnable.sum())
    assert result.against("guide")["greedy"].versus_baseline.difference == -versus.difference


def test_the_oracle_counts_unknown_deals_apart():
    whole, cut = (evaluate("greedy,oracle", deals=200, max_nodes=limit) for limit in (None, 20))
    assert whole["oracle"].unknown == 0 < cut["oracle"].unknown
    assert cut["oracle"].wins < whole["oracle"].wins <= cut["oracle"].wins + cut["oracle"].unknown
    assert cut["greedy"].share_of_winnable <= 1


def test_a_pattern_groups_runs(cli, tmp_path):
    for seed, algo in enumerate(["value", "ppo"], 1):
        shutil.copytree(DATA / "format-1" / algo, tmp_path / f"runs/lr=0.1-{seed}")
    status, out, _ = cli(
        "evaluate", "--agents", "greedy,mine=runs/lr*", "--deals", 50, "--json", "r.json"
    )
    result = load_result("r.json")
    assert status == 0 and "mine (mean of 2)" in out and "standard deviation" in out
    assert result.groups[0].members == ["runs/lr=0.1-1", "runs/lr=0.1-2"]
    assert result["mine"].win_rate == np.mean([result[n].win_rate for n in result["mine"].members])


def test_a_users_file_module_and_copy_of_guide_stand_in_the_table(cli, tmp_path):
    with_colon = tmp_path / "a" if tmp_path.drive else Path("a:b")  # As in a drive's name.
    with_colon.mkdir()
    for path in (with_colon / "random.py", "my_module.py"):
        (tmp_path / path).write_text(FIRST_LEGAL)
    shutil.copy(ROOT / "agents/heuristics/guide.py", tmp_path)
    specs = [f"{with_colon}/random.py:Mine", "my_module:Mine", "guide.py:GuideAgent", "guide"]
    status, out, _ = cli(
        "evaluate",
        "--agents",
        ",".join(specs),
        "--deals",
        "5:105",
        "--split",
        "validation",
        "--json",
        "-",
    )
    document = json.loads(out)
    wins = [agent["wins"] for agent in document["agents"]]
    assert status == 0 and [agent["name"] for agent in document["agents"]] == specs
    assert (document["format"], document["first_deal"], document["deals"]) == (3, 2**31 + 5, 100)
    assert wins[0] == wins[1] < wins[2] == wins[3]


def test_the_command_fails_but_keeps_the_others_when_an_agent_does(cli, tmp_path):
    (tmp_path / "bad.py").write_text(
        FIRST_LEGAL.replace(".argmax(axis=1)", "[:, 0] * 0 + 44").replace(
            "        return", "        print('noise')\n        return"
        )
    )
    status, out, err = cli(
        "evaluate", "--agents", "bad.py:Mine,greedy", "--deals", 20, "--json", "-"
    )
    bad, greedy = json.loads(out)["agents"]
    assert status == 1 and "deal 0" in err and "illegal" in bad["error"] and greedy["wins"] > 0


def test_names_stay_text_in_every_output(cli, tmp_path):
    names = ["=1+1", "[bold]x[/b] | *y* <i>", "$\\bad$\x1b[31m\n"]
    save_result(
        evaluate(dict.fromkeys(names, "greedy") | {"@o": "oracle"}, deals=range(3, 8)),
        tmp_path / "r.json",
    )
    status, out, _ = cli(
        "evaluate", "--load", "r.json", "--csv", "r.csv", "--markdown", "r.md", "--chart", "r.png"
    )
    assert status == 0 and names[1] in out and "\x1b" not in out
    header, *rows = csv.reader((tmp_path / "r.csv").read_text().splitlines())
    assert header[:3] == ["deal", "'=1+1 won", "'=1+1 cards"] and header[-1] == "'@o"
    assert [row[0] for row in rows] == list("34567") and rows[0][-1] == "winnable"
    assert r"\[bold\]x\[/b\] \| \*y\* \<i\>" in (tmp_path / "r.md").read_text()
    assert Image.open(tmp_path / "r.png").format == "PNG"
    assert [entry.name for entry in load_result("r.json").entries][:3] == names


def test_a_saved_result_opens_whole(tmp_path):
    result = evaluate(
        {"greedy": "greedy", "o": "oracle", "bad": Acting(len)},
        "open-stock",
        50,
        seed=3,
        max_nodes=30,
    )
    save_result(result, tmp_path / "r.json")
    loaded = load_result(tmp_path / "r.json")
    assert (stored_form(loaded), markdown(loaded)) == (stored_form(result), markdown(result))


def test_hindsight_finds_the_move_that_lost_a_winnable_deal():
    result, greedy = evaluate("greedy,oracle", deals=25), load_agent("greedy")
    thrown_away = result.won_only_by("oracle", "greedy")
    assert len(thrown_away) > 3
    for deal in range(25):
        episode = play_episode(greedy, deal=deal)
        mistake = find_mistake(episode)
        assert (mistake is not None) == (deal in thrown_away)
        if mistake:
            game = episode.start()
            for action in episode.actions[: mistake.move_number - 1]:
                game.play(action)
            for action in game.legal_actions():
                game.play(action)
                assert (solve(game).status == "winnable") == (action in mistake.winning_actions)
                game.undo()
            assert mistake.winning_actions and mistake.action not in mistake.winning_actions


def test_the_command_lists_differences_and_mistakes(cli):
    out = cli(
        "evaluate",
        "--agents",
        "greedy,oracle",
        "--deals",
        4,
        "--differ",
        "oracle,greedy",
        "--mistakes",
        1,
    )[1]
    assert "Won by oracle and not greedy (2): 2 3" in out
    episode = play_episode(load_agent("greedy"), deal=2)
    board = render_text(episode.views()[41], TextStyle(symbols=False), episode.actions[41])
    apex, rest = board.split("\n", 1)
    assert re.search(f"greedy, deal 2\n{apex} +In hindsight, move 42,.*\n{re.escape(rest)}", out)
