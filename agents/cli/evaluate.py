"""`pyramid evaluate`."""

import contextlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tyro

from pyramid_env import SPLITS, Rules, split_deals

from .._support.text import printable
from . import AGENT_FAILED
from .arguments import Preset, Split, parse, parse_deals
from .console import check_outputs, progress, report, show, write_output

if TYPE_CHECKING:
    from ..evaluation.results import Result

_MOST_DEALS_LISTED = 200
_ONLY_FOR_PLAYING = ("rules", "deals", "split", "seed", "max_nodes", "no_memory")


@dataclass(frozen=True)
class Arguments:
    """Compare agents on the same deals. An output's path may be - for standard output."""

    agents: str | None = None
    """Joined by commas: random, greedy, guide, dqn, ppo, value, ppo-mlp, ppo-cards, taught,
    planner, planner@EFFORT, oracle, a run folder or checkpoint, file.py:Name, module:Name,
    file.py:Name@weights.pt, sb3:model.zip or sb3+skip:model.zip. name=spec names one, and
    name=runs/ppo-* or name=file.py:Name@weights/*.pt groups several. By default, all that ship but
    the planner."""
    rules: Preset = "standard"
    deals: str = "10000"
    """N for the first N deals of the split, or A:B for offsets A to B-1."""
    split: Split = "test"
    """Tune on validation deals, and keep test deals for reports."""
    baseline: str | None = None
    """The agent or group that the others are compared with; by default greedy, or else the first
    agent."""
    seed: int = 0
    """For agents that play at random."""
    jobs: int = 1
    """Worker processes; -1 for every core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, in place of --jobs."""
    batch_size: int | None = None
    """Deals played at once. It does not change the result."""
    max_nodes: int | None = None
    """The oracle's limit for each deal. Deals that reach it count as unknown."""
    no_memory: bool = False
    """Leave the memory keys out of observations. By default, only agents that need none play."""
    load: tyro.conf.UseAppendAction[tuple[Path, ...]] = ()
    """Report on a result that --json wrote, without playing it again. Repeat it to merge several.
    Any --agents are played on the same deals, and added."""
    json: str | None = None
    """Write the whole result here."""
    csv: str | None = None
    """Write a row for each deal here."""
    markdown: str | None = None
    """Write the table here."""
    chart: str | None = None
    """Write a chart here. Its suffix picks PNG, PDF or SVG."""
    differ: str | None = None
    """Two agents' names, joined by a comma: list the deals that just one of them won."""
    mistakes: int = 0
    """For each agent, say in hindsight how it lost this many winnable deals, with the odds."""


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "evaluate", arguments)
    quiet = check_outputs(args.json, args.csv, args.markdown, args.chart)
    if args.mistakes < 0:
        raise ValueError(f"--mistakes must be 0 or more, not {args.mistakes}")
    if args.differ is not None and args.differ.count(",") != 1:
        raise ValueError(f"--differ takes two names joined by a comma, not {args.differ!r}")
    if args.load and args.mistakes:
        raise ValueError("--load does not play its agents again, so it takes no --mistakes")
    for name in _ONLY_FOR_PLAYING if args.load and args.agents is None else ():
        if getattr(args, name) != getattr(Arguments, name):
            raise ValueError(f"--load plays nothing, so it takes no --{name.replace('_', '-')}")
    if args.chart is not None:
        from .._support.figures import figure_format

        figure_format(args.chart)

    from ..evaluation.reports import terminal_table

    result = _result(args, _options_among(arguments))
    if not quiet:
        show(terminal_table(result))
    _write_outputs(result, args)
    tell = report if quiet else lambda line: print(printable(line))
    with contextlib.redirect_stdout(sys.stderr):
        mistakes = _mistakes(result, args.mistakes)
    for line in (*_differences(result, args.differ), *mistakes):
        tell(line)
    if args.agents is None and not args.load and result.memory:
        report("For the slower planner too: --agents greedy,value,planner,oracle --jobs -1")
    for name, error in result.errors.items():
        report(f"error: {name} failed: {error}")
    return AGENT_FAILED if result.errors else 0


