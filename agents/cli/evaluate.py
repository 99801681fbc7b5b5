"""`pyramid evaluate`."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import tyro

from pyramid_env import SPLITS, Rules, read_decks, split_deals
from pyramid_env._support.checks import check_choice
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks

from .._support.text import printable
from ..user_code import UserCodeError
from . import AGENT_FAILED
from .arguments import (
    Maybe,
    OptionalPreset,
    Output,
    Split,
    StockTop,
    parse,
    parse_deals,
    read_cards_file,
)
from .console import progress, report, report_error, show
from .outputs import OutputPath, check_outputs, prints_diverted, write_all, write_output

if TYPE_CHECKING:
    from ..evaluation.results import Result

_MOST_DEALS_LISTED = 200
_ONLY_FOR_PLAYING = (
    "rules",
    "deals",
    "split",
    "decks",
    "seed",
    "max_nodes",
    "no_memory",
    "regret",
    "on_illegal",
)


@dataclass(frozen=True)
class Arguments:
    """Compare agents on the same deals. An output's path may be - for standard output."""

    agents: Maybe[str] = None
    """Joined by commas: random, greedy, guide, dqn, ppo, value, ppo-mlp, ppo-cards, taught,
    planner, planner@EFFORT, optimal, oracle, a run folder or checkpoint, file.py:Name,
    module:Name, file.py:Name@weights.pt, sb3:model.zip or sb3+skip:model.zip. name=spec names one,
    and name=runs/ppo-* or name=file.py:Name@weights/*.pt groups several. By default, all that ship
    but the planner and optimal."""
    rules: OptionalPreset = None
    deals: str = "10000"
    """N for the first N deals of the split, or A:B for offsets A to B-1."""
    split: Split = "test"
    """Tune on validation deals, and keep test deals for reports."""
    decks: Maybe[str] = None
    """A file of decks to play in place of numbered deals; or - for standard input."""
    stock_top: StockTop = "first"
    baseline: Maybe[str] = None
    """The agent or group that the others are compared with; by default greedy, or else the first
    agent or group."""
    seed: int = 0
    """For agents that play at random."""
    jobs: int = 1
    """Worker processes; -1 for every core."""
    scheduler: Maybe[str] = None
    """The address of a Dask scheduler, in place of --jobs."""
    batch_size: Maybe[int] = None
    """Deals played at once. It does not change the result."""
    max_nodes: Maybe[int] = None
    """The oracle's limit for each deal. Deals that reach it count as unknown."""
    no_memory: bool = False
    """Leave the memory keys out of observations. By default, only agents that need none play."""
    regret: bool = False
    """Also measure the win rate that each agent gives away against the best fair play. It is for
    small games, such as --rules mini or small."""
    on_illegal: Literal["fail", "lose"] = "fail"
    """An illegal move fails the agent; or it loses that game alone, and counts as a forfeit."""
    load: tyro.conf.UseAppendAction[tuple[Path, ...]] = ()
    """Report on a result that --json wrote, without playing it again. Repeat it to merge several.
    Any --agents are played on the same deals, and added."""
    json: Maybe[Output] = None
    """Write the whole result here."""
    csv: Maybe[Output] = None
    """Write a row for each deal here."""
    markdown: Maybe[Output] = None
    """Write the table here."""
    chart: Maybe[Output] = None
    """Write a chart here. Its suffix picks PNG, PDF or SVG."""
    differ: Maybe[str] = None
    """Two agents' names, joined by a comma: list the deals that just one of them won."""
    mistakes: int = 0
    """For each agent, say in hindsight how it lost this many winnable deals, with the odds. With
    --regret, name this many of its costliest decisions instead."""


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "evaluate", arguments)
    quiet = check_outputs(args.json, args.csv, args.markdown, args.chart)
    typed, folder = _options_among(arguments), Path.cwd()
    _check(args, typed)
    stored = _load(args, typed) if args.load else None
    pair = _pair_to_compare(args, stored)
    if stored and args.agents is None:
        result = stored.against(args.baseline) if args.baseline else stored
        write_all(_writers(result, args, quiet))
    else:
        result = _play(args, typed, stored, quiet)
    tell = report if quiet else lambda line: print(printable(line))
    for line in _differences(result, pair):
        tell(line)
    all_replayed = _tell_mistakes(result, args.mistakes, tell, folder)
    if args.agents is None and not args.load and result.memory:
        report("For the slower planner too: --agents greedy,taught,planner,oracle --jobs -1")
    return 0 if all_replayed and not result.partial else AGENT_FAILED


def _check(args: Arguments, typed: set[str]) -> None:
    check_outputs(args.csv, args.markdown, args.chart, inputs=args.load)  # --json may update one.
    if args.decks is not None:
        check_outputs(args.json, args.csv, args.markdown, args.chart, inputs=[args.decks])
        for option in sorted(typed & {"deals", "split"}):
            raise InputError(f"give --decks or --{option}, not both")
    if args.mistakes < 0:
        raise InputError(f"--mistakes must be 0 or more, not {args.mistakes}")
    if args.load and args.mistakes:
        raise InputError("--load does not play its agents again, so it takes no --mistakes")
    changed = [
        each for each in _ONLY_FOR_PLAYING if getattr(args, each) != getattr(Arguments, each)
    ]
    if changed and args.load and args.agents is None:
        raise InputError(f"--load plays nothing, so it takes no --{changed[0].replace('_', '-')}")
    if args.chart is not None:
        from .._support.figures import figure_format

        figure_format(args.chart)


