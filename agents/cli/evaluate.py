"""`pyramid evaluate`."""

import contextlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .._support.text import printable
from . import AGENT_FAILED
from .arguments import Preset, Split, parse, parse_deals
from .console import check_outputs, progress, report, show, write_output

if TYPE_CHECKING:
    from ..evaluation.results import Result

_MOST_DEALS_LISTED = 200
_ONLY_FOR_PLAYING = ("agents", "rules", "deals", "split", "seed", "max_nodes", "mistakes")


@dataclass(frozen=True)
class Arguments:
    """Compare agents on the same deals. An output's path may be - for standard output."""

    agents: str | None = None
    """Joined by commas: random, greedy, guide, dqn, ppo, value, planner, planner@EFFORT, oracle,
    a run folder or checkpoint, file.py:Name, module:Name, sb3:model.zip or sb3+skip:model.zip.
    name=spec names one, and name=runs/ppo-* groups several. By default, all that ship but the
    planner."""
    rules: Preset = "standard"
    deals: str = "10000"
    """N for the first N deals of the split, or A:B for offsets A to B-1."""
    split: Split = "test"
    """Tune on validation deals, and keep test deals for reports."""
    baseline: str | None = None
    """The agent that the others are compared with; by default greedy, or else the first."""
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
    load: Path | None = None
    """Report on a result that --json wrote, without playing."""
    json: str | None = None
    """Write the whole result here."""
    csv: str | None = None
    """Write a row for each deal here."""
    markdown: str | None = None
    """Write the table here."""
    chart: str | None = None
    """Write a PNG chart here."""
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
    for name in _ONLY_FOR_PLAYING if args.load else ():
        if getattr(args, name) != getattr(Arguments, name):
            raise ValueError(f"--load plays nothing, so it takes no --{name.replace('_', '-')}")

    from ..evaluation.reports import terminal_table

    result = _load(args.load, args.baseline) if args.load else _play(args)
    if not quiet:
        show(terminal_table(result))
    _write_outputs(result, args)
    tell = report if quiet else lambda line: print(printable(line))
    with contextlib.redirect_stdout(sys.stderr):
        mistakes = _mistakes(result, args.mistakes)
    for line in (*_differences(result, args.differ), *mistakes):
        tell(line)
    if args.agents is None and not args.load:
        report("For the slower planner too: --agents greedy,value,planner,oracle --jobs -1")
    for name, error in result.errors.items():
        report(f"error: {name} failed: {error}")
    return AGENT_FAILED if result.errors else 0


def _load(path: Path, baseline: str | None) -> "Result":
    from ..evaluation.result_file import load_result

    result = load_result(path)
    return result.against(baseline) if baseline else result


def _play(args: Arguments) -> "Result":
    from ..evaluation.evaluate import evaluate

    # What an agent prints must not end up in a result on standard output.
    with progress() as show_progress, contextlib.redirect_stdout(sys.stderr):
        return evaluate(
            args.agents,
            args.rules,
            parse_deals(args.deals),
            split=args.split,
            baseline=args.baseline,
            seed=args.seed,
            jobs=args.jobs,
            scheduler=args.scheduler,
            batch_size=args.batch_size,
            max_nodes=args.max_nodes,
            on_progress=show_progress,
        )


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
        from ..evaluation.charts import chart_png

        write_output(args.chart, chart_png(result))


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
    from ..registry import load_agent

    lines = []
    for entry in result.finished if count else ():
        if entry.spec and not entry.is_oracle:
            agent = load_agent(entry.spec, result.rules, result.seed)
            for deal, mistake in first_mistakes(agent, result, entry.name, count):
                lines.append(f"{entry.name}, deal {deal}. {mistake}")
    return lines
