"""The replays and the list of deals, in Chromium."""

import re

import pytest
from browsing import address, assert_shows, clumsy, listed, marked, name
from helpers import DATA, as_decks

from pyramid_agents import add_agents, evaluate, find_mistake, load_result, save_result
from pyramid_agents.evaluation.hindsight.costly_decisions import costliest_decisions
from pyramid_env import DRAW, action_from_slots
from pyramid_env.numbering import STOCK_TOP

pytestmark = [pytest.mark.slow, pytest.mark.browser]


def places_of(view, action):
    return {STOCK_TOP} if action == DRAW else {*view._places_of(action)}


@pytest.mark.parametrize("rules", ["standard", "mini", "open-stock,clear-all,overlap"])
def test_every_board_of_a_replay_is_the_engines(show, rules):
    result = evaluate("random,guide", rules, 3)
    page = show(result, "#deal=2&move=1&left=random&right=guide")
    films = {
        "left": result.episode("random", 2).views(),
        "right": result.episode("guide", 2).views(),
    }
    for move in range(max(map(len, films.values()))):
        for side, views in films.items():
            assert_shows(page, side, views[min(move, len(views) - 1)])
        page.keyboard.press("ArrowRight")


def test_it_opens_at_a_fatal_move_beside_a_win_with_the_cards_marked(show):
    result = evaluate("greedy,guide,oracle", deals=40, split="validation")
    assert not result.won("oracle")[0]
    page = show(result)
    deal = int(re.search(r"deal (\d+), which can be won", page.text_content("#heading"))[1])
    assert deal in result.won_only_by("guide", "greedy")
    mistake = find_mistake(result.episode("greedy", result.deals.index(deal)))
    view = mistake.view
    assert_shows(page, "left", view)
    assert marked(page, "taken") == places_of(view, mistake.action)
    assert marked(page, "better") in [places_of(view, each) for each in mistake.winning_actions]
    (stranded,) = marked(page, "no-partner")
    story = page.text_content("#stories")
    assert f"greedy lost it at move {mistake.move_number}" in story and "guide won in" in story
    assert f"That stranded {name(view.pyramid[stranded])}" in story
    for action in (mistake.action, *mistake.winning_actions):
        assert view.describe(action, name) in story
    assert all(word in page.inner_text(".key.cards") for word in ("White", "Grey", "outline"))
    page.click("#back")
    assert not marked(page, "better") | marked(page, "no-partner")


def test_the_jumps_and_the_slider_and_an_address_for_each(show, result):
    deal = int(result.won_only_by("guide", "greedy")[0])
    lost, won = (result.episode(agent, deal) for agent in ("greedy", "guide"))
    page = show(result, f"#deal={deal}&move=1&left=greedy&right=guide")
    page.click("#parted")
    alike = int(address(page)["move"]) - 1
    assert lost.actions[:alike] == won.actions[:alike] and lost.actions[alike] != won.actions[alike]

    page.click("button.fatal")
    assert address(page)["move"] == str(find_mistake(lost).move_number)

    page.fill("#slider", "9")
    page.click("#back")
    assert_shows(show(result, page.evaluate("location.hash")), "right", won.views()[7])
    page.click("#last")
    assert page.text_content("#right .move") == f"Won after {len(won.actions)} moves."
    assert page.text_content("#left .move") == f"Lost after {len(lost.actions)} moves."
    page.click("#play")
    page.wait_for_selector("#left .move:has-text('Move 3')")


def test_the_filters(show):
    result = evaluate("greedy,guide", "mini", 200, regret=True)
    page = show(result)
    page.select_option("[name=won]", "guide")
    page.select_option("[name=lost]", "greedy")
    assert listed(page) == result.won_only_by("guide", "greedy").tolist()
    page.select_option("[name=won]", "")
    page.select_option("[name=kind]", "stranded")
    assert len(listed(page)) == result.losses("greedy")["stranded"] > 0
    page.select_option("[name=kind]", "")
    page.fill("[name=regret]", "50")
    costly = ((100 * result.regrets("greedy")).round(1) >= 50) & ~result.won("greedy")
    assert listed(page) == costly.nonzero()[0].tolist() != []


def test_a_deal_found_by_regret_opens_at_the_move_that_cost_most(show):
    result = evaluate("random,optimal", "mini", 30, regret=True)
    ((deal, decision),) = costliest_decisions(result, "random", 1)
    page = show(result)
    page.fill("[name=regret]", "1")
    page.click(f"#deals a:text-is('Deal {deal}')")
    assert address(page)["left"] == "random"
    assert_shows(page, "left", decision.view)
    assert f"It gave away {100 * decision.regret:.1f} points" in page.text_content("#left .move")
    page.click("#first")
    page.click("button.costliest")
    assert marked(page, "taken") == places_of(decision.view, decision.action)


