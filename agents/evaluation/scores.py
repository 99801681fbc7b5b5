"""The figures of one agent, and of a group."""

from dataclasses import dataclass

from .comparisons import Comparison
from .statistics import Interval


@dataclass(frozen=True)
class Score:
    name: str
    wins: int
    win_rate: float
    ci95: Interval
    mean_cards_cleared: float | None = None
    share_of_winnable: float | None = None
    unknown: int | None = None  # The oracle's deals with no verdict.
    versus_baseline: Comparison | None = None
    regret: float | None = None
    regret_ci95: Interval | None = None
    forfeits: int | None = None
    unread: int | None = None  # The forfeits for an answer that could not be read.


@dataclass(frozen=True)
class GroupScore:
    """Several runs under one name. `ci95` allows for both their spread and the deals' luck."""

    name: str
    members: list[str]
    win_rate: float
    ci95: Interval
    standard_deviation: float
    lowest: float
    highest: float
    mean_cards_cleared: float | None = None
    share_of_winnable: float | None = None
    versus_baseline: Comparison | None = None
    regret: float | None = None
    regret_ci95: Interval | None = None
    forfeits: float | None = None  # The mean of its runs.
    unread: float | None = None
