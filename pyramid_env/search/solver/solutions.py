"""Solving one game. These functions see the hidden cards, and leave the game as it was."""

from dataclasses import dataclass, field

import numpy as np

from ..._support.checks import check_flag
from ..._support.errors import InputError
from ...engine.state import copy_rows
from ...game import Game
from ...rules import LONGEST_GAME
from .replay import write_line
from .verdicts import STATUSES, Status
from .workspace import WORKSPACE


class SearchLimitError(InputError):
    """`max_nodes` was too small to give the answer that was asked for."""


@dataclass(frozen=True)
class Solution:
    """What a search found.

    Attributes:
        status: `unknown` if `max_nodes` cut the search short.
        actions: A winning line if the status is `winnable`, and otherwise empty.
        nodes: How many removals the search tried.
    """

    status: Status
    actions: list[int] = field(default_factory=list)
    nodes: int = 0


def solve(game: Game, shortest: bool = False, max_nodes: int | None = None) -> Solution:
    """Decide whether a game can still be won.

    Args:
        game: Any position, under any rules.
        shortest: Find a line with the fewest moves, draws and redeals included. A line that
            `max_nodes` left unproved is not returned.
        max_nodes: Give up after trying this many removals.
    """
    records = copy_rows(_checked(game)._dealt_records())
    status = STATUSES[WORKSPACE.verdicts(records, max_nodes, check_flag("shortest", shortest))[0]]
    nodes = int(WORKSPACE.search["nodes"][0])
    if status != "winnable":
        return Solution(status, [], nodes)
    actions = np.empty(LONGEST_GAME, np.int64)
    length = write_line(records, WORKSPACE.search, actions)
    return Solution(status, actions[:length].tolist(), nodes)


def winning_actions(game: Game, max_nodes: int | None = None) -> list[int]:
    """The legal actions after which the game can still be won, each given `max_nodes`."""
    winning = []
    for action in _checked(game).legal_actions():
        after = game.copy()
        after.play(action)
        status = solve(after, max_nodes=max_nodes).status
        if status == "unknown":
            raise SearchLimitError(f"action {action} is still unknown after {max_nodes} nodes")
        if status == "winnable":
            winning.append(action)
    return winning


def _checked(game: object) -> Game:
    if not isinstance(game, Game):
        raise InputError(f"the solver takes a Game, not {type(game).__name__}")
    return game
