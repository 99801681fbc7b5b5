"""What `pyramid evaluate` writes and says of a result."""

import functools
import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..console import progress, report, show
from ..outputs import OutputPath, write_all, write_output
from .flags import Arguments

if TYPE_CHECKING:
    from ...evaluation.results import Result

_MOST_DEALS_LISTED = 200


class Reporter:
    """A context that writes every output on leaving, even if the play was cut short."""

    def __init__(
        self, args: Arguments, quiet: bool, stored: "Result | None", growing: Path | None
    ) -> None:
        self.args, self.quiet, self.growing = args, quiet, growing
        self.result: Result | None = None
        self._stored, self._why = stored, False

    def keep(self, so_far: "Result") -> None:
        self.result = so_far

    def find_losses(self) -> None:
        """Before any output is written, so that this shows progress and can be stopped."""
        from ...evaluation.reports.why import names_with_losses

        assert self.result
        with progress() as show_progress:
            for done, name in enumerate(names := names_with_losses(self.result)):
                show_progress(f"why {name} loses", done, len(names))
                self.result.losses(name)
        self._why = self.args.why

    def __enter__(self) -> Self:
        return self

    def __exit__(self, stop: type[BaseException] | None, *_: object) -> None:
        if self.result is not None:
            write_all(self._writers(self.result, was_stopped=stop is not None))

    def _writers(self, result: "Result", was_stopped: bool) -> Iterator[Callable[[], None]]:
        """The files go before the table, since standard output may be slow."""
        from ...evaluation.reports.per_deal import per_deal_csv
        from ...evaluation.reports.tables import markdown, terminal_table
        from ...evaluation.result_file import result_json

        args = self.args
        finished_before = len(self._stored.finished if self._stored else ())
        only_reports = bool(self._stored) and not (was_stopped or args.agents)
        has_news = not result.partial or only_reports or len(result.finished) > finished_before
        forms: dict[OutputPath | None, Callable[[Result, bool], Any]] = {
            args.json: result_json,
            args.csv: per_deal_csv,
            args.markdown: markdown,
            args.chart: functools.partial(_chart, path=str(args.chart)),
            args.html: _page,
        }
        for path, form in forms.items():
            if path is None:
                continue
            if path is args.json and self.growing:
                is_kept = (
                    Path(path) != self.growing and result.partial and (was_stopped or not has_news)
                )
            else:
                is_kept = Path(path).is_file() and not has_news
            yield functools.partial(
                self._write, path, None if is_kept else form, result, was_stopped
            )
        if not self.quiet:
            yield lambda: show(terminal_table(result, self._why))
        yield lambda: _report_errors(result)
        if was_stopped and result.partial and self.growing:
            saved = shlex.quote(os.path.relpath(self.growing))
            yield lambda: report(f"to go on, give the same command with --load {saved}")

    def _write(self, path: OutputPath, form: Any, result: "Result", was_stopped: bool) -> None:
        if form is None:
            report(f"{path} is left as it was, since this result is partial")
        else:
            write_output(path, form(result, self._why))
        is_beside = path is self.args.json and self.growing != Path(path)
        has_games = any(len(entry.played) for entry in result.entries)
        if self.growing and is_beside and (form or not (was_stopped or has_games)):
            self.growing.unlink(missing_ok=True)


def _chart(result: "Result", why: bool, path: str) -> bytes:
    from ..._support.figures import figure_bytes, figure_format
    from ...evaluation.reports.charts import chart_figure

    return figure_bytes(chart_figure(result, why), figure_format(path))


def _page(result: "Result", why: bool) -> str:
    from ...evaluation.page.writing import page_html

    return page_html(result)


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


def mistakes(result: "Result", count: int) -> Iterator[str]:
    from ...evaluation.hindsight.costly_decisions import costliest_decisions
    from ...evaluation.hindsight.mistakes import first_mistakes
    from ...evaluation.reports.tables import deal_name

    for entry in result.finished if count else ():
        if entry.moves:
            find = costliest_decisions if entry.has_regret else first_mistakes
            for place, mistake in find(result, entry.name, count):
                yield f"{entry.name}, {deal_name(result, place)}. {mistake}"
        elif not entry.is_oracle:
            yield f"The result has no moves of {entry.name}."
