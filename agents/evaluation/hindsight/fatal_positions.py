"""The position before each of an agent's fatal moves, in bulk."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import UNKNOWN, WINNABLE, GameBatch
from pyramid_env.observation import Observation, join_rows, select_rows

from ...play.stored_moves import Moves, Replay


class FatalPositions(NamedTuple):
    """An entry for each winnable deal that was lost, in the order of the deals.

    One is left out if the result's `max_nodes` leaves any of its moves undecided.

    Attributes:
        indexes: The deal's place in `result.deals`.
        observations: A batch of the observations before the fatal moves, with their memory keys.
        actions: The fatal moves. 46 stands for any illegal one.
        keeps: `(n, 46)`, true for each action that would have kept the game winnable.
    """

    indexes: NDArray[np.int64]
    observations: Observation
    actions: NDArray[np.int64]
    keeps: NDArray[np.bool_]


def find_fatal_positions(
    games: GameBatch, moves: Moves, fatal_moves: NDArray[np.int16], max_nodes: int | None
) -> FatalPositions:
    """`fatal_moves` has a move's number for each game, from 1, or else 0."""
    replay, found = Replay(games, moves), list[dict[str, Any]]()
    replay.keep(fatal_moves > 0)
    while len(replay.games) or not found:  # With no such game, the arrays still need their shapes.
        is_fatal = fatal_moves[replay.rows] == replay.made + 1
        before = replay.games.take(is_fatal)
        rest = {"rows": replay.rows[is_fatal], "actions": replay.actions[is_fatal]}
        verdicts = before.action_verdicts(max_nodes)
        fields = before.observe() | rest | {"keeps": verdicts == WINNABLE}
        found.append(select_rows(fields, (verdicts != UNKNOWN).all(axis=1)))
        replay.keep(~is_fatal)
        replay.advance()
    joined = join_rows(found)
    in_order: dict[str, Any] = select_rows(joined, joined["rows"].argsort())
    indexes, actions, keeps = map(in_order.pop, ("rows", "actions", "keeps"))
    return FatalPositions(indexes, in_order, actions, keeps)
