"""`pyramid advise`."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tyro.conf import Positional

from pyramid_env import Position, Rules, read_position
from pyramid_env._support.errors import InputError
from pyramid_env.search.effort import DEFAULT_NODES, DEFAULT_SAMPLES, check_effort

from .arguments import Maybe, Output, Preset, StockTop, parse
from .console import STANDARD_STREAM
from .games import read_cards_file
from .outputs import check_outputs, write_output

if TYPE_CHECKING:
    from pyramid_env import Advice, View


@dataclass(frozen=True)
class Arguments:
    """List the moves of a position with their odds: the share of the possible stocks that could
    still be won after each, if play from there were perfect."""

    file: Positional[Maybe[str]] = None
    """A position or a deck, or - for standard input."""
    follow: bool = False
    """Follow a real game: type the pyramid, or start from the file, then each card as it turns."""
    rules: Preset = "standard"
    stock_top: StockTop = "first"
    samples: int = DEFAULT_SAMPLES
    """The most stocks to try."""
    max_nodes: int = DEFAULT_NODES
    """The most solver nodes for one answer."""
    seed: int = 0
    """Picks the stocks."""
    json: Maybe[Output] = None
    """Write the advice here, or - for standard output."""


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "advise", arguments)
    if args.file is None and not args.follow:
        raise InputError("give a file with a position, or --follow to type a game as it goes")
    if args.follow and (args.json is not None or args.file == STANDARD_STREAM):
        raise InputError("--follow reads what you type, so it takes neither --json nor -")
    check_effort(args.samples, args.max_nodes, args.seed)
    quiet, rules = check_outputs(args.json, inputs=[args.file]), Rules.preset(args.rules)
    read = functools.partial(read_position, rules=rules, stock_top=args.stock_top)
    position = None if args.file is None else read_cards_file(args.file, read)

    from pyramid_env import Game, advise

    adviser = functools.partial(
        advise, samples=args.samples, max_nodes=args.max_nodes, seed=args.seed
    )
    if position is None or args.follow:
        from .interactive.follow import Follower

        Follower(rules, position, adviser).run()
        return 0
    advice, view = adviser(position), Game.from_position(position, rng=0).view()
    if args.json:
        write_output(args.json, _advice_json(advice, position, view))
    if not quiet:
        _show(advice, view)
    return 0


def _show(advice: "Advice", view: "View") -> None:
    from pyramid_env import render_text

    from .interactive.odds_text import meaning, odds_lines
    from .interactive.screen import fitting_style, say

    style = fitting_style()
    print(render_text(view, style, advice.moves[0].action if advice.moves else None))
    if advice.moves:
        print("", *odds_lines(advice, view, style.name), "", sep="\n")
        say(meaning(advice))


def _advice_json(advice: "Advice", position: Position, view: "View") -> str:
    from .._support.storage import to_json

    moves = [{"text": view.describe(move.action), **vars(move)} for move in advice.moves]
    document = {"rules": position.rules, "position": str(position), **vars(advice), "moves": moves}
    return to_json("advice", document)
