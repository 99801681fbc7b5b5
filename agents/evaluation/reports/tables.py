"""A result as a terminal table, Markdown and HTML. In each, a name is only ever text."""

from __future__ import annotations

import html
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.table import Table
from rich.text import Text

from pyramid_env.deals import SHARED_GAMES, SPLITS, splits_are_apart

from ..._support.printable import printable
from ..._support.wording import counted
from ..scores import GroupScore, Score
from ..statistics import SIGNIFICANCE, Interval
from . import why as losing

if TYPE_CHECKING:  # A result shows itself with these.
    from ..entries import Entry
    from ..results import Result

REGRET_DECIMALS = 2
PIPE_WIDTH = 1000  # A pipe has none, so nothing is folded to fit it.
_MARKDOWN_SIGNS = re.compile(r"([\\`*_{}\[\]<>|~&!#$:@])")
_SMALLEST_P = 1e-9
_MOST_DIGITS = 17
_COLUMN_GAP = 2


class TextTable(NamedTuple):
    title: str
    cells: list[list[str]]  # The header, and then the rows.
    notes: list[str]
    spare: Sequence[int] = ()  # The columns that a narrow terminal leaves out, in that order.


class _Column(NamedTuple):
    heading: str
    figure: str  # The attribute of a score. The cell is empty where that is None.
    text: Callable[[Any, int], str]  # From the figure, and the digits of a win rate.
    turn_to_go: int = 0  # From a narrow terminal. At 0 it always stays.


_COLUMNS = (
    _Column("win %", "win_rate", lambda rate, digits: _points(rate, digits)),
    _Column("95% CI", "ci95", lambda ends, digits: _interval(ends, digits)),
    _Column("forfeits", "forfeits", lambda count, _: f"{count:,.1f}".removesuffix(".0")),
    _Column("unread", "unread", lambda count, _: f"{count:,.1f}".removesuffix(".0")),
    _Column("regret", "regret", lambda regret, _: _points(regret, REGRET_DECIMALS)),
    _Column("95% CI", "regret_ci95", lambda ends, _: _interval(ends, REGRET_DECIMALS)),
    _Column("cards", "mean_cards_cleared", lambda cards, _: f"{cards:.1f}", 1),
    _Column("% of ceiling", "share_of_winnable", lambda share, _: _points(share, 1), 2),
    _Column("vs base", "versus_baseline", lambda vs, digits: f"{100 * vs.difference:+.{digits}f}"),
    _Column("95% CI", "versus_baseline", lambda vs, digits: _lead_interval(vs.ci95, digits), 4),
    _Column("p", "versus_baseline", lambda vs, _: _p_text(vs.p_bonferroni), 3),
)


def title(result: Result) -> str:
    words = f"{result.rules.name} rules, {deals_in_words(result)}"
    words += "" if result.memory else ", without memory"
    count = f"{len(result.finished)} of {counted(len(result.entries), 'agent')}"
    if result._unfinished:
        return f"{words}, partial: {count} finished"
    return f"{words}, partial: regret is unfinished" if result.partial else words


def deals_in_words(result: Result) -> str:
    """Their count and their split, and how many of the split's first deals were skipped."""
    if not isinstance(deals := result.deals, range):
        return counted(len(deals), "given deck")
    split = next(name for name, numbers in SPLITS.items() if deals.start in numbers)
    skipped = deals.start - SPLITS[split].start
    return counted(len(deals), f"{split} deal") + f" (after the first {skipped:,})" * bool(skipped)


def deal_name(result: Result, place: int) -> str:
    """A deal by its number, or a deck by its place in the list, from 1."""
    return f"deal {result.deals[place]}" if isinstance(result.deals, range) else f"deck {place + 1}"


def decimals(result: Result) -> int:
    """How many to show in a percentage: one more where wins are rare."""
    return 1 if max((score.win_rate for score in result.scores.values()), default=1) >= 0.1 else 2


def table_rows(result: Result) -> Iterator[Entry | GroupScore]:
    """Every agent, and each group after its members."""
    groups = {group.members[-1]: group for group in result.groups}
    for entry in result.entries:
        yield entry
        if entry.name in groups:
            yield groups[entry.name]


