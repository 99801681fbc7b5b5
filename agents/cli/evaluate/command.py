"""From the options of `pyramid evaluate` to its result."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyramid_env import Rules
from pyramid_env._support.checks import check_choice
from pyramid_env._support.errors import InputError

from ..._support.printable import printable
from .. import AGENT_FAILED
from ..arguments import options_among, parse
from ..console import progress, report
from ..games import parse_deals
from ..outputs import prints_diverted
from ..reporter import Forms, Reporter, later
from .flags import Arguments, check, decks_to_play
from .reporting import differences, mistakes
from .stored import agents_to_add, load

if TYPE_CHECKING:
    from ...evaluation.results import Result

_FORMS = Forms(
    json=later("result_file:result_json"),
    csv=later("reports.per_deal:per_deal_csv"),
    markdown=later("reports.tables:markdown"),
    figure=later("reports.charts:chart_figure"),
    html=later("page.writing:page_html"),
    terminal=later("reports.tables:terminal_table"),
)


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "evaluate", arguments)
    quiet, typed = args.check_paths(), options_among(arguments)
    check(args, typed)
    stored = load(args, typed) if args.load else None
    pair = _pair_to_compare(args, stored)
    only_reports = stored and not (args.agents or args.regret or (args.goes_on and stored.partial))
    growing = None if only_reports else args.growing_file()
    with Reporter(args, _FORMS, quiet, stored, growing) as reporter:
        if stored and only_reports:
            result = stored.against(args.baseline) if args.baseline else stored
        else:
            result = _play(args, typed, stored, growing, reporter.keep)
        reporter.keep(result)
        reporter.find_losses([result])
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

    with progress() as show_progress, prints_diverted():
        options: dict[str, Any] = {
            **args.for_playing(typed),
            "rules": args.rules,
            "baseline": args.baseline,
            "max_nodes": args.max_nodes,
            "on_progress": show_progress,
            "on_partial": on_partial,
            "out": growing,
        }
        if stored:
            return add_agents(stored, agents_to_add(args, stored), **options)
        deals = decks_to_play(args, args.rules) or parse_deals(args.deals)
        options |= {"split": args.split, "memory": not args.no_memory}
        return evaluate(args.agents, deals=deals, **options)
