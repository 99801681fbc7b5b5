"""Every way in which a move can turn out, for a player who cannot see the stock."""

import numpy as np
from numpy.typing import NDArray

from .._support.jit import compiled, kernel
from .._support.records import Records
from ..cards import ACE, RANK_BITS, RANKS, SUIT_SHIFT
from ..deals import TYPED_DECK
from ..layout import STOCK_SIZE
from .playing import play_rows
from .state import copy_rows


def outcomes_of(
    games: Records, actions: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64], Records]:
    """For each rank that a game's legal action may turn up: the game's row, the rank's unseen
    copies, and the game afterwards. An action that turns no card has one outcome, with one copy.

    The cards that stay unseen are put in order, so nothing depends on how they lay.
    """
    played = copy_rows(games)
    play_rows(played, actions)
    turns_card = played["unseen_count"] < games["unseen_count"]
    copies = np.where(turns_card[:, None], games["unseen"], np.arange(RANKS) == 0)
    rows, ranks = copies.nonzero()
    after = copy_rows(games, rows)
    _sort_unseen(after, ranks + ACE)
    play_rows(after, actions[rows])
    after["deal"] = TYPED_DECK
    return rows, copies[rows, ranks].astype(np.int64), after


@kernel
def _sort_unseen(games: Records, first_ranks: NDArray[np.int64]) -> None:
    """In order of rank and suit, but for one card of each game's first rank, which goes on top."""
    for row in range(len(games)):
        cards = games[row].stock[STOCK_SIZE - games[row].unseen_count :]
        for end in range(len(cards)):
            while end and _order(cards[end]) < _order(cards[end - 1]):
                cards[end], cards[end - 1], end = cards[end - 1], cards[end], end - 1
        first = 0
        while first < len(cards) and cards[first] & RANK_BITS != first_ranks[row]:
            first += 1
        for depth in range(first if first < len(cards) else 0, 0, -1):
            cards[depth], cards[depth - 1] = cards[depth - 1], cards[depth]


@compiled
def _order(card: int) -> int:
    return (card & RANK_BITS) << SUIT_SHIFT | card >> SUIT_SHIFT
