"""`pyramid play`."""

from dataclasses import dataclass
from datetime import date

from pyramid_env._support.errors import InputError

from .arguments import DEFAULT_ADVISER, Deal, Maybe, OptionalPreset, StockTop, parse
from .games import deal_or_deck, rules_to_play


@dataclass(frozen=True)
class Arguments:
    """Play a game yourself, by typing cards."""

    rules: OptionalPreset = None
    deal: Deal = None
    """A deal number, or pysol:N for that game of PySolFC; by default a random one."""
    deck: Maybe[str] = None
    """The cards, or a file of them."""
    stock_top: StockTop = "first"
    daily: bool = False
    """Today's deal, the same for everyone with that date."""
    adviser: str = DEFAULT_ADVISER
    """The agent that gives hints. Like you, it cannot see the stock."""


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "play", arguments)
    if args.daily + (args.deal is not None) + (args.deck is not None) > 1:
        raise InputError("give only one of --deal, --deck and --daily")

    from pyramid_env import Game

    from .interactive.human_game import Table, daily_deal

    rules = rules_to_play(args.rules, args.deal, args.adviser)
    deal = str(daily_deal(date.today())) if args.daily else args.deal
    Table(Game(rules, *deal_or_deck(deal, args.deck, args.stock_top, rules)), args.adviser).run()
    return 0
