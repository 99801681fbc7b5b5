"""`pyramid suite`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pyramid_env._support.errors import InputError

from .._support.files import write_atomically
from .._support.printable import printable
from . import AGENT_FAILED
from .arguments import Maybe, options_among, parse
from .console import progress
from .outputs import prints_diverted
from .reporter import Forms, Reporter, later
from .result_options import ResultOptions

if TYPE_CHECKING:
    from ..evaluation.suite.scoring import Suite

_FORMS = Forms(
    json=later("suite.suite_file:suite_json"),
    csv=later("suite.reports:suite_csv"),
    markdown=later("suite.reports:suite_markdown"),
    figure=later("suite.reports:suite_figure"),
    html=later("suite.reports:suite_html"),
    terminal=later("suite.reports:suite_terminal"),
)


@dataclass(frozen=True)
class Arguments(ResultOptions):
    """Give agents one score over mini, small, standard and one-pass: 0 is greedy, and 100 the best
    there is. An output's path may be - for standard output."""

    agents: Maybe[str] = None
    """As for evaluate, joined by commas. {rules} in a spec stands for each game's name, and a
    folder that train --suite made is a group in each game."""
    quick: bool = False
    """Play a tenth of the validation deals in place of the test deals. Tune with this."""


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "suite", arguments)
    quiet = args.check_paths()
    if not (args.agents or args.load):
        raise InputError("give --agents, as in --agents guide,mine=runs/all, or --load")

    from ..evaluation.suite.playing import new_suite, play_suite
    from ..evaluation.suite.suite_file import suite_json

    stored = _load(args.load, args.quick) if args.load else None
    growing = args.growing_file() if args.agents else None
    with Reporter(args, _FORMS, quiet, stored, growing) as reporter:

        def save(so_far: "Suite") -> None:
            reporter.keep(so_far)
            if growing:
                write_atomically(growing, suite_json(so_far))

        suite = stored or new_suite(args.quick)
        if args.agents:
            with progress() as show_progress, prints_diverted():
                options = args.for_playing(options_among(arguments))
                suite = play_suite(suite, args.agents, options, show_progress, save)
        reporter.keep(suite)
        reporter.find_losses(list(suite.results.values()))
    if args.html and not quiet:
        print(f"The page is in {printable(str(args.html))}")
    return AGENT_FAILED if suite.partial else 0


def _load(paths: tuple[Path, ...], quick: bool) -> "Suite":
    from ..evaluation.suite.suite_file import load_suite, merge_suites

    suite = merge_suites(*map(load_suite, paths))
    if quick and not suite.quick:
        raise InputError(f"{paths[0]} is of the test deals, so it takes no --quick")
    return suite
