import io
import re

import gymnasium as gym
import numpy as np
import pytest
from helpers import DEAL_0, position

from pyramid_env import (
    DRAW,
    Game,
    Rules,
    TextStyle,
    action_from_slots,
    action_from_text,
    render_image,
    render_text,
    to_text,
)


class Terminal(io.TextIOWrapper):
    def __init__(self, encoding="utf-8"):
        super().__init__(io.BytesIO(), encoding)

    def isatty(self):
        return True


def mid_game(rules="standard"):
    game = Game(rules, 0)
    for action in (DRAW, action_from_slots(1), action_from_slots(0, 3)):
        game.play(action)
    return game.view()


def test_the_text_shows_gaps_exposed_cards_piles_and_the_last_move():
    assert render_text(mid_game(), TextStyle()).splitlines()[4:] == [
        "       6♦    A♦    J♦    3♠    4♣",
        "   [Q♠]   4♥    2♦    J♥    A♣    5♣",
        "  ·     ·   [6♠]    ·   [5♠]  [8♠]  [Q♦]",
        "",
        "Stock 23    Waste 1  [10♣]",
        "Pass 1 of 3   Cleared 3/28",
        "Last: remove 5♥ and 8♥",
    ]
    assert "Stock 23 [4♠]" in render_text(mid_game("open-stock"), TextStyle())


def test_colour_only_where_the_terminal_wants_it(monkeypatch):
    def coloured(stream):
        return "\x1b[" in render_text(mid_game(), TextStyle.for_stream(stream))

    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    assert coloured(Terminal()) and not coloured(io.StringIO())
    monkeypatch.setenv("NO_COLOR", "1")
    assert not coloured(Terminal())


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_plain_letters_where_symbols_cannot_be_encoded(encoding):
    text = render_text(mid_game(), TextStyle.for_stream(Terminal(encoding)))
    assert text.isascii() and "[Qs]" in text


def test_no_suit_is_invented():
    view = Game(deck=" ".join(card[0] for card in DEAL_0.split())).view()
    assert not set("♣♦♥♠") & set(render_text(view, TextStyle()))


def test_endings_are_shown():
    game = position({0: 13})
    game.play(0)
    assert render_text(game.view()).endswith("Won!")
    assert render_text(position({0: 6, 1: 7}).view()).endswith("Lost.")


def test_human_mode_prints_each_step(capsys):
    env = gym.make("PyramidSolitaire-v0", render_mode="human")
    env.reset(options={"deal": 0})
    env.step(DRAW)
    assert capsys.readouterr().out.count("Pass 1 of 3") == 2


def test_pictures_tell_exposed_covered_and_removed_cards_apart():
    start, later = (np.array(render_image(view)) for view in (Game(deal=0).view(), mid_game()))
    base_card = (360, 20)
    assert start[base_card].tolist() == [255, 255, 255]
    assert later[base_card].tolist() == start[0, 0].tolist()
    assert later[262, 58].min() == 255 > start[262, 58].max()


def test_frames_are_what_a_video_recorder_needs():
    env = gym.make("PyramidSolitaire-v0", render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(DRAW)
    first, second = env.render()
    assert (first.shape, first.dtype, env.metadata["render_fps"]) == ((432, 528, 3), np.uint8, 2)
    assert second.shape == first.shape and (second != first).any()


def test_a_small_pyramid_is_drawn_small():
    assert render_text(Game("mini", 0).view(), TextStyle()).splitlines()[:5] == [
        "          Q♠",
        "       K♠    A♦",
        "    A♠    2♥    J♦",
        "[K♦]  [K♥]  [2♦]  [Q♣]",
        "",
    ]
    sizes = [render_image(Game(Rules(rows=rows), 0).view()).size for rows in range(3, 8)]
    assert sizes == [(432, 256), (432, 304), (432, 352), (464, 400), (528, 432)]


@pytest.mark.parametrize("cover", [1, 2])
def test_a_marked_overlap_move_shows_both_cards(cover):
    game = position({0: 5, cover: 8}, rules=Rules(overlap=True))
    text = render_text(game.view(), TextStyle(), *game.legal_actions())
    assert "> 5<" in text and "> 8<" in text


def test_a_move_with_a_piles_card_says_where_both_cards_are():
    game = Game("standard", 0)
    while not (
        found := [each for each in game.legal_actions() if "waste" in game.view().describe(each)]
    ):
        game.play(DRAW)
    words = game.view().describe(found[0])
    assert re.fullmatch(r"remove \w\w from the pyramid and \w\w from the waste", words)
    assert action_from_text(game.view(), words) == found[0]
    prompt = to_text(game.observe(), "standard")  # What a model sees must not change.
    assert re.search(r"(?m)^- remove \w+ and \w+ from the waste$", prompt)
    game.play(found[0])
    assert game.view().last_move.words() == words
