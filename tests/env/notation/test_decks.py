import json
from itertools import zip_longest

import pytest
from helpers import DEAL_0, any_deal
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import deck_of, ranks_of

from pyramid_env import Deck, DeckError, Game, read_decks

CARDS = DEAL_0.split()
ROWS = [" ".join(CARDS[row * (row + 1) // 2 :][: row + 1]) for row in range(7)]
STOCK = " ".join(CARDS[28:])
PYRAMID = " ".join(ROWS)
STOCK_TOP_LAST = " ".join(CARDS[:27:-1])
STOCK_FIRST = [*range(28, 52), *range(28)]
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
    "utf-16 with no byte-order mark": DRAWN.encode("utf-16-le"),
    "the same, big-endian": DRAWN.encode("utf-16-be"),
    "suits in utf-16": f"Łatwe rozdanie\n{DRAWN}".translate(SYMBOLS).encode("utf-16"),
    "utf-32": DRAWN.encode("utf-32"),
    "a title in another code page": f"今日の問題\n{DRAWN}".encode("shift_jis"),
    "middle dots in utf-8": DEAL_0.replace(" ", " · ").encode(),
    "stock first": f"Stock: {STOCK}\nPyramid: {PYRAMID}",
    "headings, stock first": f"Draw pile\n{STOCK}\n\nTableau\n{PYRAMID}",
    "comments as headings": f"# stock\n{STOCK}\n# pyramid\n{PYRAMID}",
    "deck beside a pyramid": f"Deck: {STOCK}\nBoard: {PYRAMID}",
    "stock above the rows": "\n".join([STOCK, *ROWS]),
    "rows from the base": "\n".join([*ROWS[::-1], STOCK]),
    "rows from the base on one line": " / ".join([*ROWS[::-1], STOCK]),
    "rows numbered from the base": "".join(f"{n}. {row}\n" for n, row in enumerate(ROWS[::-1], 1))
    + STOCK,
    "labelled rows in any order": f"Stock: {STOCK}\n"
    + "\n".join(f"Row {n + 1}: {ROWS[n]}" for n in (3, 0, 6, 2, 5, 1, 4)),
    "stock first, numbered in comments": "\n".join(f"{CARDS[n]} # {n}" for n in STOCK_FIRST),
    "stock first, numbered in headings": "\n".join(f"Card {n}\n{CARDS[n]}" for n in STOCK_FIRST),
    "headings numbered again at the stock": "\n".join(
        f"Card {n % 28 + 1}\n{card}" for n, card in enumerate(CARDS)
    ),
    "counts before the piles": f"28: {PYRAMID}\n24: {STOCK}",
    "stray empty rows": "\n".join(
        card + "\n,,," * (n in (3, 23, 40)) for n, card in enumerate(CARDS)
    ),
    "titles with numbers": f"Board 2 of 3\nDraw 1\nDifficulty: 3 of 5\nDate: 3/4/26\n{DRAWN}",
    "suits and no-break spaces": DEAL_0.translate(SYMBOLS).replace(" ", "\xa0").encode(),
    "an en dash between cards": "\u2013".join(CARDS).encode(),
    "stock from the bottom": f"Pyramid: {PYRAMID}\nStock, from bottom to top: {STOCK_TOP_LAST}",
    "stock from the top": f"Pyramid: {PYRAMID}\nStock, from top to bottom: {STOCK}",
    "hash in a label": f"Deck # 1: {DEAL_0}",
    "a name for the deck": f"Tuesday's hard one: {DEAL_0}",
    "notes with numbers": f"Pyramid #4\nSeed: 7\n{DRAWN}\nSolved in 3:45",
    "a part's name in a title": f"My game, 3 March\n{DRAWN}",
    "X for ten": DEAL_0.replace("T", "X"),
    "0 for ten": DEAL_0.replace("T", "0"),
    "json, stock first": json.dumps({"id": 7, "drawPile": CARDS[28:], "pyramid": ROWS}),
    "json, a card an object": json.dumps([{"rank": r, "suit": s} for r, s in CARDS], indent=1),
    "json, sorted keys": json.dumps({f"card{n}": c for n, c in enumerate(CARDS)}, sort_keys=True),
    "csv, stock first": f'note;stock;id;pyramid\n"easy; at first";{STOCK};7;{PYRAMID}',
    "csv, a pile a column": "stock,pyramid\n"
    + "\n".join(map(",".join, zip_longest(CARDS[28:], CARDS[:28], fillvalue=""))),
    "csv, sorted by card": "position,card\n"
    + "\n".join(f"{CARDS.index(card)},{card}" for card in sorted(CARDS)),
    "latin-1": f"Défi du jour\n{DRAWN}".replace(" ", "\xa0").encode("latin-1"),
}
WITHOUT_SUITS = {
    "numbers": NUMBERS.replace(" ", ", "),
    "decimals": NUMBERS.replace(" ", ".0\t") + ".0",
    "letters": " ".join(card[0].lower() for card in CARDS),
    "letters run together": "".join(card[0] for card in CARDS).replace("T", "10"),
    "words before a label": f"Pyramid: {NUMBERS}".replace(" 8 12 10 ", " eight queen Stock: ten "),
    "a character a card": "".join(card[0] for card in CARDS).replace("T", "0").replace("A", "1"),
    "X for ten": " ".join(card[0] for card in CARDS).replace("T", "X"),
    "a padded title": "Pyramid,March,,,,,\n"
    + "\n".join(",".join([c[0] for c in row.split()] + [""] * 7) for row in [*ROWS, STOCK]),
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
        (DRAWN.replace("Kc", "Joker"), r"Kc is missing; line 1: 'Joker' was read as a title"),
        (NUMBERS.replace("4", "9", 1), "three 4s.*five 9s"),
        (NUMBERS.replace("13", "14", 1), "'14' is not a card"),
        (DEAL_0 + "\n" + DEAL_0.replace(" ", "").replace("Jd", "Zx"), "line 2: 'Zx' is not a card"),
        (
            f"{DEAL_0}\n{DEAL_0.replace('6h ', '')}\n{DEAL_0}",
            "deck 2, line 2 to line 3: .*6h is missing",
        ),
        (DEAL_0 + " Kc", "left over after deck 1: Kc"),
        (f"{STOCK}\n{PYRAMID}", "line 1 leaves the order.*write `Pyramid:`"),
        ("\n".join([*CARDS[28:], "", *CARDS[:28]]), "order of the cards in doubt"),
        ("\n".join([f"{ROWS[0]} | {STOCK}", *ROWS[1:]]), "order of the cards in doubt"),
        ("\n".join([*ROWS[3:], *ROWS[:3], STOCK]), "order of the cards in doubt"),
        (f"stock row1 row2 row3 row4 row5 row6 row7\n{STOCK} {PYRAMID}", "in doubt"),
        (f"stock1:stock2:pyramid1:pyramid2\n{STOCK} {PYRAMID}", "in doubt"),
        (f"draw1=draw2=board1=board2\n{STOCK} {PYRAMID}", "in doubt"),
        ("\n".join(f"{CARDS[n]} // {n % 28}" for n in STOCK_FIRST), "line 25: the numbering"),
        ("\n".join(["# 29-52", *CARDS[28:], "# 1-28", *CARDS[:28]]), "line 27: the numbering"),
        ("\n".join(["Stock1-Stock2-Pyramid1", *CARDS[28:], *CARDS[:28]]), "line 1: .* the order"),
        (f"Pyramid (base first): {PYRAMID}\nStock: {STOCK}", "order of the cards in doubt"),
        (f"Reversed: {' '.join(CARDS[::-1])}", "line 1: 'Reversed:' leaves the order"),
        (f"{PYRAMID}\n{STOCK_TOP_LAST} # top card last", "line 2: .* leaves the order"),
        (json.dumps({"deck": DEAL_0, "stock_top": "last"}), "'stock_top last' leaves the order"),
        (f"Pioche: {STOCK}\nPyramid: {PYRAMID}", "line 1: 'Pioche:' is not a known label"),
        (f"{PYRAMID}\nStock (von unten)\n{STOCK_TOP_LAST}", "line 2: .* is not a known label"),
        (f"{PYRAMID} Tc\nStock: {STOCK[3:]}", "line 2 starts a stock of 23 cards"),
        (f"{PYRAMID}\nWaste: Tc\nStock: {STOCK[3:]}", "line 2: a new deck has no `Waste`"),
        (f'{{"deck": "{DEAL_0}", "deck": "Kc Th"}}', "left over after deck 1: Kc Th"),
        (DEAL_0 + "".join(f"\nKreuz {card[0]}" for card in CARDS), "in doubt"),
        (NUMBERS.replace("13", "0"), "eight 10s"),
        (f"{DEAL_0}\n{NUMBERS.replace(' ', ' Kreuz ')} Pik", "line 2: 'Kreuz' is not a card"),
        ("K\n" * 1_000_001, "limit of 1,000,000 lines"),
        ("", "no cards"),
        ("decks/today.txt", "no cards"),
        (b"PK\x03\x04\x14\0\0\0", "plain text or CSV"),
        (DRAWN.encode("utf-16")[:-1], "plain text"),
        (b" " * (16 * 2**20 + 1), "limit of 16 MiB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_wrong_or_ambiguous_file_names_its_cause(text, cause):
    with pytest.raises(DeckError, match=cause):
        read_decks(text)


@pytest.mark.parametrize(
    "text",
    [
        f"{PYRAMID} {STOCK_TOP_LAST}",
        f"Stock: {STOCK_TOP_LAST}\nPyramid: {PYRAMID}",
        f"{PYRAMID}\nStock (top last): {STOCK_TOP_LAST}",
        f"{PYRAMID}\nStock (top first): {STOCK}",
    ],
)
def test_a_stock_may_have_its_top_last_unless_its_label_says_otherwise(text):
    assert [str(deck) for deck in read_decks(text, stock_top="last")] == [DEAL_0]


def test_10_is_an_ace_and_a_ten_where_only_that_makes_a_deck():
    ranks = [*"ATA2A3ATTT222333", *"456789JQK" * 4]
    for ten in ("0", "10"):
        text = "".join(ranks).replace("A", "1").replace("T", ten)
        assert str(read_decks(text)[0]).split() == ranks


def test_a_deck_of_card_glyphs_is_not_lost_as_a_title_in_another_encoding():
    text = f"{DEAL_0}\n{' '.join(WITH_SUITS['card glyphs'])}"
    assert [str(deck) for deck in read_decks(text.encode())] == [DEAL_0, DEAL_0]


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


@pytest.mark.parametrize(
    "unit", ["a", "z", " ", "1", "a ", "abc ", "(", "K c", "row 1", "a:", "[", "# ", "\n", "ten"]
)
def test_long_repetitive_lines_end_in_an_error(unit):
    with pytest.raises(DeckError):
        read_decks(unit * 20_000)


@pytest.mark.parametrize("first", [0, 1])
def test_a_spreadsheet_may_number_any_count_of_decks(first):
    rows = [f"{first + deal},{','.join(deck_of(deal))}" for deal in range(120)]
    assert [str(deck).split() for deck in read_decks("\n".join(rows))] == [
        *map(deck_of, range(120))
    ]


@pytest.mark.parametrize(
    "title",
    [
        "bottom up solver test",
        "Good stock then bad luck",
        "Bottom-up tree search, deal 12",
        "Reverse engineering practice",
        "backwards compatibility check",
        "My right to left handed friend",
    ],
)
def test_a_title_that_only_sounds_like_an_order_is_skipped(title):
    for text in (f"{title}\n{DEAL_0}", f"# {title}\n{DEAL_0}", f'{DEAL_0},"{title}"'):
        assert read_decks(text) == read_decks(DEAL_0)


@pytest.mark.parametrize(
    "title",
    [
        "bottom up",
        "stock then pyramid",
        "stock then the big triangle",
        "stock first please",
        "Stock first 24 then 28",
        "typed bottom up last night",
        "backwards, sorry everyone",
        "reversed because my phone shows them so",
        "Reversed phone app export",
        "reversed output of solver",
        "stock first format used",
        "bottom up left right",
        "bottom up solver test, stock reversed",
    ],
)
def test_a_title_that_may_give_another_order_is_refused(title):
    for text in (f"{title}\n{DEAL_0}", f"# {title}\n{DEAL_0}", f'{DEAL_0},"{title}"'):
        with pytest.raises(DeckError, match="in doubt"):
            read_decks(text)
