"""What `pyramid evaluate` writes and says of a result."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...user_code import UserCodeError
from ..console import report, report_error, show
from ..outputs import OutputPath, prints_diverted, write_output
from .flags import Arguments

if TYPE_CHECKING:
    from ...evaluation.results import Result

_MOST_DEALS_LISTED = 200


def writers(
    result: "Result", args: Arguments, quiet: bool, may_replace: bool = True
) -> Iterator[Callable[[], None]]:
    """The files go before the table, since standard output may be slow."""
    from ...evaluation.reports.per_deal import per_deal_csv
    from ...evaluation.reports.tables import markdown, terminal_table
    from ...evaluation.result_file import result_json

    def writer(path: OutputPath, form: Any) -> Callable[[], None]:
        if not may_replace and Path(path).is_file():
            return lambda: report(f"{path} is left as it was, since no agent finished")
        return lambda: write_output(path, form(result))

    for path, form in (
        (args.json, result_json),
        (args.csv, per_deal_csv),
        (args.markdown, markdown),
        (args.chart, functools.partial(_chart, path=str(args.chart))),
    ):
        if path is not None:
            yield writer(path, form)
    if not quiet:
        yield lambda: show(terminal_table(result))
    yield lambda: _report_errors(result)


def _chart(result: "Result", path: str) -> bytes:
    from ..._support.figures import figure_bytes, figure_format
    from ...evaluation.reports.charts import chart_figure

    return figure_bytes(chart_figure(result), figure_format(path))


def _report_errors(result: "Result") -> None:
    for name, error in result.errors.items():
        report(f"error: {name} failed: {error}")


def differences(result: "Result", pair: list[str]) -> Iterator[str]:
    if not pair or result.errors.keys() & pair:
        return
    for name, other in (pair, pair[::-1]):
        if isinstance(result.deals, range):
            which, deals = "Won", result.won_only_by(name, other)
        else:
            which, deals = "Decks won", 1 + np.flatnonzero(result.won(name) & ~result.won(other))
        listed = " ".join(map(str, deals[:_MOST_DEALS_LISTED]))
        more = " ... (--csv has them all)" if len(deals) > _MOST_DEALS_LISTED else ""
        yield f"{which} by {name} and not {other} ({len(deals):,}): {listed}{more}"


def tell_mistakes(result: "Result", count: int, tell: Callable[[str], None], folder: Path) -> bool:
    """False if an agent failed as it played again. Specs are read from `folder`."""
    if not count:
        return True

    from ...evaluation.hindsight.costly_decisions import costliest_decisions
    from ...evaluation.hindsight.mistakes import first_mistakes
    from ...evaluation.reports.tables import deal_name
    from ...loading.registry import load_agent

    all_replayed, find = True, costliest_decisions if result.has_regret else first_mistakes
    for entry in result.finished:
        if entry.spec and not entry.is_oracle:
            try:
                with prints_diverted(), contextlib.chdir(folder):
                    agent = load_agent(entry.spec, result.rules, result.seed)
                    mistakes = find(agent, result, entry.name, count)
            except UserCodeError as error:
                report_error(error)
                mistakes, all_replayed = [], False
            for place, mistake in mistakes:
                tell(f"{entry.name}, {deal_name(result, place)}. {mistake}")
    return all_replayed
