"""The game as a model for search: where actions lead, worked out from observations alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._support.checks import check_flag
from ._support.errors import InputError
from .actions import as_actions
from .batch import GameBatch
from .engine.outcomes import outcomes_of, play_by_chance
from .engine.restore import guess, restore
from .observation import Observation, ObservationLike
from .rules import Rules, as_rules


class Transitions(NamedTuple):
    """One entry for each outcome, ordered by row and then by the rank that turns up.

    Attributes:
        rows: The observation and action that the entry comes from.
        chances: The probability of this outcome, given that action.
        observations: What is known after it.
        won: It wins the game.
        over: It ends the game, won or not.
    """

    rows: NDArray[np.int64]
    chances: NDArray[np.float64]
    observations: Observation
    won: NDArray[np.bool_]
    over: NDArray[np.bool_]


def transitions(
    observations: ObservationLike,
    actions: ArrayLike,
    rules: Rules | str,
    *,
    rng: np.random.Generator | int | NDArray[np.uint64] | None = None,
    skip_forced: bool = False,
) -> Transitions:
    """Every way in which each row's action can turn out. Needs the memory keys.

    Args:
        observations: A batch.
        actions: One legal action for each row.
        rules: A `Rules` or a preset's name.
        rng: Sample one outcome for each row instead. Besides a generator or a seed, it may be an
            array with a seed for each row, so that no row's outcome depends on the others.
        skip_forced: With `rng`, play forced moves on to the next decision. A chance is then that of
            all the cards that turn up on the way, in their order.
    """
    if check_flag("skip_forced", skip_forced) and rng is None:
        raise InputError("skip_forced needs an rng, to pick the cards that forced draws turn up")
    rules = as_rules(rules)
    games = restore(observations, rules)
    actions = as_actions(actions, len(games))
    if not (games["legal"] >> actions & 1).all():  # NumPy gives 0 for a shift out of range.
        GameBatch._from_records(games, rules).play(actions)  # It raises, with the reason.
    if rng is None:
        rows, copies, games = outcomes_of(games, actions)
        chances = copies / np.bincount(rows, copies)[rows]
    else:
        rows, chances = np.arange(len(games)), np.empty(len(games))
        play_by_chance(guess(games, rng), actions, bool(skip_forced), chances)
    after = GameBatch._from_records(games, rules)
    return Transitions(rows, chances, after.observe(), after.won, after.over)
