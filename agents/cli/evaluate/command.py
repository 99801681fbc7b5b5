"""From the options of `pyramid evaluate` to its result."""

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
from ..outputs import check_outputs, prints_diverted, write_all
from .flags import Arguments, check, decks_to_play, options_among
from .reporting import differences, tell_mistakes, writers
from .stored import load

if TYPE_CHECKING:
    from ...evaluation.results import Result


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "evaluate", arguments)
    quiet = check_outputs(args.json, args.csv, args.markdown, args.chart)
    typed, folder = options_among(arguments), Path.cwd()
    check(args, typed)
    stored = load(args, typed) if args.load else None
    pair = _pair_to_compare(args, stored)
    if stored and args.agents is None:
        result = stored.against(args.baseline) if args.baseline else stored
        write_all(writers(result, args, quiet))
    else:
        result = _play(args, typed, stored, quiet)
    tell = report if quiet else lambda line: print(printable(line))
    for line in differences(result, pair):
        tell(line)
    all_replayed = tell_mistakes(result, args.mistakes, tell, folder)
    if args.agents is None and not args.load and result.memory:
        report("For the slower planner too: --agents greedy,taught,planner,oracle --jobs -1")
    return 0 if all_replayed and not result.partial else AGENT_FAILED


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


def _play(args: Arguments, typed: set[str], stored: "Result | None", quiet: bool) -> "Result":
    """Play, and write what was finished, even on the way out if the play is cut short."""
    from ...evaluation.evaluate import add_agents, evaluate

    result: Result | None = None

    def keep(so_far: "Result") -> None:
        nonlocal result
        result = so_far

    try:
        with progress() as show_progress, prints_diverted():
            options: dict[str, Any] = {
                "baseline": args.baseline,
                "seed": stored.seed if stored and "seed" not in typed else args.seed,
                "jobs": args.jobs,
                "scheduler": args.scheduler,
                "batch_size": args.batch_size,
                "max_nodes": args.max_nodes,
                "regret": args.regret or bool(stored and stored.has_regret),
                "on_illegal": None if stored and "on_illegal" not in typed else args.on_illegal,
                "on_progress": show_progress,
                "on_partial": keep,
            }
            if stored:
                result = add_agents(stored, args.agents or "", rules=args.rules, **options)
            else:
                options |= {"split": args.split, "memory": not args.no_memory}
                deals = decks_to_play(args, args.rules) or parse_deals(args.deals)
                result = evaluate(args.agents, args.rules, deals, **options)
        return result
    finally:
        if result is not None:
            is_new = len(result.finished) > len(stored.finished if stored else ())
            write_all(writers(result, args, quiet, may_replace=is_new or not result.partial))
