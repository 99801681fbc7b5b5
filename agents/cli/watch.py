"""`pyramid watch`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pyramid_env._support.checks import check_integer
from pyramid_env._support.errors import InputError

from .. import pretrained
from . import AGENT_FAILED
from .arguments import Deal, Maybe, OptionalPreset, Output, StockTop, parse
from .console import report_error
from .games import deal_or_deck, parse_deal, rules_to_play
from .outputs import check_outputs, write_all

if TYPE_CHECKING:
    from ..play.episodes import Episode

_SLOWEST = 1 / 60


@dataclass(frozen=True)
class Arguments:
    """Show an agent playing one game, or two agents side by side."""

    agent: Maybe[str] = None
    """Any agent that evaluate takes but the oracle; by default value, or the planner where no
    value weights ship."""
    versus: Maybe[str] = None
    """A second agent, on the same cards."""
    rules: OptionalPreset = None
    deal: Deal = None
    """A deal number, or pysol:N for that game of PySolFC; by default a random one."""
    deck: Maybe[str] = None
    """The cards, or a file of them."""
    stock_top: StockTop = "first"
    seed: int = 0
    """For agents that play at random."""
    speed: float = 3.0
    """Moves a second, on a terminal; 0 for no waiting."""
    step: bool = False
    """Wait for Enter at each move; b goes back, and q quits."""
    explain: bool = False
    """Show each move's odds beside the board, and mark the chosen move and the fatal one."""
    from_move: int = 1
    """Start with the table before this move. The first move is 1."""
    save: Maybe[Output] = None
    """Write the first agent's episode here, as JSON."""
    gif: Maybe[Output] = None
    """Write the game here as a GIF, with that of --versus beside it."""
    replay: Maybe[Path] = None
    """Show an episode that --save wrote."""
    result: Maybe[Path] = None
    """Show a game from what evaluate --json wrote. --agent and --versus then name its agents, and
    --deal one of its deals, or a deck by its place from 1; by default the first of each."""


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "watch", arguments)
    if not (args.speed == 0 or args.speed >= _SLOWEST):
        raise InputError(f"--speed must be 0, or at least one move a minute, not {args.speed}")
    check_outputs(args.gif, inputs=[args.replay])
    if check_outputs(args.save, args.gif, inputs=[args.deck, args.result]):
        raise InputError("--save and --gif write to files, not to standard output")

    from ..play.rollout import AgentError

    try:
        episodes = _stored_episodes(args, args.result) if args.result else _episodes(args)
    except AgentError as error:
        report_error(error)
        return AGENT_FAILED
    end = 1 + max(len(each.actions) for each in episodes)
    check_integer("--from-move", args.from_move, 0, end)
    seconds_per_move = max(0.02, 1 / (args.speed or Arguments.speed))
    write_all(
        [
            lambda: episodes[0].save(args.save) if args.save else None,
            lambda: (
                episodes[0].save_gif(args.gif, seconds_per_move, *episodes[1:])
                if args.gif
                else None
            ),
        ]
    )

    from .interactive.viewer import view

    view(episodes, args.from_move, args.speed, args.step, args.explain)
    return 0


def _stored_episodes(args: Arguments, path: Path) -> list["Episode"]:
    from ..evaluation.result_file import read_result

    if any(given is not None for given in (args.rules, args.deck, args.replay)):
        raise InputError("--result has its own rules and cards")
    result = read_result(path)
    numbers = result.deals if isinstance(result.deals, range) else range(1, len(result.deals) + 1)
    deal = numbers[0] if args.deal is None else parse_deal(args.deal, result.rules)
    if not isinstance(deal, int) or deal not in numbers:
        raise InputError(f"{path} has deals {numbers[0]} to {numbers[-1]}, and not {args.deal}")
    first = max(result.entries, key=lambda entry: bool(entry.games.moves)).name
    names = filter(None, (args.agent or first, args.versus))
    return [result.episode(name, numbers.index(deal)) for name in names]


def _episodes(args: Arguments) -> list["Episode"]:
    from ..loading.registry import agent_from, spec_of
    from ..play.episodes import load_episode, play_episode

    if args.replay:
        if any(given is not None for given in (args.agent, args.rules, args.deal, args.deck)):
            raise InputError("--replay has its own agent, rules and cards")
        episodes = [load_episode(args.replay)]
        rules, deal, deck = episodes[0].rules, episodes[0].deal, episodes[0].deck
        names = [args.versus]
    else:
        episodes, rules = [], rules_to_play(args.rules, args.deal, args.agent, args.versus)
        deal, cards = deal_or_deck(args.deal, args.deck, args.stock_top, rules)
        deck = None if cards is None else str(cards)
        usual = "value" if pretrained.weights_for("value", rules) else "planner"
        names = [usual if args.agent is None else args.agent, args.versus]
    seed = check_integer("seed", args.seed, 0)
    specs = [(name, spec_of(name)) for name in names if name is not None]  # Before any code runs.
    return episodes + [
        play_episode(agent_from(spec, rules, seed), rules, deal, deck, seed, name)
        for name, spec in specs
    ]
