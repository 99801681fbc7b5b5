"""The chance of winning that each decision gave away, against the best fair play."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyramid_env import (
    GameBatch,
    Rules,
    SearchLimitError,
    best_entries,
    forced_actions,
    optimal_values,
    select_rows,
)
from pyramid_env.observation import join_rows
from pyramid_env.search.effort import fits_exact_search

from ..protocol import AnyAgent
from .rollout import BATCH_SIZE, Dealt, batches, play_deals
from .stored_moves import END, FORFEIT, Moves, Replay

_TIE = 1e-9
# A game's costliest move: its number from 1, the best action in its place, and its own regret.
COSTLIEST = np.dtype([("move", "<u2"), ("best", "u1"), ("regret", "<f4")])
VALUED = np.dtype([("regret", "<f8"), ("costliest", COSTLIEST)])


def check_within_reach(rules: Rules) -> None:
    """Raise `SearchLimitError` now, and not after the play, if some games would be too large."""
    if not fits_exact_search(rules):
        raise SearchLimitError(
            f"regret is out of reach under {rules.name}. It needs up to four rows, as in mini; or "
            "five with one pass and a closed stock, as in small"
        )


def mean_regret(agent: AnyAgent, rules: Rules, deals: range) -> float:
    parts = batches(deals, BATCH_SIZE)
    found = (game_regrets(rules, part, [play_deals(agent, rules, part).moves]) for part in parts)
    return sum(float(each["regret"].sum()) for each in found) / len(deals)


def game_regrets(rules: Rules, deals: Dealt, by_agent: Sequence[Moves]) -> NDArray[np.void]:
    """`VALUED`, by agent and deal. A deal's games go together, to share its first search."""
    games = GameBatch(rules, deals).take(np.arange(len(deals)).repeat(len(by_agent)))
    lines = (moves[deal : deal + 1].data for deal in range(len(deals)) for moves in by_agent)
    rows, made, regrets, best = move_regrets(games, Moves(b"".join(lines)))
    valued = np.zeros(len(deals) * len(by_agent), VALUED)
    valued["regret"] = np.bincount(rows, regrets, len(valued))
    worst = best_entries(rows, regrets)
    worst = worst[regrets[worst] > 0]
    for field, values in {"move": made + 1, "best": best, "regret": regrets}.items():
        valued["costliest"][field][rows[worst]] = values[worst]
    return valued.reshape(len(deals), -1).T


def move_regrets(
    games: GameBatch, moves: Moves
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
    """For each decision, game by game: its row, the moves before it, its regret, and the best."""
    replay, seen, decisions = Replay(games, moves), [], []
    while len(replay.games):
        observations, actions = replay.games.observe(), replay.actions
        # A forced move loses nothing, but passing over a King may.
        chose = (actions != forced_actions(observations)) & (actions != END)
        seen.append(select_rows(observations, chose))
        decisions.append(
            np.stack([replay.rows, np.full_like(actions, replay.made), actions])[:, chose]
        )
        replay.advance()

    # The search remembers only its last few pyramids, so it takes them game by game.
    every = np.hstack(decisions)
    order = every[0].argsort(kind="stable")
    rows, made, actions = every[:, order]
    values = optimal_values(select_rows(join_rows(seen), order), games.rules)
    values = np.insert(values, FORFEIT, 0, axis=1)
    lost = np.nanmax(values, axis=1) - values[np.arange(len(values)), actions]
    return rows, made, np.where(lost < _TIE, 0, lost), np.nanargmax(values, axis=1)
