"""The page in Chromium, which must be on the path."""

import shutil
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from helpers import DATA, as_decks
from playwright.sync_api import sync_playwright

from pyramid_agents import add_agents, evaluate, find_mistake, load_result, save_html
from pyramid_env import card_text

pytestmark = [pytest.mark.slow, pytest.mark.browser]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
CARDS = "cards => cards.map(c => [+c.dataset.place, c.textContent, c.matches('.covered')])"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "install Chromium to run these"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    pages, faults = [], []

    def open_page(result, address="", **options):
        save_html(result, path := tmp_path / "page.html")
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda asked: asked.url.startswith("file:") or faults.append(asked.url))
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def result():
    return evaluate("greedy,guide,oracle", deals=40)


def name(card):
    return card_text(card, symbols=True, ten="10")


def address(page):
    return {key: value for key, (value,) in parse_qs(page.evaluate("location.hash")[1:]).items()}


def listed(page):
    return [int(text) for text in page.locator("#deals a").all_text_contents()]


def assert_shows(page, side, view):
    cards = page.eval_on_selector_all(f"#{side} .card", CARDS)
    pyramid = [
        [at, name(card), at not in view.exposed] for at, card in enumerate(view.pyramid) if card
    ]
    piles = [[28 + n, name(card) if card else "", False] for n, card in enumerate(view.slots[7:])]
    assert sorted(cards) == pyramid + piles
    text = page.text_content(f"#{side}")
    assert f"stock {view.stock_count}waste {view.waste_count}" in text
    assert (
        f"Pass {view.pass_number} of {view.rules.passes}. Cleared {view.cards_cleared} of" in text
    )


@pytest.mark.parametrize("rules", ["standard", "mini", "open-stock,clear-all,overlap"])
def test_every_board_of_a_replay_is_the_engines(show, rules):
    result = evaluate("random,guide", rules, 3)
    page = show(result, "#deal=2&left=random&right=guide")
    films = {
        "left": result.episode("random", 2).views(),
        "right": result.episode("guide", 2).views(),
    }
    for move in range(max(map(len, films.values()))):
        for side, views in films.items():
            assert_shows(page, side, views[min(move, len(views) - 1)])
        page.keyboard.press("ArrowRight")


def test_the_jumps_and_the_slider_and_an_address_for_each(show, result):
    deal = int(result.won_only_by("guide", "greedy")[0])
    lost, won = (result.episode(agent, deal) for agent in ("greedy", "guide"))
    page = show(result, f"#deal={deal}&left=greedy&right=guide")
    page.click("#parted")
    alike = int(address(page)["move"]) - 1
    assert lost.actions[:alike] == won.actions[:alike] and lost.actions[alike] != won.actions[alike]

    page.click("#left .fatal")
    mistake = find_mistake(lost)
    assert_shows(page, "left", mistake.view)
    assert address(page)["move"] == str(mistake.move_number)
    for action in (mistake.action, *mistake.winning_actions):
        assert mistake.view.describe(action, name) in page.text_content("#left .move")
    assert page.is_disabled("#right .fatal")

    page.fill("#slider", "9")
    page.click("#back")
    assert_shows(show(result, page.evaluate("location.hash")), "right", won.views()[8])
    page.click("#last")
    assert "won" in page.text_content("#right .move") and "lost" in page.text_content("#left .move")
    page.click("#play")
    page.wait_for_selector("#left .move:has-text('Move 3')")


def test_the_filters(show):
    result = evaluate("greedy,guide", "mini", 200, regret=True)
    page = show(result)
    page.select_option("[name=won]", label="guide")
    page.select_option("[name=lost]", label="greedy")
    assert listed(page) == result.won_only_by("guide", "greedy").tolist()
    page.select_option("[name=won]", "")
    page.select_option("[name=kind]", "stranded")
    assert len(listed(page)) == result.losses("greedy")["stranded"] > 0
    page.select_option("[name=kind]", "")
    page.fill("[name=regret]", "50")
    costly = ((100 * result.regrets("greedy")).round(1) >= 50) & ~result.won("greedy")
    assert listed(page) == costly.nonzero()[0].tolist() != []


def test_the_keyboard_alone_opens_a_deal_and_steps_through_it(show, result):
    page = show(result)
    while page.evaluate("document.activeElement.textContent") != "3":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector("#heading:has-text('Deal 3')")
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft", "Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert (address(page)["deal"], address(page)["move"]) == ("3", "3")


def test_names_stay_text_in_groups_with_own_decks_and_a_failed_agent(show):
    odd = '</script><img src=x onerror="console.log(1)"> & {{ 7 * 7 }}'
    agents = {"<b>group": {odd: "greedy", "other": "random"}, "<i>bad": lambda seen: 1 / 0}
    page = show(evaluate(agents, "small", as_decks(range(4), "small")))
    assert page.locator("img, i").count() == 0 and listed(page) == [1, 2, 3, 4]
    page.click("#deals a")
    page.wait_for_selector("#heading:has-text('Deck 1')")
    assert odd in address(page).values()
    assert all(
        words in page.text_content("body") for words in (odd, "<b>group (mean of 2)", "partial")
    )


def test_an_old_result_and_an_unlisted_deal_say_why_they_have_no_replay(show, result):
    old = show(load_result(DATA / "format-1/result.json"))
    assert len(listed(old)) == 40 and "no moves" in old.text_content("#absent")
    assert old.is_hidden("#player")
    assert "not on this page" in show(result, "#deal=77").text_content("#absent")


def test_it_fits_a_phone_in_light_and_dark(show, result):
    papers = set()
    for scheme in ("light", "dark"):
        page = show(result, viewport={"width": 360, "height": 740}, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        papers.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(papers) == 2


def test_a_link_opens_the_agents_that_matched_and_have_moves(show):
    mixed = add_agents(load_result(DATA / "format-2/result.json"), {"new": "random"})
    page = show(mixed)
    page.click("#deals a")
    assert address(page)["left"] == "new"
    result = evaluate("random,greedy,guide", "mini", 20, regret=True)
    page = show(result)
    page.fill("[name=regret]", "40")
    page.click("#deals a")
    assert result.regrets(address(page)["left"])[int(address(page)["deal"])] >= 0.3995


def test_a_suites_page_replays_each_game(browser, cli):
    cli("suite", "--agents=random", "--quick", "--html=suite.html", "--json=suite.json")
    page = browser.new_page()
    page.goto(Path("suite.html").absolute().as_uri())
    for game, result in load_result("suite.json").results.items():
        page.click(f"nav a:text-is('{game}')")
        page.wait_for_selector(f"h2:has-text('{game} rules')")
        page.click("#next")
        page.reload()
        assert address(page)["game"] == game
        assert_shows(page, "left", result.episode("random", 0).views()[1])
