"""A game in progress as its player knows it, and the text that writes it down."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..cards import (
    ACE,
    CARDS,
    KING,
    NO_CARD,
    PAIR_TOTAL,
    PAIRS,
    SUITS,
    card_text,
    new_deck,
    rank_of,
    suit_of,
)
from ..layout import LANE_OF, OVERLAPS, PYRAMID_SIZE, ROW_OF, position_at
from ..rules import Rules
from .deck import Deck, DeckError, check_size, count_of_rank, foreign_cards
from .sizes import SIZES

GONE = "--"
LOW_RANKS = range(ACE, PAIRS + 1)  # One rank of each pair.


class PositionError(DeckError):
    """Text or cards that no game under the rules could show."""


@dataclass(frozen=True)
class Position:
    """What a player knows of a game. The cards that it does not list are the unseen ones.

    Attributes:
        rules: The rules of the game.
        pyramid: Its 28 places from the apex, with 0 where a card is gone or the rules have no row.
        waste: From its top.
        stock: Its known cards, from its top. The unseen cards lie below them.
        removed: The cards that have left the game.
        pass_number: From 1.
    """

    rules: Rules
    pyramid: tuple[int, ...]
    waste: tuple[int, ...] = ()
    stock: tuple[int, ...] = ()
    removed: tuple[int, ...] = ()
    pass_number: int = 1

    def __post_init__(self) -> None:
        for pile in ("pyramid", "waste", "stock", "removed"):
            object.__setattr__(self, pile, tuple(getattr(self, pile)))
        check_table(self.pyramid, self.waste + self.stock + self.removed, self.rules)
        object.__setattr__(self, "removed", tuple(sorted(self.removed, key=_rank_then_suit)))
        self._check_piles()
        self._check_removed()

    @classmethod
    def of_deck(cls, deck: Deck, rules: Rules) -> "Position":
        """Before any move, with the whole stock known."""
        return dealt(check_size(deck, rules).cards, rules)

    @property
    def unseen(self) -> tuple[int, ...]:
        """The cards below the known stock, sorted by rank. They have suits if all others do."""
        return cards_without(self.pyramid + self.waste + self.stock + self.removed, self.rules)

    def seeing(self, card: int) -> "Position":
        """The position once the first unseen card is known to be this one."""
        if rank_of(card) not in map(rank_of, self.unseen):
            raise PositionError(f"{card_text(card)} is not among the unseen cards")
        return replace(self, stock=(*self.stock, card))

    def __str__(self) -> str:
        # A no-break space keeps the count with its word while the lines are wrapped.
        unseen = [f"{len(self.unseen)}\xa0unseen"] if self.unseen else []
        piles = {
            "Waste": _texts(self.waste),
            "Stock": _texts(self.stock) + unseen,
            "Removed": _texts(self.removed),
            "Pass": [str(self.pass_number)],
        }
        rows = (self.pyramid[position_at(row, 0) :][: row + 1] for row in range(self.rules.rows))
        width = 3 * self.rules.rows - 1
        lines = [" ".join(text.rjust(2) for text in _texts(row)).center(width) for row in rows]
        for label, texts in piles.items():
            if texts or label == "Stock":
                lines += textwrap.wrap(" ".join([f"{label}:", *texts]), 79, subsequent_indent="  ")
        return "\n".join(line.rstrip() for line in ["Pyramid:", *lines]).replace("\xa0", " ")

    def _check_piles(self) -> None:
        if self.pass_number not in range(1, self.rules.passes + 1):
            raise PositionError(
                f"there is no pass {self.pass_number}: the last under {self.rules.name} "
                f"is pass {self.rules.passes}"
            )
        check_pile_sizes(len(self.waste) + len(self.stock) + len(self.unseen), self.rules)
        if self.unseen and self.pass_number > 1:
            raise PositionError(
                f"by pass {self.pass_number} every card has been seen; list the stock's cards"
            )
        if self.unseen and self.rules.open_stock and not self.stock:
            raise PositionError(
                f"under {self.rules.name} the top of the stock is face up; "
                "name it before the unseen cards, as in "
                f"`Stock: {card_text(self.unseen[0])} {len(self.unseen) - 1} unseen`"
            )

    def _check_removed(self) -> None:
        ranks = Counter(map(rank_of, self.removed))
        for low in LOW_RANKS:
            if ranks[low] != ranks[high := PAIR_TOTAL - low]:
                raise PositionError(
                    f"cards leave in pairs that make {PAIR_TOTAL}, but this has "
                    f"{count_of_rank(ranks[low], low)} and {count_of_rank(ranks[high], high)} gone"
                )
        if (len(self.removed) - ranks[KING]) // 2 > most_pairs(self.pyramid, self.rules):
            raise PositionError(
                f"more pairs are gone than pyramid cards, and under {self.rules.name} "
                "every pair has one"
            )


def dealt(cards: Sequence[int], rules: Rules) -> Position:
    """Before any move, from the pyramid's cards and then those of the stock that are known."""
    size = SIZES[rules.rows].pyramid
    return Position(rules, all_places(cards[:size]), stock=tuple(cards[size:]))


