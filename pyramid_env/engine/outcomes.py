"""Every way in which a move can turn out, for a player who cannot see the stock."""

import numpy as np
from numpy.typing import NDArray

from .._support.jit import compiled, kernel
from .._support.records import Records
from ..actions import NO_ACTION
from ..cards import ACE, RANK_BITS, RANKS, SUIT_SHIFT
from ..deals import TYPED_DECK
from ..layout import STOCK_SIZE
from ..observation import forced_action
from .moves import play
from .playing import play_rows
from .state import GameRecord, copy_rows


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
def play_by_chance(
    games: Records, actions: NDArray[np.int64], skip_forced: bool, chances: NDArray[np.float64]
) -> None:
    """Play legal actions, and write the chance that each game's cards turned up as they did."""
    for row, action in enumerate(actions):
        game = games[row]
        chances[row] = _play_for_chance(game, action)
        while skip_forced and forced_action(game.legal, game.playable) != NO_ACTION:
            chances[row] *= _play_for_chance(game, forced_action(game.legal, game.playable))


@compiled
def _play_for_chance(game: GameRecord, action: int) -> float:
    unseen = game.unseen_count
    next_rank = game.stock[STOCK_SIZE - unseen] & RANK_BITS if unseen else ACE
    chance = game.unseen[next_rank - ACE] / unseen
    play(game, action)
    return float(chance) if game.unseen_count < unseen else 1.0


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
