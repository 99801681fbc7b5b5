"""The fatal move of every winnable deal that was lost, and its kind."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import (
    ACTIONS,
    DRAW,
    UNKNOWN,
    UNWINNABLE,
    WINNABLE,
    GameBatch,
    forced_actions,
    pairings,
)

from ...play.stored_moves import FORFEIT, Moves, Replay

KINDS = {
    "forfeit": "a move that the rules forbid, in a game that was still winnable",
    "missed": "a draw, where a removal would have kept the game winnable",
    "stranded": "a removal that left some card with no partner",
    "wrong_pair": "a removal, where another would have kept the game winnable",
    "too_soon": "a removal, where only a draw would have kept the game winnable",
}
UNDECIDED = "unknown"  # The solver reached its limit.


class Losses(NamedTuple):
    """For each deal: the kind of its fatal move or else "", that move's number, and its pass.

    Both count from 1, and are 0 where there is no such move or it is not known.
    """

    kinds: NDArray[np.str_]
    moves: NDArray[np.int16]
    passes: NDArray[np.int8]

    def counts(self, in_pass: int | None = None) -> dict[str, int]:
        kinds = self.kinds if in_pass is None else self.kinds[self.passes == in_pass]
        return {kind: int(np.count_nonzero(kinds == kind)) for kind in (*KINDS, UNDECIDED)}


def find_losses(
    games: GameBatch,
    moves: Moves,
    verdicts: NDArray[np.int8],
    won: NDArray[np.bool_],
    max_nodes: int | None,
) -> Losses:
    """Follow the games that could be won and were not, with a verdict after each decision."""
    kinds = np.zeros(len(games), f"U{max(map(len, KINDS))}")
    losses = Losses(kinds, np.zeros(len(games), np.int16), np.zeros(len(games), np.int8))
    kinds[~won & (verdicts == UNKNOWN)] = UNDECIDED
    replay = Replay(games, moves)
    replay.keep(~won & (verdicts == WINNABLE))
    while len(replay.games):
        seen, actions = replay.games.observe(), replay.actions
        found = np.where(actions == FORFEIT, "forfeit", "").astype(kinds.dtype)
        chose = (actions != FORFEIT) & (actions != forced_actions(seen))
        found[chose] = _kinds_of(replay.games.take(chose), actions[chose], max_nodes)
        kinds[replay.rows], is_fatal = found, (found != "") & (found != UNDECIDED)
        losses.moves[replay.rows[is_fatal]] = replay.made + 1
        losses.passes[replay.rows[is_fatal]] = (
            games.rules.passes - seen["redeals_left"][is_fatal, 0]
        )
        replay.keep(found == "")
        replay.advance()
    return losses


def _kinds_of(
    before: GameBatch, actions: NDArray[np.int64], max_nodes: int | None
) -> NDArray[np.str_]:
    """For one move in each of some winnable games: its kind if it is fatal, or else ""."""
    after = before.copy()
    after.play(actions)
    verdicts = after.verdicts(max_nodes)
    lost_by_removal = (verdicts == UNWINNABLE) & (actions != DRAW)
    is_dead = np.zeros(len(after), np.bool_)
    is_dead[lost_by_removal] = pairings(after.take(lost_by_removal).observe(), after.rules).dead
    removals = _verdicts_of_other_removals(before, actions, lost_by_removal & ~is_dead, max_nodes)
    first_that_fits = [
        ("", verdicts == WINNABLE),
        (UNDECIDED, verdicts == UNKNOWN),
        ("missed", actions == DRAW),
        ("stranded", is_dead),
        ("wrong_pair", (removals == WINNABLE).any(axis=1)),
        (UNDECIDED, (removals == UNKNOWN).any(axis=1)),
    ]
    kinds, conditions = zip(*first_that_fits, strict=True)
    found: NDArray[np.str_] = np.select(conditions, kinds, "too_soon")
    return found


def _verdicts_of_other_removals(
    games: GameBatch, actions: NDArray[np.int64], wanted: NDArray[np.bool_], max_nodes: int | None
) -> NDArray[np.int8]:
    """UNWINNABLE stands for those that are illegal or not wanted, and for the one that was made."""
    others = (games.observe()["action_mask"] != 0) & (np.arange(ACTIONS) != actions[:, None])
    rows, removals = (others[:, :DRAW] & wanted[:, None]).nonzero()
    tried = games.take(rows)
    tried.play(removals)
    verdicts = np.full((len(games), DRAW), UNWINNABLE, np.int8)
    verdicts[rows, removals] = tried.verdicts(max_nodes)
    return verdicts
