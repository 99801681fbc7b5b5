"""Cutting text, CSV or JSON into fields: each a place, a label, and the text that it labels."""

import contextlib
import json
import re
from collections.abc import Iterator
from itertools import islice, pairwise, product, zip_longest
from typing import Any

from .deck import DeckError
from .labels import PART_WORD, read_label
from .order import in_doubt
from .sheets import (
    DELIMITERS,
    cells_of,
    comments_by_name,
    count_cards,
    is_comment,
    rows_of,
    split_comments,
)
from .spellings import CARD_WORD, cards_in, is_prose, quote, split_words

Field = tuple[str, str, str]

_MOST_LINES = 1_000_000
_LETTER = r"[^\W\d]"

_COMMENT = re.compile(
    rf"""
      //
    | \# (?! [ ]? \d++ . )            # `# easy` and `Kc #3`, but not `#1 Kc Th`
    | (?<! {_LETTER}{{3}} [ ] ) \# [ ]  # `# 29-52`, but not after a word, as in `Deck # 1:`
    """,
    re.VERBOSE,
)

# Dates and times are dropped, since their numbers would read as cards.
_DATE = re.compile(
    r"""
      \b (?: \d{4} [-/.] \d\d? [-/.] \d\d?                   # 2026-03-14
           | \d\d? [-/.] \d\d? [-/.] (?: \d{4} | [2-9]\d )   # 3/14/26; but 3/4/12 may be cards
         ) (?: [ T] \d\d?:\d\d (?: :\d\d )? )? \b            # then perhaps 9:30 or T09:30:15
    | (?<= \d [ ] [-(] ) [ ]? \d\d? [/.] \d\d? \)? $         # the end of `Deck 1 - 12/25`
    | \b (?: in | at ) [ ] \d\d?:\d\d \b                     # the end of `Solved in 3:45`
    """,
    re.VERBOSE,
)

# There are three kinds of label. Their repeats are bounded or possessive, so long lines stay quick.
_LINE_NUMBER = r"""
    (?<= ^\n ) \s*+         # `_line_fields` starts each line with a newline
    (?: \# \d++             # `#3`
      | \d++ \s? [):]       # `3)` or `3:`
      | \d++ \. (?= \s )    # `3. Kc`, but not `3.0`
    )
"""
_WORDS_AND_COLON = rf"""
    \b (?= {_LETTER} [^:=]{{0,63}}+ [:=] )         # only for speed: a colon is near
    (?! {CARD_WORD} | unseen )                     # not from `queen` in `queen Stock:`
    {_LETTER} (?: [^:=;|"'] | \b'\b ){{0,60}}+     # `Stock (top last)` or `Tuesday's deal`
    ["']? [ ]? [:=]                                # `:`, ` =`, or `":` after a key
"""
_PART_BEFORE_A_CARD = rf"""
    \b (?= [a-z]{{3}} )                                    # only for speed: a word starts here
    (?! board [ ] \d++ (?: [ ] of [ ] \d++ )? \s*+ $ )     # `Board 2 of 3` is a title
    (?> (?: row | deck | deal | game ) [ _-]? \#? \d++     # `Row 3`; but in `Stock 3`, a card
      | (?-x:{PART_WORD}) (?: [ ]? \# \d++ )?              # `Draw pile` or `Pyramid #4`
    ) \b
    (?: [ ]? \( [^()]{{0,30}} \) )?+                       # then perhaps `(24 cards)`
    (?= \W++ {CARD_WORD} )
"""
_LABEL = re.compile(
    f"({_LINE_NUMBER} | {_WORDS_AND_COLON} | {_PART_BEFORE_A_CARD})", re.VERBOSE | re.IGNORECASE
)

_ONE_CARD = "card|rank|suit|pos|position"  # Under these names, the cards come one at a time.
# A row with a cell such as `row`, `Kc` or `card 1` is not a header that names parts.
_NOT_A_NAME = re.compile(rf"(?i)^row$|^{CARD_WORD}|\b(?:{_ONE_CARD})\b")


def read_fields(text: str, deck_size: int, of_decks: bool = False) -> Iterator[Field]:
    """A comment is a label, marked `#` unless it is on the stock. A text starts with its gap.

    With `of_decks`, the cells beside a deck are left out. A position has no count to show a loss.
    """
    if len(lines := text.splitlines()) > _MOST_LINES:
        raise DeckError(f"the cards take more than the limit of {_MOST_LINES:,} lines")
    return iter(_json_fields("the JSON", text) or _text_fields(lines, deck_size, of_decks))


def _text_fields(lines: list[str], deck_size: int, of_decks: bool) -> Iterator[Field]:
    header, delimiter, names = _find_header(lines, deck_size)
    for at, row in rows_of(lines):
        if not (row or lines[at - 2]):  # One empty line says as much as many.
            continue
        place, is_remark = f"line {at}", _COMMENT.match(row)
        if at >= header and not is_remark:
            cells = cells_of(row, delimiter)
            comments = comments_by_name(names, cells, deck_size) if of_decks else set()
            yield from _row_fields(at, names, cells, comments, deck_size)
        elif fields := _json_fields(place, row):
            yield from fields
        else:
            deck, notes = (
                split_comments(row, deck_size) if of_decks and not is_remark else (row, [])
            )
            for note in notes:
                _check_comment(place, note)
            yield from _lines_fields(at, deck)


