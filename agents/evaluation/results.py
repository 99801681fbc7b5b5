"""The outcome of every deal for every agent, and the figures that follow from them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pyramid_env import UNKNOWN, WINNABLE, Rules
from pyramid_env._support.checks import check_choice

from ..registry import ORACLE
from . import statistics
from .statistics import Interval


@dataclass(frozen=True, eq=False)
class Entry:
    """One agent's outcomes: the cards it cleared in each deal, or for the oracle its verdicts.

    An agent that failed has an `error` and no outcomes.
    """

    name: str
    spec: str | None = None
    group: str | None = None
    outcomes: NDArray[np.int8] | None = None
    error: str | None = None

    @property
    def is_oracle(self) -> bool:
        return self.spec == ORACLE


@dataclass(frozen=True)
class Comparison:
    """An agent beside the baseline. `ci95` and `p_holm` allow for the number of comparisons."""

    difference: float
    ci95: Interval
    only_agent: int
    only_baseline: int
    p: float
    p_holm: float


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


@dataclass(frozen=True, eq=False)
class Result:
    """What `evaluate` returns. `result["greedy"]` is that agent's `Score`."""

    rules: Rules
    deals: range
    seed: int
    entries: list[Entry]
    baseline: str | None = None
    max_nodes: int | None = None
    versions: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Score:
        self.won(name)
        return self.scores[name]

    @property
    def errors(self) -> dict[str, str]:
        """The cause, for each agent that failed."""
        return {entry.name: entry.error for entry in self.entries if entry.error is not None}

    @property
    def finished(self) -> list[Entry]:
        """The agents that played every deal."""
        return [entry for entry in self.entries if entry.outcomes is not None]

    @property
    def oracle(self) -> Entry | None:
        """The solver's verdicts, if they were asked for."""
        return next((entry for entry in self.finished if entry.is_oracle), None)

    def entry(self, name: str) -> Entry:
        """The agent of this name."""
        entries = {entry.name: entry for entry in self.entries}
        return entries[check_choice("the agent", name, entries)]

    def outcomes(self, name: str) -> NDArray[np.int8]:
        """For each deal, the cards that the agent cleared; for the oracle, its verdict."""
        entry = self.entry(name)
        if entry.outcomes is None:
            raise ValueError(f"{name} has no results: {entry.error}")
        return entry.outcomes

    def won(self, name: str) -> NDArray[np.bool_]:
        """For each deal, whether the agent won it; for the oracle, whether it is winnable."""
        outcomes = self.outcomes(name)
        return outcomes == WINNABLE if self.entry(name).is_oracle else self.rules.is_won(outcomes)

    def won_only_by(self, name: str, other: str) -> NDArray[np.int64]:
        """The deal numbers that one agent won and the other did not."""
        return self.deals.start + np.flatnonzero(self.won(name) & ~self.won(other))

    def against(self, baseline: str) -> "Result":
        """The same outcomes, compared with another of their agents."""
        return replace(self, baseline=self.entry(baseline).name)

    @cached_property
    def scores(self) -> dict[str, Score]:
        """The figures of each agent that finished."""
        comparisons = self._comparisons()
        return {
            entry.name: self._score(entry, comparisons.get(entry.name)) for entry in self.finished
        }

    @cached_property
    def groups(self) -> list[GroupScore]:
        """The figures of each group with two or more finished runs."""
        members: dict[str, list[str]] = {}
        for entry in self.finished:
            if entry.group is not None:
                members.setdefault(entry.group, []).append(entry.name)
        return [self._group_score(*group) for group in members.items() if len(group[1]) > 1]

    def _score(self, entry: Entry, comparison: Comparison | None) -> Score:
        count, outcomes = len(self.deals), self.outcomes(entry.name)
        wins = int(self.won(entry.name).sum())
        score = Score(entry.name, wins, wins / count, statistics.wilson_interval(wins, count))
        if entry.is_oracle:
            return replace(
                score, unknown=int((outcomes == UNKNOWN).sum()), versus_baseline=comparison
            )
        share = None
        if self.oracle and (winnable := self.won(self.oracle.name)).any():
            share = float(self.won(entry.name)[winnable].mean())  # Unknown deals count in neither.
        mean = float(outcomes.mean())
        return replace(
            score, mean_cards_cleared=mean, share_of_winnable=share, versus_baseline=comparison
        )

    def _comparisons(self) -> dict[str, Comparison]:
        if self.baseline is None or self.baseline in self.errors:
            return {}
        names = [e.name for e in self.finished if e.name != self.baseline and not e.is_oracle]
        counts = [
            (len(self.won_only_by(name, self.baseline)), len(self.won_only_by(self.baseline, name)))
            for name in names
        ]
        p_values = [statistics.mcnemar_p(*pair) for pair in counts]
        count = len(self.deals)
        return {
            name: Comparison(
                difference=(ahead - behind) / count,
                ci95=statistics.difference_interval(ahead, behind, count, len(names)),
                only_agent=ahead,
                only_baseline=behind,
                p=p,
                p_holm=p_holm,
            )
            for name, (ahead, behind), p, p_holm in zip(
                names, counts, p_values, statistics.holm(p_values), strict=True
            )
        }

    def _group_score(self, name: str, members: list[str]) -> GroupScore:
        rates = [self.scores[member].win_rate for member in members]
        by_deal = np.zeros(len(self.deals), np.float32)
        for member in members:
            by_deal += self.won(member)
        deal_variance = float(by_deal.var()) / len(members) ** 2 / len(self.deals)
        interval = statistics.mean_interval(rates, deal_variance)
        spread = float(np.std(rates, ddof=1))
        return GroupScore(
            name, members, float(np.mean(rates)), interval, spread, min(rates), max(rates)
        )
