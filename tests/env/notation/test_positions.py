import json
import random

import pytest
from helpers import DEAL_0, any_deal, any_rules, plain
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import deck_of

from pyramid_env import (
    DRAW,
    DeckError,
    Game,
    Position,
    PositionError,
    Rules,
    card_text,
    observe_position,
    read_decks,
    read_position,
    solve,
)

CARDS = DEAL_0.split()
# Deal 0, once the King and one pair have gone from the base and two cards have been drawn.
ROWS = [
    "Kc",
    "Th 9c",
    "Ts 3c Js",
    "Ks Qc 3h Kd",
    "6d Ad Jd 3s 4c",
    "Qs 4h 2d Jh Ac 5c",
    "-- -- 6s -- 5s 8s Qd",
]
PYRAMID = "Pyramid:\n" + "\n".join(ROWS)
REMOVED = "Removed: Kh 5h 8h"
TEXT = f"{PYRAMID}\nWaste: 4s Tc\nStock: 22 unseen\n{REMOVED}\nPass: 1"
KNOWN = TEXT.replace("22 unseen", " ".join(CARDS[30:]))
NEW = f"Pyramid: {' '.join(CARDS[:28])}\nStock: {' '.join(CARDS[28:])}\nWaste:\nPass: 1"

FORMS = {
    "as written": TEXT,
    "any order and case": f"pass: 1\nSTOCK: 22 UNSEEN\n{REMOVED}\nwaste: 4S 10C\n{PYRAMID}",
    "no pass": TEXT.replace("Pass: 1", ""),
    "pass of three": TEXT.replace("Pass: 1", "Pass 1 of 3"),
    "no label on the rows": TEXT.replace("Pyramid:", ""),
    "rows from the base": TEXT.replace(PYRAMID, "\n".join(["Pyramid", *ROWS[::-1]])),
    "one line": TEXT.replace("\n", " "),
    "headings": TEXT.replace(": ", "\n").replace("Pass\n", "Pass: "),
    "titled": f"My game, 3 March\nDate: 2026-03-03\n# second try at this pass\n{TEXT}",
    "waste from the bottom": TEXT.replace("Waste: 4s Tc", "Waste (top last): Tc 4s"),
    "question marks": TEXT.replace("22 unseen", "? " * 22),
    "some without suits": TEXT.replace("4s Tc", "4 10"),
    "spreadsheet": TEXT.replace(":", "").replace(" ", ";").replace(";un", " un").encode("utf-16"),
    "json": json.dumps(
        {
            "id": 3,
            "pass": 1,
            "waste": ["4s", "Tc"],
            "stock": "22 unseen",
            "removed": ["Kh", "5h", "8h"],
            "pyramid": [[None if card == "--" else card for card in row.split()] for row in ROWS],
        }
    ),
} | {f"gone as {mark}": TEXT.replace("--", mark).encode() for mark in ("**", ".", "·", "_", "—")}


def played():
    game = Game(deal=0)
    for action in (9, 3, DRAW, DRAW):
        game.play(action)
    return game


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_observation_of_the_game(form):
    assert plain(observe_position(read_position(FORMS[form]))) == plain(played().observe())


def test_with_no_card_unseen_it_is_a_game_with_its_suits():
    game = Game.from_position(read_position(KNOWN.replace(REMOVED, "")))
    assert game.view().pyramid == played().view().pyramid
    assert solve(game, shortest=True) == solve(played(), shortest=True)
    with pytest.raises(PositionError, match="22 unseen"):
        Game.from_position(read_position(TEXT))


def test_deal_0_before_any_move_has_a_shortest_line_of_39_with_an_open_stock():
    game = Game.from_position(read_position(NEW, "open-stock"))
    assert len(solve(game, shortest=True).actions) == 39
    assert read_position(NEW) == read_position(DEAL_0)