def _check_comment(place: str, comment: str) -> None:
    """It cannot be skipped if it may say that the cards are in another order."""
    if (label := read_label(comment)).top_last or label.doubtful:
        raise in_doubt(f"{place}: the comment {quote(comment)}")


def _lines_fields(first: int, text: str) -> Iterator[Field]:
    if "\n" in text and not count_cards(text):  # A title or a header, wrapped within its cell.
        text = text.replace("\n", " ")
    for at, line in enumerate(text.split("\n"), first):
        yield from _line_fields(f"line {at}", line)


def _line_fields(place: str, line: str) -> list[Field]:
    content, *comments = _COMMENT.split(line, maxsplit=1)
    pieces = ["", *_LABEL.split("\n" + _DATE.sub(" ", content))]
    labels, texts = pieces[::2], pieces[1::2]  # The first text has no label.
    if _labels_may_be_prose(texts) and is_prose(content):
        labels, texts = [""], ["\n" + content]
    notes = [(place, note if "stock" in note.lower() else f"#{note}", "") for note in comments]
    return notes + [(place, label, text) for label, text in zip(labels, texts, strict=True)]


def _labels_may_be_prose(texts: list[str]) -> bool:
    """Whether the texts around a line's labels suggest that those are only words."""
    label_count = len(texts) - 1
    if not label_count:
        return False
    are_cards = [bool(cards_in(word)) for word in split_words(" ".join(texts))]
    is_title = bool(split_words(texts[0])) and not all(are_cards)  # `My game, 3 March`
    is_header = label_count > 1 and not any(are_cards)  # `stock1:stock2:pyramid1`
    return is_title or is_header


def _row_fields(
    at: int, names: list[str], cells: list[str], comments: set[int], deck_size: int
) -> Iterator[Field]:
    place = f"line {at}"
    yield place, "", "\n"
    columns = zip_longest([names[0] or "id", *names[1:]], cells, fillvalue="")
    for column, (name, cell) in enumerate(columns if cells != names else []):
        if column in comments:
            _check_comment(place, f"{name} {cell}")
        elif re.search("[\n:]", cell) and not is_comment(cell, deck_size):  # It may have labels.
            yield place, name, ""
            yield from _lines_fields(at, cell)
        elif cell:
            yield place, name, f"\t{cell}"


def _find_header(lines: list[str], deck_size: int) -> tuple[int, str, list[str]]:
    """The line, delimiter and names of an early row that numbers each card or names a part."""
    early = islice(((at, row) for at, row in rows_of(lines) if split_words(row[:99])), 10)
    for ((number, line), (_, below)), delimiter in product(pairwise(early), DELIMITERS + " /-"):
        names, cells = cells_of(line[:9999], delimiter), cells_of(below, delimiter)
        labels = [read_label(name) for name in names if name]
        # After the piles, a last column of comments may be left out, or hold bare commas.
        is_ragged = (
            {"Pyramid", "Stock"} <= {label.part for label in labels[:-1]}
            and not labels[-1].known
            and is_comment(" ".join(cells[len(names) - 1 :]), deck_size)
        )
        is_table = delimiter in DELIMITERS and (len(names) == len(cells) or is_ragged)
        fits = is_table and any(names[1:]) and any(cells[1:])
        names_part = "stock" in line.lower() or any(label.known for label in labels)
        numbers = [label.number for label in labels]
        numbers_a_deck = len({*numbers} - {None}) == len(numbers) - numbers.count(None) == deck_size
        numbers_cards = numbers_a_deck or len({*numbers}) > 20  # Further than ranks go.
        is_header = fits and names_part and not any(map(_NOT_A_NAME.search, names))
        if (is_header or numbers_cards) and not re.search("[:=#]", line):
            return number, delimiter, names
    return len(lines) + 1, "", []


def _json_fields(place: str, text: str) -> list[Field]:
    if text.lstrip().startswith(("{", "[")):
        text = text if '"' in text else text.replace("'", '"')  # As Python prints it.
        with contextlib.suppress(ValueError, RecursionError):
            # Pairs keep repeated keys, which a dict drops.
            return _value_fields(place, "", json.loads(text, object_pairs_hook=tuple))
    return []


def _value_fields(place: str, key: str, value: Any) -> list[Field]:
    items = value if isinstance(value, tuple | list) else [value]
    pairs = items if isinstance(value, tuple) else [("", item) for item in items]
    is_flat = not any(isinstance(item, tuple | list) for _, item in pairs)
    if is_flat and any(re.fullmatch(f"(?i){_ONE_CARD}|", name) for name, _ in pairs):
        texts = ("--" if item is None else str(item) for _, item in pairs)
        return [(place, key, "\n" + ", ".join(texts))]
    return [(place, key, "\n"), *(field for pair in pairs for field in _value_fields(place, *pair))]