def _options_among(arguments: list[str]) -> set[str]:
    """The options that were typed. Beside --load, a default that was typed means something."""
    return {word[2:].partition("=")[0].replace("-", "_") for word in arguments if word[:2] == "--"}


def _result(args: Arguments, typed: set[str]) -> "Result":
    from ..evaluation.evaluate import add_agents, evaluate

    stored = _load(args, typed) if args.load else None
    if stored and args.agents is None:
        return stored.against(args.baseline) if args.baseline else stored
    # What an agent prints must not end up in a result on standard output.
    with progress() as show_progress, contextlib.redirect_stdout(sys.stderr):
        options: dict[str, Any] = {
            "baseline": args.baseline,
            "seed": stored.seed if stored and "seed" not in typed else args.seed,
            "jobs": args.jobs,
            "scheduler": args.scheduler,
            "batch_size": args.batch_size,
            "max_nodes": args.max_nodes,
            "on_progress": show_progress,
        }
        if stored:
            return add_agents(stored, args.agents or "", **options)
        deals, memory = parse_deals(args.deals), not args.no_memory
        return evaluate(args.agents, args.rules, deals, split=args.split, memory=memory, **options)


def _load(args: Arguments, typed: set[str]) -> "Result":
    """The stored results as one, if they agree with each other and with the options."""
    from ..evaluation.merging import merge_results, mismatch
    from ..evaluation.result_file import load_result

    first, *others = map(load_result, args.load)
    for path, other in zip(args.load[1:], others, strict=True):
        if cause := mismatch(first, other.rules, other.deals, other.memory):
            raise ValueError(f"{path} cannot join {args.load[0]}, which {cause}")
    rules = Rules.preset(args.rules) if "rules" in typed else first.rules
    deals = _deals_asked_for(args, typed, first.deals)
    if cause := mismatch(first, rules, deals, first.memory and not args.no_memory):
        raise ValueError(f"{args.load[0]} {cause}")
    return merge_results(first, *others)


def _deals_asked_for(args: Arguments, typed: set[str], stored: range) -> range:
    """Whichever of --split and --deals was left out is as it is stored."""
    if typed.isdisjoint({"split", "deals"}):
        return stored
    split = next(name for name, deals in SPLITS.items() if stored.start in deals)
    offset = stored.start - SPLITS[split].start
    offsets = parse_deals(args.deals) if "deals" in typed else range(offset, offset + len(stored))
    return split_deals(args.split if "split" in typed else split, offsets)


def _write_outputs(result: "Result", args: Arguments) -> None:
    from ..evaluation.reports import markdown, per_deal_csv
    from ..evaluation.result_file import result_json

    for path, form in (
        (args.json, result_json),
        (args.csv, per_deal_csv),
        (args.markdown, markdown),
    ):
        if path is not None:
            write_output(path, form(result))
    if args.chart is not None:
        from .._support.figures import figure_bytes, figure_format
        from ..evaluation.charts import chart_figure

        write_output(args.chart, figure_bytes(chart_figure(result), figure_format(args.chart)))


def _differences(result: "Result", pair: str | None) -> list[str]:
    if pair is None:
        return []
    names = [name.strip() for name in pair.split(",")]
    lines = []
    for name, other in (names, names[::-1]):
        deals = result.won_only_by(name, other)
        listed = " ".join(map(str, deals[:_MOST_DEALS_LISTED]))
        more = " ... (--csv has them all)" if len(deals) > _MOST_DEALS_LISTED else ""
        lines.append(f"Won by {name} and not {other} ({len(deals):,}): {listed}{more}")
    return lines


def _mistakes(result: "Result", count: int) -> list[str]:
    from ..evaluation.hindsight import first_mistakes
    from ..play.memory import WithoutMemory
    from ..registry import load_agent

    lines = []
    for entry in result.finished if count else ():
        if entry.spec and not entry.is_oracle:
            agent = load_agent(entry.spec, result.rules, result.seed)
            agent = agent if result.memory else WithoutMemory(agent)
            for deal, mistake in first_mistakes(agent, result, entry.name, count):
                lines.append(f"{entry.name}, deal {deal}. {mistake}")
    return lines
