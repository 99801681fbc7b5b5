"""A result as a terminal table, as Markdown and as CSV. In each, a name is only ever text."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from pyramid_env import STATUSES

from .._support.text import printable
from ..play.rollout import batches
from .results import GroupScore, Result, Score
from .statistics import Interval

_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKDOWN_SIGNS = re.compile(r"([\\`*_{}\[\]<>|~&!#$:@])")
_SMALLEST_P = 1e-9
_CSV_ROWS_AT_ONCE = 2**16


def title(result: Result) -> str:
    deals = result.deals
    return f"{result.rules.name} rules, {len(deals):,} deals ({deals[0]} to {deals[-1]})"


def terminal_table(result: Result) -> Group:
    """The comparison as a table that Rich can print."""
    header, *rows = _cells(result)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for index, heading in enumerate(header):
        table.add_column(Text(heading), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return Group(
        Text(title(result), "bold"), table, *(Text(note, "dim") for note in _notes(result))
    )


def markdown(result: Result) -> str:
    """The comparison as a Markdown table, with its title and notes."""
    header, *rows = ([_MARKDOWN_SIGNS.sub(r"\\\1", cell) for cell in row] for row in _cells(result))
    rule = ["---"] + ["--:"] * (len(header) - 1)
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    notes = " ".join(_MARKDOWN_SIGNS.sub(r"\\\1", note) for note in _notes(result))
    return "\n".join([title(result), "", *lines, "", notes]).rstrip() + "\n"


def per_deal_csv(result: Result) -> Iterator[str]:
    """One row for each deal, in pieces of bounded size."""
    header, columns = ["deal"], []
    for entry in result.finished:
        name = printable(entry.name)
        name = "'" + name if name.lstrip().startswith(_FORMULA_STARTS) else name
        header += [name] if entry.is_oracle else [f"{name} won", f"{name} cards"]
        columns.append((entry.is_oracle, result.won(entry.name), result.outcomes(entry.name)))
    yield _csv_text([header], csv.QUOTE_ALL)  # Quoted, for spreadsheets that split on semicolons.
    for part in batches(range(len(result.deals)), _CSV_ROWS_AT_ONCE):
        rows = slice(part.start, part.stop)
        values: list[Any] = [result.deals[rows]]
        for is_oracle, won, outcomes in columns:
            if is_oracle:
                values.append([STATUSES[verdict] for verdict in outcomes[rows].tolist()])
            else:
                values += [won[rows].astype(int).tolist(), outcomes[rows].tolist()]
        yield _csv_text(zip(*values, strict=True), csv.QUOTE_MINIMAL)


def _csv_text(rows: Any, quoting: Any) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cells(result: Result) -> list[list[str]]:
    """The header and the rows, without the columns that no row fills."""
    header = ["agent", "win %", "95% CI", "cards", "% of ceiling", "vs base", "95% CI", "p"]
    best = max((score.win_rate for score in result.scores.values()), default=1)
    digits = 1 if best >= 0.1 else 2
    groups = {group.members[-1]: group for group in result.groups}
    rows = []
    for entry in result.entries:
        score = result.scores.get(entry.name)
        rows.append(_score_cells(score, digits) if score else [entry.name, "failed"])
        if entry.name in groups:
            rows.append(_group_cells(groups[entry.name], digits))
    rows = [[printable(cell) for cell in row] + [""] * (len(header) - len(row)) for row in rows]
    filled = [index for index in range(len(header)) if any(row[index] for row in rows)]
    return [[row[index] for index in filled] for row in (header, *rows)]


def _score_cells(score: Score, digits: int) -> list[str]:
    cells = [
        score.name,
        f"{100 * score.win_rate:.{digits}f}",
        _interval(score.ci95, digits),
        "" if score.mean_cards_cleared is None else f"{score.mean_cards_cleared:.1f}",
        "" if score.share_of_winnable is None else f"{100 * score.share_of_winnable:.1f}",
    ]
    if versus := score.versus_baseline:
        p = f"<{_SMALLEST_P:.0e}" if versus.p_holm < _SMALLEST_P else f"{versus.p_holm:.2g}"
        cells += [f"{100 * versus.difference:+.{digits}f}", _interval(versus.ci95, digits), p]
    return cells


def _group_cells(group: GroupScore, digits: int) -> list[str]:
    name = f"{group.name} (mean of {len(group.members)})"
    return [name, f"{100 * group.win_rate:.{digits}f}", _interval(group.ci95, digits)]


def _interval(interval: Interval, digits: int) -> str:
    return ", ".join(f"{100 * end:.{digits}f}" for end in interval)


def _notes(result: Result) -> list[str]:
    notes = []
    if count := sum(score.versus_baseline is not None for score in result.scores.values()):
        corrected = f", both corrected for {count} comparisons" if count > 1 else ""
        notes.append(
            f"The base is {result.baseline}. Differences are in points, on the same deals, "
            f"with an interval and an exact McNemar p{corrected}."
        )
    if result.oracle:
        unknown = result[result.oracle.name].unknown
        notes.append(
            f"The ceiling is {result.oracle.name}, which sees the stock; {unknown} deals unknown."
        )
    notes += [
        f"{group.name} has a standard deviation of {100 * group.standard_deviation:.2f} points "
        f"between runs, from {group.lowest:.2%} to {group.highest:.2%}."
        for group in result.groups
    ]
    notes += [f"{name} failed: {error}" for name, error in result.errors.items()]
    return [printable(note) for note in notes]
