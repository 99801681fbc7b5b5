"""`pyramid train --seeds` and `--suite`."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from pyramid_env._support.checks import check_integer
from pyramid_env._support.errors import InputError

from ..._support.printable import printable
from ..._support.workers import Workers
from ...evaluation.suite.protocol import GAMES
from ...learning.config import Config
from ...learning.runs.folder import Run
from ...learning.runs.progress import Progress
from ...learning.runs.starting import first_network, new_config
from ...learning.sweep import lay_out, train_all
from ...user_code import UserSpec
from .. import AGENT_FAILED
from ..console import many_progresses, report
from .flags import Arguments, runs_within
from .summary import describe, print_comparison, report_how_to_resume

_MOST_SEEDS = 1000


def train_several(args: Arguments, config: Config, own: str | None, typed: set[str]) -> int:
    """`typed` names the options that were given. The others may differ from game to game."""
    names = {each.name for each in fields(config)} & {name.removeprefix("no_") for name in typed}
    options = {name: getattr(config, name) for name in names - {"seed", "rules"}}
    workers = Workers(args.jobs, args.scheduler)
    out = (
        _found(args, config, options, typed)
        if args.resume
        else _laid_out(args, config, options, own)
    )
    folders, shown = runs_within(out), printable(str(args.out or out.relative_to(Path.cwd())))
    if not args.resume:
        options = {"policy": own} if own else {}
    elif args.rules is not None:
        options["rules"] = args.rules
    try:
        errors = _train(folders, out, options | {"algo": args.algo}, workers)
    except KeyboardInterrupt:
        # A run that has not started again does not yet know of any new steps.
        steps, jobs = options.get("steps"), None if args.jobs == 1 else args.jobs
        report_how_to_resume(shown, policy=own, steps=steps, jobs=jobs, scheduler=args.scheduler)
        raise
    for folder, error in errors.items():
        report(f"error: {folder.relative_to(out)} failed: {error}")
    for group in dict.fromkeys(folder.parent for folder in folders):
        if not any(folder.parent == group for folder in errors):
            stored = Run(runs_within(group)[0]).read_config()
            print_comparison(group, stored, own, jobs=args.jobs, scheduler=args.scheduler)
    print(f"The runs are in {shown}")
    return AGENT_FAILED if errors else 0


def _laid_out(args: Arguments, config: Config, options: dict[str, Any], own: str | None) -> Path:
    """The folder of new runs. A refusal leaves none."""
    configs = _configs(args, config, options)
    first_network(next(iter(configs.values())), UserSpec.parse(own) if own else None)
    out = Path(args.out or Run.in_new_folder(config.algo).folder).absolute()
    if runs_within(out) or Run(out).config_file.exists():
        raise InputError(f"{args.out} holds runs; add --resume, or choose another folder")
    lay_out({out / name: each for name, each in configs.items()})
    return out


def _found(args: Arguments, config: Config, options: dict[str, Any], typed: set[str]) -> Path:
    """The folder of runs to resume."""
    if not (args.out and (folders := runs_within(out := Path(args.out).absolute()))):
        raise InputError("resuming needs a folder that holds the runs: give it as --out")
    if typed & {"seeds", "suite", "seed"} and {*folders} != {
        out / name for name in _configs(args, config, options)
    }:
        raise InputError(
            f"--resume goes on with the {len(folders)} runs in {args.out}, and no others"
        )
    return out


def _configs(args: Arguments, config: Config, options: dict[str, Any]) -> dict[Path, Config]:
    if args.suite and args.rules is not None:
        raise InputError("--suite has its own rules")
    count = check_integer("--seeds", 1 if args.seeds is None else args.seeds, 1, _MOST_SEEDS)
    games = {Path(game): game for game in GAMES} if args.suite else {Path(): config.rules.name}
    return {
        folder / f"seed{seed}": new_config(config.algo, options | {"rules": rules, "seed": seed})
        for folder, rules in games.items()
        for seed in range(config.seed, config.seed + count)
    }


def _train(
    folders: list[Path], out: Path, options: dict[str, Any], workers: Workers
) -> dict[Path, str]:
    totals = {each: options.get("steps") or Run(each).read_config().steps for each in folders}
    with many_progresses() as show_progress:

        def look(runs: dict[Path, Progress]) -> None:
            for folder, done in runs.items():
                name = str(folder.relative_to(out))
                show_progress(name)(describe(name, done), done.steps, totals[folder])

        return train_all(folders, options, workers, look)
