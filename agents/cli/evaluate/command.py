"""From the options of `pyramid evaluate` to its result."""

from pyramid_env._support.checks import check_choice

from ..._support.printable import printable
from ...evaluation.forms import RESULT
from ...evaluation.growing import Steps, grow
from ...evaluation.planning import plan_new
from ...evaluation.results import Result
from .. import AGENT_FAILED
from ..console import report
from ..reporter import grow_and_report, options_of
from .flags import Arguments
from .reporting import differences, mistakes
from .stored import plan_from_stored


def run(args: Arguments) -> int:
    result = grow_and_report(args, RESULT, lambda: _plan(args))
    tell = report if args.is_quiet else lambda line: print(printable(line))
    for line in (*differences(result, args.pair), *mistakes(result, args.mistakes)):
        tell(line)
    if args.html and not args.html.is_stdout:
        tell(f"The page is in {args.html}")
    if args.agents is None and not args.load and result.memory:
        report("For the slower planner too: --agents greedy,taught,planner,oracle --jobs -1")
    return AGENT_FAILED if result.partial else 0


def _plan(args: Arguments) -> tuple[Result, Steps[Result]]:
    options = options_of(args, regret=args.regret or None, max_nodes=args.max_nodes)
    if args.load:
        plan = plan_from_stored(args, options)
    else:
        deals = args.decks_to_play(args.rules) or args.offsets
        split, memory = args.split or "test", not args.no_memory
        plan = plan_new(args.agents, args.rules, deals, split, memory, args.baseline, options)
    for name in args.pair:
        check_choice("each name in --differ", name, [each.name for each in plan.result.entries])
    return plan.result, grow(plan)
