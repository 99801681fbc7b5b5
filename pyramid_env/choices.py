"""One game's legal moves, as objects that a heuristic can reason about."""

import functools
from dataclasses import dataclass, field

import numpy as np

from ._support.errors import InputError
from ._support.jit import kernel
from .actions import DRAW
from .layout import PYRAMID_CARDS, PYRAMID_SIZE, STOCK_SLOT, WASTE_SLOT
from .numbering import (
    PILE_TOPS,
    STOCK_TOP,
    WASTE_TOP,
    cards_of_action,
    cards_present,
    uncovered_by,
)
from .observation import FIELDS, Block, ObservationLike, packer_of_one
from .render.view import View
from .rules import Rules, as_rules
from .search.solver.stranding import stranding_actions

# These fields begin a block, so each keeps its usual start.
_pack_table = packer_of_one("action_mask", "coverage", "playable", "pyramid")
_COVERAGE, _PLAYABLE, _PYRAMID = (FIELDS[key].start for key in ("coverage", "playable", "pyramid"))
_RANK_AT = {position: _PYRAMID + position for position in range(PYRAMID_SIZE)} | {
    WASTE_TOP: _PLAYABLE + WASTE_SLOT,
    STOCK_TOP: _PLAYABLE + STOCK_SLOT,
}


@dataclass(slots=True)
class _Turn:
    """What a position's moves share."""

    observation: ObservationLike
    rules: Rules
    stranding: int | None = None  # Worked out only if one of them is asked.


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
        turn = self._turn
        if turn.stranding is None:
            turn.stranding = stranding_actions(turn.observation, turn.rules)
        return bool(turn.stranding >> self.action & 1)

    def __index__(self) -> int:
        return self.action

    def __str__(self) -> str:
        return View._of_observation(self._turn.observation, self._turn.rules).describe(self.action)


def legal_moves(observation: ObservationLike, rules: Rules | str) -> list[LegalMove]:
    """The legal moves in one game's dict observation, in order of action."""
    table, turn = _pack_table(observation), _Turn(observation, as_rules(rules))
    moves, action = [], -1
    while (action := table.find(1, action + 1, DRAW)) >= 0:
        moves.append(_removal(action, table, turn))
    if table[DRAW]:
        moves.append(LegalMove(DRAW, (), (), False, (), turn))
    return moves


def _removal(action: int, table: bytearray, turn: _Turn) -> LegalMove:
    first, second, uncovered = _take(action, np.frombuffer(table, np.int8))
    if first < 0 or second < 0:
        raise InputError(f"the mask allows action {action}, whose cards are not there")
    places = (first,) if first == second else (first, second)
    ranks = tuple([table[_RANK_AT[place]] for place in places])
    positions = tuple([place for place in places if place < PYRAMID_SIZE])
    return LegalMove(action, ranks, positions, WASTE_TOP in places, _positions_in(uncovered), turn)


@functools.cache
def _positions_in(cards: int) -> tuple[int, ...]:
    return tuple(position for position in range(PYRAMID_SIZE) if cards >> position & 1)


@kernel
def _take(action: int, table: Block) -> tuple[int, int, int]:
    """The two places of a removal, and the set of positions that it exposes."""
    pyramid, coverage = table[_PYRAMID:], table[_COVERAGE:]
    present = cards_present(pyramid, PYRAMID_SIZE) | PILE_TOPS
    first, second = cards_of_action(action, pyramid, present, STOCK_TOP)
    return (
        first,
        second,
        uncovered_by((1 << max(first, 0) | 1 << max(second, 0)) & PYRAMID_CARDS, coverage),
    )
