"""Cutting text, CSV or JSON into fields: each a place, a label, and the text that it labels."""

import contextlib
import csv
import json
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise, product, zip_longest
from typing import Any

from .deck import DeckError
from .labels import PART_WORD, read_label
from .spellings import CARD_WORD, cards_in, is_prose, split_words

Field = tuple[str, str, str]

_MOST_LINES = 1_000_000
_COMMENT = re.compile(r"//|#(?! ?\d++.)|(?<![^\W\d]{3} )# ")  # But `Deck # 1:` is a label.
_DATE = re.compile(
    r"\b(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|[2-9]\d))"
    r"(?:[ T]\d\d?:\d\d(?::\d\d)?)?\b|(?<=\d [-(]) ?\d\d?[/.]\d\d?\)?$|\b(?:in|at) \d\d?:\d\d\b"
)
# A line's number; from the first word that is no card to a colon; or a part's name before a card.
_LABEL = re.compile(
    r"(?i)((?<=^\n)\s*+(?:#\d++|\d++(?:\s?[):]|\.(?=\s)))"
    rf"|\b(?=[^\W\d][^:=]{{0,63}}+[:=])(?!{CARD_WORD}|unseen)"
    r"[^\W\d](?:[^:=;|\"']|\b'\b){0,60}+[\"']? ?[:=]"
    r"|\b(?=[a-z]{3})(?!board \d++(?: of \d++)?\s*+$)"
    rf"(?>(?:row|deck|deal|game)[ _-]?#?\d++|(?:{PART_WORD})(?: ?#\d++)?)\b"
    rf"(?: ?\([^()]{{0,30}}\))?+(?=\W++{CARD_WORD}))"
)
_ONE_CARD = "card|rank|suit|pos|position"  # Under these names, the cards come one at a time.
_NOT_A_NAME = re.compile(rf"(?i)^row$|^{CARD_WORD}|\b(?:{_ONE_CARD})\b")


def read_fields(text: str) -> Iterator[Field]:
    """A comment is a label, marked `#` unless it is on the stock. A text starts with its gap."""
    if len(lines := text.splitlines()) > _MOST_LINES:
        raise DeckError(f"the cards take more than the limit of {_MOST_LINES:,} lines")
    header, delimiter, names = _find_header(lines)
    fields = (
        _json_fields(f"line {at}", line) or _line_fields(f"line {at}", line)
        if at < header or _COMMENT.match(line)
        else _row_fields(f"line {at}", names, _cells(line, delimiter))
        for at, line in enumerate(lines, 1)
        if line or lines[at - 2]  # One empty line says as much as many.
    )
    return iter(_json_fields("the JSON", text) or chain.from_iterable(fields))


def _line_fields(place: str, line: str) -> list[Field]:
    content, *comments = _COMMENT.split(line, maxsplit=1)
    pieces = ["", *_LABEL.split("\n" + _DATE.sub(" ", content))]
    others = split_words(" ".join(pieces[1::2])) if pieces[2:] and split_words(pieces[1]) else []
    only_names = pieces[4:] and not any(map(cards_in, split_words(" ".join(pieces[1::2]))))
    if (only_names or not all(map(cards_in, others))) and is_prose(content):
        pieces = ["", "\n" + content]  # Parts' names may come up in a title, or make up a header.
    pairs = [("#" * ("stock" not in note.lower()) + note, "") for note in comments]
    return [(place, label, text) for label, text in pairs + [*pairwise(pieces)][::2]]


def _row_fields(place: str, names: list[str], cells: list[str]) -> list[Field]:
    columns = zip_longest([names[0] or "id", *names[1:]], cells, fillvalue="")
    fields = [(place, name, f"\t{cell}") for name, cell in columns if cell and cells != names]
    return [(place, "", "\n"), *fields]


def _cells(line: str, delimiter: str) -> list[str]:
    with contextlib.suppress(csv.Error):
        return [*map(str.strip, *csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    return [line]


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line, delimiter and names of an early row that numbers each card or names a part."""
    early = islice(((at, line) for at, line in enumerate(lines, 1) if split_words(line[:99])), 10)
    for ((number, line), (_, below)), delimiter in product(pairwise(early), ",;\t| /-"):
        names, cells = _cells(line[:9999], delimiter), _cells(below, delimiter)
        labels = [read_label(name) for name in names if name]
        is_table = delimiter in ",;\t|" and len(names) == len(cells)
        fits = is_table and any(names[1:]) and any(cells[1:])
        names_part = "stock" in line.lower() or any(label.known for label in labels)
        numbers_cards = len({label.number for label in labels}) > 20  # Further than ranks go.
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
