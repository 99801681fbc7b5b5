"""Filling the page's templates."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jinja2

from pyramid_env import Rules

from ..._support.printable import printable
from ..._support.storage import installed_versions
from ..hindsight.losses import KINDS
from ..reports import why as losing
from ..reports.tables import TextTable, deals_in_words, tables_of, title, unfinished_notes
from ..results import Result
from . import figures, words
from .deals import deals_data
from .figures import Bar, Chart, table_of


class Scoreboard(NamedTuple):
    """What a suite's page has above its games. The table's notes say why any score is missing."""

    bars: list[Bar]
    table: TextTable


def page_html(result: Result, why: bool = True) -> str:
    """A page always says why agents lose."""
    return games_html({result.rules.name: result})


def games_html(results: Mapping[str, Result], scoreboard: Scoreboard | None = None) -> str:
    """A page that shows one of several games at a time, under a suite's scores."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["printable"] = printable
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.globals |= {"KINDS": KINDS, "KIND_NAMES": figures.KIND_NAMES}
    games = {name: _game(result) for name, result in results.items()}
    origins = [each.versions or r.versions for r in results.values() for each in r.entries]
    return templates.get_template("page.html").render(
        title=scoreboard.table.title if scoreboard else title(*results.values()),
        suite=scoreboard and _suite(scoreboard),
        games=games,
        data={name: deals_data(result, 1 / len(results)) for name, result in results.items()},
        version=installed_versions()["pyramid-env"],
        played_with=sorted({each["pyramid-env"] for each in origins if "pyramid-env" in each}),
    )


def _suite(scoreboard: Scoreboard) -> dict[str, Any]:
    bars = sorted(scoreboard.bars, key=lambda bar: -bar.value)
    header, *rows = scoreboard.table.cells
    return {
        "verdict": words.scores_in_words(bars),
        "chart": Chart(bars, 1, reaches=100),
        "table": [["Agent", "Score", *header[2:]], *rows],
        "problems": scoreboard.table.notes,
        "rules": words.game_in_words(Rules()),
    }


def _game(result: Result) -> dict[str, Any]:
    """What the templates show of one result."""
    comparison, losses = tables_of(result, why=True)
    problems = [*map(printable, unfinished_notes(result))]
    loss_columns = [*zip(*losses.cells, strict=True)]
    by_pass = [column for column in loss_columns if column[0].startswith("pass ")]
    return {
        "result": result,
        "title": comparison.title,
        "deals": deals_in_words(result),
        "verdict": words.result_in_words(result),
        "rules": words.game_in_words(result.rules),
        "problems": problems or ["The search for regret is unfinished."] * result.partial,
        "wins": figures.wins_chart(result),
        "regrets": figures.regret_chart(result),
        "losses": figures.loss_chart(result),
        "by_kind": table_of([column for column in loss_columns if column not in by_pass]),
        "by_pass": table_of(loss_columns[:2] + by_pass),
        "loss_notes": [*map(printable, losing.notes(result, []))],
        "comparison": figures.comparison_table(result, comparison.cells),
        "methods": [note for note in comparison.notes if note not in problems],
    }
