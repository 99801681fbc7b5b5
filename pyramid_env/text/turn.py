"""One observation in words, and the action that an answer to it names."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._support.errors import InputError
from ..actions import slot_name
from ..cards import ACE, KING, NO_CARD, card_text
from ..game import Game
from ..layout import LANES, position_at
from ..notation.position import GONE
from ..notation.typed_moves import FROM_PYRAMID
from ..observation import (
    FIELDS,
    FIELDS_WITHOUT_MEMORY,
    MEMORY_KEYS,
    ObservationLike,
    as_batch,
    checked_fields,
)
from ..render.view import View
from ..rules import Rules, as_rules
from .answers import action_from_answer
from .marks import ANSWER_FORM, UnreadError

card_name = functools.partial(card_text, ten="10")


def to_text(observation: ObservationLike, rules: Rules | str) -> str:
    """All that one dict observation holds, with or without memory, and its legal moves."""
    return Turn(observation, as_rules(rules)).text()


class Reading(NamedTuple):
    """A legal action; or an illegal one, the reason, and whether no move could be read at all."""

    action: int
    refusal: str | None = None
    unread: bool = False


class Turn:
    """A player's turn. It is made from an observation alone, so it has nothing hidden to tell."""

    def __init__(self, observation: ObservationLike, rules: Rules) -> None:
        batch = as_batch(observation)
        self._memory = any(key in batch for key in MEMORY_KEYS)
        fields = checked_fields(batch, FIELDS if self._memory else FIELDS_WITHOUT_MEMORY)
        self._seen = {key: values[0] for key, values in fields.items()}
        self._legal = np.flatnonzero(self._seen["action_mask"]).tolist()
        self._view = (
            Game.from_observation(self._seen, rules, rng=0).view()
            if self._memory
            else View._of_observation(observation, rules)
        )

    def text(self, refusal: str | None = None) -> str:
        """The table and the legal moves, and why any earlier answer was refused."""
        view = self._view
        playable = [
            f"{card_name(card)} {'in' if slot < LANES else 'from'} {slot_name(slot)}"
            for slot, card in enumerate(view.slots)
            if card != NO_CARD
        ]
        lines = [
            "Pyramid, from its top row:",
            *(_names(view.pyramid[position_at(n, 0) :][: n + 1]) for n in range(view.rules.rows)),
            f"Playable: {', '.join(playable) or 'none'}",
            f"Cards in the stock: {view.stock_count}",
            *self._remembered(),
            f"Pass {view.pass_number} of {view.rules.passes}",
            "Legal moves:" if self._legal else "The game is over.",
            # "Playable" has said where each card is.
            *(
                f"- {view.describe(action, card_name)}".replace(f" {FROM_PYRAMID}", "")
                for action in self._legal
            ),
        ]
        if refusal and self._legal:
            lines += ["", f"Your last answer was refused: {refusal}. {ANSWER_FORM}"]
        return "\n".join(lines)

    def read(self, answer: str) -> Reading:
        """The action that an answer names."""
        if not isinstance(answer, str):
            raise InputError(f"an answer must be text, not {type(answer).__name__}")
        try:
            action = action_from_answer(self._view, answer, card_name, self._legal)
        except InputError as error:
            # The reason may quote the answer, and goes into prompts and terminals.
            reason = str(error).encode("ascii", "backslashreplace").decode()
            illegal = int(self._seen["action_mask"].argmin())
            return Reading(illegal, reason, isinstance(error, UnreadError))
        if action in self._legal:
            return Reading(action)
        return Reading(action, self._view.why_illegal(action, card_name))

    def _remembered(self) -> list[str]:
        if not self._memory:
            return []
        ranks = np.arange(ACE, KING + 1)
        piles = {
            "Waste, from its top": self._seen["waste"],
            "Known stock cards, from its top": self._seen["stock"],
            "Unseen stock cards, in unknown order": ranks.repeat(self._seen["unseen"]),
        }
        return [f"{label}: {_names(filter(None, pile)) or 'none'}" for label, pile in piles.items()]


def _names(cards: Iterable[int]) -> str:
    return " ".join(GONE if card == NO_CARD else card_name(card) for card in cards)
