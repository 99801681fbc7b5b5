"""Sheets with a deck in each row, and comments beside it."""

import csv
import io

import pytest
from reference import deck_of

from pyramid_env import DeckError, read_decks, read_position

COMMENTS = [
    "a hard one, 3 tries",
    "",
    "3",
    "K Q",
    "Kc and 10h block; try 5 + 8",
    'the "easy" one\nA 2\n\nStock: no help # 4',
    "pass",
    "won in 1 pass",
    "as",
    "10/10 | 2 of 3",
]


def drawn(cards, rows):
    return [" ".join(cards[row * (row + 1) // 2 :][: row + 1]) for row in range(rows)]


def piles(cards, rows):
    size = rows * (rows + 1) // 2
    return [" ".join(cards[:size]), " ".join(cards[size:])]


# The names of a deck's columns, and its cells.
LAYOUTS = {
    "a cell": lambda cards, rows: {"deck": " ".join(cards)},
    "commas in the cell": lambda cards, rows: {"cards": ", ".join(cards)},
    "run together": lambda cards, rows: {"layout": "".join(cards).upper()},
    "drawn": lambda cards, rows: {"Deck": "\n".join([*drawn(cards, rows), piles(cards, rows)[1]])},
    "drawn from the base": lambda cards, rows: {
        "deck": "\n".join([*drawn(cards, rows)[::-1], piles(cards, rows)[1]])
    },
    "labels in the cell": lambda cards, rows: {
        "deck": "Stock: {1}\nPyramid: {0}".format(*piles(cards, rows))
    },
    "a pile a cell": lambda cards, rows: dict(
        zip(["pyramid", "stock"], piles(cards, rows), strict=True)
    ),
    "a card a cell": lambda cards, rows: {f"card {n}": card for n, card in enumerate(cards, 1)},
}


def saved(table, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(table)
    return file.getvalue()


def read(text):
    return [str(deck).split() for deck in read_decks(text)]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rows", [7, 4])
@pytest.mark.parametrize("header", [True, False])
def test_comments_beside_decks_are_skipped(layout, rows, header):
    decks = [deck_of(deal, rows) for deal in range(len(COMMENTS))]
    cells = [LAYOUTS[layout](deck, rows) for deck in decks]
    table = [[*cells[0], "my\nnotes"]] * header
    table += [[*row.values(), comment] for row, comment in zip(cells, COMMENTS, strict=True)]
    for delimiter in ",;\t":
        assert read(saved(table, delimiter)) == decks
        assert read(saved([[row[-1], *row[:-1]] for row in table], delimiter)) == decks


@pytest.mark.parametrize("header", ["", "id,deck,comment\n"])
def test_comments_need_no_quotes_and_decks_no_suits(header):
    decks = [[card[0] for card in deck_of(deal)] for deal in range(3)]
    rows = zip(decks, ['"a 7, a K', "K", "a hard one, 3 tries"], strict=True)
    text = "".join(f"{n},{' '.join(deck)},{note}\n" for n, (deck, note) in enumerate(rows))
    assert read(header + text) == decks


@pytest.mark.parametrize("comment", ["", ",hard, 3 tries"])
def test_a_header_holds_where_the_first_row_has_more_or_fewer_cells(comment):
    pyramid, stock = piles(deck_of(0, 4), 4)
    assert read(f"stock,pyramid,comment\n{stock},{pyramid}{comment}") == [deck_of(0, 4)]


@pytest.mark.parametrize("header", [[], [["deck", "comment"]]])
def test_no_deck_is_lost_or_made_up_as_a_comment(header):
    first, second = (" ".join(deck_of(deal)) for deal in (0, 1))
    assert read(saved([*header, [first, second]])) == [deck_of(0), deck_of(1)]
    assert read(saved(header) + f'{first},"\n{second},"\n') == [deck_of(0), deck_of(1)]
    for row, cause in [
        ([first[3:], "Kc"], f"line {len(header) + 3}: 51 cards.*Kc is missing"),
        ([first.replace("Jd", "Zx"), "a hard one"], "'Zx' is not a card"),
        ([first, second.replace("Jd", "Zx")], "'Zx' is not a card"),
        ([first, second.replace("Jd", "Zx").replace(" ", "")], "'Zx' is not a card"),
        ([first, "stock top last"], "comment .*stock top last' leaves the order"),
    ]:
        with pytest.raises(DeckError, match=cause):
            read_decks(saved([*header, [second, "two\nlines"], row]))


def test_a_position_on_one_row_keeps_its_pass():
    pyramid, stock = piles(deck_of(0), 7)
    assert read_position(f"Pyramid: {pyramid} Stock: {stock}, Pass: 2").pass_number == 2
    assert read_position(f"pyramid,stock,pass\n{pyramid},{stock},2").pass_number == 2
