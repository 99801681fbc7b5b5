"""`pyramid train --seeds` and `--suite`."""

import shlex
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
from ...learning.runs.starting import new_config
from ...learning.sweep import lay_out, train_all
from .. import AGENT_FAILED
from ..console import many_progresses, report
from .flags import Arguments, runs_within
from .summary import print_comparison

_MOST_SEEDS = 1000


def train_several(args: Arguments, config: Config, own: str | None, typed: set[str]) -> int:
    """`typed` names the options that were given. The others may differ from game to game."""
    names = {each.name for each in fields(config)} & {
        *typed,
        *(n.removeprefix("no_") for n in typed),
    }
    options = {name: getattr(config, name) for name in names - {"seed", "rules"}}
    workers = Workers(args.jobs, args.scheduler)
    if args.resume and not args.out:
        raise InputError("resuming needs the runs' folder: give --out")
    configs = {} if args.resume else _configs(args, config, options)
    out = Path(args.out or Run.in_new_folder(config.algo).folder).absolute()
    if configs and (runs_within(out) or Run(out).config_file.exists()):
        raise InputError(f"{args.out} holds runs; add --resume, or choose another folder")
    lay_out({out / name: each for name, each in configs.items()})
    if not (folders := runs_within(out)):
        raise InputError(f"{args.out} holds no runs to resume")
    shown = printable(str(args.out or out.relative_to(Path.cwd())))
    try:
        errors = _train(
            folders, out, options if args.resume else {"policy": own} if own else {}, workers
        )
    except KeyboardInterrupt:
        policy = f" --policy {shlex.quote(own)}" if own else ""
        report(f"to go on: pyramid train --resume --out {shlex.quote(shown)}{policy}")
        raise
    for folder, error in errors.items():
        report(f"error: {folder.relative_to(out)} failed: {error}")
    for group in dict.fromkeys(folder.parent for folder in folders):
        if not any(folder.parent == group for folder in errors):
            print_comparison(group, Run(runs_within(group)[0]).read_config(), own)
    print(f"The runs are in {shown}")
    return AGENT_FAILED if errors else 0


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
                wins = f", wins {done.validations[-1].win_rate:.1%}" if done.validations else ""
                name = str(folder.relative_to(out))
                show_progress(name)(
                    f"{name}: {done.steps:,} steps{wins}", done.steps, totals[folder]
                )

        return train_all(folders, options, workers, look)
