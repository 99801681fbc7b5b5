"""Reading any number of decks from text or bytes."""

import contextlib
from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice

from .._support.checks import check_choice
from ..cards import card_text
from ..layout import DECK_SIZES, FEWEST_ROWS, ROWS
from ..rules import Rules, as_rules
from .deck import Deck, DeckError, check_size, find_fault, foreign_cards, wrong_size
from .decoding import plain_text
from .fields import read_fields
from .order import Written, by_number, from_the_top, in_doubt, split_off_pyramid
from .scanning import scan
from .sizes import SIZES, Size
from .spellings import cards_in


def read_decks(
    source: str | bytes, stock_top: str = "first", rules: Rules | str | None = None
) -> list[Deck]:
    """The decks in some text, or in the bytes of a file. Raises `DeckError` with the cause.

    `stock_top="last"` is for stocks that are written with their top last, and do not say so.
    The decks are all of one size, which must be that of `rules` if those are given.
    """
    top_last = check_choice("stock_top", stock_top, ("first", "last")) == "last"
    rules = None if rules is None else as_rules(rules)
    text, expected = plain_text(source), SIZES[rules.rows if rules else ROWS]
    try:
        return _read(text, expected, top_last)
    except DeckError:
        found = _size_of(text)
        if found is None or found == expected:
            raise
    if rules:
        raise wrong_size(found.deck, rules)
    return _read(text, found, top_last)


def as_deck(deck: str | Deck, rules: Rules | None = None) -> Deck:
    """Accept a `Deck`, or the text of exactly one. It must have the size of any rules given."""
    if isinstance(deck, Deck):
        return check_size(deck, rules) if rules else deck
    if not isinstance(deck, str):
        raise DeckError(f"a deck is the text of its cards, not {type(deck).__name__}")
    if len(decks := read_decks(deck, rules=rules)) > 1:
        raise DeckError(f"the text holds {len(decks)} decks where one is needed")
    return decks[0]


def is_pyramid_alone(text: str, size: Size) -> bool:
    """Whether its cards are a pyramid's worth, or are drawn as about one of any size.

    It may have the stock's top card beside it, under a label of its own.
    """
    try:
        cards = list(islice(next(_readings(text, size)), size.deck))
    except DeckError:
        return False
    for _, pile in groupby(cards, lambda card: id(card.label)):
        first, *others = pile
        if not others and first.label.part in ("Stock", "Deck") and len(cards) == size.pyramid + 1:
            return True
    count, drawn = len(cards), SIZES.get(sum("\n" in card.gap for card in cards))
    is_deck = count in DECK_SIZES[FEWEST_ROWS:] and not find_fault([c.card for c in cards], count)
    if is_deck or any(card.label.part == "Stock" for card in cards):
        return False
    return count == size.pyramid or (drawn is not None and abs(count - drawn.pyramid) <= 1)


def _readings(text: str, size: Size) -> Iterator[Iterator[Written]]:
    """Readings that differ give different numbers of cards, so at most one of them makes decks."""
    for line_numbers, single_digits in ((True, False), (False, False), (False, True)):
        read_word = partial(cards_in, single_digits=single_digits)
        fields = read_fields(text, size.deck, of_decks=True)
        yield scan(fields, read_word, line_numbers, size.deck, size.ranks)


def _read(text: str, size: Size, top_last: bool) -> list[Deck]:
    errors = []
    for reading in _readings(text, size):
        try:
            return _decks(reading, size, top_last)
        except DeckError as error:
            errors.append(error)
    raise errors[0]


def _size_of(text: str) -> Size | None:
    """That of the whole deck that the text starts with. A card that follows must fit it too."""
    for size in SIZES.values():
        for reading in _readings(text, size):
            with contextlib.suppress(DeckError):
                cards = [card.card for card in islice(reading, size.deck + 1)]
                if not (
                    find_fault(cards[: size.deck], size.deck) or foreign_cards(cards, size.deck)
                ):
                    return size
    return None


def _decks(stream: Iterator[Written], size: Size, top_last: bool) -> list[Deck]:
    decks: list[Deck] = []
    while cards := list(islice(stream, size.deck)):
        where = " to ".join(dict.fromkeys([cards[0].place, cards[-1].place]))
        if decks and len(cards) < size.deck // 2 and len(cards) not in DECK_SIZES:
            extra = " ".join(card_text(card.card) for card in cards)
            raise DeckError(f"{where}: left over after deck {len(decks)}: {extra}")
        if fault := find_fault([card.card for card in cards], size.deck):
            notes = [f"{card.title} was read as a title" for card in cards if card.title]
            raise DeckError("; ".join([f"deck {len(decks) + 1}, {where}: {fault}", *notes[:1]]))
        decks.append(Deck(tuple([card.card for card in _in_order(cards, size, top_last)])))
    if not decks:
        raise DeckError("there are no cards; give them as plain text, CSV or JSON")
    return decks


def _in_order(cards: list[Written], size: Size, top_last: bool) -> list[Written]:
    parts = [card.label.part for card in cards]
    if "Stock" not in parts and parts.count("Pyramid") == size.pyramid:
        parts = [part if part not in (None, "Deck") else "Stock" for part in parts]
    stock = by_number(
        [card for card, part in zip(cards, parts, strict=True) if part == "Stock"], size
    )
    others = by_number(
        [card for card, part in zip(cards, parts, strict=True) if part != "Stock"], size
    )
    for card in cards:
        if card.label.part in ("Waste", "Removed", "Pass"):
            raise DeckError(f"{card.place}: a new deck has no `{card.label.part}`")
    if len(stock) not in (0, size.stock):
        raise in_doubt(stock[0].place, f"starts a stock of {len(stock)} cards, not {size.stock}")
    last, after = cards[size.pyramid - 1].label, cards[size.pyramid].label
    names_pyramid = after != last and after.part == "Pyramid" and after.number is None
    if names_pyramid and not stock and size.stock == size.pyramid:  # No count shows the mistake.
        raise in_doubt(cards[0].place)
    pyramid, rest = split_off_pyramid(others, size)
    starts_with_stock = cards[0] in stock if stock else others[0] not in pyramid
    for card in cards[0 if starts_with_stock else 1 :]:  # Before a pyramid, it is the deck's name.
        if card.title:
            raise in_doubt(card.title, "is not a known label")
    return pyramid + from_the_top(stock or rest, top_last)
