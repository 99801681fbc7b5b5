"""What is kept of the last few pyramids' searches, and the loop that drives one from Python."""

import threading

import numpy as np
from numpy.typing import NDArray

from ..._support.jit import kernel
from ..._support.records import Records
from ...cards import NO_CARD
from ...engine.shapes import SHAPES
from ...engine.state import copy_rows
from ..effort import GAMES_KEPT, SLICE_NODES
from .automaton import STATE, build, piles_tally
from .known import SEARCH
from .recurrence import find_wins
from .table import ENTRY, copy_entries
from .tallies import covers

_ENTRIES_KEPT = 2**21  # In all of them.
_FIRST_SLOTS = 2**12


class Pyramid:
    """The automaton and the table for one position, which serve all that can follow from it."""

    def __init__(self, game: Records) -> None:
        self.game, self.rules = copy_rows(game), game["rules"].tobytes()
        self.states = np.zeros(int(game["shape_id"][0]) + 1, STATE)
        self.table, self.entries = np.zeros(_FIRST_SLOTS, ENTRY), 0

    def make_room(self) -> int:
        """Keep the table at most three quarters full. Returns how many more entries it can take."""
        if 4 * self.entries >= 3 * len(self.table):
            larger = np.zeros(4 * len(self.table), ENTRY)
            copy_entries(self.table, larger)
            self.table = larger
        return 3 * len(self.table) // 4 - self.entries


class KeptPyramids(threading.local):
    """Each thread has its own."""

    def __init__(self) -> None:
        self.pyramids: list[Pyramid] = []  # The latest first.
        self.searches = np.zeros(1, SEARCH)
        self.scratch = np.zeros((SHAPES, SHAPES), np.bool_), np.zeros(SHAPES, np.int16)

    def search(
        self, game: Records, after: Records, wins: NDArray[np.float64], max_nodes: int
    ) -> bool:
        """Fill in the wins of some positions that follow a game's. False if that takes too much."""
        pyramid = self._take_out(game)
        if pyramid is None:
            pyramid = Pyramid(game)
            if not build(copy_rows(game), pyramid.states, *self.scratch):
                return False
        self.searches["dug"] = 0
        self.searches["rules"], limit = game["rules"], pyramid.entries + max_nodes
        while True:
            # A search pauses as it uses its last node, so it gets one to spare.
            nodes = min(pyramid.make_room(), SLICE_NODES, limit + 1 - pyramid.entries)
            self.searches["nodes_left"] = nodes
            is_done = find_wins(after, wins, self.searches, pyramid.states, pyramid.table)
            pyramid.entries += nodes - int(self.searches["nodes_left"][0])
            if pyramid.entries > limit:
                return False
            if is_done:
                self._keep(pyramid)
                return True

    def _take_out(self, game: Records) -> Pyramid | None:
        rules = game["rules"].tobytes()
        for index, pyramid in enumerate(self.pyramids):
            if pyramid.rules == rules and _can_follow(game, pyramid.game):
                return self.pyramids.pop(index)
        return None

    def _keep(self, pyramid: Pyramid) -> None:
        self.pyramids = [pyramid, *self.pyramids[: GAMES_KEPT - 1]]
        while (
            len(self.pyramids) > 1 and sum(each.entries for each in self.pyramids) > _ENTRIES_KEPT
        ):
            self.pyramids.pop()


@kernel
def _can_follow(games: Records, earlier: Records) -> bool:
    """Whether one game has no card, in its pyramid or its piles, that another lacks."""
    game, first = games[0], earlier[0]
    for position, card in enumerate(game.pyramid):
        if NO_CARD != card != first.pyramid[position]:
            return False
    return covers(piles_tally(first), piles_tally(game))


KEPT = KeptPyramids()
