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
from .state import GAME, GameRecord, copy_rows


def outcomes_of(
    games: Records, actions: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64], Records]:
    """For each rank that a game's legal action may turn up: the game's row, the rank's unseen
    copies, and the game afterwards. An action that turns no card has one outcome, with one copy.

    The unseen cards are first put in order, so nothing depends on how they lay.
    """
    room = RANKS * len(games)
    rows, copies, after = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, GAME)
    count = _list_outcomes(copy_rows(games), actions, rows, copies, after)
    return rows[:count], copies[:count], after[:count]


@kernel
def _list_outcomes(
    games: Records,
    actions: NDArray[np.int64],
    rows: NDArray[np.int64],
    copies: NDArray[np.int64],
    after: Records,
) -> int:
    """Returns how many it wrote. It changes `games`."""
    count = 0
    for row, action in enumerate(actions):
        game = games[row]
        game.deal, unseen = TYPED_DECK, game.stock[STOCK_SIZE - game.unseen_count :]
        _sort(unseen)
        place = 0  # Where the next rank starts.
        while True:
            after[count] = game
            play(after[count], action)
            turns_card = after[count].unseen_count < len(unseen)
            rows[count] = row
            copies[count] = game.unseen[(unseen[0] & RANK_BITS) - ACE] if turns_card else 1
            place, count = place + copies[count], count + 1
            if not turns_card or place == len(unseen):
                break
            unseen[0], unseen[place] = unseen[place], unseen[0]
    return count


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


@compiled
def _sort(cards: NDArray[np.int8]) -> None:
    """By rank and suit."""
    for end in range(len(cards)):
        while end and _order(cards[end]) < _order(cards[end - 1]):
            cards[end], cards[end - 1], end = cards[end - 1], cards[end], end - 1


@compiled
def _order(card: int) -> int:
    return (card & RANK_BITS) << SUIT_SHIFT | card >> SUIT_SHIFT
