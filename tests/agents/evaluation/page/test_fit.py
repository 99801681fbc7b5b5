"""The page on a phone, on a desktop and on paper, in Chromium."""

import pytest
from browsing import DESKTOP, PHONE, clumsy

from pyramid_agents import evaluate, save_html

pytestmark = [pytest.mark.slow, pytest.mark.browser]
TABLET = {"width": 840, "height": 720}  # About the narrowest that has its tables in columns.
LONG = ["W" * 59 + "1", "W" * 59 + "2"]
# What reaches past the screen's edge, or holds more than it shows.
CUT_OFF = """() => [...document.querySelectorAll("main *, footer *")]
  .filter(each => each.checkVisibility() && !each.closest("#skip, .board, .track, .sample, select"))
  .filter(each => each.getBoundingClientRect().right > innerWidth
    || each.scrollWidth > each.clientWidth + 1)
  .map(each => each.outerHTML.slice(0, 100))"""
IS_IN_SIGHT = """each => {
  const { top, bottom } = each.getBoundingClientRect();
  return top >= 0 && bottom <= innerHeight + 1;
}"""


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Long names, and every column."""
    agents = {LONG[0]: clumsy, LONG[1]: "guide", "group": {"a": "greedy", "b": "random"}}
    agents |= {"oracle": "oracle", "broken" * 10: lambda seen: 1 / 0}
    result = evaluate(agents, "rows=4,passes=3", 30, regret=True, on_illegal="lose")
    save_html(result, path := tmp_path_factory.mktemp("crowded") / "page.html")
    return path


@pytest.mark.parametrize("screen", [PHONE, TABLET, DESKTOP], ids=lambda screen: screen["width"])
@pytest.mark.parametrize("shown", ["result", "crowded", "suite_page"])
def test_nothing_is_cut_off(show, request, shown, screen):
    page = show(request.getfixturevalue(shown), viewport=screen)
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]


@pytest.mark.parametrize("shown", ["result", "crowded"])
def test_a_phone_shows_both_games_of_a_replay_at_once(show, request, shown):
    page = show(request.getfixturevalue(shown), viewport=PHONE)
    for control in ("button.fatal", "#deals a"):
        page.click(control)
        for part in ("#next", "#left .board", "#right .board"):
            assert page.eval_on_selector(part, IS_IN_SIGHT), (control, part)


def test_the_menus_show_the_ends_of_long_names(show, crowded):
    page = show(crowded, f"#deal=0&left={LONG[0]}&right={LONG[1]}", viewport=PHONE)
    assert page.locator(".side .menu > span").all_inner_texts() == LONG
    assert page.evaluate(CUT_OFF) == []


def test_paper_has_the_bars_and_the_replay_and_no_controls(show, crowded):
    page = show(crowded, viewport={"width": 700, "height": 1000}, color_scheme="dark")
    dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(media="print")
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert dark != paper == "rgb(255, 255, 255)"
    kept = "parts => parts.map(each => getComputedStyle(each).printColorAdjust)"
    assert {*page.eval_on_selector_all(".bar, .bar > *, .board, .card", kept)} == {"exact"}
    assert page.is_visible("#left .board") and page.locator("button:visible").count() == 0
    assert page.evaluate(CUT_OFF) == []
