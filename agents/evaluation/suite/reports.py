"""A suite's scores as a table, a chart and a page. Each game's own reports come with them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import Group

from ..._support.printable import printable
from ...loading.given import what_it_is
from ..reports.per_deal import columns_of, csv_header, csv_rows
from ..reports.tables import TextTable, for_terminal, markdown_of, tables_of
from ..statistics import Interval
from .protocol import GAMES, VERSION

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .scoring import Contender, Suite, SuiteScore  # A suite shows itself with these.

_MEANING = (
    "In each game, 0 is greedy. 100 is no regret in mini and small, and the oracle's wins in the "
    "others. The score is their mean. Brackets hold 95% intervals, for the luck of deals and runs."
)


def title(suite: Suite) -> str:
    deals = "quick, on a tenth of the validation deals" if suite.quick else "test deals"
    return f"The suite, protocol {VERSION}, {deals}" + (", partial" if suite.partial else "")


def score_table(suite: Suite, stacked: bool = False) -> TextTable:
    """`stacked` is for a terminal: intervals go under their scores, and the givens into notes."""
    gap, rows, notes = "\n" if stacked else " ", [], [_MEANING]
    for each in suite.scores:
        contender = suite.contenders[each.name]
        cells = [_cell(each.score, each.ci95, gap)]
        cells += [_cell(each.scores.get(game), each.ci95s.get(game), gap) for game in GAMES]
        given, steps, runs = _given(contender), _steps(contender), _runs(each)
        more = [] if stacked else [runs, printable(given), steps]
        rows.append([printable(each.name), *cells, *more])
        if stacked and given:
            facts = {f"{each.name} was given": given, "Training steps": steps}
            facts["Runs in each game"] = "" if runs == "1" else runs
            notes.append(" ".join(f"{label}: {text}." for label, text in facts.items() if text))
    notes += [note for each in suite.scores for note in _reasons(each)]
    header = ["agent", "score", *GAMES, *([] if stacked else ["runs", "given", "training steps"])]
    return TextTable(title(suite), [header, *rows], [*map(printable, notes)])


def suite_terminal(suite: Suite, why: bool) -> Group:
    return for_terminal(
        [score_table(suite, stacked=True), *(_game_tables(suite, why) if why else ())]
    )


def suite_markdown(suite: Suite, why: bool) -> str:
    return "\n".join(map(markdown_of, [score_table(suite), *_game_tables(suite, why)]))


def suite_csv(suite: Suite, why: bool) -> Iterator[str]:
    """A row for each deal of each game. A column that a game lacks is empty there."""
    games = {game: dict(columns_of(result, why)) for game, result in suite.results.items()}
    headings = list(dict.fromkeys(heading for columns in games.values() for heading in columns))
    yield csv_header(["protocol", "game", *headings])
    for game, columns in games.items():
        labels = ([label] * len(columns["deal"]) for label in (str(VERSION), game))
        yield from csv_rows([*labels, *(columns.get(heading, ()) for heading in headings)])


def suite_figure(suite: Suite, why: bool) -> Figure:
    """A bar for each total, and a mark for each game."""
    from matplotlib.figure import Figure

    from ..._support import figures

    names = [figures.wrapped(each.name) for each in suite.scores]
    lines = max((name.count("\n") + 1 for name in names), default=1)
    height = 1.5 + len(names) * (lines + 1.25) * figures.INCHES_FOR_A_LINE
    figure = Figure(figsize=(figures.WIDTH_INCHES, height), layout="constrained")
    axes, legend = figure.subplots(), {}
    for row, each in enumerate(suite.scores):
        if each.score is not None and each.ci95:
            legend["score"] = axes.barh(row, each.score, height=0.7, color="lightgrey")
            axes.plot(each.ci95, [row, row], color="black", marker="|", linewidth=1)
    marks = {}
    for (offset, game), colour, marker in zip(
        enumerate(GAMES), figures.COLOURS, "os^D", strict=False
    ):
        scores = [each.scores.get(game, float("nan")) for each in suite.scores]
        rows = [row + 0.16 * (offset - 1.5) for row in range(len(names))]
        (marks[game],) = axes.plot(scores, rows, marker, color=colour, markersize=5)
    figures.add_legend(figure, [(artist, label) for label, artist in (legend | marks).items()])
    axes.set_yticks(range(len(names)), names, parse_math=False)
    totals = ["none" if each.score is None else f"{each.score:.1f}" for each in suite.scores]
    axes.secondary_yaxis("right").set_ticks(range(len(names)), totals)
    axes.invert_yaxis()
    axes.set_xlabel("points, where greedy has 0; the score has its 95% interval")
    figure.suptitle(title(suite), fontsize="medium")
    return figure


def suite_html(suite: Suite, why: bool) -> str:
    from ..page.figures import Bar
    from ..page.writing import Scoreboard, games_html

    bars = [
        Bar(each.name, each.score, _about(each, suite.contenders[each.name]), each.ci95)
        for each in suite.scores
        if each.score is not None
    ]
    reasons = [printable(note) for each in suite.scores for note in _reasons(each)]
    table = score_table(suite, stacked=True)._replace(notes=reasons)
    return games_html(suite.results, Scoreboard(bars, table))


def _about(score: SuiteScore, contender: Contender) -> str:
    facts = {"Training steps": _steps(contender), "Runs in each game": _runs(score)}
    words = (f"{label}: {text}." for label, text in facts.items() if text not in ("", "1"))
    return printable(" ".join([what_it_is(contender.spec, _given(contender)), *words]))


def _game_tables(suite: Suite, why: bool) -> list[TextTable]:
    return [table for result in suite.results.values() for table in tables_of(result, why)]


def _cell(score: float | None, ends: Interval | None, gap: str) -> str:
    if score is None or not ends:
        return "none"
    return f"{score:z.1f}" + f"{gap}({ends[0]:z.1f}, {ends[1]:z.1f})" * (ends[0] < ends[1])


def _reasons(score: SuiteScore) -> Iterator[str]:
    for reason in dict.fromkeys(score.reasons.values()):
        games = ", ".join(game for game, each in score.reasons.items() if each == reason)
        yield f"{score.name} has no score in {games}: {reason}."


def _given(contender: Contender) -> str:
    """What every game has, and then what only some have."""
    parts = {game: words.split(", ") for game, words in contender.given.items()}
    words = []
    for part in dict.fromkeys(part for each in parts.values() for part in each):
        games = [game for game, each in parts.items() if part in each]
        words.append(part if len(games) == len(parts) else f"{part} ({', '.join(games)})")
    return ", ".join(words)


def _runs(score: SuiteScore) -> str:
    """One count, or else each game's."""
    if len({*score.runs.values()}) == 1:
        return str(max(score.runs.values()))
    return ", ".join(f"{count} in {game}" for game, count in score.runs.items())


def _steps(contender: Contender) -> str:
    steps = sorted(count for runs in contender.training_steps.values() for count in runs)
    ends = (
        f"{count / 10**6:.3g}M" if count >= 10**5 else f"{count:,}"
        for count in steps[:1] + steps[-1:]
    )
    return " to ".join(dict.fromkeys(ends))