def test_the_filter_finds_every_forfeit_and_the_replay_names_the_move(show):
    result = evaluate({"clumsy": clumsy}, "mini", 100, on_illegal="lose")
    page = show(result, "#kind=forfeit")
    assert len(listed(page)) == result["clumsy"].forfeits > result.losses("clumsy")["forfeit"]
    for deal in listed(page)[:10]:
        page.click(f"#deals a:text-is('Deal {deal}')")
        episode, action = result.episode("clumsy", deal), result.entry("clumsy").games.illegal[deal]
        assert_shows(page, "left", end := episode.views()[-1])
        story = page.text_content("#stories")
        assert f"move {len(episode.actions) + 1} was illegal" in story
        assert end.why_illegal(action, name) in story
        assert ("tried to draw" if action == DRAW else f"(action {action})") in story


def test_watch_shows_the_same_board_and_counts_a_forfeits_moves_alike(show, cli):
    def third_is_illegal(observation):
        return DRAW if observation["stock_count"][0] > 8 else action_from_slots(6, 8)

    result = evaluate({"slip": third_is_illegal}, "mini", 1, on_illegal="lose")
    save_result(result, "r.json")
    for move in (2, 3):
        out = cli("watch", "--result=r.json", f"--from-move={move}")[1]
        page = show(result, f"#deal=0&move={move}")
        stock, waste = re.search(r"Stock (\d+).*Waste (\d+)", out).groups()
        assert (
            f"stock {stock}waste {waste}" in page.text_content("#left") and waste == f"{move - 1}"
        )
    assert "after 2 moves" in out and "Lost after 2 moves" in page.text_content("#left .move")


def test_the_keyboard_alone_opens_a_deal_and_steps_through_it(show, result):
    page = show(result)
    while page.evaluate("document.activeElement.textContent") != "Deal 3":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    while page.evaluate("document.activeElement.id") != "first":
        page.keyboard.press("Tab")
    for key in ("Enter", "ArrowRight", "ArrowRight", "ArrowLeft", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert (address(page)["deal"], address(page)["move"]) == ("3", "3")


def test_the_arrow_keys_step_and_keep_the_agent_that_was_picked(show, result):
    page = show(result, "#deal=2&move=5&left=greedy&right=greedy")
    page.focus("[name=left]")
    page.select_option("[name=left]", "guide")
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft", "ArrowRight"):
        page.keyboard.press(key)
    assert address(page) == {"deal": "2", "move": "7", "left": "guide", "right": "greedy"}
    assert page.input_value("[name=left]") == "guide"


def test_names_stay_text_in_groups_with_own_decks_and_a_failed_agent(show):
    odd = '</script><img src=x onerror="console.log(1)"> & {{ 7 * 7 }}'
    agents = {"<u>group": {odd: "greedy", "other": "random"}, "<u>bad": lambda seen: 1 / 0}
    page = show(evaluate(agents, "small", as_decks(range(4), "small"), baseline="<u>group"))
    assert page.locator("img, u").count() == 0 and listed(page) == [1, 2, 3, 4]
    page.click("#deals a:text-is('Deck 1')")
    assert "deck 1" in page.text_content("#heading") and odd in address(page).values()
    assert all(
        words in page.inner_text("body") for words in (odd, "<u>group (mean of 2)", "<u>bad failed")
    )


def test_a_result_with_no_moves_says_so_and_a_link_prefers_an_agent_that_has_them(show):
    old = show(load_result(DATA / "format-1/result.json"))
    assert len(listed(old)) == 40 and "no moves" in old.text_content("#stories")
    assert old.is_hidden("#steps")
    page = show(add_agents(load_result(DATA / "format-2/result.json"), {"new": "random"}))
    page.click("#deals a")
    assert address(page)["left"] == "new"


def test_every_deal_of_the_last_releases_result_opens(show):
    page = show(load_result(DATA / "format-3/result.json"))
    assert listed(page)
    for deal in listed(page):
        page.click(f"#deals a:text-is('Deal {deal}')")
        assert f"deal {deal}," in page.text_content("#heading")


def test_a_suites_page_replays_each_game(show, suite_page):
    page = show(suite_page)
    for game, result in load_result(suite_page.with_suffix(".json")).results.items():
        page.click(f"#games b:text-is('{game}')")
        assert page.is_visible(f"h2:text-is('The version called {game}')")
        page.click("#deals a")
        page.select_option("[name=left]", "random")
        page.click("#first")
        page.click("#next")
        page.reload()
        assert address(page)["game"] == game
        index = result.deals.index(int(address(page)["deal"]))
        assert_shows(page, "left", result.episode("random", index).views()[1])
