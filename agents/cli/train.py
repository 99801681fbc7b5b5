"""`pyramid train`."""

import functools
import shlex
from collections.abc import Callable
from dataclasses import dataclass, fields, make_dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from pyramid_env.search.effort import is_quick_to_search

from .._support.printable import printable
from ..learning.config import CONFIGS, DEFAULT_ALGO, Config, is_own
from ..learning.runs.folder import Run
from ..learning.runs.starting import new_config
from .arguments import Maybe, OptionalPreset, Output, parse
from .console import progress, report, show

_FINAL_DEALS = 10_000
_LONGEST_BAR = 50
_ALGO_OPTION = tyro.conf.arg(
    metavar=f"{{{','.join(CONFIGS)}}}", help_behavior_hint=f"(default: {DEFAULT_ALGO})"
)


@dataclass(frozen=True)
class Arguments:
    """Train an agent, and compare it with greedy on validation deals."""

    algo: Annotated[str | None, _ALGO_OPTION] = None
    """The learner. Add --help to see its own options."""
    rules: OptionalPreset = None
    out: Maybe[Output] = None
    """The run folder; by default a new one under runs/."""
    resume: bool = False
    """Go on with the run in --out. --steps may lengthen it."""


@dataclass(frozen=True)
class _Network(Arguments):
    """The options that decide the others' defaults."""

    policy: str | None = None
    start_from: str | None = None
    rollouts: bool = False


def main(arguments: list[str]) -> int:
    args, config, own = _parse(arguments)
    started: list[Path] = []
    try:
        folder = _train(args, config, own, started.append)
        _print_curve(Run(folder))
        _print_comparison(Run(folder), own)
    except KeyboardInterrupt:
        for folder in started:
            if Run(folder).config_file.exists():
                out = shlex.quote(str(args.out or folder))
                policy = f" --policy {shlex.quote(own)}" if own else ""
                report(f"to go on: pyramid train --resume --out {out}{policy}")
        raise
    print(f"The run is in {printable(str(args.out or folder))}")
    return 0


def _train(
    args: Arguments, config: Config, own: str | None, on_start: Callable[[Path], None]
) -> Path:
    from ..learning.training import train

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
                _describe(config, done), done.steps, config.steps
            ),
            **options,
        )


def _parse(arguments: list[str]) -> tuple[Arguments, Config, str | None]:
    """Read which learner is meant, and then everything again with that learner's options.

    The last part is any network of the user's own that these very arguments name.
    """
    args, _ = parse(_Network, "train", arguments, return_unknown_args=True, add_help=False)
    if args.resume and args.out:
        defaults = Run(args.out).read_config()
    else:
        given = {
            name: getattr(args, name) for name in ("rules", "policy", "start_from", "rollouts")
        }
        defaults = new_config(args.algo or DEFAULT_ALGO, {k: v for k, v in given.items() if v})
    both: Any = make_dataclass(
        "Both", [("run", tyro.conf.FlagCreatePairsOff[Arguments]), (defaults.algo, type(defaults))]
    )
    parsed = parse(
        tyro.conf.configure(tyro.conf.OmitArgPrefixes)(both),
        "train",
        arguments,
        flag_pairs=True,  # A stored run may have made either of a pair the default.
        default=both(Arguments(), defaults),
        description=Arguments.__doc__,
    )
    return parsed.run, getattr(parsed, defaults.algo), args.policy if is_own(args.policy) else None


def _print_curve(run: Run) -> None:
    from ..learning.runs.checkpoints import load_checkpoint

    points = load_checkpoint(run.latest).progress.validations
    best = max((point.win_rate for point in points), default=0) or 1
    print(f"{'steps':>12}   wins")
    for point in points:
        bar = "#" * round(_LONGEST_BAR * point.win_rate / best)
        print(f"{point.steps:12,} {point.win_rate:6.1%} {bar}".rstrip())
    print()


def _print_comparison(run: Run, own: str | None) -> None:
    from ..evaluation.evaluate import evaluate
    from ..evaluation.generalisation import Gap
    from ..evaluation.reports.tables import terminal_table

    config = run.read_config()
    play = functools.partial(evaluate, rules=config.rules, memory=config.memory)
    best, last = (f"{path.absolute()}@{own}" if own else path for path in (run.folder, run.latest))
    # Fresh validation deals, since the first ones picked the best weights.
    deals = range(config.validation_deals, config.validation_deals + _FINAL_DEALS)
    agents = {"greedy": "greedy", f"{config.algo} (this run)": best}
    regret = is_quick_to_search(config.rules)
    show(terminal_table(play(agents, deals=deals, split="validation", regret=regret)))
    if config.has_gap:  # Stopping at the best weights would hide some of the gap.
        agents = {"last": last, "oracle": "oracle"}
        trained = play(agents, deals=min(config.train_deals, _FINAL_DEALS), split="train")
        gap = Gap.between(trained, play(agents, deals=deals, split="validation"), "last")
        print(gap or "With no winnable deal, there is no gap to give.")


def _describe(config: Config, done: Any) -> str:
    wins = f", wins {done.validations[-1].win_rate:.1%}" if done.validations else ""
    return f"{config.algo}: {done.steps:,} steps{wins}"
