"""Results and suites as text, as data frames, and as the positions where games were lost."""

import base64
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import as_decks, plain

import pyramid_agents
from pyramid_agents import (
    evaluate,
    find_mistake,
    load_result,
    markdown,
    save_html,
    save_result,
    suite,
)
from pyramid_agents.heuristics import GreedyAgent
from pyramid_env import ACTIONS, select_rows


def first(seen):
    return seen["action_mask"].argmax()


@pytest.fixture(scope="module")
def result():
    agents = {"greedy": "greedy", "pair": ["guide", first], "bad": lambda seen: 44, "o": "oracle"}
    return evaluate(agents, "mini", 60, regret=True)


def test_it_prints_what_the_command_does(result, cli):
    save_result(result, "r.json")
    assert str(result) + "\n" == cli("evaluate", "--load", "r.json")[1].replace("─", "-")
    assert str(result).isascii() and "pair (mean of 2)" in str(result)


def test_its_rows_make_a_data_frame(result):
    rows = result.rows()
    assert {type(value) for row in rows for value in row.values()} == {str, int, float, type(None)}
    assert len({tuple(row) for row in rows}) == 1
    frame = pd.DataFrame(rows).set_index("name")
    assert [*frame.index] == ["greedy", "pair[0]", "pair[1]", "pair", "bad", "o"]
    for name in result:
        assert frame.win_rate[name] == result[name].win_rate
        assert (frame.win_rate_low[name], frame.win_rate_high[name]) == result[name].ci95
    pair, lead = frame.loc["pair"], result["pair"].versus_baseline
    assert (pair.difference, pair.difference_low, pair.p) == (
        lead.difference,
        lead.ci95[0],
        lead.p_bonferroni,
    )
    assert (pair.runs, pair.regret_high) == (2, result["pair"].regret_ci95[1])
    assert 0 < pair.seconds == pytest.approx(frame[frame.group == "pair"].seconds.mean())
    assert frame.error.dropna().to_dict() == result.errors and np.isnan(frame.win_rate["bad"])


@pytest.mark.parametrize("preset", ["standard", "mini", "open-stock"])
@pytest.mark.parametrize("name", ["random", "guide"])
def test_fatal_positions_are_those_of_one_game_at_a_time(preset, name):
    result = evaluate(name, preset, as_decks(range(40), preset))
    found = result.fatal_positions(name)
    mistakes = {index: find_mistake(result.episode(name, index)) for index in range(40)}
    assert found.indexes.tolist() == [index for index, each in mistakes.items() if each] != []
    for row, index in enumerate(found.indexes):
        mistake, game = mistakes[index], result.episode(name, index).start()
        for action in result.episode(name, index).actions[: mistake.move_number - 1]:
            game.play(action)
        assert plain(select_rows(found.observations, row)) == plain(game.observe())
        assert found.actions[row] == mistake.action
        assert found.keeps[row].nonzero()[0].tolist() == mistake.winning_actions


def test_fatal_positions_of_forfeits_and_of_no_losses():
    result = evaluate({"bad": lambda seen: 44}, "mini", 20, on_illegal="lose")
    found = result.fatal_positions("bad")
    assert found.actions.tolist() == [ACTIONS] * result.losses("bad")["forfeit"] != []
    assert found.keeps.any(axis=1).all()
    none = evaluate("greedy", deals=1).fatal_positions("greedy")
    assert none.keeps.shape == (0, ACTIONS) and none.observations["pyramid"].shape == (0, 28)


def test_fatal_positions_leave_out_what_the_limit_leaves_open():
    whole, limited = (
        evaluate("greedy", deals=600, max_nodes=limit).fatal_positions("greedy")
        for limit in (None, 100)
    )
    assert 0 < len(limited.indexes) < len(whole.indexes)
    assert np.array_equal(limited.keeps, whole.keeps[np.isin(whole.indexes, limited.indexes)])


def test_an_episode_shows_its_gif_in_a_notebook(result, tmp_path):
    episode = result.episode("greedy", 0)
    episode.save_gif(tmp_path / "a.gif")
    (data,) = re.findall('src="data:image/gif;base64,(.*)"', episode._repr_html_())
    assert base64.b64decode(data) == (tmp_path / "a.gif").read_bytes()


class Built(GreedyAgent):
    def __init__(self, rules):
        self.rules = rules


def test_a_class_is_built_with_the_rules():
    assert evaluate([Built, "greedy"], "mini", 20)["Built"].versus_baseline.difference == 0
    with pytest.raises(ValueError, match=r"GreedyAgent did not load: TypeError"):
        evaluate(GreedyAgent)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the result has")
def test_the_suite_from_python(cli):
    Path("me.py").write_text("def first(seen):\n    return seen['action_mask'].argmax()")
    agents = {"built": Built, "pair": iter(["guide", "me.py:first"]), "guide": "guide"}
    scored = suite(agents, quick=True, out="s.json")
    stored = {each["name"]: each for each in json.loads(Path("s.json").read_text())["agents"]}
    frame = pd.DataFrame(scored.rows())
    matrix = frame[frame.name == "pair"].pivot(index="run", columns="game", values="score")
    assert matrix.shape == (2, 4) and (frame[frame.name == "built"].score == 0).all()
    assert matrix.mean().to_dict() == pytest.approx(stored["pair"]["scores"])
    assert matrix.loc[0].to_dict() == pytest.approx(stored["guide"]["scores"])

    save_result(scored, "again.json")
    assert load_result("again.json").rows() == scored.rows()
    status, out, _ = cli("suite", "--load=again.json", "--markdown=s.md", "--html=s.html")
    assert status == 0 and str(scored) in out.replace("─", "-")
    save_html(scored, "mine.html")
    assert markdown(scored) == Path("s.md").read_text(encoding="utf-8")
    assert Path("mine.html").read_bytes() == Path("s.html").read_bytes()
    assert f"{stored['pair']['score']:.1f}" in scored._repr_html_()
    assert pyramid_agents.chart_png(scored).startswith(b"\x89PNG")

    assert [*suite("greedy", quick=True, out="s.json").contenders] == [*agents, "greedy"]
    with pytest.raises(ValueError, match="was played with quick=True"):
        suite("guide", out="s.json")
