"""`pyramid suite`."""

from dataclasses import dataclass
from typing import Any

from pyramid_env._support.errors import InputError

from .._support.printable import printable
from . import AGENT_FAILED
from .arguments import Maybe, parse
from .result_options import ResultOptions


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
    args.check_paths()
    if not (args.agents or args.load):
        raise InputError("give --agents, as in --agents guide,mine=runs/all, or --load")

    from ..evaluation.forms import SUITE
    from ..evaluation.suite.playing import grow_suite, new_suite, plan_suite
    from ..evaluation.suite.suite_file import merge_suites, read_suite
    from .reporter import grow_and_report, options_of

    def plan() -> tuple[Any, Any]:
        suite = merge_suites(*map(read_suite, args.load)) if args.load else new_suite(args.quick)
        if args.quick and not suite.quick:
            raise InputError(f"{args.load[0]} is of the test deals, so it takes no --quick")
        suite, plans = (
            plan_suite(suite, args.agents, options_of(args)) if args.agents else (suite, {})
        )
        return suite, grow_suite(suite, plans)

    suite = grow_and_report(args, SUITE, plan)
    if args.html and not args.is_quiet:
        print(f"The page is in {printable(str(args.html))}")
    return AGENT_FAILED if suite.partial else 0
