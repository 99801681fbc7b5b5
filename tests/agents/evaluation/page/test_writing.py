"""The page's words and data, with no browser."""

import html as markup
import json
import re
from pathlib import Path

import pytest
from helpers import DATA

from pyramid_agents import evaluate, load_result, markdown, save_result
from pyramid_agents.evaluation.page import choosing
from pyramid_agents.evaluation.page.figures import Bar
from pyramid_agents.evaluation.page.words import game_in_words, result_in_words, scores_in_words
from pyramid_agents.evaluation.page.writing import page_html
from pyramid_agents.loading.given import what_it_is
from pyramid_agents.loading.registry import BUILT_IN, GROUPS
from pyramid_env import Rules


def data_of(html):
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])
    ((_, game),) = data["games"]
    return game


def text_of(html):
    """What is read with no script."""
    body = re.sub(r"(?s)<(script|style|title)\b.*?</\1>|</?[bi]>", "", html)
    return " ".join(markup.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def between(text, start, end):
    return text.partition(start)[2].partition(end)[0]


def test_the_command_writes_one_file_that_names_no_other(cli):
    status, out, _ = cli("evaluate", "--agents=greedy,guide", "--deals=30", "--html=page.html")
    html = Path("page.html").read_text(encoding="utf-8")
    assert status == 0 and out.endswith("The page is in page.html\n") and "hindsight" not in out
    assert len(data_of(html)["deals"]) == 30 and not re.search(r"https?:|src=|url\(|<link", html)


def test_it_says_the_result_then_the_game_and_ends_with_the_methods_and_its_maker(result):
    text = text_of(page_html(result))
    assert re.match(
        r"Pyramid Solitaire, played by programs Of 2 programs that each played 40 test deals, "
        r"guide won the most [^:]* The game\. 28 cards .* add up to 13 .* King alone",
        text,
    )
    players, _, ceiling = between(text, "Who won", "Each bar").partition("The ceiling")
    assert "Follows players' advice" in players and "A rule of thumb" in players
    assert "oracle" not in players and ceiling.startswith(" Not a player.")
    assert "McNemar" not in text.partition("Terms and methods")[0] and "McNemar" in text
    assert not re.search("too_soon|wrong_pair", text) and "Removed too soon" in text
    assert re.search(r"made by pyramid-env \d+\.\d+\.\d+, [^.]*\.$", text)


def test_the_kinds_and_the_passes_are_two_tables_of_one_total(result):
    text = text_of(page_html(result))
    by_kind = between(text, "by the kind of fatal move", "The same losses again")
    by_pass = between(text, "The same losses again", "Terms")
    assert "Pass 1" not in by_kind and "Stranded" not in by_pass
    for table in (by_kind, by_pass):
        total, *parts = map(float, between(table, "greedy", "guide").split())
        assert total == pytest.approx(sum(parts))
        assert total == 100 * sum(result.losses("greedy").values()) / 40


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("standard", "removing them all"),
        ("standard", "in up to 3 passes"),
        ("one-pass", "go through once"),
        ("mini", "10 cards from a short deck of 20"),
        ("clear-all", "removing all 52 cards"),
        ("open-stock", "or of the stock, which is face up"),
        ("overlap", "one that it alone covers"),
    ],
)
def test_the_game_is_told_in_three_sentences_for_its_rules(rules, words):
    told = game_in_words(Rules.preset(rules))
    assert words in told and told.count(".") == 3


@pytest.mark.parametrize(
    ("agents", "deals", "words"),
    [
        ("random,guide", 100, r"guide won the most \(.*\), ahead of random"),
        ("greedy,guide", 12, r"guide won the most \(.*\), but its lead over greedy .* may be luck"),
        ("a=guide,random,b=guide", 20, "a and b tied for the most wins"),
        ("guide,oracle", 1, r"The program guide won .* of 1 test deal\."),
    ],
)
def test_the_first_sentence_claims_no_more_than_the_deals_show(agents, deals, words):
    assert re.search(words, result_in_words(evaluate(agents, deals=deals)))


def test_nor_does_a_suites():
    first, close, far = (Bar(f"s{n}", n, interval=(n - 2, n + 2)) for n in (50, 47, 10))
    assert scores_in_words([first, far]).endswith("s50 (50.0), ahead of s10 (10.0).")
    assert scores_in_words([first, close, far]).endswith("s47 (47.0) may be luck.")


