"""Telling the cards on a line from its comments and labels, and card lines from titles."""

import re
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from ..cards import KING, NO_SUIT, suit_of
from .deck import DeckError
from .spellings import cards_in, flaw_in_run, split_words

_COMMENT = re.compile(r"#(?!\d)|//")
_NUMBERING = re.compile(r"^\s*+(?:#\d++|\d++\s?(?:[):]|\.(?=\s)))")
_HEADING_WITH_DATE = re.compile(r"\s*+(?:deck|deal|game) #?\d++ [-(] ?\d\d?[-/.]\d\d?\)?\s*+", re.I)
_COUNT = r"(?:[ _-]?#?\d{1,19})?(?: ?\([^()]{0,30}\))?"
# A word of three letters or more before a colon or an equals sign, with the few that precede it.
_LABEL = re.compile(
    rf"(?<!\w)(?:[^\W\d]{{3,30}} ){{0,3}}[^\W\d]{{3,30}}{_COUNT}(?: [A-Z])?[\"']? ?[:=]"
    rf"|^\W{{0,40}}(?:row|deck|deal|game)[ _-]?#?\d{{1,19}}\b"
    rf"|\b(?:pyramid|tableau|stock|talon)\b(?: ?\([^()]{{0,30}}\))?",
    re.IGNORECASE,
)
_STOCK_LABEL = re.compile(r"\b(?:stock|talon|draw pile)\b", re.IGNORECASE)
_DATE_OR_TIME = re.compile(
    r"\b(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[ T]\d\d?:\d\d(?::\d\d)?)?\b"
)
_COLUMN_NUMBER = re.compile(r"\d{1,3}$")
_SHORTEST_TITLE_WORD = 3
_MOST_CARDS_IN_A_TITLE = 12
_LONGEST_QUOTE = 30


@dataclass(slots=True)
class Line:
    number: int
    text: str
    cards: list[int] = field(default_factory=list)
    is_title: bool = False
    starts_with_number: bool = False
    stock_from: int | None = None  # How many of its cards precede a label for the stock.

    def __str__(self) -> str:
        return f"line {self.number} ({quote(self.text.strip())})"


def read_line(number: int, text: str) -> Line:
    line = Line(number, text)
    content = _NUMBERING.sub("", _COMMENT.split(text, maxsplit=1)[0])
    content = "" if _HEADING_WITH_DATE.fullmatch(content) else _DATE_OR_TIME.sub(" ", content)
    words = _words_without_labels(content)
    strangers = [word for word in words if not cards_in(word)]
    for word in strangers:
        if flaw := flaw_in_run(word):
            raise DeckError(f"line {number}: {quote(flaw)} in {quote(word)} is not a card")
    if _is_header(words) or (strangers and _is_title(split_words(content))):
        line.is_title = True
        return line
    line.starts_with_number = len(words) > 1 and words[0].isdecimal()
    if line.starts_with_number and len(cards_in(words[0])) != 1 and _suited(words[1:]):
        words, line.starts_with_number = words[1:], False  # It is no rank, so it counts lines.
    for word in words:
        if not cards_in(word):
            raise DeckError(f"line {number}: {quote(word)} is not a card")
    line.cards = [card for word in words for card in cards_in(word)]
    names_columns = not line.cards and "pyramid" in content.lower()
    if (label := _STOCK_LABEL.search(content)) and not names_columns:
        before = _words_without_labels(content[: label.start()])
        line.stock_from = sum(len(cards_in(word)) for word in before)
    return line


def _words_without_labels(content: str) -> list[str]:
    def keep_leading_cards(label: re.Match[str]) -> str:
        """In `ten king Stock:`, only the last word is the label."""
        return " ".join(["", *takewhile(cards_in, split_words(label[0])), ""])

    return split_words(_LABEL.sub(keep_leading_cards, content))


def quote(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def _suited(words: list[str]) -> bool:
    return all(suit_of(card) != NO_SUIT for word in words for card in cards_in(word))


def _is_title(words: list[str]) -> bool:
    """Prose may hold a few words that read as cards, such as `3`, `a` and `as`."""
    strangers = [word for word in words if not cards_in(word)]
    has_prose = any(len(word) >= _SHORTEST_TITLE_WORD for word in strangers)
    cards = len(words) - len(strangers)
    return has_prose and cards <= min(len(strangers), _MOST_CARDS_IN_A_TITLE)


def _is_header(words: list[str]) -> bool:
    """Column names that count upward further than ranks do, such as `c1, c2, ... c52`."""
    matches = [_COLUMN_NUMBER.search(word) for word in words[-(KING + 1) :]]
    numbers = [int(match.group()) for match in matches if match]
    return len(numbers) > KING and all(b == a + 1 for a, b in pairwise(numbers))
