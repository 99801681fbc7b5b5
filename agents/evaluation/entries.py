"""What a result holds of one agent."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyramid_env import WINNABLE, Rules

from ..loading.registry import ORACLE
from ..play.stored_moves import Moves

MOVES_KEPT = 100_000  # Deals whose moves a result keeps. With regret, it keeps those of all.


@dataclass(frozen=True, eq=False)
class Entry:
    """One agent in a result.

    Attributes:
        outcomes: The cards that it cleared in each deal, or the oracle's verdicts. An agent that
            failed or was stopped has an `error` instead.
        first_outcomes: With an `error`, those of the deals that it had played.
        seed: With `versions`, how it was played, where the result says otherwise.
        fingerprint: A hash of its weights.
        code: A hash of its source, if it is a user's class.
        numbers: With `first_outcomes`, a hash of the numbers that such an agent was built with.
        moves: Those of its first deals.
        regrets: Each deal's, as far as that has been measured. None if it was not asked for.
        forfeits: The games lost by an illegal move, if it played with `on_illegal="lose"`.
        unread: Those of them in which its answer could not be read, if the agent counts them.
        seconds: The time that its play took, summed over the workers.
    """

    name: str
    spec: str | None = None
    group: str | None = None
    outcomes: NDArray[np.int8] | None = None
    error: str | None = None
    seed: int | None = None
    versions: dict[str, str] | None = None
    fingerprint: str | None = None
    regrets: NDArray[np.float64] | None = None
    forfeits: int | None = None
    moves: Moves | None = None
    seconds: float | None = None
    first_outcomes: NDArray[np.int8] | None = None
    code: str | None = None
    numbers: str | None = None
    unread: int | None = None

    @property
    def is_oracle(self) -> bool:
        return self.spec == ORACLE

    @property
    def played(self) -> NDArray[np.int8]:
        """Its outcomes so far."""
        known = (each for each in (self.outcomes, self.first_outcomes) if each is not None)
        return next(known, np.empty(0, np.int8))

    @property
    def has_every_move(self) -> bool:
        """Whether it has the moves of each deal that it played, as regret needs."""
        return not self.is_oracle and len(self.moves or ()) == len(self.played)

    @property
    def has_regret(self) -> bool:
        """Whether it finished, and its regret is known in every deal."""
        return self.outcomes is not None and len(self.outcomes) == self.deals_valued

    @property
    def deals_valued(self) -> int:
        return 0 if self.regrets is None else len(self.regrets)

    def wins_among(self, outcomes: NDArray[np.int8], rules: Rules) -> NDArray[np.bool_]:
        """Which of some outcomes of this agent's are wins; for the oracle, winnable."""
        return outcomes == WINNABLE if self.is_oracle else rules.is_won(outcomes)