def all_places(pyramid: Sequence[int]) -> tuple[int, ...]:
    """A pyramid of any size as the top of a full one."""
    return (*pyramid, *[NO_CARD] * (PYRAMID_SIZE - len(pyramid)))


def check_table(pyramid: Sequence[int], others: Sequence[int], rules: Rules) -> None:
    """Refuse cards that one deck does not hold, and a pyramid that play cannot leave."""
    if len(pyramid) != PYRAMID_SIZE:
        raise PositionError(f"the pyramid has {len(pyramid)} places, not {PYRAMID_SIZE}")
    check_cards([*(card for card in pyramid if card != NO_CARD), *others], rules)
    if any(pyramid[SIZES[rules.rows].pyramid :]):
        raise PositionError(
            f"the pyramid has a card below row {rules.rows}, its last under {rules.name}"
        )
    for upper, lower in np.argwhere(OVERLAPS.T):
        if pyramid[lower] != NO_CARD and pyramid[upper] == NO_CARD:
            raise PositionError(
                f"card {LANE_OF[upper] + 1} of row {ROW_OF[upper] + 1} is gone "
                f"while {card_text(pyramid[lower])} still covers it"
            )


def check_cards(cards: Sequence[int], rules: Rules) -> None:
    """Refuse cards that one deck does not hold."""
    for card, count in Counter(cards).items():
        if card not in CARDS:
            raise PositionError(f"{card!r} is not a card")
        if count > 1 and suit_of(card):
            raise PositionError(f"{card_text(card)} is there more than once")
    if faults := foreign_cards(cards, SIZES[rules.rows].deck):
        raise PositionError(faults[0])
    for rank, count in Counter(map(rank_of, cards)).items():
        if count > SUITS:
            raise PositionError(f"there are {count_of_rank(count, rank)} where a deck has four")


def check_pile_sizes(total: int, rules: Rules) -> None:
    if total > (most := SIZES[rules.rows].stock):
        raise PositionError(f"the stock and the waste hold {total} cards, and {most} at most")


def most_pairs(pyramid: Sequence[int], rules: Rules) -> int:
    """How many pairs can be gone. Only an open stock lets a pair go without a pyramid card."""
    size = SIZES[rules.rows]
    return pyramid[: size.pyramid].count(NO_CARD) + rules.open_stock * size.stock // 2


def cards_without(cards: Iterable[int], rules: Rules) -> tuple[int, ...]:
    """The rest of the deck by rank, with suits only if each of these cards has one."""
    given = [card for card in cards if card != NO_CARD]
    key = int if all(map(suit_of, given)) else rank_of
    rest = Counter(map(key, new_deck(SIZES[rules.rows].deck))) - Counter(map(key, given))
    return tuple(sorted(rest.elements(), key=_rank_then_suit))


def _rank_then_suit(card: int) -> tuple[int, int]:
    return rank_of(card), suit_of(card)


def _texts(cards: Iterable[int]) -> list[str]:
    return [GONE if card == NO_CARD else card_text(card) for card in cards]
