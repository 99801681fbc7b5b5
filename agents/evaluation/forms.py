"""Every form that a result or a suite is written in, and the public functions that take either."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.console import Group

from .._support.files import PathLike, write_atomically
from .page.writing import page_html
from .reports.per_deal import result_csv
from .reports.tables import result_markdown, result_terminal
from .result_file import read_fields, read_result, result_json
from .results import Result
from .suite import reports
from .suite.scoring import Suite
from .suite.suite_file import KIND as SUITE_KIND
from .suite.suite_file import read_suite, suite_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Forms(NamedTuple):
    """Each takes a result or a suite, and whether to say why agents lose.

    The files come in the order of the commands' `ResultOptions.outputs`.
    """

    json: Callable[..., str]
    csv: Callable[[Any, bool], Iterator[str]]
    markdown: Callable[[Any, bool], str]
    figure: Callable[[Any, bool], Figure]
    html: Callable[[Any, bool], str]
    terminal: Callable[[Any, bool], Group]


def _result_figure(result: Result, why: bool) -> Figure:
    from .reports.charts import chart_figure  # Matplotlib is slow to load.

    return chart_figure(result, why)


RESULT = Forms(result_json, result_csv, result_markdown, _result_figure, page_html, result_terminal)
SUITE = Forms(
    suite_json,
    reports.suite_csv,
    reports.suite_markdown,
    reports.suite_figure,
    reports.suite_html,
    reports.suite_terminal,
)


def save_result(result: Result | Suite, path: PathLike, why: bool = False) -> None:
    """Write it as JSON, with its outcomes and moves. `why` adds the counts of `losses`."""
    write_atomically(path, _forms_of(result).json(result, why))


def load_result(path: PathLike) -> Any:  # A union would make callers narrow it each time.
    """The result or the suite that `save_result` or `--json` wrote, with its figures afresh."""
    fields = read_fields(path)
    is_suite = isinstance(fields, dict) and fields.get("kind") == SUITE_KIND
    return (read_suite if is_suite else read_result)(path, fields)


def save_html(result: Result | Suite, path: PathLike) -> None:
    """Write one web page, with replays. It needs no network and no server."""
    write_atomically(path, _forms_of(result).html(result, True))


def markdown(result: Result | Suite, why: bool = False) -> str:
    """The table as Markdown, with its title and notes. `why` adds where the agents lose."""
    return _forms_of(result).markdown(result, why)


def terminal_table(result: Result | Suite, why: bool = False) -> Group:
    """The table, for Rich to print. `why` adds where the agents lose."""
    return _forms_of(result).terminal(result, why)


def per_deal_csv(result: Result | Suite, why: bool = False) -> Iterator[str]:
    """One row for each deal, in pieces of bounded size. `why` adds each fatal move."""
    return _forms_of(result).csv(result, why)


def save_chart(result: Result | Suite, path: PathLike, why: bool = False) -> Figure:
    """Write the win rates or scores as PNG, PDF or SVG, by the path's suffix. Returns the figure.

    For a result, `why` adds stacked bars of where the agents lose.
    """
    from .._support.figures import figure_bytes, figure_format

    file_format, figure = figure_format(path), _forms_of(result).figure(result, why)
    write_atomically(path, figure_bytes(figure, file_format))
    return figure


def chart_png(result: Result | Suite) -> bytes:
    """The chart of `save_chart`, as a PNG."""
    from .._support.figures import figure_bytes

    return figure_bytes(_forms_of(result).figure(result, False), "png")


def _forms_of(result: Result | Suite) -> Forms:
    return SUITE if isinstance(result, Suite) else RESULT
