"""Looking one move ahead from a batch of observations, without seeing any unseen card."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._support.arrays import as_array, as_column, as_flags
from ._support.jit import kernel
from ._support.records import Records
from ._support.splitmix import hash_rows
from .actions import ACTIONS, DRAW
from .engine.moves import is_top_card_unseen, is_turning, move_cards, update_piles
from .engine.observe import observe_all
from .engine.playing import rows_and_actions
from .engine.restore import restore
from .engine.state import copy_rows
from .observation import (
    Observation,
    ObservationLike,
    checked_fields,
    forced_action,
    mask_bits,
    unpack,
)
from .rules import Rules, as_rules

Scores = NDArray[np.floating] | NDArray[np.integer] | NDArray[np.bool_]

# The other fields follow from these, which fill whole words of eight bytes.
_HASHED = ("action_mask", "pyramid", "redeals_left", "stock", "unseen", "waste")


class Afterstates(NamedTuple):
    """One entry for each legal action of each observation, ordered by row and then action.

    Attributes:
        rows: The observation that the entry comes from.
        actions: The action.
        observations: What is known after it. Where a draw would turn an unseen card, this is the
            position before the draw. Where an open stock would show a new card, the move is made
            and that card is still unseen. They have one more key, `turns_card`, which is that flag
            as a column, and so tells such a draw from the position before it.
        turns_card: The action shows an unseen card, as in those two cases.
        won: The action wins the game.
        lost: The action is known to end the game without a win.
    """

    rows: NDArray[np.int64]
    actions: NDArray[np.int64]
    observations: Observation
    turns_card: NDArray[np.bool_]
    won: NDArray[np.bool_]
    lost: NDArray[np.bool_]

    def best_entries(self, scores: Scores) -> NDArray[np.int64]:
        """For each row with a move, its entry with the highest score; ties go to the first."""
        return best_entries(self.rows, scores)


def best_entries(rows: NDArray[np.int64], *scores: Scores) -> NDArray[np.int64]:
    """The index of each row's highest-scoring entry. Later scores break ties, then the order does.

    Args:
        rows: The row that each entry belongs to. The answer is in ascending order of row.
        scores: One or more arrays, with a score for each entry. NaN is the lowest.
    """
    rows = as_column("rows", rows)
    entries = np.argsort(rows, kind="stable")
    for score in scores:  # Each keeps the entries that tie for the best of their row.
        values, starts = as_column("scores", score, len(rows))[entries], _starts(rows[entries])
        best = np.fmax.reduceat(values, starts).repeat(np.diff(starts, append=len(entries)))
        entries = entries[(values == best) | np.isnan(best)]
    return entries[_starts(rows[entries])]


def _starts(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each run of equal rows begins."""
    is_first = np.ones(len(rows), np.bool_)
    is_first[1:] = rows[1:] != rows[:-1]
    return is_first.nonzero()[0]


def afterstates(observations: ObservationLike, rules: Rules | str) -> Afterstates:
    """What is known after each legal action. Needs the memory keys."""
    rules = as_rules(rules)
    before = restore(observations, rules)
    rows, actions = rows_and_actions(before)
    games = copy_rows(before, rows)
    turns_card = np.empty(len(games), np.bool_)
    _play_blind(games, actions, turns_card)
    won = rules.is_won(games["cleared"])
    lost = (games["legal"] == 0) & ~won
    after = unpack(observe_all(games)) | {"turns_card": turns_card[:, None].astype(np.int8)}
    return Afterstates(rows, actions, after, turns_card, won, lost)


def observation_keys(observations: ObservationLike) -> NDArray[np.uint64]:
    """A 64-bit hash of each row, for finding positions met before. Needs the memory keys.

    An afterstate that is about to turn a card has a key of its own. Any other has its position's.
    """
    words = np.concatenate([*checked_fields(observations, _HASHED).values()], axis=1).view(np.int64)
    if "turns_card" not in observations:
        return hash_rows(0, words)
    turns_card = as_flags("turns_card", as_array(observations["turns_card"]).ravel(), len(words))
    return hash_rows(turns_card, words)


def forced_actions(observations: ObservationLike) -> NDArray[np.int64]:
    """Each row's forced move: its first King, or else its sole legal move. -1 where it has none."""
    masks, playable = checked_fields(observations, ("action_mask", "playable")).values()
    actions = np.empty(len(masks), np.int64)
    _find_forced(masks.ravel(), playable, actions)
    return actions


@kernel
def _play_blind(games: Records, actions: NDArray[np.int64], turns_card: NDArray[np.bool_]) -> None:
    """Play each action as far as it goes without showing an unseen card."""
    for row, action in enumerate(actions):
        game = games[row]
        if action == DRAW and is_top_card_unseen(game):
            turns_card[row] = True
        else:
            move_cards(game, action)
            turns_card[row] = is_turning(game)
            update_piles(game)


@kernel
def _find_forced(
    masks: NDArray[np.int8], playable: NDArray[np.int8], actions: NDArray[np.int64]
) -> None:
    """Write the forced action of each mask."""
    for row in range(len(actions)):
        actions[row] = forced_action(mask_bits(masks, ACTIONS * row), playable[row])