def test_known_cards_lie_above_the_unseen_ones_whichever_end_is_written_first():
    first = read_position(TEXT.replace("22 unseen", "As 7h 20 unseen"))
    assert first == read_position(TEXT.replace("22 unseen", "20 unseen 7h As"), stock_top="last")
    assert observe_position(first)["stock"][:3].tolist() == [1, 7, 0]


def test_removed_is_needed_only_where_the_unseen_ranks_are_in_doubt():
    king_gone = PYRAMID.replace("-- -- 6s --", "5h -- 6s 8h") + "\nStock: 24 unseen"
    assert read_position(king_gone).removed == (13,)
    with pytest.raises(PositionError, match="22 unseen cards are in doubt; add `Removed:`"):
        read_position(TEXT.replace(REMOVED, ""))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Ac 5c", "Ac --", "card 6 of row 6 is gone while 8s still covers it"),
        ("-- -- 6s", "-- 6s", "rows of 1, 2, 3, 4, 5, 6, 6"),
        ("3h Kd\n6d", "3h\nKd 6d", "rows of 1, 2, 3, 3, 6"),
        ("-- -- 6s", "0 0 6s", "line 8: '0' is unclear"),
        ("Jd", "Zx", "line 6: 'Zx' is not a card"),
        ("Jd", "?", "line 6: only the bottom of the stock can be unseen"),
        ("4s Tc", "4s Th", "Th is there more than once"),
        ("4s Tc", "4s K", "five Kings"),
        ("22 unseen", "21 unseen", "51 cards"),
        ("22 unseen", "23 unseen", "hold 25 cards"),
        ("22 unseen", "21 unseen As", "only the bottom of the stock"),
        ("22 unseen", "unseen", "line 10: 'Stock: unseen' is not understood"),
        (f"22 unseen\n{REMOVED}", "4", "'4' may be a card or a count"),
        ("Stock: 22 unseen", "", "there is no stock"),
        ("Stock: 22 unseen", "Stock (22):", "there is no stock"),
        ("22 unseen", "22 cards", "'Stock: 22 cards' is not understood"),
        ("4s Tc", "4s\nthen Tc", "line 10: 'then Tc' is not understood"),
        ("Kh 5h 8h", "Kh 5h 7h", "one 5 and no 8s gone"),
        ("Waste", "Abfall", "line 9: 'Abfall:' is not a label"),
        ("Pass: 1", "Pass: 2", "by pass 2 every card has been seen"),
        ("Pass: 1", "Pass: 4", "there is no pass 4"),
        ("Pass: 1", "Pass: 1 of 2", "has 3 passes, not 2"),
        ("Pass: 1", "Pass: one", "as in `Pass: 2`"),
        ("Pass: 1", "Round: 2", "'Round: 2' is not understood"),
        ("Pass: 1", "on the second pass", "is not understood"),
        ("Pass: 1", "Pass: 1\n" + " " * 2**16, "limit of 65,536 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_an_impossible_or_unclear_position_names_its_cause(old, new, cause):
    with pytest.raises(DeckError, match=cause):
        read_position(TEXT.replace(old, new))


def test_what_is_possible_depends_on_the_rules():
    with pytest.raises(PositionError, match="top of the stock is face up"):
        read_position(TEXT, "open-stock")
    pair_from_the_piles = NEW.replace("Tc 4s", "4s").replace("3d ", "")
    assert len(read_position(pair_from_the_piles, "open-stock").removed) == 2
    with pytest.raises(PositionError, match="more pairs are gone than pyramid cards"):
        read_position(pair_from_the_piles)


def bare_rows(rows):
    cards = deck_of(0, rows)
    return [" ".join(cards[row * (row + 1) // 2 :][: row + 1]) for row in range(rows)]


@pytest.mark.parametrize("rows", range(3, 8))
@pytest.mark.parametrize("label", ["", "Pyramid:\n", "My game, 3 March\n"])
def test_a_pyramid_alone_is_the_start_of_a_game(rows, label):
    rules, lines = Rules(rows=rows), bare_rows(rows)
    for text in ("\n".join(lines), "\n".join(lines[::-1]), " ".join(lines)):
        assert read_position(label + text, rules) == Game(rules, 0).position()
        with pytest.raises(DeckError, match="cards where a deck has"):
            read_decks(label + text, rules=rules)


@pytest.mark.parametrize("rows", [4, 7])
@pytest.mark.parametrize(
    "layout",
    [
        "{rows}\nDraw: {top}",
        "{rows}\nStock: {top}",
        "Game 12\n{rows}\n\ndeck {top}",
        "Stock: {top}\nPyramid:\n{rows}\nWaste:\nPass: 1",
    ],
)
def test_a_pyramid_and_one_stock_card_start_an_open_stock_game(rows, layout):
    rules = Rules(rows=rows, open_stock=True)
    start = Game(rules, 0).position()
    text = layout.format(rows="\n".join(bare_rows(rows)), top=card_text(*start.stock))
    assert read_position(text, rules) == start
    with pytest.raises(PositionError, match="the stock is face down"):
        read_position(text, Rules(rows=rows))


BARE = "\n".join(bare_rows(7))


@pytest.mark.parametrize(
    ("text", "rules", "cause"),
    [
        (BARE + "\nStock: 7", "open-stock", "a card or a count"),
        (BARE + "\nStock: Tc 4s", "open-stock", "30 cards where a deck has 52"),
        (BARE + "\nStock: Tc 0 unseen", "open-stock", "cards leave in pairs"),
        (BARE, "open-stock", "top of the stock is face up; name it.*`Stock: .. 23 unseen`"),
        (BARE.replace("Jd ", ""), "standard", "rows of 1, 2, 3, 4, 4, 6, 7"),
        (BARE.replace("Jd", "Kc"), "standard", "Kc is there more than once"),
        (BARE.replace("Kh", "--"), "standard", "there is no stock"),
        (f"{BARE}\nWaste: Tc", "standard", "there is no stock"),
        (f"{BARE}\nPass: 2", "standard", "by pass 2 every card has been seen"),
        ("\n".join(bare_rows(4)), "standard", "give rules with rows=4"),
        (" ".join(deck_of(0, 5)), "standard", "deck has 28 cards, and standard takes 52"),
    ],
    ids=lambda value: value[:20],
)
def test_a_pyramid_alone_must_be_whole_and_enough(text, rules, cause):
    with pytest.raises(DeckError, match=cause):
        read_position(text, rules)


def test_a_position_built_by_hand_is_checked():
    with pytest.raises(PositionError, match="99 is not a card"):
        Position(Rules(), [99] * 28)


@settings(max_examples=50)
@given(any_rules, any_deal, st.integers(0, 120), st.booleans())
def test_any_game_is_written_as_its_player_knows_it_and_reads_back(rules, deal, moves, suits):
    game, rng = Game(rules, deal), random.Random(deal)
    if not suits:
        game = Game.from_observation(game.observe(), rules, rng=0)
    for _ in range(moves):
        if not game.over:
            game.play(rng.choice(game.legal_actions()))
    position = read_position(str(game.position()), rules)
    assert position == game.position() == Game.from_position(position, rng=1).position()
    assert plain(observe_position(position)) == plain(game.observe())
    assert Game.from_position(position, rng=1).cards_cleared == game.cards_cleared


@settings(max_examples=120)
@given(
    st.integers(0, len(TEXT)), st.integers(0, 3), st.sampled_from(["", "#", ":", "\n", "-", "z"])
)
def test_a_small_slip_gives_the_same_observation_or_an_error(start, cut, inserted):
    try:
        position = read_position(TEXT[:start] + inserted + TEXT[start + cut :])
    except DeckError:
        return
    assert plain(observe_position(position)) == plain(played().observe())
