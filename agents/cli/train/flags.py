"""The options of `pyramid train`, which depend on the learner."""

from dataclasses import dataclass, make_dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from ...evaluation.suite.protocol import GAMES
from ...learning.config import CONFIGS, DEFAULT_ALGO, Config, is_own
from ...learning.runs.folder import Run
from ...learning.runs.groups import runs_in_folder
from ...learning.runs.starting import new_config
from ..arguments import Maybe, OptionalPreset, Output, parse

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
    """Go on with the run or the runs in --out. --steps may lengthen them."""
    seeds: Maybe[int] = None
    """Train this many runs, from --seed up, in folders such as seed0 within --out."""
    suite: bool = False
    """Train on each game of `pyramid suite`, in folders such as mini/seed0 within --out."""
    jobs: int = 1
    """How many of those runs train at once; -1 for every core."""
    scheduler: Maybe[str] = None
    """The address of a Dask scheduler, in place of --jobs. Its workers must share these files."""


@dataclass(frozen=True)
class _Network(Arguments):
    """The options that decide the others' defaults."""

    policy: str | None = None
    start_from: str | None = None
    rollouts: bool = False


def runs_within(folder: Path) -> list[Path]:
    """The runs that --seeds or --suite laid out in a folder."""
    by_game = (run for game in GAMES for run in runs_in_folder(folder / game))
    return [run for run in (*runs_in_folder(folder), *by_game) if run.is_dir()]


def parse_options(arguments: list[str]) -> tuple[Arguments, Config, str | None]:
    """Read which learner is meant, and then everything again with that learner's options.

    The last part is any network of the user's own that these very arguments name.
    """
    args, _ = parse(_Network, "train", arguments, return_unknown_args=True, add_help=False)
    if args.resume and args.out:
        defaults = Run(next(iter(runs_within(Path(args.out))), args.out)).read_config()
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
