"""From the cards that a person names to an action."""

import re
from itertools import permutations
from typing import Protocol

from .._support.errors import InputError
from ..actions import DRAW, action_from_slots
from ..cards import NO_CARD, NO_SUIT, CardNamer, card_text, rank_of, suit_of
from ..layout import LANE_OF, LANES, STOCK_SLOT, WASTE_SLOT
from .decoding import plain_text
from .spellings import cards_in, quote, split_words

FROM_PYRAMID = "from the pyramid"
_FILLERS = {"remove", "and", "with", "from", "the", "in"}
_PILES = {"w": WASTE_SLOT, "waste": WASTE_SLOT, "stock": STOCK_SLOT}
_DRAW = re.compile(
    r"draw( an?| one| another| the)?( new| next| top)?( card)?( from( the)? (stock|deck)( pile)?)?"
    r"|turn the waste over|turn over the waste"
)
_LANE = re.compile(r"(?:@|\bin lane )([0-6])\b")

Named = tuple[int, int | None]  # A card and its slot, as far as the text gives them.
Held = tuple[int, int]  # A card on the table and its slot.


class FaceUpCards(Protocol):
    """The part of a `View` that a move's text refers to."""

    @property
    def pyramid(self) -> tuple[int, ...]: ...

    @property
    def slots(self) -> tuple[int, ...]: ...

    def _overlaps(self) -> dict[int, tuple[int, ...]]: ...


def action_from_text(view: FaceUpCards, text: str, name: CardNamer = card_text) -> int:
    """The action for `5h 8s`, `5 8`, `K`, `5 waste`, `draw`, or what `View.describe` gives.

    `view` is the game's `View`. Where two playable cards share a rank and have no suits, `5@2` is
    the one in lane 2. Raises ValueError if a card cannot be played or is not clear. The pair may
    still not make 13. Under `overlap`, a covered card is named like any other.
    """
    text = plain_text(text).strip().lower()
    words = split_words(text)
    if _DRAW.fullmatch(" ".join(words)):
        return DRAW
    if "draw" in words:
        raise InputError("a move is 'draw' or the cards to remove, and nothing else")
    named = _named_cards(text.replace(FROM_PYRAMID, ""))
    if not 1 <= len(named) <= 2:
        raise InputError("a move is two cards that make 13, or one King")
    if len(named) == 2 and (action := _overlap_action(view, named, name)) is not None:
        return action
    slots = [_slot_of(view, card, slot, name) for card, slot in named]
    if len(slots) != len(set(slots)):
        raise InputError("a card cannot pair with itself")
    action = action_from_slots(*slots)
    if action in view._overlaps() and len(slots) == 1:  # It would take a card that was not named.
        raise InputError(not_a_king(view.slots[slots[0]], name))
    return action


def not_a_king(card: int, name: CardNamer) -> str:
    return f"{name(card)} is not a King, and only a King goes alone"


def cards_from_text(text: str) -> tuple[int, ...]:
    """The cards on a typed line. Raises ValueError for any other word."""
    return tuple(card for word in split_words(plain_text(text)) for card in _cards_of(word))


def _cards_of(word: str) -> tuple[int, ...]:
    if not cards_in(word):
        raise InputError(f"{quote(word)} is not a card")
    return cards_in(word)


def _named_cards(text: str) -> list[Named]:
    """Each card with the slot that the text puts it in. A pile named alone has NO_CARD."""
    named: list[Named] = []
    locates = False  # The next pile says where the last card is, as in "from the waste".
    for word in split_words(_LANE.sub(r" from lane\1 ", text)):
        slot = int(word[-1]) if re.fullmatch("lane[0-6]", word) else _PILES.get(word)
        if word in _FILLERS:
            locates |= word == "from"
        elif slot is not None:
            unplaced = named and named[-1][1] is None
            card = named.pop()[0] if unplaced and (locates or len(named) == 2) else NO_CARD
            named.append((card, slot))
            locates = False
        else:
            named += [(card, None) for card in _cards_of(word)]
    return named


def _overlap_action(view: FaceUpCards, named: list[Named], name: CardNamer) -> int | None:
    """The action, if the two names fit a covered card and its cover. No other pair may fit."""
    overlaps = [
        order
        for places in view._overlaps().values()
        for order in permutations((view.pyramid[at], int(LANE_OF[at])) for at in places)
        if all(map(_fits, order, named))
    ]
    if not overlaps:
        return None
    playable = [(card, slot) for slot, card in enumerate(view.slots) if card != NO_CARD]
    pairs = {
        action_from_slots(*(slot for _, slot in pair)): pair
        for pair in [*overlaps, *permutations(playable, 2)]
        if all(map(_fits, pair, named))
    }
    if len(pairs) > 1:
        choices = (" ".join(_how_to_name(*held, name) for held in pair) for pair in pairs.values())
        raise InputError(f"more than one pair fits: {' or '.join(choices)}")
    return next(iter(pairs))


def _fits(held: Held, named: Named) -> bool:
    return is_card(held[0], named[0]) and named[1] in (None, held[1])


def _slot_of(view: FaceUpCards, card: int, slot: int | None, name: CardNamer) -> int:
    if slot is not None and card == NO_CARD:
        return slot
    slots = [at for at, held in enumerate(view.slots) if _fits((held, at), (card, slot))]
    if len(slots) == 1:
        return slots[0]
    if slots:
        choices = " or ".join(_how_to_name(view.slots[at], at, name) for at in slots)
        raise InputError(f"more than one {name(card)} is playable: {choices}")
    if slot is None and any(is_card(held, card) for held in view.pyramid):
        raise InputError(f"{name(card)} is covered")
    raise InputError(f"{name(card)} is not among the playable cards")


def is_card(held: int, named: int) -> bool:
    """Whether a name can mean this card. Suits count only where both have one."""
    if NO_SUIT in (suit_of(held), suit_of(named)):
        return rank_of(held) == rank_of(named)
    return held == named


def _how_to_name(card: int, slot: int, name: CardNamer) -> str:
    if suit_of(card) != NO_SUIT:
        return name(card)
    return f"{name(card)}@{slot}" if slot < LANES else "waste" if slot == WASTE_SLOT else "stock"
