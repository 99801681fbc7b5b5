import json

import pytest
from helpers import DEAL_0, any_deal
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import deck_of, ranks_of

from pyramid_env import Deck, DeckError, Game, read_decks

CARDS = DEAL_0.split()
ROWS = [" ".join(CARDS[row * (row + 1) // 2 :][: row + 1]) for row in range(7)]
STOCK = " ".join(CARDS[28:])
DRAWN = "\n".join([*ROWS, "", STOCK])
NUMBERS = " ".join(map(str, ranks_of(CARDS)))
SYMBOLS = str.maketrans("cdhs", "♣♦♥♠")
RANK_NAMES = {"A": "Ace", "3": "three", "T": "Ten", "J": "Jack", "Q": "Queen", "K": "King"}
SUIT_NAMES = {"c": "clubs", "d": "Diamonds", "h": "hearts", "s": "spades"}

WITH_SUITS = {
    "drawn": DRAWN,
    "run together": DEAL_0.upper().replace(" ", ""),
    "run together with tens": DEAL_0.replace("T", "10").replace(" ", ""),
    "emoji suits": DRAWN.translate(SYMBOLS).replace("♥", "♥\ufe0f"),
    "spaced suits": " ".join(f"{rank} {suit}" for rank, suit in CARDS).translate(SYMBOLS),
    "suit first": " ".join(card[::-1].upper() for card in CARDS),
    "words": ", ".join(
        f"{RANK_NAMES.get(rank, rank)} of {SUIT_NAMES[suit]}" for rank, suit in CARDS
    ),
    "card glyphs": "".join(
        chr(0x1F0A1 + 16 * "shdc".index(s) + "A23456789TJ-QK".index(r)) for r, s in CARDS
    ),
    "json": json.dumps({"pyramid": CARDS[:28], "stock": CARDS[28:]}, indent=2),
    "python": f"deck = {CARDS}",
    "colour codes": DRAWN.replace("Th", "\x1b[1;31mTh\x1b[0m"),
    "hash number": f"#1 {DEAL_0}",
    "heading with a date": f"Deck 1 - 12/25\n{DRAWN}",
    "one a line": "\r".join(CARDS),
    "numbered lines": "\n".join(f"{number}. {card}" for number, card in enumerate(CARDS, 1)),
    "row labels": "\n".join(f"Row {n}: {row}" for n, row in enumerate(ROWS, 1))
    + f"\nStock (24): {STOCK}",
    "row numbers": "\n".join(f"{n},{row}" for n, row in enumerate([*ROWS, STOCK], 1)),
    "labels on one line": f"Pyramid: {' '.join(ROWS)} Stock: {STOCK}",
    "titles": f"Game 7 of 12, as dealt\n2026-03-03\n# Kc\n=====\n{DRAWN} // done\nA hard one",
    "title that names the stock": f"Deal with an open stock\n{DRAWN}",
    "header and index": ",".join(["", *map(str, range(52))]) + "\n0," + ",".join(CARDS),
    "markdown": "\n".join(f"| {row.replace(' ', ' | ')} |" for row in [*ROWS, STOCK]),
    "spreadsheet": ("sep=;\r\n" + DRAWN.replace(" ", ";").replace("\n", ";;\r\n")).encode(
        "utf-8-sig"
    ),
    "utf-16": DRAWN.encode("utf-16"),
    "utf-16 with no mark": DRAWN.encode("utf-16-be"),
    "utf-32": DRAWN.encode("utf-32"),
    "latin-1": f"Défi du jour\n{DRAWN}".replace(" ", "\xa0").encode("latin-1"),
}
WITHOUT_SUITS = {
    "numbers": NUMBERS.replace(" ", ", "),
    "decimals": NUMBERS.replace(" ", ".0\t") + ".0",
    "letters": " ".join(card[0].lower() for card in CARDS),
    "letters run together": "".join(card[0] for card in CARDS).replace("T", "10"),
    "words before a label": f"Pyramid: {NUMBERS}".replace(" 8 12 10 ", " eight queen Stock: ten "),
    "titled": f"Deal 3\n{NUMBERS}",
}


@pytest.mark.parametrize("form", WITH_SUITS)
def test_forms_with_suits(form):
    assert [str(deck) for deck in read_decks(WITH_SUITS[form])] == [DEAL_0]


@pytest.mark.parametrize("form", WITHOUT_SUITS)
def test_forms_without_suits_get_none_invented(form):
    assert [str(deck) for deck in read_decks(WITHOUT_SUITS[form])] == [
        " ".join(card[0] for card in CARDS)
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DRAWN.replace("6h ", ""), "51 cards.*6h is missing"),
        (DRAWN.replace("Kd", "As"), "As is there twice; Kd is missing"),
        (DRAWN.replace("Jd", "Zx"), "line 5: 'Zx' is not a card"),
        (DRAWN.replace("Kc", "Zx"), "line 1: 'Zx' is not a card"),
        (DRAWN.replace("Kc", "Joker"), r"Kc is missing; line 1 \('Joker'\) was read as a title"),
        (NUMBERS.replace("4", "9", 1), "three 4s.*five 9s"),
        (NUMBERS.replace("13", "14", 1), "'14' is not a card"),
        (DEAL_0 + "\n" + DEAL_0.replace(" ", "").replace("Jd", "Zx"), "line 2: 'Zx' in"),
        (
            f"{DEAL_0}\n{DEAL_0.replace('6h ', '')}\n{DEAL_0}",
            "deck 2, line 2: 51 cards.*6h is missing",
        ),
        (DEAL_0 + " Kc", "53 cards.*left over: Kc"),
        (f"Stock: {STOCK}\nPyramid: {' '.join(ROWS)}", "line 1: the stock must follow"),
        (f"Stock\n{STOCK}\nPyramid\n{' '.join(ROWS)}", "the stock must follow"),
        ("\n".join([STOCK, *ROWS]), "line 2: the pyramid must come before"),
        ("\n".join([*ROWS[::-1], STOCK]), "must start at its apex"),
        (f"{DEAL_0}\n{NUMBERS.replace(' ', ' Kreuz ')} Pik", "line 2: 'Kreuz' is not a card"),
        ("K\n" * 1_000_001, "limit of 1,000,000 lines"),
        ("", "no cards"),
        ("decks/today.txt", "no cards"),
        (b"PK\x03\x04", "plain text or CSV"),
        (DRAWN.encode("utf-16")[:-1], "damaged at byte"),
        (b" " * (16 * 2**20 + 1), "limit of 16 MiB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_wrong_or_ambiguous_file_names_its_cause(text, cause):
    with pytest.raises(DeckError, match=cause):
        read_decks(text)


def test_deck_takes_exactly_one_and_never_a_path(tmp_path):
    with pytest.raises(DeckError, match="2 decks"):
        Game(deck=f"{DEAL_0} {DEAL_0}")
    (tmp_path / "deck.txt").write_text(DEAL_0)
    for path in (tmp_path / "deck.txt", str(tmp_path / "deck.txt")):
        with pytest.raises(DeckError):
            Game(deck=path)
    with pytest.raises(DeckError, match="not a card"):
        Deck((99,) * 52)


@given(
    st.lists(any_deal, min_size=1, max_size=3),
    st.sampled_from([" ", ",", ";", "\t", " | ", "-", "/", "\n", "\r\n", '","']),
    st.sampled_from([str.upper, str.lower, lambda text: text.translate(SYMBOLS)]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_any_decks_in_any_spelling_read_back(deals, separator, respell, encoding):
    text = "\n".join(respell(separator.join(deck_of(deal))) for deal in deals)
    assert [str(deck).split() for deck in read_decks(text.encode(encoding))] == [
        deck_of(deal) for deal in deals
    ]


@settings(max_examples=400)
@given(
    st.integers(0, len(DRAWN)),
    st.integers(0, 4),
    st.text(max_size=6) | st.sampled_from(["#", ":", "Stock", "7", "\n"]),
)
def test_a_small_slip_gives_the_right_ranks_or_an_error(start, cut, inserted):
    try:
        decks = read_decks(DRAWN[:start] + inserted + DRAWN[start + cut :])
    except DeckError:
        return
    assert [list(deck.ranks) for deck in decks] == [ranks_of(CARDS)]


@given(st.binary(max_size=100) | st.text(max_size=50))
def test_noise_is_refused(noise):
    with pytest.raises(DeckError):
        read_decks(noise)


@pytest.mark.parametrize("unit", ["a", "z", " ", "1", "a ", "abc ", "(", "K c", "row 1"])
def test_long_repetitive_lines_end_in_an_error(unit):
    with pytest.raises(DeckError):
        read_decks(unit * 50_000)


@pytest.mark.parametrize("first", [0, 1])
def test_a_spreadsheet_may_number_any_count_of_decks(first):
    rows = [f"{first + deal},{','.join(deck_of(deal))}" for deal in range(120)]
    assert [str(deck).split() for deck in read_decks("\n".join(rows))] == [
        *map(deck_of, range(120))
    ]
