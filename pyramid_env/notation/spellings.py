"""The ways in which people write cards."""

import functools
import re

from ..cards import ACE, CLUBS, KING, NO_SUIT, RANK_LETTERS, SUIT_LETTERS, SUIT_SYMBOLS, make_card

_RANK_NAMES = "ace two three four five six seven eight nine ten jack queen king"
_SUIT_NAMES = "clubs diamonds hearts spades"

_RANKS = {
    spelling: rank
    for rank, name in enumerate(_RANK_NAMES.split(), ACE)
    for spelling in (name, RANK_LETTERS[rank - ACE].lower(), str(rank), f"{rank:02}")
}
_SUITS = {
    spelling: suit
    for suit, name in enumerate(_SUIT_NAMES.split(), CLUBS)
    for spelling in (name, name[:-1], SUIT_LETTERS[suit - CLUBS], SUIT_SYMBOLS[suit - CLUBS])
}
_CARDS = {spelling: make_card(rank, NO_SUIT) for spelling, rank in _RANKS.items()} | {
    spelling: make_card(rank, suit)
    for rank_text, rank in _RANKS.items()
    for suit_text, suit in _SUITS.items()
    for spelling in (rank_text + suit_text, suit_text + rank_text)
}

_SHORT_RANK = rf"(?:1[0-{KING - 10}]|[1-9atjqk])"
_SHORT_SUIT = f"[{SUIT_LETTERS}{SUIT_SYMBOLS}]"
# Cards with nothing between them. A bare 1 is left out: 11 could be one card or two.
_RUNS = [
    re.compile(_SHORT_RANK + _SHORT_SUIT),
    re.compile(_SHORT_SUIT + _SHORT_RANK),
    re.compile("10|[2-9atjqk]"),
]
_SHORTEST_DAMAGED_RUN = 12

_WORD = re.compile(rf"(?:[^\W_]|[{SUIT_SYMBOLS}?\ufffd])+")
_WHOLE_DECIMAL = re.compile(r"(?<=\d)\.0{1,6}\b")


def split_words(line: str) -> list[str]:
    """The words of a line, with `King of clubs`, `K ♣` and `♣ K` each joined into one."""
    parts = _WORD.findall(_WHOLE_DECIMAL.sub("", line))
    if not any(part.lower() in _SUITS for part in parts):
        return parts
    words: list[str] = []
    for part in parts:
        if part.lower() == "of" and words and words[-1].lower() in _RANKS:
            continue
        if words and _are_halves_of_a_card(words[-1].lower(), part.lower()):
            words[-1] += part
        else:
            words.append(part)
    return words


def _are_halves_of_a_card(first: str, second: str) -> bool:
    return (first in _RANKS and second in _SUITS) or (first in _SUITS and second in _RANKS)


@functools.lru_cache(maxsize=1024)
def cards_in(word: str) -> tuple[int, ...]:
    """The card that a word names, or the cards run together in it; none for any other word."""
    word = word.lower()
    if word in _CARDS:
        return (_CARDS[word],)
    for pattern in _RUNS:
        parts = pattern.findall(word)
        if sum(map(len, parts)) == len(word):
            return tuple(_CARDS[part] for part in parts)
    return ()


def flaw_in_run(word: str) -> str | None:
    """Where a word is mostly cards run together, its first part that is not one."""
    if len(word) >= _SHORTEST_DAMAGED_RUN:
        for pattern in _RUNS:
            flaws = [part for part in re.split(pattern.pattern, word, flags=re.I) if part]
            if flaws and 4 * sum(map(len, flaws)) <= len(word):
                return str(flaws[0])
    return None
