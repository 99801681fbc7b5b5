"""The moves of many games, as a result keeps them, and playing them again with no agent."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pyramid_env import ACTIONS, GameBatch

FORFEIT = ACTIONS  # Stands for an illegal action that lost the game.
END = 255
# In place of the action that forfeited a game: an answer that named none, and no record of one.
UNNAMED, UNRECORDED = ACTIONS, 255


@dataclass(frozen=True)
class Moves:
    """A byte for each action, and `END` after each game."""

    data: bytes = b""

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, games: slice) -> "Moves":
        first, stop, _ = games.indices(len(self))
        return Moves(self.data[self._starts[first] : self._starts[stop]])

    def of_game(self, game: int) -> tuple[int, ...]:
        """Its actions, with any `FORFEIT`."""
        return tuple(self[game : game + 1].data[:-1])

    @cached_property
    def compressed(self) -> bytes:
        return zlib.compress(self.data, 1)

    @cached_property
    def _starts(self) -> NDArray[np.int64]:
        return np.append(0, np.flatnonzero(np.frombuffer(self.data, np.uint8) == END) + 1)


class Replay:
    """Games that follow their stored moves, all at the same pace.

    Attributes:
        games: Those that are still followed, before their next moves.
        rows: Where each of those was among the first.
        made: How many moves each has made.
    """

    def __init__(self, games: GameBatch, moves: Moves) -> None:
        self.games, self.rows, self.made = games, np.arange(len(games)), 0
        self._data, self._starts = np.frombuffer(moves.data, np.uint8), moves._starts

    @property
    def actions(self) -> NDArray[np.int64]:
        """Each game's next action, `FORFEIT` or `END`."""
        return self._data[self._starts[self.rows] + self.made].astype(np.int64)

    def keep(self, followed: NDArray[np.bool_]) -> None:
        if not followed.all():
            self.games.keep(followed)
            self.rows = self.rows[followed]

    def advance(self) -> None:
        """Play the next actions. A game that has none is dropped."""
        self.keep(self.actions < FORFEIT)
        self.games.play(self.actions)
        self.made += 1
