"""A deck that is known to be whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from .._support.errors import InputError
from ..cards import (
    ACE,
    CARDS,
    KING,
    NO_SUIT,
    SUITS,
    card_text,
    new_deck,
    rank_of,
    suit_of,
)
from ..layout import DECK_SIZE, DECK_SIZES, FEWEST_ROWS
from ..rules import Rules
from .pysol import pysol_cards

_MOST_FAULTS_SHOWN = 6


class DeckError(InputError):
    """Text or cards that do not make whole decks."""


@dataclass(frozen=True)
class Deck:
    """52 cards or a short deck: the pyramid from its apex, then the stock from its top."""

    cards: tuple[int, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "cards", tuple(self.cards))
        if not CARDS.issuperset(self.cards):
            raise DeckError(f"{next(c for c in self.cards if c not in CARDS)!r} is not a card")
        size = len(self.cards) if len(self.cards) in DECK_SIZES[FEWEST_ROWS:] else DECK_SIZE
        if fault := find_fault(self.cards, size):
            raise DeckError(fault)

    @classmethod
    def from_pysol(cls, number: int | str) -> "Deck":
        """The deck of that game of PySolFC's Pyramid, from 1 to 10^20.

        Text is read as PySolFC shows it: `617`, `#617`, or `ms617` for Microsoft's deals, which go
        up to 2^33 - 1.
        """
        return cls(pysol_cards(number))

    @property
    def ranks(self) -> tuple[int, ...]:
        return tuple(map(rank_of, self.cards))

    def __str__(self) -> str:
        return " ".join(map(card_text, self.cards))


def check_size(deck: Deck, rules: Rules) -> Deck:
    if len(deck.cards) != DECK_SIZES[rules.rows]:
        raise wrong_size(len(deck.cards), rules)
    return deck


def wrong_size(size: int, rules: Rules) -> DeckError:
    return DeckError(f"the deck has {size} cards, and {rules.name} takes {DECK_SIZES[rules.rows]}")


def find_fault(cards: Sequence[int], size: int = DECK_SIZE) -> str | None:
    """What keeps these cards from being one deck of that size, in words."""
    whole = new_deck(size)
    if tuple(sorted(cards)) == whole:
        return None
    suited = Counter(card for card in cards if suit_of(card) != NO_SUIT)
    faults = foreign_cards(cards, size) + [
        f"{card_text(card)} is there {'twice' if count == 2 else f'{count} times'}"
        for card, count in suited.items()
        if count > 1
    ]
    if suited.total() == len(cards):
        faults += [f"{card_text(card)} is missing" for card in whole if card not in suited]
    else:
        ranks = Counter(map(rank_of, cards))
        faults += [
            f"{count_of_rank(ranks[rank], rank)} where a deck has four"
            for rank in sorted({*map(rank_of, whole)})
            if ranks[rank] != SUITS
        ]
    if len(faults) > _MOST_FAULTS_SHOWN:
        faults[_MOST_FAULTS_SHOWN:] = [f"and {len(faults) - _MOST_FAULTS_SHOWN} more"]
    if len(cards) != size:
        faults.insert(0, f"{len(cards)} cards where a deck has {size}")
    return "; ".join(faults) or None


def foreign_cards(cards: Sequence[int], size: int) -> list[str]:
    """A fault for each card of a rank that a deck of that size lacks."""
    ranks = {*map(rank_of, new_deck(size))}
    foreign = (card for card in dict.fromkeys(cards) if rank_of(card) not in ranks)
    return [f"{card_text(card)} is not in a deck of {size}" for card in foreign]


def count_of_rank(count: int, rank: int) -> str:
    numbers = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight")
    name = {ACE: "Ace", 11: "Jack", 12: "Queen", KING: "King"}.get(rank, str(rank))
    return f"{numbers[count] if count < len(numbers) else count} {name}{'' if count == 1 else 's'}"
