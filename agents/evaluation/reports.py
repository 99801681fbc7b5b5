"""A result as a terminal table, Markdown, HTML and CSV. In each, a name is only ever text."""

import csv
import html
import io
import re
from collections.abc import Collection, Iterator
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from pyramid_env import STATUSES
from pyramid_env.deals import SHARED_GAMES, splits_are_apart

from .._support.text import printable
from ..play.rollout import batches
from .comparisons import Comparison
from .results import GroupScore, Result, Score
from .statistics import SIGNIFICANCE, Interval

REGRET_DECIMALS = 2
_LESSER_COLUMNS = (6, 7, 9)  # Cards, the ceiling, and the interval of a difference.
_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKDOWN_SIGNS = re.compile(r"([\\`*_{}\[\]<>|~&!#$:@])")
_SMALLEST_P = 1e-9
_MOST_DIGITS = 17
_CSV_ROWS_AT_ONCE = 2**16


def title(result: Result) -> str:
    deals = result.deals
    what = f"deals ({deals[0]} to {deals[-1]})" if isinstance(deals, range) else "given decks"
    words = f"{result.rules.name} rules, {len(deals):,} {what}"
    words += "" if result.memory else ", without memory"
    count = f"{len(result.finished)} of {len(result.entries)}"
    return f"{words}, partial: {count} agents finished" if result.partial else words


def deal_name(result: Result, place: int) -> str:
    """A deal by its number, or a deck by its place in the list, from 1."""
    return f"deal {result.deals[place]}" if isinstance(result.deals, range) else f"deck {place + 1}"


def decimals(result: Result) -> int:
    """How many to show in a percentage: one more where wins are rare."""
    return 1 if max((score.win_rate for score in result.scores.values()), default=1) >= 0.1 else 2


def terminal_table(result: Result) -> Group:
    """The comparison as a table that Rich can print."""
    # With regret or forfeits, all the columns would not fit in 80.
    too_many = (0, 2, 3)[result.has_regret + result.has_forfeits]
    header, *rows = _cells(result, left_out=_LESSER_COLUMNS[:too_many])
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


def html_table(result: Result) -> str:
    """The comparison for a notebook. The classes keep MathJax from reading `$` as a formula."""
    header, *rows = _cells(result)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(title(result))}</b></p>'
        f"<table><thead>{_html_row('th', header)}</thead>"
        f"<tbody>{''.join(_html_row('td', row) for row in rows)}</tbody></table>"
        f"<p>{html.escape(' '.join(_notes(result)))}</p></div>"
    )


def _html_row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"


def per_deal_csv(result: Result) -> Iterator[str]:
    """One row for each deal, in pieces of bounded size."""
    header, columns = ["deal" if isinstance(result.deals, range) else "deck"], []
    for entry in result.finished:
        name = printable(entry.name)
        name = "'" + name if name.lstrip().startswith(_FORMULA_STARTS) else name
        header += [name] if entry.is_oracle else [f"{name} won", f"{name} cards"]
        header += [] if entry.regrets is None else [f"{name} regret"]
        columns.append((entry, result.won(entry.name), result.outcomes(entry.name)))
    yield _csv_text([header], csv.QUOTE_ALL)  # Quoted, for spreadsheets that split on semicolons.
    for part in batches(range(len(result.deals)), _CSV_ROWS_AT_ONCE):
        rows = slice(part.start, part.stop)
        values: list[Any] = [result.deals[rows]]
        for entry, won, outcomes in columns:
            if entry.is_oracle:
                values.append([STATUSES[verdict] for verdict in outcomes[rows].tolist()])
            else:
                values += [won[rows].astype(int).tolist(), outcomes[rows].tolist()]
            if entry.regrets is not None:
                values.append(entry.regrets[rows].tolist())
        yield _csv_text(zip(*values, strict=True), csv.QUOTE_MINIMAL)


def _csv_text(rows: Any, quoting: Any) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cells(result: Result, left_out: Collection[int] = ()) -> list[list[str]]:
    """The header and the rows, without the columns that no row fills."""
    header = ["agent", "win %", "95% CI", "forfeits", "regret", "95% CI", "cards", "% of ceiling"]
    header += ["vs base", "95% CI", "p"]
    digits = decimals(result)
    groups = {group.members[-1]: group for group in result.groups}
    rows = []
    for entry in result.entries:
        score = result.scores.get(entry.name)
        rows.append([entry.name, *_figures(score, digits)] if score else [entry.name, "failed"])
        if group := groups.get(entry.name):
            rows.append([f"{group.name} (mean of {len(group.members)})", *_figures(group, digits)])
    rows = [[printable(cell) for cell in row] + [""] * (len(header) - len(row)) for row in rows]
    filled = [index for index in range(len(header)) if any(row[index] for row in rows)]
    filled = [index for index in filled if index not in left_out]
    return [[row[index] for index in filled] for row in (header, *rows)]


def _figures(score: Score | GroupScore, digits: int) -> list[str]:
    cells = [
        f"{100 * score.win_rate:.{digits}f}",
        _interval(score.ci95, digits),
        "" if score.forfeits is None else f"{score.forfeits:,.1f}".removesuffix(".0"),
        "" if score.regret is None else f"{100 * score.regret:.{REGRET_DECIMALS}f}",
        "" if score.regret_ci95 is None else _interval(score.regret_ci95, REGRET_DECIMALS),
        "" if score.mean_cards_cleared is None else f"{score.mean_cards_cleared:.1f}",
        "" if score.share_of_winnable is None else f"{100 * score.share_of_winnable:.1f}",
    ]
    versus = score.versus_baseline
    return cells + (_comparison_cells(versus, digits) if versus else [])


def _comparison_cells(versus: Comparison, digits: int) -> list[str]:
    """With more digits wherever rounding would hide the side of 0, or of 0.05, that one is on."""
    ends, p = [100 * end for end in versus.ci95], versus.p_bonferroni
    places = next(
        (n for n in range(digits, _MOST_DIGITS) if all(round(e, n) for e in ends)), digits
    )
    p_texts = (f"{p:.{n}g}" for n in range(2, _MOST_DIGITS + 1))
    p_text = next(text for text in p_texts if (float(text) < SIGNIFICANCE) == (p < SIGNIFICANCE))
    return [
        f"{100 * versus.difference:+.{digits}f}",
        _interval(versus.ci95, places),
        f"<{_SMALLEST_P:.0e}" if p < _SMALLEST_P else p_text,
    ]


def _interval(interval: Interval, digits: int) -> str:
    return ", ".join(f"{100 * end:.{digits}f}" for end in interval)


def _notes(result: Result) -> list[str]:
    notes = _comparison_notes(result)
    if not splits_are_apart(result.rules):
        notes.append(SHARED_GAMES)
    if result.has_forfeits:
        notes.append("Forfeits are games lost by an illegal move.")
    if result.has_regret:
        notes.append("Regret is the points of win rate given away against the best fair play.")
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
