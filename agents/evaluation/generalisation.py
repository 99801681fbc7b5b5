"""How much better an agent does on the deals that it trained on than on fresh ones."""

import math
from dataclasses import dataclass

from .results import Result
from .statistics import Interval, win_rate_interval


@dataclass(frozen=True)
class Gap:
    """Wins as shares of each set's ceiling, since a small set of deals may be an easy one."""

    trained: float
    fresh: float
    ci95: Interval  # Of the first less the second, by Newcombe's method.

    @classmethod
    def between(cls, trained: Result, fresh: Result, name: str) -> "Gap | None":
        """Both results need the agent and the oracle. None if a set has no winnable deal."""
        counts = [(each[name].wins, each["oracle"].wins) for each in (trained, fresh)]
        if not all(winnable for _, winnable in counts):
            return None
        first, second = (wins / winnable for wins, winnable in counts)
        (low, high), (other_low, other_high) = (win_rate_interval(*each) for each in counts)
        below = math.hypot(first - low, other_high - second)
        above = math.hypot(high - first, second - other_low)
        return cls(first, second, (first - second - below, first - second + above))

    def __str__(self) -> str:
        low, high = (100 * end for end in self.ci95)
        return (
            f"Its last weights win {self.trained:.1%} of the winnable deals that it trained on,\n"
            f"and {self.fresh:.1%} of fresh ones: a gap of {100 * (self.trained - self.fresh):.1f} "
            f"points (95% CI {low:.1f} to {high:.1f})."
        )
