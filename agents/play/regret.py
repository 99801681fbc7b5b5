"""The chance of winning that each decision gave away, against the best fair play."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyramid_env import (
    GameBatch,
    Rules,
    SearchLimitError,
    forced_actions,
    optimal_values,
    select_rows,
)
from pyramid_env.search.effort import fits_exact_search

from ..protocol import AnyAgent
from .rollout import BATCH_SIZE, FORFEIT, Deals, Line, batches, play_deals

_TIE = 1e-9


def check_within_reach(rules: Rules) -> None:
    """Raise `SearchLimitError` now, and not after the play, if some games would be too large."""
    if not fits_exact_search(rules):
        raise SearchLimitError(
            f"regret is out of reach under {rules.name}. It needs up to four rows, as in mini; or "
            "five with one pass and a closed stock, as in small"
        )


def mean_regret(agent: AnyAgent, rules: Rules, deals: range) -> float:
    total = 0.0
    for part in batches(deals, BATCH_SIZE):
        lines = [Line() for _ in part]
        play_deals(agent, rules, part, lines=lines)
        total += float(game_regrets(rules, part, [lines]).sum())
    return total / len(deals)


def game_regrets(
    rules: Rules, deals: Deals, lines_by_agent: Sequence[Sequence[Line]]
) -> NDArray[np.float64]:
    """Each agent's regret in each deal. A deal's games go together, to share its first search."""
    agents = len(lines_by_agent)
    games = GameBatch(rules, deals).take(np.arange(len(deals)).repeat(agents))
    lines = [line for of_one_deal in zip(*lines_by_agent, strict=True) for line in of_one_deal]
    # Unlike `sum`, this rounds alike however long the batch's longest game is.
    return move_regrets(games, lines).cumsum(axis=1)[:, -1].reshape(-1, agents).T


def move_regrets(games: GameBatch, lines: Sequence[Line]) -> NDArray[np.float64]:
    """A row for each game and a column for each move. The games are used up."""
    lengths = np.array([len(line) for line in lines])
    seen, rows, moves, actions = [], [], [], []
    playing = np.arange(len(games))
    for move in range(lengths.max()):
        observations, played = (
            games.observe(),
            np.array([lines[row][move] for row in playing.tolist()]),
        )
        # A forced move loses nothing, but passing over a King may.
        chose = played != forced_actions(observations)
        seen.append(select_rows(observations, chose))
        rows.append(playing[chose])
        moves.append(np.full(chose.sum(), move))
        actions.append(played[chose])
        going_on = lengths[playing] > move + 1  # So a forfeit is never played.
        games.keep(going_on)
        games.play(played[going_on])
        playing = playing[going_on]

    # The search remembers only its last few pyramids, so it takes them game by game.
    order = np.concatenate(rows).argsort(kind="stable")
    row, number, action = (np.concatenate(parts)[order] for parts in (rows, moves, actions))
    positions = {key: np.concatenate([each[key] for each in seen])[order] for key in seen[0]}
    values = optimal_values(positions, games.rules)
    values = np.insert(values, FORFEIT, 0, axis=1)
    lost = np.nanmax(values, axis=1) - values[np.arange(len(values)), action]
    regrets = np.zeros((len(lines), lengths.max()))
    regrets[row, number] = np.where(lost < _TIE, 0, lost)
    return regrets
