"""The dead-rank test after each of one game's legal moves, in one compiled call."""

import functools
from collections.abc import Callable
from typing import Annotated

import numpy as np

from ..._support.bits import lowest_bit, without_lowest_bit
from ..._support.jit import kernel, specialised
from ..._support.records import Int8Array, Records, dtype_of
from ...engine.moves import move_cards
from ...engine.restore import restore, restore_one
from ...engine.state import GAME, GameRecord, blank_game
from ...observation import (
    FIELDS,
    OBSERVATION_BYTES,
    Block,
    ObservationLike,
    new_block,
    packer_of_one,
    unpack,
)
from ...rules import Rules
from .node import CARDS, NODE, Cards, Node, set_up

_IMPOSSIBLE = -1
_pack = packer_of_one(*FIELDS)


class _Room:
    """All that the kernel writes, so that one allocation serves."""

    before: Annotated[GameRecord, GAME]
    after: Annotated[GameRecord, GAME]
    cards: Annotated[Cards, CARDS]
    position: Annotated[Node, NODE]
    rebuilt: Annotated[Int8Array, OBSERVATION_BYTES]


_ROOM = dtype_of(_Room)


def stranding_actions(observation: ObservationLike, rules: Rules) -> int:
    """A bit for each legal action after which `pairings` would call the game dead."""
    block = np.frombuffer(_pack(observation), np.int8)
    actions = _kernel()(block, blank_game(rules), _new_room())
    if actions == _IMPOSSIBLE:
        restore(unpack(block), rules)  # It raises, with the reason.
    return actions


@kernel
def _find_stranding(block: Block, blank: Records, rooms: Records) -> int:
    """The test ignores the order of the stock, so a move may turn any unseen card."""
    room = rooms[0]
    room.before = blank[0]
    if not restore_one(room.before, block, room.rebuilt):
        return _IMPOSSIBLE
    stranding, legal = 0, room.before.legal
    while legal:
        action, legal = lowest_bit(legal), without_lowest_bit(legal)
        room.after = room.before
        move_cards(room.after, action)
        stranding |= (not set_up(room.after, room.cards, room.position)) << action
    return stranding


@functools.cache
def _kernel() -> Callable[[Block, Records, Records], int]:
    return specialised(_find_stranding, new_block(1), blank_game(Rules()), _new_room())


def _new_room() -> Records:
    """`np.empty` would walk the record's fields, which takes as long as all else here."""
    return np.frombuffer(bytearray(_ROOM.itemsize), _ROOM)
