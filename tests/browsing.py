"""Reading a result's page in a browser."""

from urllib.parse import parse_qs

import numpy as np

from pyramid_env import ACTIONS, card_text

PHONE, DESKTOP = {"width": 390, "height": 664}, {"width": 1280, "height": 720}
CARDS = "cards => cards.map(c => [+c.dataset.place, c.textContent, c.matches('.covered')])"


def clumsy(observation, rng):
    """An agent that now and then plays any action, legal or not."""
    first_legal = np.flatnonzero(observation["action_mask"])[0]
    return int(rng.integers(ACTIONS) if rng.random() < 0.1 else first_legal)


def name(card):
    return card_text(card, symbols=True, ten="10")


def address(page):
    return {key: value for key, (value,) in parse_qs(page.evaluate("location.hash")[1:]).items()}


def listed(page):
    return sorted([int(text.split()[-1]) for text in page.locator("#deals a").all_text_contents()])


def marked(page, mark, side="left"):
    """The places of the cards that have this mark."""
    return {place for place, _, _ in page.eval_on_selector_all(f"#{side} .card.{mark}", CARDS)}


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
