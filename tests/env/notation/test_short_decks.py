import json
import random

import pytest
from helpers import DEAL_0
from reference import deck_of, ranks_of

from pyramid_env import Deck, DeckError, Game, Position, Rules, read_decks, read_position

MINI = "Qs Ks Ad As 2h Jd Kd Kh 2d Qc Jh Qh Ah Jc Kc 2c 2s Ac Qd Js"
MINI_POSITION = """Pyramid:
     Qs
   Ks Ad
  As 2h Jd
-- -- 2d Qc
Waste: Jh
Stock: 9 unseen
Removed: Kd Kh
Pass: 1"""


def layouts(cards, height):
    size = height * (height + 1) // 2
    rows = [" ".join(cards[row * (row + 1) // 2 :][: row + 1]) for row in range(height)]
    stock, numbered = " ".join(cards[size:]), [*enumerate(cards)]
    yield "".join(cards)
    yield "\n".join([*rows, "", stock])
    yield "\n".join([stock, *rows])
    yield " / ".join([*rows[::-1], stock])
    yield "  ".join([*rows[::-1], stock])
    yield f"Stock: {stock}\nPyramid: {' '.join(rows)}"
    yield "\n".join(f"{n},{row}" for n, row in enumerate([*rows, stock], 1))
    yield "\n".join(f"{card} # {n}" for n, card in numbered[size:] + numbered[:size])
    yield "\n".join(f"Card {n + 1 - size * (n >= size)}\n{card}" for n, card in numbered)
    yield ",".join(["", *(str(n) for n, _ in numbered)]) + "\n0," + ",".join(cards)
    yield json.dumps({f"card{n}": card for n, card in numbered}, sort_keys=True)
    for width in range(1, 14):
        yield "\n".join(" ".join(cards[at:][:width]) for at in range(0, len(cards), width))


@pytest.mark.parametrize("rows", range(3, 7))
def test_short_decks_read_in_the_layouts_of_full_ones(rows):
    cards = deck_of(0, rows)
    for text in layouts(cards, rows):
        assert [str(deck).split() for deck in read_decks(text)] == [cards], text
        assert (
            read_decks(f"{text}\n{text}".encode(), rules=f"rows={rows}")[0] == read_decks(text)[0]
        )
        assert Game(Rules(rows=rows), deck=text).view() == Game(Rules(rows=rows), 0).view()


@pytest.mark.parametrize("align", "<>")
def test_padded_numbers_are_not_taken_for_rows(align):
    for deal in range(300):
        ranks = ranks_of(deck_of(deal, 3))
        text = " ".join(f"{rank:{align}2}" for rank in ranks)
        assert list(read_decks(text, rules="rows=3")[0].ranks) == ranks


@pytest.mark.parametrize(
    ("text", "rules", "cause"),
    [
        (MINI, "standard", "has 20 cards, and standard takes 52"),
        (DEAL_0, "mini", "has 52 cards, and mini takes 20"),
        (MINI, "small", "has 20 cards, and small takes 28"),
        (MINI[3:], "mini", "19 cards where a deck has 20; Qs is missing$"),
        (MINI.replace("Ad", "7d"), "mini", "7d is not in a deck of 20; Ad is missing"),
        (f"{DEAL_0}\n{MINI}", None, "deck 2, line 2: 20 cards where a deck has 52"),
        (f"{MINI[:32]}\nStock: {MINI[33:]}", None, "a stock of 9 cards, not 10"),
        (f"Qs | {MINI[30:]}\nKs Ad\nAs 2h Jd\nKd Kh 2d Qc", None, "in doubt"),
        (f"Pyramid Solitaire\nPioche\n{MINI[30:]}\nBoard\n{MINI[:30]}", None, "in doubt"),
        (MINI + "".join(f"\nKreuz {card[0]}" for card in MINI.split()), "mini", "in doubt"),
    ],
)
def test_a_fault_is_described_against_the_size_of_the_rules(text, rules, cause):
    with pytest.raises(DeckError, match=cause):
        read_decks(text, rules=rules)


@pytest.mark.parametrize("rows", range(3, 7))
def test_a_damaged_full_deck_that_starts_with_a_short_one_is_refused(rows):
    short, rng = deck_of(0, rows), random.Random(0)
    rest = [card for card in DEAL_0.split() if card not in short]
    assert len(read_decks(" ".join(short + rest))[0].cards) == 52
    for kept in range(1, len(rest)):
        with pytest.raises(DeckError, match="where a deck has 52"):
            read_decks(rng.choice(" \n").join(short + rest[:kept]))


def test_a_small_position_is_typed_and_printed_with_its_own_rows():
    position = read_position(MINI_POSITION, "mini")
    assert str(position) == MINI_POSITION and position.pyramid[10:] == (0,) * 18
    assert Game.from_position(position, rng=0).cards_cleared == 2
    with pytest.raises(DeckError, match=r"rows of 1 to 7.*or give rules with rows=4"):
        read_position(MINI_POSITION)
    with pytest.raises(DeckError, match="7h is not in a deck of 20"):
        read_position(MINI_POSITION.replace("Jh", "7h"), "mini")
    with pytest.raises(DeckError, match="hold 11 cards, and 10 at most"):
        read_position(MINI_POSITION.replace("9 unseen", "10 unseen"), "mini")
    with pytest.raises(DeckError, match="below row 4"):
        Position(position.rules, [1, 1, 1, 1, 2, 2, 2, 2, 11, 11, 13] + [0] * 17)


@pytest.mark.parametrize(
    ("number", "start", "end"),
    [
        (1, "Jd 2d 9h Jc 5d 7h", "9c 2h 6h"),
        (32000, "7s 4d Js 8d 6d 3h", "8h Kc As"),
        ("ms32000", "Qd 8d Qs 4h 2c Jc", "2s 3h Ah"),
        ("ms2147483647", "9s 2h 7c 5h 4c 6d", "9c 7h 8h"),
        ("ms2147483648", "Qh Qc 2h 6s 2s 3d", "4s 5s Ac"),
        ("ms4294967295", "Js 9c Jh 2d Qc 8h", "Ts Jc 3c"),
        ("ms4294967296", "Ts 5s 2s Td 3c Ad", "Kh Jh Qh"),
        ("ms8589934591", "Tc 2s Js 5s 4d 6h", "6s 3d 4s"),
    ],
)
def test_pysol_game_numbers(number, start, end):
    text = str(Deck.from_pysol(number))
    assert text.startswith(start) and text.endswith(end)


@pytest.mark.parametrize("text", ["617", "#617", "# 00617 ", "ms617", "#MS617", "# Ms617"])
def test_pysol_numbers_are_read_as_it_shows_them(text):
    assert Deck.from_pysol(text) == Deck.from_pysol(617)


def test_pysol_numbers_have_a_range():
    assert len(Deck.from_pysol(10**20).cards) == 52
    for number in (0, 10**20 + 1, 1.5, "", "ms", "ms0", f"ms{2**33}", "-1", "6.17", "9" * 5000):
        with pytest.raises(ValueError, match="PySolFC game number"):
            Deck.from_pysol(number)