def _read_decks(args: Arguments, rules: Rules | str | None) -> Decks | None:
    if args.decks is None:
        return None
    return tuple(read_cards_file(args.decks, lambda data: read_decks(data, args.stock_top, rules)))


def _options_among(arguments: list[str]) -> set[str]:
    """The options that were typed. Beside --load, a default that was typed means something."""
    return {word[2:].partition("=")[0].replace("-", "_") for word in arguments if word[:2] == "--"}


def _pair_to_compare(args: Arguments, stored: "Result | None") -> list[str]:
    """The names in --differ, if they will be in the result."""
    from ..evaluation.evaluate import default_agents
    from ..evaluation.lineup import listed, settle_baseline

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
    from ..evaluation.evaluate import add_agents, evaluate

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
                deals = _read_decks(args, args.rules) or parse_deals(args.deals)
                result = evaluate(args.agents, args.rules, deals, **options)
        return result
    finally:
        if result is not None:
            is_new = len(result.finished) > len(stored.finished if stored else ())
            write_all(_writers(result, args, quiet, may_replace=is_new or not result.partial))


def _load(args: Arguments, typed: set[str]) -> "Result":
    """The stored results as one, if they agree with each other and with the options."""
    from ..evaluation.merging import merge_results, mismatch
    from ..evaluation.result_file import load_result

    first, *others = map(load_result, args.load)
    for path, other in zip(args.load[1:], others, strict=True):
        if cause := mismatch(first, other.rules, other.deals, other.memory):
            raise InputError(f"{path} cannot join {args.load[0]}, which {cause}")
    rules = first.rules if args.rules is None else Rules.preset(args.rules)
    deals = _read_decks(args, rules) or _deals_asked_for(args, typed, first.deals)
    if cause := mismatch(first, rules, deals, first.memory and not args.no_memory):
        raise InputError(f"{args.load[0]} {cause}")
    return merge_results(first, *others)


def _deals_asked_for(args: Arguments, typed: set[str], stored: range | Decks) -> range | Decks:
    """Whichever of --split and --deals was left out is as it is stored."""
    if typed.isdisjoint({"split", "deals"}):
        return stored
    if not isinstance(stored, range):
        return split_deals(args.split, parse_deals(args.deals))
    split = next(name for name, deals in SPLITS.items() if stored.start in deals)
    offset = stored.start - SPLITS[split].start
    offsets = parse_deals(args.deals) if "deals" in typed else range(offset, offset + len(stored))
    return split_deals(args.split if "split" in typed else split, offsets)


def _writers(
    result: "Result", args: Arguments, quiet: bool, may_replace: bool = True
) -> Iterator[Callable[[], None]]:
    """The files go before the table, since standard output may be slow."""
    from ..evaluation.reports import markdown, per_deal_csv, terminal_table
    from ..evaluation.result_file import result_json

    def writer(path: OutputPath, form: Any) -> Callable[[], None]:
        if not may_replace and Path(path).is_file():
            return lambda: report(f"{path} is left as it was, since no agent finished")
        return lambda: write_output(path, form(result))

    for path, form in (
        (args.json, result_json),
        (args.csv, per_deal_csv),
        (args.markdown, markdown),
        (args.chart, functools.partial(_chart, path=str(args.chart))),
    ):
        if path is not None:
            yield writer(path, form)
    if not quiet:
        yield lambda: show(terminal_table(result))
    yield lambda: _report_errors(result)


def _chart(result: "Result", path: str) -> bytes:
    from .._support.figures import figure_bytes, figure_format
    from ..evaluation.charts import chart_figure

    return figure_bytes(chart_figure(result), figure_format(path))


def _report_errors(result: "Result") -> None:
    for name, error in result.errors.items():
        report(f"error: {name} failed: {error}")


def _differences(result: "Result", pair: list[str]) -> Iterator[str]:
    if not pair or result.errors.keys() & pair:
        return
    for name, other in (pair, pair[::-1]):
        if isinstance(result.deals, range):
            which, deals = "Won", result.won_only_by(name, other)
        else:
            which, deals = "Decks won", 1 + np.flatnonzero(result.won(name) & ~result.won(other))
        listed = " ".join(map(str, deals[:_MOST_DEALS_LISTED]))
        more = " ... (--csv has them all)" if len(deals) > _MOST_DEALS_LISTED else ""
        yield f"{which} by {name} and not {other} ({len(deals):,}): {listed}{more}"


def _tell_mistakes(result: "Result", count: int, tell: Callable[[str], None], folder: Path) -> bool:
    """False if an agent failed as it played again. Specs are read from `folder`."""
    if not count:
        return True

    from ..evaluation.costly_decisions import costliest_decisions
    from ..evaluation.hindsight import first_mistakes
    from ..evaluation.reports import deal_name
    from ..registry import load_agent

    all_replayed, find = True, costliest_decisions if result.has_regret else first_mistakes
    for entry in result.finished:
        if entry.spec and not entry.is_oracle:
            try:
                with prints_diverted(), contextlib.chdir(folder):
                    agent = load_agent(entry.spec, result.rules, result.seed)
                    mistakes = find(agent, result, entry.name, count)
            except UserCodeError as error:
                report_error(error)
                mistakes, all_replayed = [], False
            for place, mistake in mistakes:
                tell(f"{entry.name}, {deal_name(result, place)}. {mistake}")
    return all_replayed
