"""Which deals a page lists. It has room for only some."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from ..entries import MOVES_KEPT, Entry
from ..hindsight.losses import KINDS
from ..results import Result

MOST_MOVES = 50_000  # About 1 MB.
MOST_DEALS = 1000


def places_to_list(result: Result, agents: list[Entry], room: float) -> list[int]:
    """In the result's order, for a result that has this share of the page."""
    chosen: set[int] = set()
    moves = 0
    for turn in zip_longest(*(queue[:MOST_DEALS].tolist() for queue in _queues(result, agents))):
        for place in turn:
            if place is not None and place not in chosen:
                moves += sum(
                    len(each.games.moves.of_game(place)) for each in agents if each.games.moves
                )
                if chosen and (moves > room * MOST_MOVES or len(chosen) >= room * MOST_DEALS):
                    return sorted(chosen)
                chosen.add(place)
    return sorted(chosen)


def _queues(result: Result, agents: list[Entry]) -> Iterator[NDArray[np.int64]]:
    first = slice(MOVES_KEPT)
    yield np.arange(len(result.deals[first]))
    for entry in agents:
        won = result.won(entry.name)[first]
        for base in result.baseline_runs[:1]:
            yield np.flatnonzero(won & ~result.won(base)[first])
            yield np.flatnonzero(~won & result.won(base)[first])
        if entry.games.moves:
            yield from (np.flatnonzero(result._losses(entry.name).kinds == kind) for kind in KINDS)
        if entry.games.has_regret:
            yield np.argsort(-result.regrets(entry.name)[first], kind="stable")
