"""Solving guesses at the unseen cards: a search that needs only observations."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._support.checks import check_integer
from ..._support.errors import InputError
from ..._support.splitmix import hash_rows
from ...actions import as_actions
from ...engine.playing import NO_ROW, play_rows
from ...engine.restore import restore, shuffle_unseen_rows
from ...engine.state import copy_rows
from ...observation import ObservationLike, checked_fields
from ...rules import Rules, as_rules
from .verdicts import UNKNOWN, WINNABLE
from .workspace import WORKSPACE

_GAMES_AT_ONCE = 2**16


def sampled_wins(
    observations: ObservationLike,
    rules: Rules | str,
    actions: ArrayLike,
    samples: int,
    seed: int = 0,
    max_nodes: int | None = None,
    *,
    skip: int = 0,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Shuffle each row's unseen cards `samples` times, play its action, and solve.

    The shuffles depend only on the seed and the row's own observation, so actions from one
    position meet the same stocks. To go on with further ones, `skip` those that were had.

    Returns:
        For each row, how many samples are winnable, and how many `max_nodes` left unknown.
    """
    samples = check_integer("samples", samples, 1, _GAMES_AT_ONCE)
    games = restore(observations, as_rules(rules))
    actions = as_actions(actions, len(games))
    if (row := play_rows(copy_rows(games), actions)) != NO_ROW:
        raise InputError(f"action {actions[row]} is illegal in observation {row}")
    known = checked_fields(observations, ("pyramid", "waste", "stock", "unseen")).values()
    seeds = hash_rows(check_integer("seed", seed, 0) % 2**64, *known)
    seeds += np.uint64(check_integer("skip", skip, 0, 2**63 - 1))
    verdicts = np.empty((len(games), samples), np.int8)
    rows_at_once = _GAMES_AT_ONCE // samples
    for start in range(0, len(games), rows_at_once):
        rows = np.arange(start, min(start + rows_at_once, len(games)))
        repeated = rows.repeat(samples)
        guesses = copy_rows(games, repeated)
        shuffle_unseen_rows(guesses, (seeds[rows, None] + np.arange(samples, dtype="u8")).ravel())
        found = WORKSPACE.verdicts_after(guesses, actions[repeated], max_nodes)
        verdicts[rows] = found.reshape(len(rows), samples)
    return (verdicts == WINNABLE).sum(axis=1), (verdicts == UNKNOWN).sum(axis=1)
