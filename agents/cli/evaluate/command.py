"""From the options of `pyramid evaluate` to its result."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyramid_env import Rules
from pyramid_env._support.checks import check_choice
from pyramid_env._support.errors import InputError

from ..._support.printable import printable
from .. import AGENT_FAILED
from ..arguments import parse
from ..console import progress, report
from ..games import parse_deals
from ..outputs import check_outputs, prints_diverted
from .flags import Arguments, check, decks_to_play, options_among
from .reporting import Reporter, differences, mistakes
from .stored import agents_to_add, goes_on, growing_file, load

if TYPE_CHECKING:
    from ...evaluation.results import Result


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "evaluate", arguments)
    quiet = check_outputs(*args.outputs)
    typed = options_among(arguments)
    check(args, typed)
    stored = load(args, typed) if args.load else None
    pair = _pair_to_compare(args, stored)
    growing = growing_file(args)
    with Reporter(args, quiet, stored, growing) as reporter:
        result = reporter.result = _play(args, typed, stored, growing, reporter.keep)
        if args.why or args.html:
            reporter.find_losses()
    tell = report if quiet else lambda line: print(printable(line))
    for line in (*differences(result, pair), *mistakes(result, args.mistakes)):
        tell(line)
    if args.html and not args.html.is_stdout:
        tell(f"The page is in {args.html}")
    if args.agents is None and not args.load and result.memory:
        report("For the slower planner too: --agents greedy,taught,planner,oracle --jobs -1")
    return AGENT_FAILED if result.partial else 0


def _pair_to_compare(args: Arguments, stored: "Result | None") -> list[str]:
    """The names in --differ, if they will be in the result."""
    from ...evaluation.evaluate import default_agents
    from ...evaluation.lineup import listed, settle_baseline

    if args.differ is None:
        return []
    pair = [name.strip() for name in args.differ.split(",")]
    if len(pair) != 2:
        raise InputError(f"--differ takes two names joined by a comma, not {args.differ!r}")
    entries = stored.entries if stored else []
    if not stored or args.agents is not None:
        defaults = default_agents(Rules.preset(args.rules or "standard"), not args.no_memory)
        wanted = list(listed(defaults if args.agents is None else args.agents))
        settle_baseline(wanted, args.baseline, entries)
        entries = [*entries, *(entry for entry, _ in wanted)]
    names = dict.fromkeys(entry.name for entry in entries)
    return [check_choice("each name in --differ", name, names) for name in pair]


def _play(
    args: Arguments,
    typed: set[str],
    stored: "Result | None",
    growing: Path | None,
    on_partial: Callable[["Result"], None],
) -> "Result":
    from ...evaluation.evaluate import add_agents, evaluate

    agents = agents_to_add(args, stored) if stored else args.agents
    if stored and not (agents or args.regret or (stored.partial and goes_on(args))):
        return stored.against(args.baseline) if args.baseline else stored
    with progress() as show_progress, prints_diverted():
        options: dict[str, Any] = {
            "rules": args.rules,
            "baseline": args.baseline,
            "jobs": args.jobs,
            "scheduler": args.scheduler,
            "batch_size": args.batch_size,
            "max_nodes": args.max_nodes,
            "on_progress": show_progress,
            "on_partial": on_partial,
            "out": growing,
        }
        # Beside a stored result, what was not typed is as it is there.
        for name in {"seed", "regret", "on_illegal"} & typed:
            options[name] = getattr(args, name)
        if stored:
            return add_agents(stored, agents or [], **options)
        deals = decks_to_play(args, args.rules) or parse_deals(args.deals)
        return evaluate(agents, deals=deals, split=args.split, memory=not args.no_memory, **options)
