"""Reading any number of decks from text or bytes."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from ..cards import NO_SUIT, card_text, suit_of
from ..layout import DECK_SIZE, PYRAMID_SIZE, ROWS
from .deck import Deck, DeckError, find_fault
from .decoding import plain_text
from .lines import Line, read_line

_MOST_LINES = 1_000_000
_BASE_FIRST = list(range(ROWS, 0, -1))


def read_decks(source: str | bytes) -> list[Deck]:
    """The decks in some text, or in the bytes of a file. Raises `DeckError` with the cause."""
    if not isinstance(source, str | bytes):
        raise DeckError(f"decks are read from text or bytes, not {type(source).__name__}")
    texts = plain_text(source).splitlines()
    if len(texts) > _MOST_LINES:
        raise DeckError(f"the decks take more than the limit of {_MOST_LINES:,} lines")
    lines = [read_line(number, text) for number, text in enumerate(texts, 1) if text.strip()]
    _drop_row_numbers(lines)
    cards = [card for line in lines for card in line.cards]
    if not cards:
        raise DeckError("there are no cards" + _titles_note(lines))
    starts = list(accumulate((len(line.cards) for line in lines), initial=0))
    decks = []
    for start in range(0, len(cards), DECK_SIZE):
        try:
            decks.append(Deck(tuple(cards[start : start + DECK_SIZE])))
        except DeckError:
            raise DeckError(_explain(lines, starts, cards, start)) from None
    _check_order(lines, starts)
    return decks


def as_deck(deck: str | Deck) -> Deck:
    """Accept a `Deck`, or the text of exactly one."""
    if isinstance(deck, Deck):
        return deck
    if not isinstance(deck, str):
        raise DeckError(f"a deck is the text of its 52 cards, not {type(deck).__name__}")
    decks = read_decks(deck)
    if len(decks) > 1:
        raise DeckError(f"the text holds {len(decks)} decks where one is needed")
    return decks[0]


def _drop_row_numbers(lines: list[Line]) -> None:
    """Where all other cards have suits, a bare number that starts a line only counts lines."""
    numbered = [line for line in lines if line.starts_with_number]
    bare = sum(suit_of(card) == NO_SUIT for line in lines for card in line.cards)
    total = sum(len(line.cards) for line in lines)
    if bare == len(numbered) and (total - bare) % DECK_SIZE == 0:
        for line in numbered:
            del line.cards[0]
            if line.stock_from:
                line.stock_from -= 1


def _check_order(lines: list[Line], starts: list[int]) -> None:
    """Refuse whole decks whose layout says that they were not written in our order."""
    for line, start in zip(lines, starts, strict=False):
        if line.stock_from is None or start == starts[-1]:
            continue
        if (before := (start + line.stock_from) % DECK_SIZE) != PYRAMID_SIZE:
            raise DeckError(
                f"line {line.number}: the stock must follow the {PYRAMID_SIZE} pyramid cards, "
                f"but it follows {before}"
            )
    filled = [(line, start) for line, start in zip(lines, starts, strict=False) if line.cards]
    sizes = [len(line.cards) for line, _ in filled]
    for index, (line, start) in enumerate(filled):
        rows = sizes[index : index + ROWS]
        if rows == _BASE_FIRST and start % DECK_SIZE == 0:
            raise DeckError(f"line {line.number}: the pyramid must start at its apex, not its base")
        if rows == _BASE_FIRST[::-1] and start % DECK_SIZE == DECK_SIZE - PYRAMID_SIZE:
            raise DeckError(f"line {line.number}: the pyramid must come before the stock")


def _explain(lines: list[Line], starts: list[int], cards: list[int], start: int) -> str:
    # A deck with a card too few or too many most likely ends where a line does.
    stop = start + DECK_SIZE
    line_end = min((end for end in starts if end > start), key=lambda end: abs(end - stop))
    if abs(line_end - stop) < DECK_SIZE // 2 or line_end < stop:
        stop = line_end
    first, last = (bisect_right(starts, index) - 1 for index in (start, stop - 1))
    span = f"line {lines[first].number}"
    if last != first:
        span = f"lines {lines[first].number} to {lines[last].number}"
    if start and len(cards) - start < DECK_SIZE // 2:
        extra = " ".join(map(card_text, cards[start:]))
        return f"{span}: {len(cards)} cards do not make whole decks of 52; left over: {extra}"
    note = _titles_note(lines[bisect_left(starts, start) : last + 1])
    where = f"deck {start // DECK_SIZE + 1}, {span}"
    return f"{where}: {find_fault(cards[start:stop])}{note}"


def _titles_note(lines: list[Line]) -> str:
    title = next((line for line in lines if line.is_title), None)
    return f"; {title} was read as a title" if title else ""
