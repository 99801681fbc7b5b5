"""The page's address and history, in Chromium."""

import pytest
from browsing import address, assert_shows, listed

from pyramid_agents import find_mistake

pytestmark = [pytest.mark.slow, pytest.mark.browser]
SCRUB = """moves => moves.forEach(move => {
  slider.value = move;
  slider.dispatchEvent(new Event("input"));
})"""


def test_the_filters_come_back_with_their_list(show, result):
    page = show(result)
    page.select_option("[name=won]", "guide")
    page.select_option("[name=lost]", "greedy")
    assert address(page) == {"won": "guide", "lost": "greedy"}
    page.goto("about:blank")
    for come_back in (page.go_back, page.reload):
        come_back()
        assert listed(page) == result.won_only_by("guide", "greedy").tolist()
        assert page.input_value("[name=won]") == "guide"
        assert page.input_value("[name=lost]") == "greedy"


def test_back_and_forward_go_through_the_deals_that_were_opened(show, result):
    page = show(result, "#deal=2&move=9&left=greedy&right=guide")
    page.select_option("[name=lost]", "guide")
    page.click("#deals a")
    second = page.text_content("#heading")
    page.select_option("[name=lost]", "")
    page.go_back()
    assert_shows(page, "left", result.episode("greedy", 2).views()[8])
    assert listed(page) == (~result.won("guide")).nonzero()[0].tolist()
    page.go_forward()
    assert page.text_content("#heading") == second and len(listed(page)) == 40


def test_fast_scrubbing_leaves_the_address_on_the_move_that_is_shown(show, result):
    page = show(result, "#deal=2&move=1&left=greedy&right=guide")
    page.evaluate(SCRUB, [*range(1, 31)] * 20 + [17])
    page.wait_for_url("**/*move=17&*")
    page.evaluate(SCRUB, [5, 6, 7])
    page.click("#deals a")
    page.go_back()
    assert address(page)["move"] == "7"


def test_skipping_the_list_keeps_the_deal(show, result):
    page = show(result, "#deal=2&move=9&left=greedy&right=guide")
    before = address(page)
    page.press("#skip", "Enter")
    assert address(page) == before and page.evaluate("document.activeElement.id") == "after"


def test_back_returns_to_the_suites_former_game(show, suite_page):
    def shown():
        return page.locator("[data-game]:visible").first.get_attribute("data-game"), listed(page)

    page, seen = show(suite_page), []
    for game in ("standard", "small"):
        seen.append(shown())
        page.click(f"#games b:text-is('{game}')")
    assert [game for game, _ in seen] == ["mini", "standard"]
    for former in reversed(seen):
        page.go_back()
        assert shown() == former


@pytest.mark.parametrize(
    ("asked", "missing"),
    [
        ("deal=2&left=nobody", "agent “nobody”"),
        ("lost=oracle", "agent “oracle”"),
        ("deal=77", "deal “77”"),
        ("deal=2&move=999", "move “999”"),
        ("kind=odd&game=huge", "version “huge” and no loss of the kind “odd”"),
        ("regret=5", "regret of “5”"),
    ],
)
def test_what_the_address_asks_for_and_the_page_lacks_is_said(show, result, asked, missing):
    page = show(result, f"#{asked}")
    assert f"has no {missing}," in page.inner_text("#notice") and page.is_visible("#notice")
    page.click("#deals a")
    assert page.is_hidden("#notice")


def test_an_address_with_no_move_opens_at_the_fatal_one_of_its_own_agent(show, result):
    for name in ("greedy", "guide"):
        deal = result.fatal_positions("guide").indexes[0]
        mistake = find_mistake(result.episode(name, deal))
        assert_shows(show(result, f"#deal={deal}&left={name}"), "left", mistake.view)


def test_deals_that_cannot_be_won_come_last(show, result):
    rows = show(result).locator("#deals li").all_text_contents()
    is_hopeless = ["cannot be won" in row for row in rows]
    assert is_hopeless == sorted(is_hopeless) and len({*is_hopeless}) == 2
