"""Lessons that mark each move as keeping a game or throwing it away."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import select_rows
from pyramid_env.observation import Observation, join_rows


class Lessons(NamedTuple):
    """A batch of `n` positions, each with at least one move of either kind.

    Attributes:
        observations: What the player knew.
        keeps: `(n, 46)`: the good actions. For the solver, the game can still be won after them.
        throws: `(n, 46)`: the bad ones. An illegal or undecided action is neither.
    """

    observations: Observation
    keeps: NDArray[np.bool_]
    throws: NDArray[np.bool_]

    def take(self, rows: NDArray[Any] | slice) -> "Lessons":
        """Some of the lessons."""
        return Lessons(select_rows(self.observations, rows), self.keeps[rows], self.throws[rows])


def with_both_kinds(
    seen: Observation, keeps: NDArray[np.bool_], throws: NDArray[np.bool_]
) -> Lessons:
    return Lessons(seen, keeps, throws).take(np.flatnonzero(keeps.any(axis=1) & throws.any(axis=1)))


def joined(parts: list[Lessons]) -> Lessons:
    seen, keeps, throws = zip(*parts, strict=True)
    return Lessons(join_rows(seen), np.concatenate(keeps), np.concatenate(throws))
