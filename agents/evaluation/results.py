"""The outcome of every deal for every agent, and the figures that follow from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import mean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyramid_env import UNKNOWN, Deck, GameBatch, Rules
from pyramid_env._support.checks import check_choice, check_integer
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks

from .._support.wording import counted
from ..play.episodes import Episode
from ..play.rollout import BATCH_SIZE, batches
from ..play.stored_moves import FORFEIT, Moves
from . import statistics
from .comparisons import Comparison, Runs, compare
from .entries import MOVES_KEPT, Entry
from .hindsight.fatal_positions import FatalPositions, find_fatal_positions
from .hindsight.losses import KINDS, Losses, find_losses
from .reports.rows import rows_of
from .reports.tables import comparison_table, html_table, plain_text, title
from .scores import GroupScore, Score


@dataclass(frozen=True, eq=False)
class Result:
    """What `evaluate` returns. `result[name]` is an agent's `Score` or a group's `GroupScore`.

    `name in result` says whether it has those figures, which an agent that failed has not. Where an
    agent and a group share a name, the name means the agent.

    `deals` is a range of deal numbers, or a tuple of the `Deck`s that were given.
    """

    rules: Rules
    deals: range | Decks
    seed: int
    entries: list[Entry]
    baseline: str | None = None
    max_nodes: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    memory: bool = True

    def __getitem__(self, name: str) -> Any:  # A union would make callers narrow it each time.
        runs = self.runs_of(name)
        if not runs:
            failed = next(e for e in self.entries if name in (e.name, e.group))
            raise InputError(f"{name} has no results: {self.errors[failed.name]}")
        if len(runs) == 1:
            return self.scores[runs[0]]
        return next(group for group in self.groups if group.name == name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.names if self.runs_of(name))

    def __repr__(self) -> str:
        return f"<Result: {title(self)}; {self.names}>"

    def __str__(self) -> str:
        return plain_text(comparison_table(self))

    def _repr_html_(self) -> str:
        return html_table(comparison_table(self))

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each row of the table, as `pandas.DataFrame` takes them.

        The keys are `name`, `group` and `runs`; `win_rate`, `difference` from the baseline and
        `regret`, each with `_low` and `_high` for its interval; `p`, `mean_cards_cleared`,
        `share_of_winnable`, `forfeits`, `unread`, `seconds` and `error`. Rates are from 0 to 1, a
        group's figures are means, and a figure that a row lacks is None.
        """
        return rows_of(self)

    @property
    def names(self) -> list[str]:
        """Every agent's name and then every group's, whether they finished or not."""
        groups = [entry.group for entry in self.entries if entry.group is not None]
        return list(dict.fromkeys([*(entry.name for entry in self.entries), *groups]))

    def runs_of(self, name: str) -> list[str]:
        """The finished agents that a name stands for: itself, or the members of its group."""
        check_choice("the agent", name, self.names)
        if any(entry.name == name for entry in self.entries):
            return [entry.name for entry in self.finished if entry.name == name]
        return self._members.get(name, [])

    @property
    def baseline_runs(self) -> list[str]:
        """The finished agents that the others are compared with."""
        return [] if self.baseline is None else self.runs_of(self.baseline)

    @property
    def errors(self) -> dict[str, str]:
        """For each agent that has not finished: why it failed, or "stopped", or "not played"."""
        errors = {}
        for entry in self._unfinished:
            errors[entry.name] = entry.error or entry.state
            if count := entry.games.count:
                wins = counted(int(entry.won(self.rules).sum()), "win")
                errors[entry.name] += f", after {wins} in the first {counted(count, 'deal')}"
        return errors

    @property
    def partial(self) -> bool:
        """Whether any agent failed, or was stopped in its play or in the search for its regret."""
        games = (entry.games for entry in self.entries)
        return bool(self._unfinished) or any(
            g.valued is not None and not g.has_regret for g in games
        )

    @property
    def finished(self) -> list[Entry]:
        """The agents that played every deal."""
        return [entry for entry in self.entries if entry.games.count == len(self.deals)]

    @property
    def _unfinished(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.games.count < len(self.deals)]

    @property
    def has_regret(self) -> bool:
        """Whether the regret of any agent was measured."""
        return any(entry.games.has_regret for entry in self.finished)

    @property
    def has_forfeits(self) -> bool:
        """Whether the forfeits of any agent were counted."""
        return any(entry.games.forfeits is not None for entry in self.entries)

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
        return self._finished(name).games.outcomes

    def won(self, name: str) -> NDArray[np.bool_]:
        """For each deal, whether the agent won it; for the oracle, whether it is winnable."""
        return self._finished(name).won(self.rules)

    def regrets(self, name: str) -> NDArray[np.float64]:
        """For each deal, the chance of winning that the agent's decisions gave away in all."""
        if not (games := self.entry(name).games).has_regret:
            raise InputError(f"the regret of {name} was not measured")
        return games.regrets

    def episode(self, name: str, index: int) -> Episode:
        """The game that an agent played on `deals[index]`, as far as any illegal move."""
        moves = self._moves(name)
        index = check_integer("index", index, -len(self.deals), len(self.deals) - 1) % len(
            self.deals
        )
        if index >= len(moves):
            raise InputError(
                f"the result has the moves of {name} in its first {counted(len(moves), 'deal')}"
            )
        actions = tuple(action for action in moves.of_game(index) if action != FORFEIT)
        if isinstance(cards := self.deals[index], Deck):
            return Episode(self.rules, actions, deck=str(cards), agent=name)
        return Episode(self.rules, actions, deal=cards, agent=name)

    def losses(self, name: str, in_pass: int | None = None) -> dict[str, float]:
        """How many winnable deals an agent lost by each kind of fatal move; a group's mean.

        This is hindsight: the solver sees the stock. It covers the deals whose moves are stored,
        which are the first 100,000. Any that the solver's limit left open are under `unknown`.

        Args:
            name: An agent or a group.
            in_pass: Count only the fatal moves of this pass through the stock, from 1.
        """
        if in_pass is not None:
            check_integer("in_pass", in_pass, 1, self.rules.passes)
        score = self[name]
        runs = [
            self._losses(run).counts(in_pass) for run in getattr(score, "members", [score.name])
        ]
        means = {kind: mean(counts[kind] for counts in runs) for kind in runs[0]}
        return {kind: count for kind, count in means.items() if kind in KINDS or count}

    def fatal_positions(self, name: str) -> FatalPositions:
        """Where an agent lost each of the winnable deals that `losses` counts by kind."""
        fatal_moves = self._losses(name).moves
        games = GameBatch(self.rules, self.deals[: len(fatal_moves)])
        return find_fatal_positions(games, self._moves(name), fatal_moves, self.max_nodes)

    def won_only_by(self, name: str, other: str) -> NDArray[Any]:
        """The deal numbers, or the `Deck`s, that one agent won and the other did not."""
        places = np.flatnonzero(self.won(name) & ~self.won(other))
        if isinstance(self.deals, range):
            return self.deals.start + places
        return np.array(self.deals, object)[places]

    def against(self, baseline: str) -> "Result":
        """The same outcomes, compared with another of their agents or groups."""
        return replace(self, baseline=check_choice("the agent", baseline, self.names))

    @cached_property
    def scores(self) -> dict[str, Score]:
        """The figures of each agent that finished."""
        return {entry.name: self._score(entry) for entry in self.finished}

    @cached_property
    def groups(self) -> list[GroupScore]:
        """The figures of each group with two or more finished runs."""
        return [self._group_score(*group) for group in self._members.items() if len(group[1]) > 1]

    def _seed_of(self, entry: Entry) -> int:
        return self.seed if entry.seed is None else entry.seed

    def _with_entry(self, entry: Entry) -> "Result":
        """With this in place of the entry of its name."""
        entries = [entry if each.name == entry.name else each for each in self.entries]
        return replace(self, entries=entries)

    def _finished(self, name: str) -> Entry:
        if (entry := self.entry(name)).games.count < len(self.deals):
            raise InputError(f"{name} has no results: {self.errors[name]}")
        return entry

    def _moves(self, name: str) -> Moves:
        if (entry := self.entry(name)).is_oracle:
            raise InputError(f"{name} is the solver's verdict, and has no moves")
        if not entry.games.moves:
            raise InputError(f"the result has no moves of {name}; play it again to get them")
        return entry.games.moves

    def _losses(self, name: str) -> Losses:
        if name not in self._losses_found:
            moves, won, parts = self._moves(name), self.won(name), []
            for part in batches(range(min(len(moves), MOVES_KEPT)), BATCH_SIZE):
                rows = slice(part.start, part.stop)
                games, verdicts = GameBatch(self.rules, self.deals[rows]), self._verdicts[rows]
                parts.append(find_losses(games, moves[rows], verdicts, won[rows], self.max_nodes))
            self._losses_found[name] = Losses._make(map(np.concatenate, zip(*parts, strict=True)))
        return self._losses_found[name]

    @cached_property
    def _losses_found(self) -> dict[str, Losses]:
        return {}

    @cached_property
    def _verdicts(self) -> NDArray[np.int8]:
        if self.oracle:
            return self.oracle.games.outcomes
        return GameBatch(self.rules, self.deals[:MOVES_KEPT]).verdicts(self.max_nodes)

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {}
        for entry in self.finished:
            if entry.group is not None and not entry.is_oracle:
                members.setdefault(entry.group, []).append(entry.name)
        return members

    def _score(self, entry: Entry) -> Score:
        count, outcomes = len(self.deals), self.outcomes(entry.name)
        wins = int(self.won(entry.name).sum())
        score = Score(entry.name, wins, wins / count, statistics.win_rate_interval(wins, count))
        if entry.is_oracle:
            return replace(score, unknown=int((outcomes == UNKNOWN).sum()))
        share = None
        if self.oracle and (winnable := self.won(self.oracle.name)).any():
            share = float(self.won(entry.name)[winnable].mean())  # Unknown deals count in neither.
        mean, comparison = float(outcomes.mean()), self._comparisons.get((entry.name,))
        score = replace(
            score,
            forfeits=entry.games.forfeits,
            unread=entry.games.unread,
            **self._regret_figures([entry.name]),
        )
        return replace(
            score, mean_cards_cleared=mean, share_of_winnable=share, versus_baseline=comparison
        )

    def _group_score(self, name: str, members: list[str]) -> GroupScore:
        runs, scores = self._runs(members), [self.scores[member] for member in members]
        return GroupScore(
            name=name,
            members=members,
            win_rate=float(np.mean(runs.rates)),
            ci95=statistics.mean_interval(runs.rates, runs.by_deal),
            standard_deviation=float(np.std(runs.rates, ddof=1)),
            lowest=min(runs.rates),
            highest=max(runs.rates),
            mean_cards_cleared=_mean([score.mean_cards_cleared for score in scores]),
            share_of_winnable=_mean([score.share_of_winnable for score in scores]),
            versus_baseline=self._comparisons.get(tuple(members)),
            # A run that finished with no count made no illegal move.
            forfeits=_mean([score.forfeits or 0 for score in scores])
            if self.has_forfeits
            else None,
            unread=_mean([score.unread for score in scores]),
            **self._regret_figures(members),
        )

    def _regret_figures(self, names: Sequence[str]) -> dict[str, Any]:
        """None unless every run has them, so that a row's figures are all of the same runs."""
        if not all(self.entry(name).games.has_regret for name in names):
            return {}
        regrets = np.array([self.regrets(name) for name in names])
        by_run, by_deal = regrets.mean(axis=1).tolist(), regrets.mean(axis=0)
        # Luck can give back a chance that was thrown away, so one game's regret may pass 1.
        interval = statistics.mean_interval(by_run, by_deal, highest=max(1.0, float(regrets.max())))
        return {"regret": float(regrets.mean()), "regret_ci95": interval}

    @cached_property
    def _comparisons(self) -> dict[tuple[str, ...], Comparison]:
        """Each comparison with the baseline, by the runs on its other side."""
        comparisons: dict[tuple[str, ...], Comparison] = {}
        for family in self._families():
            baseline = self._runs(self.baseline_runs)
            compared = compare(map(self._runs, family), baseline, len(family))
            comparisons.update(zip(family, compared, strict=True))
        return comparisons

    def _families(self) -> list[list[tuple[str, ...]]]:
        """What is compared with the baseline, in sets that are corrected together."""
        base = set(self.baseline_runs)
        if not base:
            return []
        groups = [tuple(members) for members in self._members.values() if len(members) > 1]
        agents: list[tuple[str, ...]] = [(e.name,) for e in self.finished if not e.is_oracle]
        if len(base) == 1:
            # Apart, so that more seeds, and so more rows, do not widen their group's interval.
            families = [agents, groups]
        else:
            grouped = {member for members in groups for member in members}
            families = [[runs for runs in agents if grouped.isdisjoint(runs)] + groups]
        return [[runs for runs in family if base.isdisjoint(runs)] for family in families]

    def _runs(self, names: Sequence[str]) -> Runs:
        return Runs.of(map(self.won, names), len(self.deals))


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
