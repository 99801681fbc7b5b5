"""`pyramid solve`."""

import contextlib
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tyro.conf import Positional

from pyramid_env import DRAW, Deck, Position, Rules, split_deals
from pyramid_env._support.errors import InputError
from pyramid_env.notation.position_reader import read_decks_or_position

from .._support.storage import to_json
from .._support.wording import counted
from .arguments import Deal, Maybe, OptionalPreset, Output, Split, StockTop, parse
from .console import progress, report
from .games import parse_deal, parse_deals, read_cards_file, rules_to_play
from .outputs import check_outputs, write_all, write_output

if TYPE_CHECKING:
    from pyramid_env import Game, Solution

Source = int | Deck | Position


@dataclass(frozen=True)
class Arguments:
    """Find out whether deals can be won, knowing the stock, and how. By default, deal 0."""

    file: Positional[Maybe[str]] = None
    """A file of decks, or of one position with no unseen cards; or - for standard input."""
    deal: Deal = None
    """One deal number, or pysol:N for that game of PySolFC."""
    deals: Maybe[str] = None
    """N for the first N deals of the split, or A:B for offsets A to B-1."""
    split: Split = "test"
    """The split that --deals counts in."""
    rules: OptionalPreset = None
    stock_top: StockTop = "first"
    shortest: bool = False
    """Find a line with the fewest moves, draws and redeals included."""
    lines: bool = False
    """Print each winning line in words. One deck alone always gets its line."""
    max_nodes: Maybe[int] = None
    """Give up on a deck after this many nodes, and call it unknown."""
    jobs: int = 1
    """Worker processes; -1 for every core."""
    scheduler: Maybe[str] = None
    """The address of a Dask scheduler, in place of --jobs."""
    json: Maybe[Output] = None
    """Write the results here, or - for standard output."""


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "solve", arguments)
    quiet = check_outputs(args.json, inputs=[args.file])
    rules = rules_to_play(args.rules, args.deal)
    sources = _sources(args, rules)
    counts: Counter[str] = Counter()
    results: list[dict[str, Any]] = []
    try:
        with progress() as show_progress, contextlib.closing(_solve(sources, rules, args)) as found:
            for number, solution in enumerate(found, 1):
                source = sources[number - 1]
                counts[solution.status] += 1
                if args.json:
                    results.append(_origin(source) | vars(solution))
                show_progress("solving", number, len(sources))
                if not quiet:
                    print(f"{_label(source, number)}: {_verdict(solution, args.shortest)}")
                    if solution.actions and (args.lines or len(sources) == 1):
                        print(*line_in_words(_start(source, rules), solution.actions), sep="\n")
    finally:
        if results:
            write_all([lambda: _write_json(results, len(sources), rules, args)])
    if not quiet and len(sources) == 1 and not isinstance(source := sources[0], int):
        # A stock that was written with its top last cannot be told from any other.
        read = source if isinstance(source, Position) else Position.of_deck(source, rules)
        print(f"\nIt was read as this, with each pile from its top:\n{read}")
    if not quiet and len(sources) > 1:
        print(
            f"{counts['winnable']:,} of {len(sources):,} winnable "
            f"({counts['winnable'] / len(sources):.2%}), "
            f"{counts['unwinnable']:,} unwinnable, {counts['unknown']:,} unknown"
        )
    return 0


def _write_json(results: list[dict[str, Any]], wanted: int, rules: Rules, args: Arguments) -> None:
    document = {
        "rules": rules,
        "shortest": args.shortest,
        "max_nodes": args.max_nodes,
        "partial": len(results) < wanted,
        "results": results,
    }
    if args.json:
        write_output(args.json, to_json("solutions", document))
    if document["partial"]:
        report(f"the result is partial: it has the first {len(results):,} of {wanted:,}")


def _sources(args: Arguments, rules: Rules) -> Sequence[Source]:
    if args.deal is not None:
        if args.file is not None or args.deals is not None or args.split != Arguments.split:
            raise InputError("--deal names one deal, so it takes no file, --deals or --split")
        return [parse_deal(args.deal, rules)]
    if args.file is None:
        return split_deals(args.split, parse_deals("1" if args.deals is None else args.deals))
    if args.deals is not None:
        raise InputError("give a file or --deals, not both")
    read = read_cards_file(
        args.file, lambda data: read_decks_or_position(data, rules, args.stock_top)
    )
    if not isinstance(read, Position):
        return read
    if read.unseen:
        raise InputError(
            f"solve needs the whole stock, and this has {len(read.unseen)} unseen; "
            "`pyramid advise` gives the odds"
        )
    return [read]


def _solve(sources: Any, rules: Rules, args: Arguments) -> Generator["Solution", None, None]:
    from pyramid_env import solve

    from ..play.solving import solve_many

    if isinstance(sources[0], Position):
        yield solve(_start(sources[0], rules), args.shortest, args.max_nodes)
        return
    yield from solve_many(
        sources,
        rules,
        shortest=args.shortest,
        max_nodes=args.max_nodes,
        jobs=args.jobs,
        scheduler=args.scheduler,
    )


def _start(source: Source, rules: Rules) -> "Game":
    from pyramid_env import Game

    from ..play.solving import start_game

    return Game.from_position(source) if isinstance(source, Position) else start_game(source, rules)


def _origin(source: Source) -> dict[str, Any]:
    if isinstance(source, int):
        return {"deal": source}
    return {"deck" if isinstance(source, Deck) else "position": str(source)}


def _label(source: Source, number: int) -> str:
    if isinstance(source, int):
        return f"Deal {source}"
    return f"Deck {number}" if isinstance(source, Deck) else "The position"


def _verdict(solution: "Solution", shortest: bool) -> str:
    if solution.status == "winnable":
        return f"winnable in {counted(len(solution.actions), 'move')}" + ", the fewest" * shortest
    return "unwinnable" if solution.status == "unwinnable" else "unknown: it reached --max-nodes"


def line_in_words(game: "Game", actions: list[int]) -> list[str]:
    """Numbered steps for someone with real cards. A run of draws is one step."""
    from pyramid_env import TextStyle

    name = TextStyle.for_stream().name
    steps: list[str] = []
    draws = 0
    for action in actions:
        before = game.view()
        game.play(action)
        move: Any = game.view().last_move
        draws = draws + 1 if action == DRAW and move.cards else 0
        if draws > 1:
            steps[-1] = f"draw {draws} cards, ending with {name(move.cards[0])}"
        else:
            steps.append(move.words(name) if action == DRAW else before.describe(action, name))
    return [f"{number:4}. {step}" for number, step in enumerate(steps, 1)]
