"""One game's legal moves, as objects that a heuristic can reason about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ._support.errors import InputError
from ._support.jit import kernel
from .actions import DRAW
from .layout import PYRAMID_CARDS, PYRAMID_SIZE, STOCK_SLOT, WASTE_SLOT
from .lookahead import afterstates
from .numbering import (
    PILE_TOPS,
    STOCK_TOP,
    WASTE_TOP,
    Cards,
    cards_of_action,
    cards_present,
    uncovered_by,
)
from .observation import ObservationLike, as_batch, checked_fields
from .render.view import View
from .rules import Rules, as_rules
from .search.solver.pairing import pairings

_SLOT_OF_PLACE = {WASTE_TOP: WASTE_SLOT, STOCK_TOP: STOCK_SLOT}


class _Turn:
    """What a position's moves share, worked out only if one of them is asked."""

    def __init__(self, observation: ObservationLike, rules: Rules) -> None:
        self._observation, self._rules = observation, rules

    @cached_property
    def view(self) -> View:
        return View._of_observation(self._observation, self._rules)

    @cached_property
    def strands(self) -> dict[int, bool]:
        after = afterstates(as_batch(self._observation), self._rules)
        dead = pairings(after.observations, self._rules).dead
        return dict(zip(after.actions.tolist(), dead.tolist(), strict=True))


@dataclass(slots=True, order=True, unsafe_hash=True)
class LegalMove:
    """A move that `legal_moves` lists. `str` gives its words.

    Attributes:
        action: Its number.
        ranks: The ranks that it removes: none, a King's, or two.
        positions: The pyramid positions that it empties.
        uses_waste: Whether it takes the top of the waste.
        uncovers: The positions that it exposes.
    """

    action: int
    ranks: tuple[int, ...]
    positions: tuple[int, ...]
    uses_waste: bool
    uncovers: tuple[int, ...]
    _turn: _Turn = field(repr=False, compare=False)

    @property
    def is_draw(self) -> bool:
        """Whether it draws, or turns the waste over."""
        return self.action == DRAW

    @property
    def strands(self) -> bool:
        """Whether some card has no partner left after it. This needs the memory keys."""
        return self._turn.strands[self.action]

    def __index__(self) -> int:
        return self.action

    def __str__(self) -> str:
        return self._turn.view.describe(self.action)


def legal_moves(observation: ObservationLike, rules: Rules | str) -> list[LegalMove]:
    """The legal moves in one game's dict observation, in order of action."""
    if isinstance(observation, Mapping) and np.ndim(observation.get("action_mask", 0)) > 1:
        raise InputError("legal_moves takes one game's observation, and not a batch")
    turn = _Turn(observation, as_rules(rules))
    fields = checked_fields(
        as_batch(observation), ("action_mask", "pyramid", "playable", "coverage")
    )
    mask, *cards = (values[0] for values in fields.values())
    return [_move(action, turn, *cards) for action in mask.nonzero()[0].tolist()]


def _move(action: int, turn: _Turn, *cards: Cards) -> LegalMove:
    if action == DRAW:
        return LegalMove(DRAW, (), (), False, (), turn)
    pyramid, playable, coverage = cards
    first, second, uncovered = _take(action, pyramid, coverage)
    if min(first, second) < 0:
        raise InputError(f"the mask allows action {action}, whose cards are not there")
    places = (first,) if first == second else (first, second)
    ranks = tuple(
        pyramid.item(at) if at < PYRAMID_SIZE else playable.item(_SLOT_OF_PLACE[at])
        for at in places
    )
    positions = tuple(at for at in places if at < PYRAMID_SIZE)
    uncovers = tuple(at for at in range(uncovered.bit_length()) if uncovered >> at & 1)
    return LegalMove(action, ranks, positions, WASTE_TOP in places, uncovers, turn)


@kernel
def _take(action: int, pyramid: Cards, coverage: Cards) -> tuple[int, int, int]:
    """The two places of a removal, and the set of positions that it exposes."""
    present = cards_present(pyramid, PYRAMID_SIZE) | PILE_TOPS
    first, second = cards_of_action(action, pyramid, present, STOCK_TOP)
    return (
        first,
        second,
        uncovered_by((1 << max(first, 0) | 1 << max(second, 0)) & PYRAMID_CARDS, coverage),
    )
