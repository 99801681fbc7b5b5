"""Environment steps: rewards, illegal actions, forced moves and truncation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.bits import WORD_BITS, lowest_bit, without_lowest_bit
from .._support.jit import compiled, kernel
from .._support.records import Records
from ..actions import DRAW, NO_ACTION
from ..observation import Block, forced_action
from .forms import observe_in_form
from .moves import is_legal, is_over, is_won, play
from .next_deals import start_next_deal
from .observe import observe
from .playing import NO_ROW
from .settings import RAISE, TERMINATE, Settings
from .state import GameRecord

WIN_REWARD = 1.0
_ROWS_AT_ONCE = WORD_BITS  # They stay in the nearest cache from their moves to their outputs.


class StepResults(NamedTuple):
    """What a step reports beside the observations, one entry for each game."""

    reward: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    is_success: NDArray[np.bool_]
    cards_cleared: NDArray[np.int64]
    illegal_action: NDArray[np.bool_]
    deal: NDArray[np.int64]


OUTCOME_DTYPES = (np.float64, np.bool_, np.bool_, np.bool_, np.int64, np.bool_, np.int64)


@compiled
def _is_finished(game: GameRecord, settings: Settings) -> bool:
    """Terminated or truncated."""
    return bool(is_over(game) or game.steps >= settings.max_steps)


@compiled
def _breaks_rules(game: GameRecord, action: int) -> bool:
    """Whether an action is illegal. None is, once the game is over."""
    return not is_over(game) and not is_legal(game, action)


@compiled
def _advance(game: GameRecord, action: int, settings: Settings) -> float:
    """Take one step and return its reward."""
    game.steps += 1
    if not is_legal(game, action):
        return _refuse(game, settings)
    cleared_before = game.cleared
    play(game, action)
    while settings.skip_forced and forced_action(game.legal, game.playable) != NO_ACTION:
        play(game, forced_action(game.legal, game.playable))
    if game.cleared == cleared_before:
        return 0.0
    return float((game.cleared - cleared_before) * settings.card_reward + is_won(game) * WIN_REWARD)


@compiled
def _refuse(game: GameRecord, settings: Settings) -> float:
    """The reward of a step that makes no move."""
    if is_over(game):
        return 0.0
    if settings.on_illegal == TERMINATE:
        game.legal = 0
    return float(settings.illegal_reward)


@kernel
def first_refused_row(games: Records, actions: NDArray[np.int64], all_settings: Records) -> int:
    """The first row whose action must raise, or NO_ROW."""
    settings = all_settings[0]
    for row, action in enumerate(actions):
        if not 0 <= action <= DRAW:
            return row
        if settings.on_illegal == RAISE and _breaks_rules(games[row], action):
            ignored = settings.restart_finished and _is_finished(games[row], settings)
            if not ignored:
                return row
    return NO_ROW


@kernel
def step_rows(
    games: Records,
    actions: NDArray[np.int64],
    all_settings: Records,
    listed_deals: NDArray[np.int64],
    listed_decks: NDArray[np.int8],
    scratch_deck: NDArray[np.int8],
    forms: Records,
    scratch_block: Block,
    observations: Block,
    outcomes: StepResults,
    start: int,
    stop: int,
) -> None:
    """Step the games from `start` up to `stop`, and write those rows of the outputs."""
    max_steps = all_settings[0].max_steps
    for first in range(start, stop, _ROWS_AT_ONCE):
        rows = range(first, min(first + _ROWS_AT_ONCE, stop))
        draws, removals = _draws_and_removals(actions, rows)
        while draws:
            row, draws = first + lowest_bit(draws), without_lowest_bit(draws)
            _step_row(
                games, row, DRAW, outcomes, all_settings, listed_deals, listed_decks, scratch_deck
            )
        while removals:
            row, removals = first + lowest_bit(removals), without_lowest_bit(removals)
            _step_row(
                games,
                row,
                actions[row],
                outcomes,
                all_settings,
                listed_deals,
                listed_decks,
                scratch_deck,
            )
        for row in rows:
            _report(games[row], max_steps, outcomes, row)
        observe_in_form(games, rows, forms[0], scratch_block, observations)


@compiled
def _draws_and_removals(actions: NDArray[np.int64], rows: range) -> tuple[int, int]:
    """Two sets of rows, counted from the first.

    A CPU cannot guess whether the next game draws. Taking the draws first saves a tenth of steps
    that come back to back, though only 2 to 6% with a trainer's work between them.
    """
    draws = 0
    for row in rows:
        draws |= (actions[row] == DRAW) << (row - rows.start)
    every_row = ~(-2 << (len(rows) - 1))  # A shift by 64 is undefined.
    return draws, every_row & ~draws


@compiled
def _step_row(
    games: Records,
    row: int,
    action: int,
    outcomes: StepResults,
    all_settings: Records,
    listed_deals: NDArray[np.int64],
    listed_decks: NDArray[np.int8],
    scratch_deck: NDArray[np.int8],
) -> None:
    """Advance a game or deal it anew, and write the outcomes that depend on the action."""
    game, settings = games[row], all_settings[0]
    if _is_finished(game, settings) and settings.restart_finished:
        start_next_deal(games, row, all_settings, listed_deals, listed_decks, scratch_deck)
        outcomes.illegal_action[row], outcomes.reward[row] = False, 0.0
    else:
        illegal = _breaks_rules(game, action)
        outcomes.reward[row] = _advance(game, action, settings)
        outcomes.illegal_action[row] = illegal


@compiled
def _report(game: GameRecord, max_steps: int, outcomes: StepResults, row: int) -> None:
    """Write the outcomes that follow from the game alone."""
    outcomes.terminated[row] = is_over(game)
    outcomes.truncated[row] = game.steps >= max_steps
    outcomes.is_success[row] = is_won(game)
    outcomes.cards_cleared[row] = game.cleared
    outcomes.deal[row] = game.deal


@kernel
def step_single(
    games: Records, action: int, all_settings: Records, block: Block
) -> tuple[float, bool, bool, int, bool]:
    """Step one game. Returns the reward, terminated, is_success, cards_cleared, illegal_action."""
    game = games[0]
    illegal = _breaks_rules(game, action)
    reward = _advance(game, action, all_settings[0])
    observe(game, block, 1, 0)
    return reward, is_over(game), is_won(game), game.cleared, illegal