def test_every_built_in_agent_is_described_and_a_users_says_what_it_was_given():
    assert all(what_it_is(spec, None) for spec in (*BUILT_IN, *GROUPS, "planner@3"))

    def mine(observation):
        return observation["action_mask"].argmax()

    mine.given = "a hunch"
    text = text_of(page_html(evaluate({"greedy": mine}, "mini", 3)))
    assert "greedy What it was given: a hunch." in text and "rule of thumb" not in text


@pytest.mark.parametrize(("deals", "max_nodes"), [(80, None), (400, None), (100, 50)])
def test_the_loss_chart_has_the_tables_totals(deals, max_nodes):
    result = evaluate("greedy,guide", deals=deals, max_nodes=max_nodes)
    text, table = text_of(page_html(result)), markdown(result, why=True).partition("Winnable")[2]
    assert ("in no bar and no total" in text) == bool(max_nodes)
    for name in result:
        total = between(table, f"| {name} | ", " |")
        assert f"{name} {total}%" in between(text, "Why winnable", "Replay")
        assert f"{name} {total} " in between(text, "by the kind of fatal move", "Terms")


def test_a_groups_bar_has_a_dot_for_each_run():
    result = evaluate({"group": {"a": "greedy", "b": "random", "c": "guide"}}, "mini", 50)
    dots = [*map(float, re.findall(r'class="dot" style="left: ([\d.]+)%', page_html(result)))]
    rates = [result[name].win_rate for name in "abc"]
    assert [dot / dots[0] for dot in dots] == pytest.approx([r / rates[0] for r in rates], 0.01)


def test_a_full_page_has_examples_of_every_kind(monkeypatch):
    monkeypatch.setattr(choosing, "MOST_MOVES", 600)
    result = evaluate("greedy,guide", "mini", 2000, regret=True)
    deals = data_of(page_html(result))["deals"]
    games = [game for deal in deals for game in deal["games"]]
    assert sum(len(game["moves"]) for game in games) <= 600
    assert {game["loss"] for game in games} == {"", "stranded", "wrong_pair", "too_soon"}
    assert str(result.regrets("greedy").argmax()) in [deal["number"] for deal in deals]


@pytest.mark.parametrize("agents", ["oracle", {"broken": lambda seen: 1 / 0}])
def test_a_result_with_no_finished_player_says_so_and_has_no_empty_section(agents):
    text = text_of(html := page_html(evaluate(agents, deals=3)))
    assert "No program has a result for the 3 test deals." in text
    headings = re.findall("<h2.*?>(.*?)</h2>", html)
    assert headings == ["How many deals can be won"] * ("oracle" in agents)


def test_an_error_comes_before_the_game_and_not_among_the_methods():
    text = text_of(page_html(evaluate({"greedy": "greedy", "broken": lambda seen: 1 / 0}, deals=3)))
    assert "broken failed: deal 0: ZeroDivisionError" in between(text, "not complete", "The game.")
    assert text.count("ZeroDivisionError") == 1


def test_an_old_result_says_that_it_has_no_moves():
    assert "has no moves of greedy" in page_html(load_result(DATA / "format-1/result.json"))


def test_a_result_that_did_not_store_its_costliest_moves_gets_the_same_ones(tmp_path):
    save_result(result := evaluate("guide", "mini", 20, regret=True), path := tmp_path / "r.json")
    document = json.loads(path.read_text())
    del document["agents"][0]["costliest"]
    path.write_text(json.dumps(document))
    assert data_of(html := page_html(load_result(path))) == data_of(page_html(result))
    assert '"costliest":' in html


@pytest.mark.slow
def test_a_suites_page_says_first_what_a_score_is_and_charts_them(suite_page):
    text = text_of(suite_page.read_text(encoding="utf-8"))
    assert text.startswith("Pyramid Solitaire, played by programs A program's score says how far")
    assert "optimal has no score in standard" in between(text, "Some programs have", "The game.")
    for each in load_result(suite_page.with_suffix(".json")).scores[:3]:
        assert f" {each.score:.1f} " in between(text, "Scores", "The dotted lines")
    assert "greedy 0.0 0.0 0.0 0.0 0.0 random" in text and "Works out the exact odds" in text


@pytest.mark.slow
def test_10000_deals_take_at_most_1500_kb():
    assert len(page_html(evaluate("random,greedy,guide,oracle")).encode()) <= 1_500_000
