"""A result's charts and tables, as the templates take them. The cells are the terminal's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._support.printable import printable
from ..._support.wording import counted
from ...loading.given import what_it_is
from ..hindsight.losses import KINDS, UNDECIDED
from ..reports import why as losing
from ..reports.tables import REGRET_DECIMALS, chart_rows, decimals, runs_in, stacked_names
from ..results import Result
from ..scores import GroupScore, Score
from ..statistics import Interval

KIND_NAMES = {
    "forfeit": "Illegal move",
    "missed": "Missed a removal",
    "stranded": "Stranded a card",
    "wrong_pair": "Wrong pair",
    "too_soon": "Removed too soon",
    UNDECIDED: "Undecided",
}
_LOWEST = -100  # A suite's score can be so far below that all other bars would vanish.
_HEADINGS = KIND_NAMES | {
    "win %": "Won, %",
    "cards": "Cards cleared",
    "vs base": "Lead, points",
    "lost": "In all",
    "p": "p",
}


class Bar(NamedTuple):
    """In points. A stacked one has `parts`, and a group's has its `runs`."""

    name: str
    value: float
    about: str = ""
    interval: Interval | None = None
    runs: Sequence[float] = ()
    parts: Sequence[tuple[str, float]] = ()


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    digits: int
    unit: str = ""
    ceiling: Bar | None = None
    reaches: float = 0  # The axis goes at least so far.

    def at(self, value: float) -> float:
        """How far along the axis a value is, in percent."""
        bars = [*self.bars, *filter(None, [self.ceiling])]
        ends = [end for bar in bars for end in (bar.value, *(bar.interval or ()), *bar.runs)]
        low, high = max(min(0, *ends), _LOWEST), max(self.reaches, *ends)
        return round(100 * (max(value, low) - low) / (high - low or 1), 2)

    @property
    def marks(self) -> list[float]:
        """The values that a dotted line runs through."""
        if self.ceiling:
            return [self.ceiling.value]
        return [0, self.reaches] if self.reaches else []

    def is_cut(self, bar: Bar) -> bool:
        return bar.value < _LOWEST


def ranked(result: Result) -> list[Score | GroupScore]:
    return sorted(chart_rows(result), key=lambda score: -score.win_rate)


def wins_chart(result: Result) -> Chart:
    bars = [_bar(result, each, "win_rate", "ci95", _about(result, each)) for each in ranked(result)]
    ceiling = None
    if result.oracle:
        score = result.scores[result.oracle.name]
        ceiling = _bar(result, score, "win_rate", "ci95", _about_the_ceiling(score))
    return Chart(bars, decimals(result), "%", ceiling)


def regret_chart(result: Result) -> Chart:
    measured = (score for score in ranked(result) if score.regret is not None)
    return Chart(
        [_bar(result, each, "regret", "regret_ci95") for each in measured], REGRET_DECIMALS
    )


def loss_chart(result: Result) -> Chart:
    known = stacked_names(result)
    names = [score.name for score in ranked(result) if score.name in known]
    lost, by_kind, _ = losing.shares_lost(result, names)
    kinds = [kind for kind in KINDS if kind in by_kind]
    bars = [
        Bar(name, 100 * lost[row], parts=[(kind, 100 * by_kind[kind][row]) for kind in kinds])
        for row, name in enumerate(names)
    ]
    return Chart(bars, decimals(result), "%")


def comparison_table(result: Result, cells: list[list[str]]) -> list[tuple[str, ...]]:
    """The agents that finished, and then the ceiling."""
    oracles = {printable(entry.name) for entry in result.finished if entry.is_oracle}
    failed = {*map(printable, result.errors)}
    header, *rows = cells
    players = [row for row in rows if row[0] not in oracles | failed]
    ceilings = [["The ceiling", *row[1:]] for row in rows if row[0] in oracles]
    return table_of([*zip(header, *players, *ceilings[:1], strict=True)])


def table_of(columns: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Rows from a terminal's columns, with plainer headings, and each interval under its figure."""
    shown: list[list[str]] = []
    for heading, *cells in columns:
        if heading == "95% CI":
            pairs = zip(shown[-1][1:], cells, strict=True)
            shown[-1][1:] = [figure and f"{figure}\n({ends})" for figure, ends in pairs]
        else:
            shown.append([_HEADINGS.get(heading, heading.capitalize()), *cells])
    return [*zip(*shown, strict=True)]


def _bar(result: Result, score: Score | GroupScore, figure: str, ci95: str, about: str = "") -> Bar:
    low, high = getattr(score, ci95)
    members = score.members if isinstance(score, GroupScore) else []
    runs = [100 * getattr(result.scores[member], figure) for member in members]
    return Bar(score.name, 100 * getattr(score, figure), about, (100 * low, 100 * high), runs)


def _about(result: Result, score: Score | GroupScore) -> str:
    entries = [*map(result.entry, runs_in(score))]
    words = [f"The mean of {len(entries)} runs, each shown as a dot."] * (len(entries) > 1)
    words += dict.fromkeys(what_it_is(entry.spec, entry.given) for entry in entries)
    return printable(" ".join(words))


def _about_the_ceiling(score: Score) -> str:
    words = (
        f"Not a player. These are the deals that can be won at all, as found by {score.name}, "
        "a solver that sees the face-down cards."
    )
    if score.unknown:
        words += f" It left {counted(score.unknown, 'deal')} undecided, so more may be winnable."
    return printable(words)
