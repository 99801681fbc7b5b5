"""Training one run, or handing several to `several`."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from pyramid_env._support.errors import InputError

from ..._support.printable import printable
from ...learning.config import Config
from ...learning.runs.folder import Run
from ..console import progress
from .flags import Arguments, parse_options, runs_within
from .summary import describe, print_comparison, print_curve, print_gap, report_how_to_resume


def main(arguments: list[str]) -> int:
    args, config, own = parse_options(arguments)
    if (
        args.seeds is not None
        or args.suite
        or (args.resume and args.out and runs_within(Path(args.out)))
    ):
        from .several import train_several

        flags = (word[2:].partition("=")[0] for word in arguments if word.startswith("--"))
        return train_several(args, config, own, {flag.replace("-", "_") for flag in flags})
    if args.jobs != 1 or args.scheduler:
        raise InputError("--jobs and --scheduler share out several runs; add --seeds or --suite")
    started: list[Path] = []
    try:
        folder = _train(args, config, own, started.append)
        print_curve(run := Run(folder))
        print_comparison(folder, config := run.read_config(), own)
        if config.has_gap:
            print_gap(run, config, own)
    except KeyboardInterrupt:
        for folder in started:
            if Run(folder).config_file.exists():
                report_how_to_resume(args.out or folder, policy=own)
        raise
    print(f"The run is in {printable(str(args.out or folder))}")
    return 0


def _train(
    args: Arguments, config: Config, own: str | None, on_start: Callable[[Path], None]
) -> Path:
    from ...learning.training import train

    options = {option.name: getattr(config, option.name) for option in fields(config)}
    if config.own_class and not own:
        del options["policy"]  # It came from a run's files, which must not choose code to run.
    if args.rules is not None:
        options["rules"] = args.rules
    with progress() as show_progress:
        return train(
            args.algo,
            out=args.out,
            resume=args.resume,
            on_start=on_start,
            on_screening=lambda done, total: show_progress(
                f"screening: {done:,} deals solved", done, total
            ),
            on_progress=lambda done: show_progress(
                describe(config.algo, done), done.steps, config.steps
            ),
            **options,
        )
