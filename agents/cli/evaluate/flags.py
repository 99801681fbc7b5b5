"""The options of `pyramid evaluate`, and which of them go together."""

from dataclasses import dataclass

from pyramid_env import Rules, read_decks
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks

from ..arguments import Maybe, OptionalPreset, Split, StockTop
from ..games import read_cards_file
from ..outputs import check_outputs
from ..result_options import ResultOptions


@dataclass(frozen=True)
class Arguments(ResultOptions):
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
    max_nodes: Maybe[int] = None
    """The oracle's limit for each deal. Deals that reach it count as unknown."""
    no_memory: bool = False
    """Leave the memory keys out of observations. By default, only agents that need none play."""
    regret: bool = False
    """Also measure the win rate that each agent gives away against the best fair play. It is for
    small games, such as --rules mini or small."""
    differ: Maybe[str] = None
    """Two agents' names, joined by a comma: list the deals that just one of them won."""
    mistakes: int = 0
    """For each agent, say in hindsight how it lost this many winnable deals, with the odds. With
    --regret, name this many of its costliest decisions instead."""


def check(args: Arguments, typed: set[str]) -> None:
    if args.decks is not None:
        check_outputs(*args.outputs, inputs=[args.decks])
        for option in sorted(typed & {"deals", "split"}):
            raise InputError(f"give --decks or --{option}, not both")
    if args.mistakes < 0:
        raise InputError(f"--mistakes must be 0 or more, not {args.mistakes}")


def decks_to_play(args: Arguments, rules: Rules | str | None) -> Decks | None:
    if args.decks is None:
        return None
    return tuple(read_cards_file(args.decks, lambda data: read_decks(data, args.stock_top, rules)))
