"""The options of `pyramid evaluate`, and which of them go together."""

from dataclasses import dataclass

from pyramid_env import Rules, read_decks
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks

from ..arguments import Maybe, OptionalPreset, Split, StockTop
from ..games import parse_deals, read_cards_file
from ..outputs import check_outputs
from ..result_options import ResultOptions


@dataclass(frozen=True)
class Arguments(ResultOptions):
    """Compare agents on the same deals. An output's path may be - for standard output."""

    agents: Maybe[str] = None
    """Joined by commas: random, greedy, guide, dqn, ppo, value, ppo-mlp, ppo-cards, value-cards,
    taught, planner, planner@EFFORT, optimal, oracle, ppo-baseline, value-baseline, a run folder or
    checkpoint, file.py:name, module:Name, file.py:Name@weights.pt, sb3:model.zip or
    sb3+skip:model.zip.
    name=spec names one; name=runs/ppo-* or name=file.py:Name@weights/*.pt groups several; and
    subs/*.py:name gives each file a row. By default, all that ship but the planner, optimal and
    the baselines."""
    rules: OptionalPreset = None
    deals: Maybe[str] = None
    """N for the first N deals of the split, or A:B for offsets A to B-1. By default 10000."""
    split: Maybe[Split] = None
    """Tune on validation deals, and keep the default, test, for reports."""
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

    @property
    def pair(self) -> list[str]:
        return [] if self.differ is None else [name.strip() for name in self.differ.split(",")]

    def check(self) -> None:
        self.check_paths()
        check_outputs(*self.outputs, inputs=[self.decks])
        if self.decks is not None and (self.deals or self.split):
            raise InputError(f"give --decks or --{'deals' if self.deals else 'split'}, not both")
        if self.mistakes < 0:
            raise InputError(f"--mistakes must be 0 or more, not {self.mistakes}")
        if len(self.pair) not in (0, 2):
            raise InputError(f"--differ takes two names joined by a comma, not {self.differ!r}")

    @property
    def offsets(self) -> range:
        return parse_deals("10000" if self.deals is None else self.deals)

    def decks_to_play(self, rules: Rules | str | None) -> Decks | None:
        if self.decks is None:
            return None
        return tuple(
            read_cards_file(self.decks, lambda data: read_decks(data, self.stock_top, rules))
        )