def chart_rows(result: Result) -> list[Score | GroupScore]:
    """In the table's order, with each group in place of its members."""
    group_of = {member: group for group in result.groups for member in group.members}
    names = [entry.name for entry in result.finished if not entry.is_oracle]
    scores = [group_of.get(name) or result.scores[name] for name in names]
    return [score for name, score in zip(names, scores, strict=True) if name == runs_in(score)[0]]


def stacked_names(result: Result) -> list[str]:
    """Those of a chart's rows whose losses are known."""
    return [row.name for row in chart_rows(result) if row.name in losing.names_with_losses(result)]


def runs_in(score: Score | GroupScore) -> list[str]:
    return score.members if isinstance(score, GroupScore) else [score.name]


def result_terminal(result: Result, why: bool) -> Group:
    return for_terminal(tables_of(result, why))


def plain_text(table: TextTable) -> str:
    """As a pipe gets it, but with a rule that any encoding has."""
    console = Console(width=PIPE_WIDTH, file=io.StringIO(), color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(for_terminal([table]))
    return "\n".join(line.rstrip() for line in captured.get().splitlines()).replace("─", "-")


def for_terminal(tables: list[TextTable]) -> Group:
    parts: list[RenderableType] = []
    for table in tables:
        notes = (Text(note, "dim") for note in table.notes)
        parts += [Text(), Text(table.title, "bold"), _Fitted(table), *notes]
    return Group(*parts[1:])


@dataclass
class _Fitted:
    """A table that gives up its spare columns before it folds any cell."""

    table: TextTable

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Table]:
        columns = dict(enumerate(zip(*self.table.cells, strict=True)))
        for place in self.table.spare:
            width = sum(max(map(cell_len, cells)) + _COLUMN_GAP for cells in columns.values())
            if width - _COLUMN_GAP > options.max_width:
                del columns[place]
        drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        header, *rows = zip(*columns.values(), strict=True)
        for index, cell in enumerate(header):
            drawn.add_column(Text(cell), justify="right" if index else "left", overflow="fold")
        for row in rows:
            drawn.add_row(*map(Text, row))
        yield drawn


def result_markdown(result: Result, why: bool) -> str:
    return "\n".join(map(markdown_of, tables_of(result, why)))


def markdown_of(table: TextTable) -> str:
    header, *rows = ([_MARKDOWN_SIGNS.sub(r"\\\1", cell) for cell in row] for row in table.cells)
    rule = ["---"] + ["--:"] * (len(header) - 1)
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    notes = " ".join(_MARKDOWN_SIGNS.sub(r"\\\1", note) for note in table.notes)
    return "\n".join([table.title, "", *lines, "", notes]).rstrip() + "\n"


def html_table(table: TextTable) -> str:
    """For a notebook. The classes keep MathJax from reading `$` as a formula."""
    header, *rows = table.cells
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(table.title)}</b></p>'
        f"<table><thead>{_html_row('th', header)}</thead>"
        f"<tbody>{''.join(_html_row('td', row) for row in rows)}</tbody></table>"
        f"<p>{html.escape(' '.join(table.notes))}</p></div>"
    )


def tables_of(result: Result, why: bool) -> list[TextTable]:
    return [comparison_table(result), _loss_table(result)] if why else [comparison_table(result)]


def _loss_table(result: Result) -> TextTable:
    names, digits = losing.names_with_losses(result), decimals(result)
    lost, by_kind, by_pass = losing.shares_lost(result, names)
    columns = [["agent", *(_row_name(result, name) for name in names)]]
    for heading, shares in ({"lost": lost} | by_kind | by_pass).items():
        columns.append([heading, *(_points(share, digits) for share in shares)])
    cells = [list(row) for row in zip(*columns, strict=True)]
    return TextTable(losing.TITLE, cells, [*map(printable, losing.notes(result, [*by_kind]))])


def _row_name(result: Result, name: str) -> str:
    return printable(name if name in result.scores else _group_name(result[name]))


def _group_name(group: GroupScore) -> str:
    return f"{group.name} (mean of {len(group.members)})"


def _html_row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"


