"""What a result holds of one agent: who it is, and its games."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pyramid_env import WINNABLE, Rules

from ..loading.registry import ORACLE
from ..play.regret import VALUED
from ..play.rollout import Played
from ..play.stored_moves import UNRECORDED, Moves

MOVES_KEPT = 100_000  # Deals whose moves a result keeps. With regret, it keeps those of all.
STOPPED, NOT_PLAYED = "stopped", "not played"  # Those that neither finished nor failed.

Addable = TypeVar("Addable", int, float, tuple[NDArray[np.void], ...])


@dataclass(frozen=True, eq=False)
class Games:
    """An agent's games on a result's first deals. `a + b` goes on with those of the next.

    Arrays stay in their batches until they are read, or a long result would be copied for each.

    Attributes:
        seconds: The time that they took, summed over the workers.
        forfeits: Those lost by an illegal move, if it played with `on_illegal="lose"`.
        unread: The forfeits in which its answer could not be read, if the agent counts them.
        valued: Batches of `VALUED`, as far as the search has come. None if none was asked for.
    """

    count: int = 0
    played: tuple[Played, ...] = ()
    seconds: float | None = None
    forfeits: int | None = None
    unread: int | None = None
    valued: tuple[NDArray[np.void], ...] | None = None

    def __add__(self, later: "Games") -> "Games":
        return Games(
            self.count + later.count,
            self.played + later.played,
            _sum(self.seconds, later.seconds),
            _sum(self.forfeits, later.forfeits),
            _sum(self.unread, later.unread),
            _sum(self.valued, later.valued),
        )

    @cached_property
    def outcomes(self) -> NDArray[np.int8]:
        """The cards that it cleared in each deal, or the oracle's verdicts."""
        return np.concatenate([np.empty(0, np.int8), *(each.cards_cleared for each in self.played)])

    @cached_property
    def moves(self) -> Moves:
        """Those of its first games."""
        return Moves(b"".join(each.moves.data for each in self.played))

    @cached_property
    def regrets(self) -> NDArray[np.float64]:
        return np.concatenate([np.empty(0), *(each["regret"] for each in self.valued or ())])

    @cached_property
    def costliest(self) -> NDArray[np.void]:
        """`COSTLIEST`, beside `regrets`. The move is 0 where none cost anything or was recorded."""
        return np.concatenate([np.empty(0, VALUED), *(self.valued or ())])["costliest"]

    @cached_property
    def illegal(self) -> bytes:
        """For each game of `moves`, the action that forfeited it, or else `UNRECORDED`."""
        blank = bytes([UNRECORDED])
        return b"".join(each.illegal.ljust(len(each.moves), blank) for each in self.played)

    @property
    def has_every_move(self) -> bool:
        return len(self.moves) == self.count

    @property
    def has_regret(self) -> bool:
        return 0 < len(self.regrets) == self.count


@dataclass(frozen=True, eq=False)
class Entry:
    """One agent in a result. It has finished once its games cover every deal.

    Attributes:
        error: Why it failed, if it did. One that was only stopped has none.
        seed: With `versions`, how it was played, where the result says otherwise.
        fingerprint: A hash of its weights.
        code: A hash of its source, if it is a user's.
        given: What it had beside its observations, in words.
    """

    name: str
    spec: str | None = None
    group: str | None = None
    games: Games = field(default_factory=Games)
    error: str | None = None
    seed: int | None = None
    versions: dict[str, str] | None = None
    fingerprint: str | None = None
    code: str | None = None
    given: str | None = None

    @property
    def is_oracle(self) -> bool:
        return self.spec == ORACLE

    @property
    def state(self) -> str:
        """Why it has not finished, in a word or two."""
        return "failed" if self.error else STOPPED if self.games.count else NOT_PLAYED

    def won(self, rules: Rules) -> NDArray[np.bool_]:
        """For each of its games, whether it won; for the oracle, whether the deal is winnable."""
        outcomes = self.games.outcomes
        return outcomes == WINNABLE if self.is_oracle else rules.is_won(outcomes)


def _sum(first: Addable | None, second: Addable | None) -> Addable | None:
    if first is None or second is None:
        return second if first is None else first
    return first + second
