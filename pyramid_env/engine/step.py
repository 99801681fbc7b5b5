"""Environment steps: rewards, illegal actions, forced moves, truncation and new deals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.jit import compiled, kernel
from .._support.records import Flag, Float64, Int8, Int32, Int64, Records, UInt64, dtype_of
from .._support.splitmix import GOLDEN_GAMMA, random_word
from ..actions import DRAW
from ..observation import Block
from .dealing import start_deal
from .moves import forced_action, is_legal, is_over, is_won, play
from .observe import observe
from .state import NO_ACTION, GameRecord

WIN_REWARD = 1.0
IGNORE, TERMINATE, RAISE = range(3)
NO_ROW = -1

# A CPU stalls on reading a word whose bytes it has only just written. So several games move
# before the first is observed, and few enough that they stay in the nearest cache.
_ROWS_AT_ONCE = 64


class Settings:
    """An environment's arguments. Pickles hold these bytes, so their layout must not change."""

    card_reward: Float64
    illegal_reward: Float64
    # New deals come from a list if there is one, and otherwise from this range.
    first_deal: Int64
    deal_stride: Int64
    deal_count: UInt64
    max_steps: Int32
    on_illegal: Int8
    """IGNORE, TERMINATE or RAISE."""
    skip_forced: Flag
    restart_finished: Flag
    """A step deals anew where the last one ended a game: Gymnasium's next-step mode."""


SETTINGS = dtype_of(Settings)


class Outcomes(NamedTuple):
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
    if is_over(game):
        return 0.0
    if not is_legal(game, action):
        if settings.on_illegal == TERMINATE:
            game.legal = 0
        return float(settings.illegal_reward)
    cleared_before = game.cleared
    while action != NO_ACTION:
        play(game, action)
        action = forced_action(game.legal) if settings.skip_forced else NO_ACTION
    return float((game.cleared - cleared_before) * settings.card_reward + is_won(game) * WIN_REWARD)


@compiled
def _next_deal(game: GameRecord, settings: Settings, listed_deals: NDArray[np.int64]) -> int:
    """Draw a deal number, which advances the game's random state."""
    index = np.int64(random_word(game.stream, 0) % settings.deal_count)
    game.stream += GOLDEN_GAMMA
    if len(listed_deals):
        return int(listed_deals[index])
    return int(settings.first_deal + index * settings.deal_stride)


@kernel
def seed_streams(games: Records, rows: NDArray[np.int64], seeds: NDArray[np.uint64]) -> None:
    """Set the random state of game `rows[i]` from `seeds[i]`."""
    for index, row in enumerate(rows):
        games[row].stream = random_word(seeds[index], 0)


@kernel
def start_next_deals(
    games: Records,
    rows: NDArray[np.int64],
    settings: Records,
    listed_deals: NDArray[np.int64],
    scratch_deck: NDArray[np.int8],
) -> None:
    """Start each of these rows on the deal that its random state picks."""
    for row in rows:
        start_deal(games[row], _next_deal(games[row], settings[0], listed_deals), scratch_deck)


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
    scratch_deck: NDArray[np.int8],
    block: Block,
    outcomes: Outcomes,
    start: int,
    stop: int,
) -> None:
    """Step the games from `start` up to `stop`, and write those rows of the outputs."""
    settings = all_settings[0]
    for first in range(start, stop, _ROWS_AT_ONCE):
        # The max tells the compiler that no index is negative, which spares it checks.
        rows = range(max(first, 0), min(first + _ROWS_AT_ONCE, stop))
        for row in rows:
            game = games[row]
            if settings.restart_finished and _is_finished(game, settings):
                start_deal(game, _next_deal(game, settings, listed_deals), scratch_deck)
                outcomes.illegal_action[row], outcomes.reward[row] = False, 0.0
            else:
                outcomes.illegal_action[row] = _breaks_rules(game, actions[row])
                outcomes.reward[row] = _advance(game, actions[row], settings)
        for row in rows:
            _report(games[row], settings, outcomes, row)
            observe(games[row], block, len(games), row)


@compiled
def _report(game: GameRecord, settings: Settings, outcomes: Outcomes, row: int) -> None:
    """Write the outcomes that follow from the game alone."""
    outcomes.terminated[row] = is_over(game)
    outcomes.truncated[row] = game.steps >= settings.max_steps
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


@kernel
def play_rows(games: Records, actions: NDArray[np.int64]) -> int:
    """Play one legal action in every game; or move none, and return the first row with another."""
    for row, action in enumerate(actions):
        if not (0 <= action <= DRAW and is_legal(games[row], action)):
            return row
    for row, action in enumerate(actions):
        play(games[row], action)
    return NO_ROW