def comparison_table(result: Result) -> TextTable:
    """It has only the columns that some row fills."""
    scores = [
        (_group_name(row), row)
        if isinstance(row, GroupScore)
        else (row.name, result.scores.get(row.name) or row.state)
        for row in table_rows(result)
    ]
    columns = [["agent", *(printable(name) for name, _ in scores)]]
    turns = {}
    for column in _COLUMNS:
        cells = [_cell(column, score, decimals(result)) for _, score in scores]
        if any(cells):
            turns[column.turn_to_go] = len(columns)
            columns.append([column.heading, *cells])
    rows = [list(row) for row in zip(*columns, strict=True)]
    spare = [turns[turn] for turn in sorted(turns) if turn]
    return TextTable(title(result), rows, _notes(result), spare)


def _cell(column: _Column, score: Score | GroupScore | str, digits: int) -> str:
    if isinstance(score, str):
        return score if column is _COLUMNS[0] else ""
    figure = getattr(score, column.figure)
    return "" if figure is None else column.text(figure, digits)


def _lead_interval(ends: Interval, digits: int) -> str:
    """With more digits where rounding would hide the side of 0 that an end is on."""
    enough = (n for n in range(digits, _MOST_DIGITS) if all(round(100 * end, n) for end in ends))
    return _interval(ends, next(enough, digits))


def _p_text(p: float) -> str:
    """With more digits where rounding would hide the side of 0.05 that it is on."""
    if p < _SMALLEST_P:
        return f"<{_SMALLEST_P:.0e}"
    texts = (f"{p:.{n}g}" for n in range(2, _MOST_DIGITS + 1))
    return next(text for text in texts if (float(text) < SIGNIFICANCE) == (p < SIGNIFICANCE))


def _interval(ends: Interval, digits: int) -> str:
    return ", ".join(_points(end, digits) for end in ends)


def _points(share: float, digits: int) -> str:
    return f"{100 * share:.{digits}f}"


def _notes(result: Result) -> list[str]:
    notes = _comparison_notes(result)
    if not splits_are_apart(result.rules):
        notes.append(SHARED_GAMES)
    if result.has_forfeits:
        notes.append("Forfeits are games lost by an illegal move.")
    if any(score.unread is not None for score in result.scores.values()):
        notes.append("Unread counts those of them in which no move could be read from the answer.")
    if result.has_regret:
        notes.append("Regret is the points of win rate given away against the best fair play.")
        players = (entry for entry in result.finished if not entry.is_oracle)
        if lacking := [
            e.name for e in players if not (e.games.has_every_move or e.games.has_regret)
        ]:
            notes.append(f"The result has no moves of {', '.join(lacking)} to give regret.")
    if result.oracle:
        unknown = counted(result[result.oracle.name].unknown, "deal")
        notes.append(
            f"The ceiling is {result.oracle.name}, which sees the stock; {unknown} unknown."
        )
    notes += [
        f"{group.name} has a standard deviation of {100 * group.standard_deviation:.2f} points "
        f"between runs, from {group.lowest:.2%} to {group.highest:.2%}."
        for group in result.groups
    ]
    return [printable(note) for note in (*notes, *unfinished_notes(result))]


def unfinished_notes(result: Result) -> list[str]:
    return [
        f"{name} failed: {error}" if result.entry(name).error else f"{name} was {error}."
        for name, error in result.errors.items()
    ]


def _comparison_notes(result: Result) -> list[str]:
    agents = sum(score.versus_baseline is not None for score in result.scores.values())
    groups = sum(group.versus_baseline is not None for group in result.groups)
    if not agents + groups:
        return []
    runs = result.baseline_runs
    differences = "Differences are in points, on the same deals, with an interval and"
    both_lucks = "count the luck of both runs and deals"
    if len(runs) > 1:
        return [
            f"The base is {result.baseline}, the mean of {len(runs)} runs. "
            f"{differences} a p that {both_lucks}{_corrected(agents + groups)}."
        ]
    notes = [f"The base is {runs[0]}. {differences} an exact McNemar p{_corrected(agents)}."]
    if groups:
        notes.append(f"A group's interval and p {both_lucks}{_corrected(groups)}.")
    return notes


def _corrected(count: int) -> str:
    return f", both corrected for {count} comparisons (Bonferroni)" if count > 1 else ""
