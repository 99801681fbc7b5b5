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
from .spellings import CARD_WORD, split_words

Field = tuple[str, str, str]

_MOST_LINES = 1_000_000
_COMMENT = re.compile(r"//|#(?! ?\d)|(?<![^\W\d]{3} )# ")  # But `Deck # 1` is a label.
_DATE = re.compile(
    r"\b(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[ T]\d\d?:\d\d(?::\d\d)?)?\b"
    r"|(?<=\d [-(]) ?\d\d?[/.]\d\d?\)?$"
)
_LABEL = re.compile(
    r"(?i)(^\s*+(?:#\d++|\d++(?:\s?[):]|\.(?=\s)))"  # A line's number,
    rf"|\b(?!{CARD_WORD}|unseen)[^\W\d](?:[^:=;|\"']|\b'\b){{0,60}}+[\"']? ?[:=]"  # up to a colon,
    rf"|\b(?>(?:row|deck|deal|game)[ _-]?#?\d++|{PART_WORD})\b"  # or a part's name before a card.
    rf"(?: ?\([^()]{{0,30}}\))?+(?=\W++{CARD_WORD}))"
)
_ONE_CARD = "card|rank|suit"  # Under these names, the cards come one at a time.
_NOT_A_NAME = re.compile(rf"(?i)^#|[:=]|^{CARD_WORD}|\b(?:{_ONE_CARD})\b")


def read_fields(text: str) -> Iterator[Field]:
    """A comment is a label that starts with `#`. A text starts with what sets it apart."""
    if len(lines := text.splitlines()) > _MOST_LINES:
        raise DeckError(f"the cards take more than the limit of {_MOST_LINES:,} lines")
    header, delimiter, names = _find_header(lines)
    fields = (
        _json_fields(f"line {at}", line) or _line_fields(f"line {at}", line)
        if at < header or _COMMENT.match(line)
        else _row_fields(f"line {at}", names, _cells(line, delimiter))
        for at, line in enumerate(lines, 1)
    )
    return iter(_json_fields("the JSON", text) or chain.from_iterable(fields))


def _line_fields(place: str, line: str) -> list[Field]:
    content, *comments = _COMMENT.split(line, maxsplit=1)
    pieces = ["", *_LABEL.split("\n" + _DATE.sub(" ", content))]
    pairs = [(f"#{comment}", "") for comment in comments] + [*pairwise(pieces)][::2]
    return [(place, label, text) for label, text in pairs]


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
    for ((number, line), (_, below)), delimiter in product(pairwise(early), ",;\t| "):
        names = _cells(line[:9999], delimiter)
        labels = [read_label(name) for name in names if name]
        fits = delimiter != " " and len(labels) > 1 and len(names) == len(_cells(below, delimiter))
        names_part = any(label.known and label.part for label in labels)
        numbers_cards = len({label.number for label in labels}) > 20  # Further than ranks go.
        if numbers_cards or (fits and names_part and not any(map(_NOT_A_NAME.search, names))):
            return number, delimiter, names
    return len(lines) + 1, "", []


def _json_fields(place: str, text: str) -> list[Field]:
    def walk(key: str, value: Any) -> list[Field]:
        items = value if isinstance(value, tuple | list) else [value]
        pairs = items if isinstance(value, tuple) else [("", item) for item in items]
        is_flat = not any(isinstance(item, tuple | list) for _, item in pairs)
        if is_flat and any(re.fullmatch(f"(?i){_ONE_CARD}|", name) for name, _ in pairs):
            texts = ("--" if item is None else str(item) for _, item in pairs)
            return [(place, key, "\n" + ", ".join(texts))]
        return [(place, key, "\n"), *(field for pair in pairs for field in walk(*pair))]

    with contextlib.suppress(ValueError, RecursionError):
        if text.lstrip().startswith(("{", "[")):  # Pairs keep repeated keys, which a dict drops.
            return walk("", json.loads(text, object_pairs_hook=tuple))
    return []
