"""What someone at the table can see of a game, and its moves in cards and words."""

import io
from dataclasses import dataclass

import numpy as np

from .._support.errors import InputError
from ..actions import DRAW, NO_ACTION, SLOT_PAIRS, check_action, slot_name, slots_of_action
from ..cards import KING, NO_CARD, PAIR_TOTAL, CardNamer, card_text, rank_of
from ..engine.shapes import EXPOSED, NO_POSITION, OVERLAP_ACTIONS, SHAPE_MODULUS, SHAPE_OF
from ..layout import LANE_OF, LANES, PYRAMID_SIZE, STOCK_SLOT, WASTE_SLOT
from ..notation.position import check_table
from ..notation.typed_moves import FROM_PYRAMID, not_a_king
from ..numbering import WASTE_TOP, places_of_action
from ..observation import FIELDS_WITHOUT_MEMORY, ObservationLike, as_batch, checked_fields
from ..rules import Rules


def _removal(action: int, cards: list[str]) -> str:
    """Beside a pile's card the other gets its place too, or both would seem to be in the pile."""
    slots = SLOT_PAIRS[action]
    if slots[-1] >= LANES:
        places = (FROM_PYRAMID if slot < LANES else f"from {slot_name(slot)}" for slot in slots)
        cards = [f"{card} {place}" for card, place in zip(cards, places, strict=False)]
    return "remove " + " and ".join(cards)


@dataclass(frozen=True)
class Move:
    """An action with the cards that it removed or drew. A redeal has none."""

    action: int
    cards: tuple[int, ...]

    def words(self, name: CardNamer = card_text) -> str:
        """The move as it is told afterwards, with each card written by `name`."""
        if self.action == DRAW:
            return f"draw {name(self.cards[0])}" if self.cards else "turn the waste over"
        return _removal(self.action, [*map(name, self.cards)])


@dataclass(frozen=True)
class View:
    """The face-up cards, with their suits. 0 stands for no card.

    Attributes:
        pyramid: The card at each position.
        exposed: The positions whose cards are playable.
        slots: The playable card in each of the nine slots.
        last_move: None before the first move.
    """

    rules: Rules
    pyramid: tuple[int, ...]
    exposed: frozenset[int]
    slots: tuple[int, ...]
    stock_count: int
    waste_count: int
    redeals_left: int
    cards_cleared: int
    over: bool
    last_move: Move | None

    @classmethod
    def of(cls, game: np.void, rules: Rules) -> "View":
        """The view of an engine's record. Use `Game.view` to get one."""
        pyramid = tuple(game["pyramid"].tolist())
        positions = EXPOSED[game["shape_id"]].tolist()
        slots = [NO_CARD if at == NO_POSITION else pyramid[at] for at in positions]
        for slot, pile in ((WASTE_SLOT, "waste"), (STOCK_SLOT, "stock")):
            top = game[pile][-game[f"{pile}_count"]]
            slots.append(int(top) if game["playable"][slot] else NO_CARD)
        last = Move(int(game["last_action"]), tuple(filter(None, game["last_cards"].tolist())))
        return cls(
            rules=rules,
            pyramid=pyramid,
            exposed=frozenset(positions) - {NO_POSITION},
            slots=tuple(slots),
            stock_count=int(game["stock_count"]),
            waste_count=int(game["waste_count"]),
            redeals_left=int(game["redeals_left"]),
            cards_cleared=int(game["cleared"]),
            over=not game["legal"],
            last_move=None if last.action == NO_ACTION else last,
        )

    @classmethod
    def _of_observation(cls, observation: ObservationLike, rules: Rules) -> "View":
        """Enough of a view to put moves into words, from an observation that may lack memory."""
        fields = checked_fields(as_batch(observation), FIELDS_WITHOUT_MEMORY)
        seen = {key: tuple(values[0].tolist()) for key, values in fields.items()}
        check_table(seen["pyramid"], [*filter(None, seen["playable"][LANES:])], rules)
        (redeals,), (stock_count,) = seen["redeals_left"], seen["stock_count"]
        if redeals >= rules.passes:
            raise InputError(f"the observation has too many redeals left for {rules.name}")
        return cls(
            rules=rules,
            pyramid=seen["pyramid"],
            exposed=frozenset(),
            slots=seen["playable"],
            stock_count=stock_count,
            waste_count=0,
            redeals_left=redeals,
            cards_cleared=0,
            over=not any(seen["action_mask"]),
            last_move=None,
        )

    @property
    def won(self) -> bool:
        """Whether the game is won."""
        return self.rules.is_won(self.cards_cleared)

    @property
    def pass_number(self) -> int:
        """The pass through the stock, from 1."""
        return self.rules.passes - self.redeals_left

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows. Pillow loads only for those who draw, and may be absent."""
        try:
            from .image import render_image
        except ImportError:
            return None
        picture = io.BytesIO()
        render_image(self).save(picture, "PNG")
        return picture.getvalue()

    def describe(self, action: int, name: CardNamer = card_text) -> str:
        """A legal action in words, before it is played: a draw does not name its card."""
        if action == DRAW:
            return "draw" if self.stock_count else Move(DRAW, ()).words()
        places = self._places_of(action)
        return _removal(action, [self._card_in_words(place, name) for place in places])

    def _places_of(self, action: int) -> tuple[int, ...]:
        """Where the cards of a legal action lie: their positions, WASTE_TOP or STOCK_TOP."""
        if check_action(action) == DRAW:
            return ()
        return tuple(dict.fromkeys(places_of_action(int(action), np.array(self.pyramid, np.int8))))

    def _overlaps(self) -> dict[int, tuple[int, ...]]:
        """The actions that name a covered card and its cover, 13 or not, with their positions."""
        if not self.rules.overlap:
            return {}
        present = sum(1 << at for at, card in enumerate(self.pyramid) if card != NO_CARD)
        actions = int(OVERLAP_ACTIONS[SHAPE_OF[present % SHAPE_MODULUS]])
        found = {action: self._places_of(action) for action in range(DRAW) if actions >> action & 1}
        return {action: places for action, places in found.items() if len(places) == 2}

    def _card_in_words(self, place: int, name: CardNamer) -> str:
        if place >= PYRAMID_SIZE:
            return name(self.slots[WASTE_SLOT if place == WASTE_TOP else STOCK_SLOT])
        card = self.pyramid[place]
        covered = [self.pyramid[at] for at, _ in self._overlaps().values()]
        has_twin = [*self.slots, *covered].count(card) > 1  # Only where there are no suits.
        return f"{name(card)} in {slot_name(LANE_OF[place])}" if has_twin else name(card)

    def why_illegal(self, action: int, name: CardNamer = card_text) -> str:
        """The reason for an action that the engine has refused."""
        if self.over:
            return "the game is over"
        if action == DRAW:
            lack = "so is the waste" if self.redeals_left else "no redeal is left"
            return f"the stock is empty and {lack}"
        cards = [self.pyramid[at] for at in self._overlaps().get(check_action(action), ())]
        if not cards:
            for slot in slots_of_action(action):
                if self.slots[slot] == NO_CARD:
                    return f"{slot_name(slot)} has no playable card"
                cards.append(self.slots[slot])
        if len(cards) == 1:
            return not_a_king(cards[0], name)
        total = sum(map(rank_of, cards))
        hint = "; a King goes alone" if KING in map(rank_of, cards) else ""
        return f"{name(cards[0])} and {name(cards[1])} make {total}, not {PAIR_TOTAL}{hint}"
