"""Writing every output of a result or a suite, even if its play was cut short."""

import functools
import os
import pkgutil
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from .console import progress, report, show
from .outputs import OutputPath, write_all, write_output
from .result_options import ResultOptions

if TYPE_CHECKING:
    from ..evaluation.results import Result

Form = Callable[[Any, bool], Any]  # From a result or a suite, and whether to say why agents lose.


class Forms(NamedTuple):
    """In the order of `ResultOptions.outputs`, and then the terminal's."""

    json: Form
    csv: Form
    markdown: Form
    figure: Form
    html: Form
    terminal: Form


class Reporter:
    """A context that writes what it was given to `keep`, on leaving."""

    def __init__(
        self, args: ResultOptions, forms: Forms, quiet: bool, stored: Any, growing: Path | None
    ) -> None:
        self._args, self._forms, self._quiet, self._growing = args, forms, quiet, growing
        self._stored, self._why, self._was_stopped = stored, False, False
        self._result: Any = None

    def keep(self, so_far: Any) -> None:
        self._result = so_far

    def find_losses(self, results: Sequence["Result"]) -> None:
        """Before any output is written, so that this shows progress and can be stopped."""
        from ..evaluation.reports.why import names_with_losses

        if self._args.why or self._args.html:
            work = [(result, name) for result in results for name in names_with_losses(result)]
            with progress() as show_progress:
                for done, (result, name) in enumerate(work):
                    show_progress(f"why {name} loses", done, len(work))
                    result.losses(name)
        self._why = self._args.why

    def __enter__(self) -> Self:
        return self

    def __exit__(self, stop: type[BaseException] | None, *_: object) -> None:
        self._was_stopped = stop is not None
        if self._result is not None:
            write_all(self._writers())

    def _writers(self) -> Iterator[Callable[[], None]]:
        """The files go before the table, since standard output may be slow."""
        for path, form in zip(self._args.outputs, self._forms, strict=False):
            if path is not None:
                yield functools.partial(self._write, path, form)
        if not self._quiet:
            yield lambda: show(self._forms.terminal(self._result, self._why))
        yield self._report_what_is_left

    def _write(self, path: OutputPath, form: Form) -> None:
        is_growing = path is self._args.json and self._growing is not None
        beside = self._growing if is_growing and self._growing != Path(path) else None
        if beside:
            is_kept = self._result.partial and (self._was_stopped or not self._has_news())
        else:
            is_kept = not is_growing and Path(path).is_file() and not self._has_news()
        if is_kept:
            report(f"{path} is left as it was, since this result is partial")
        else:
            write_output(path, self._content(path, form))
        has_games = self._was_stopped or any(len(entry.played) for entry in self._result.entries)
        if beside and not (is_kept and has_games):
            beside.unlink(missing_ok=True)

    def _content(self, path: OutputPath, form: Form) -> Any:
        if path is not self._args.chart:
            return form(self._result, self._why)
        from .._support.figures import figure_bytes, figure_format

        return figure_bytes(form(self._result, self._why), figure_format(path))

    def _has_news(self) -> bool:
        """Whether the result may take an earlier file's place."""
        only_reports = self._stored is not None and not (self._was_stopped or self._args.agents)
        finished_before = 0 if self._stored is None else len(self._stored.finished)
        result = self._result
        return not result.partial or only_reports or len(result.finished) > finished_before

    def _report_what_is_left(self) -> None:
        for name, error in self._result.errors.items():
            report(f"error: {name} failed: {error}")
        if self._was_stopped and self._result.partial and self._growing:
            saved = shlex.quote(os.path.relpath(self._growing))
            report(f"to go on, give the same command with --load {saved}")


def later(name: str) -> Form:
    """The form that a name within `evaluation` gives. Its libraries load only if it is used."""
    return lambda *given: pkgutil.resolve_name(f"pyramid_agents.evaluation.{name}")(*given)
