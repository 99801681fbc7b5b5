"""The page's data, with no browser."""

import json
import re
from pathlib import Path

import pytest
from helpers import DATA

from pyramid_agents import evaluate, load_result
from pyramid_agents.evaluation.page import choosing
from pyramid_agents.evaluation.page.writing import page_html


def data_of(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def test_the_command_writes_one_file_that_names_no_other(cli):
    status, out, _ = cli("evaluate", "--agents=greedy,guide", "--deals=30", "--html=page.html")
    html = Path("page.html").read_text(encoding="utf-8")
    assert status == 0 and out.endswith("The page is in page.html\n") and "hindsight" not in out
    assert len(data_of(html)["deals"]) == 30 and not re.search(r"https?:|src=|url\(|<link", html)


def test_a_full_page_has_examples_of_every_kind_and_says_how_it_chose(monkeypatch):
    monkeypatch.setattr(choosing, "MOST_MOVES", 600)
    result = evaluate("greedy,guide", "mini", 2000, regret=True)
    deals = data_of(html := page_html(result))["deals"]
    games = [game for deal in deals for game in deal["games"]]
    assert (
        sum(len(game["moves"]) for game in games) <= 600
        and f"lists {len(deals)} of the 2,000" in html
    )
    assert {game["loss"] for game in games} == {"", "stranded", "wrong_pair", "too_soon"}
    assert str(result.regrets("greedy").argmax()) in [deal["number"] for deal in deals]


@pytest.mark.parametrize("agents", ["oracle", {"broken": lambda seen: 1 / 0}])
def test_a_result_with_no_agent_to_show_still_has_a_page(agents):
    assert "Where each agent loses" in page_html(evaluate(agents, deals=3))


def test_an_old_result_says_that_it_has_no_moves():
    assert "has no moves of greedy" in page_html(load_result(DATA / "format-1/result.json"))


@pytest.mark.slow
def test_10000_deals_take_at_most_3_mb():
    assert len(page_html(evaluate("random,greedy,guide,oracle")).encode()) <= 3_000_000
