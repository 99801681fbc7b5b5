"""The memory that searches run in, and the loop that drives them from Python."""

import threading

import numpy as np
from numpy.typing import NDArray

from ..._support.checks import check_integer
from ..._support.records import Records
from ...engine.playing import play_rows
from ..effort import SLICE_NODES
from .depth_first import search_rows
from .node import CARDS, NODE
from .progress import MAX_DEPTH, SEARCH
from .transpositions import MOST_BITS

_NO_LIMIT = 2**62


class Workspace(threading.local):
    """Each thread gets its own arrays. The table takes memory only as far as it is used."""

    def __init__(self, table_bits: int = MOST_BITS) -> None:
        self.search = np.zeros(1, SEARCH)
        self.cards = np.zeros(1, CARDS)
        self.stack = np.zeros(MAX_DEPTH + 1, NODE)
        self.table = np.empty(1 << table_bits, np.int64)

    def verdicts(
        self, games: Records, max_nodes: int | None, shortest: bool = False
    ) -> NDArray[np.int8]:
        """Search each game. Afterwards, `search` describes the last one."""
        limit = _NO_LIMIT if max_nodes is None else check_integer("max_nodes", max_nodes, 0)
        self.search[:] = 0
        self.search["max_nodes"], self.search["shortest"] = min(limit, _NO_LIMIT), shortest
        verdicts = np.empty(len(games), np.int8)
        arrays = (games, verdicts, self.search, self.cards, self.stack, self.table)
        while not search_rows(*arrays, SLICE_NODES):
            pass
        return verdicts

    def verdicts_after(
        self, games: Records, actions: NDArray[np.int64], max_nodes: int | None
    ) -> NDArray[np.int8]:
        """Play a legal action in each game, and then search it."""
        play_rows(games, actions)
        return self.verdicts(games, max_nodes)


WORKSPACE = Workspace()
