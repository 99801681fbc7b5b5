"""Growing a result or a suite, and then writing its every output, even if it was cut short."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .._support.printable import command_line
from .._support.workers import Workers
from ..evaluation.forms import Forms
from ..evaluation.growing import Grown, Steps, follow
from ..evaluation.planning import Options
from ..evaluation.reports.tables import unfinished_notes
from ..evaluation.reports.why import names_with_losses
from ..evaluation.results import Result
from ..evaluation.saving import GrowingFile
from .console import progress, report, show
from .outputs import OutputPath, prints_diverted, write_all, write_output
from .result_options import ResultOptions


def options_of(args: ResultOptions, **more: Any) -> Options:
    workers = Workers(args.jobs, args.scheduler, args.timeout)
    return Options(workers, args.batch_size, args.seed, args.on_illegal, **more)


def grow_and_report(
    args: ResultOptions, forms: Forms, plan: Callable[[], tuple[Grown, Steps[Grown]]]
) -> Grown:
    """The plan is made once the file is ours, so what it loads from there is the latest."""
    path = None if args.json is None or args.json.is_stdout else args.json
    kept: list[Grown] = []
    with GrowingFile(path, forms.json, args.updates_in_place) as file:
        try:
            with progress() as show_progress, prints_diverted():
                kept.append(follow(*plan(), file, show_progress, kept.append))
            if args.why or args.html:
                _find_losses(kept[0])
        except BaseException:
            if kept:
                write_all(_writers(args, forms, file, kept[0], was_stopped=True))
            raise
        write_all(_writers(args, forms, file, kept[0], was_stopped=False))
    return kept[0]


def _results(grown: Any) -> dict[str, Result]:
    return {"": grown} if isinstance(grown, Result) else grown.results


def _find_losses(grown: Any) -> None:
    """Before any output is written, so that this shows progress and can be stopped."""
    work = [(each, name) for each in _results(grown).values() for name in names_with_losses(each)]
    with progress() as show_progress:
        for done, (result, name) in enumerate(work):
            show_progress(f"why {name} loses", done, len(work))
            result.losses(name)


def _writers(
    args: ResultOptions, forms: Forms, file: GrowingFile, grown: Any, was_stopped: bool
) -> Iterator[Callable[[], None]]:
    """The files go before the table, since standard output may be slow."""
    why = args.why and not was_stopped  # The search for losses would keep Ctrl-C waiting.

    def write(path: OutputPath, form: Any) -> None:
        if path is args.json and file.path:
            file.write(grown)
            if not why:
                return
        if path is args.html and was_stopped:
            report(f"{path} is not written, since the command was stopped")
        elif (
            path is not args.json and grown.partial and not grown.finished and Path(path).is_file()
        ):
            report(f"{path} is left as it was, since no agent finished")
        elif path is args.chart:
            from .._support.figures import figure_bytes, figure_format

            write_output(path, figure_bytes(form(grown, why), figure_format(path)))
        else:
            write_output(path, form(grown, why))

    for path, form in zip(args.outputs, forms, strict=False):
        if path is not None:
            yield functools.partial(write, path, form)
    if not args.is_quiet:
        yield lambda: show(forms.terminal(grown, why))
    yield lambda: _report_what_is_left(args, file, grown, was_stopped)


def _report_what_is_left(
    args: ResultOptions, file: GrowingFile, grown: Any, was_stopped: bool
) -> None:
    for game, result in _results(grown).items():
        for entry, note in zip(result._unfinished, unfinished_notes(result), strict=True):
            report(("error: " if entry.error else "") + (game and f"in {game}, ") + note)
    for earlier in file.aside:
        report(f"an earlier {args.json} is kept as {earlier.name} until this result is whole")
    if was_stopped and grown.partial and file.newest:
        report(f"to go on, give the same command with --load {command_line(file.newest)}")
