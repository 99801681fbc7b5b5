"""The options of `pyramid evaluate`, and which of them go together."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from pyramid_env import Rules, read_decks
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks

from ..arguments import Maybe, OptionalPreset, Output, Split, StockTop
from ..games import read_cards_file
from ..outputs import check_outputs


@dataclass(frozen=True)
class Arguments:
    """Compare agents on the same deals. An output's path may be - for standard output."""

    agents: Maybe[str] = None
    """Joined by commas: random, greedy, guide, dqn, ppo, value, ppo-mlp, ppo-cards, taught,
    planner, planner@EFFORT, optimal, oracle, a run folder or checkpoint, file.py:name,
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
    why: bool = False
    """Also say, in hindsight, by what kind of move each agent lost the deals that could be won."""
    on_illegal: Literal["fail", "lose"] = "fail"
    """An illegal move fails the agent; or it loses that game alone, and counts as a forfeit."""
    load: tyro.conf.UseAppendAction[tuple[Path, ...]] = ()
    """Open a result that --json wrote. Repeat it to merge several. Any --agents that it lacks are
    played on the same deals, and one that was stopped goes on where it was."""
    json: Maybe[Output] = None
    """Write the whole result here, as it grows."""
    csv: Maybe[Output] = None
    """Write a row for each deal here."""
    markdown: Maybe[Output] = None
    """Write the table here."""
    chart: Maybe[Output] = None
    """Write a chart here. Its suffix picks PNG, PDF or SVG."""
    html: Maybe[Output] = None
    """Write the whole result here as one web page, with replays."""
    differ: Maybe[str] = None
    """Two agents' names, joined by a comma: list the deals that just one of them won."""
    mistakes: int = 0
    """For each agent, say in hindsight how it lost this many winnable deals, with the odds. With
    --regret, name this many of its costliest decisions instead."""

    @property
    def outputs(self) -> tuple[Output | None, ...]:
        return self.json, self.csv, self.markdown, self.chart, self.html


def check(args: Arguments, typed: set[str]) -> None:
    check_outputs(*args.outputs[1:], inputs=args.load)  # --json may update one.
    if args.decks is not None:
        check_outputs(*args.outputs, inputs=[args.decks])
        for option in sorted(typed & {"deals", "split"}):
            raise InputError(f"give --decks or --{option}, not both")
    if args.mistakes < 0:
        raise InputError(f"--mistakes must be 0 or more, not {args.mistakes}")
    if args.chart is not None:
        from ..._support.figures import figure_format

        figure_format(args.chart)


def decks_to_play(args: Arguments, rules: Rules | str | None) -> Decks | None:
    if args.decks is None:
        return None
    return tuple(read_cards_file(args.decks, lambda data: read_decks(data, args.stock_top, rules)))


def options_among(arguments: list[str]) -> set[str]:
    """The options that were typed. Beside --load, a default that was typed means something."""
    return {word[2:].partition("=")[0].replace("-", "_") for word in arguments if word[:2] == "--"}
