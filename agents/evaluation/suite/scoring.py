"""A suite's results, and the scores that follow from them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pyramid_env._support.errors import InputError

from .. import statistics
from ..entries import Entry
from ..reports.tables import html_table, plain_text
from ..results import Result
from ..statistics import Estimate, Interval
from .protocol import BASE, CEILING, GAMES
from .reports import score_table, title

_EXACTLY_0 = (0.0, 0.0)


@dataclass(frozen=True)
class Contender:
    """An agent or a group, and by game what is known of it beside its play."""

    spec: str
    given: dict[str, str] = field(default_factory=dict)
    training_steps: dict[str, list[int]] = field(default_factory=dict)  # For each run.
    cannot_play: dict[str, str] = field(default_factory=dict)


def joined(first: dict[str, Contender], second: dict[str, Contender]) -> dict[str, Contender]:
    """Under one name, the runs of two methods would be scored as one group."""
    for name in first.keys() & second.keys():
        if first[name].spec != second[name].spec:
            raise InputError(
                f"two agents are called {name}: {first[name].spec} and {second[name].spec}"
            )
    return first | second


@dataclass(frozen=True)
class SuiteScore:
    """In points. With a reason for any game that has no score, there is no total."""

    name: str
    score: float | None
    ci95: Interval | None
    scores: dict[str, float]
    ci95s: dict[str, Interval]
    reasons: dict[str, str]
    runs: dict[str, int]  # How many are behind each game's score.


@dataclass(frozen=True, eq=False)
class Suite:
    """What `suite` returns. It prints as its table, and `results` has each game's `Result`."""

    quick: bool
    contenders: dict[str, Contender]
    results: dict[str, Result]

    def __repr__(self) -> str:
        return f"<{title(self)}; {[*self.contenders]}>"

    def __str__(self) -> str:
        return plain_text(score_table(self, stacked=True))

    def _repr_html_(self) -> str:
        return html_table(score_table(self))

    def rows(self) -> list[dict[str, Any]]:
        """`name`, `run`, `game` and `score`, for each run in each game that has a score.

        An agent's runs are numbered from 0, and the mean of their scores is its score in that game.
        """
        return [
            {"name": each.name, "run": run, "game": game, "score": 100 * share}
            for each in self.scores
            for game in each.scores
            for run, share in enumerate(self._estimate(each.name, game).means_by_group[0])
        ]

    @property
    def finished(self) -> list[Entry]:
        """Those of every game, without the anchors."""
        every = (entry for result in self.results.values() for entry in result.finished)
        return [entry for entry in every if entry.name not in (BASE, CEILING)]

    @property
    def partial(self) -> bool:
        """Whether any game that an agent can play has no score yet."""
        return any(
            score.reasons.keys() - self.contenders[score.name].cannot_play.keys()
            for score in self.scores
        )

    @cached_property
    def scores(self) -> list[SuiteScore]:
        return [self._score(name) for name in self.contenders]

    def _score(self, name: str) -> SuiteScore:
        reasons = {game: reason for game in GAMES if (reason := self._reason(name, game))}
        by_game = {game: self._estimate(name, game) for game in GAMES if game not in reasons}
        scores = {game: 100 * each.value for game, each in by_game.items()}
        ci95s = {game: _in_points(each.interval()) for game, each in by_game.items()}
        if name == BASE:  # It has 0 by definition, whatever the deals.
            ci95s = dict.fromkeys(ci95s, _EXACTLY_0)
        runs = {game: len(self.results[game].runs_of(name)) for game in by_game}
        if reasons:
            return SuiteScore(name, None, None, scores, ci95s, reasons, runs)
        ci95 = _in_points(statistics.interval_of_mean(list(by_game.values())))
        ci95 = _EXACTLY_0 if name == BASE else ci95
        return SuiteScore(
            name, float(np.mean(list(scores.values()))), ci95, scores, ci95s, {}, runs
        )

    def _reason(self, name: str, game: str) -> str | None:
        """Why there is no score in this game. A group needs all of its runs."""
        if reason := self.contenders[name].cannot_play.get(game):
            return reason
        result = self.results[game]
        runs = [entry for entry in result.entries if name in (entry.name, entry.group)]
        for entry in sorted(runs, key=lambda each: not each.error):
            if entry.name in result.errors:
                return result.errors[entry.name]
        if not runs or (
            GAMES[game].by_regret and not all(entry.games.has_regret for entry in runs)
        ):
            return "unfinished"
        return None

    def _estimate(self, name: str, game: str) -> Estimate:
        result = self.results[game]
        runs = result.runs_of(name)
        if GAMES[game].by_regret:
            base = result.regrets(BASE)
            return statistics.share_of_gap(base - np.array([*map(result.regrets, runs)]), base)
        base = result.won(BASE).astype(np.float64)
        return statistics.share_of_gap(
            np.array([*map(result.won, runs)]) - base, result.won(CEILING) - base
        )


def _in_points(ends: Interval) -> Interval:
    return 100 * ends[0], 100 * ends[1]
