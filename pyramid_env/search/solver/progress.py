"""How far a search has got, which is all that it needs to go on after a pause."""

from typing import Annotated

from ..._support.records import Flag, Int8Array, Int64, dtype_of
from ...layout import DECK_SIZE

MAX_DEPTH = DECK_SIZE
NEVER = 2**15


class Search:
    """The record of a search through a batch of games."""

    max_nodes: Int64
    """How many removals each game may try."""
    nodes: Int64
    """How many this game has tried."""
    all_nodes: Int64
    """How many all of the games have."""
    row: Int64
    """The game being searched."""
    table_entries: Int64
    """Positions noted since the transposition table was last cleared."""
    table_bits: Int64
    """The part of that table in use has `2**table_bits` slots."""
    depth: Int64
    """The top of the stack of positions."""
    best_cost: Int64
    """The moves in the best line so far; NEVER until there is one."""
    best_depth: Int64
    """The removals in that line."""
    best_line: Annotated[Int8Array, (MAX_DEPTH, 2)]
    """The cards of each of them."""
    shortest: Flag
    """Go on after a win, to find the fewest moves."""
    running: Flag
    """This game's search has begun."""


SEARCH = dtype_of(Search)
