"""What `--differ` and `--mistakes` say of a result."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...evaluation.hindsight.costly_decisions import costliest_decisions
from ...evaluation.hindsight.mistakes import first_mistakes
from ...evaluation.reports.tables import PIPE_WIDTH, deal_name
from ...evaluation.results import Result
from ...play.stored_moves import FORFEIT
from ..interactive.screen import NotedBoard, fitting_style, with_notes

_MOST_DEALS_LISTED = 200


def differences(result: Result, pair: list[str]) -> Iterator[str]:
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


def mistakes(result: Result, count: int) -> Iterator[str]:
    """Each with its board, on which the move is marked. Cards are named as the sentence does."""
    style = replace(fitting_style(), colour=False, symbols=False)
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else PIPE_WIDTH
    for entry in result.finished if count else ():
        if entry.games.moves:
            find = costliest_decisions if entry.games.has_regret else first_mistakes
            for place, mistake in find(result, entry.name, count):
                title = f"{entry.name}, {deal_name(result, place)}"
                marked = None if mistake.action == FORFEIT else mistake.action
                board = NotedBoard(title, mistake.view, marked, [str(mistake)])
                yield from with_notes(board, style, columns)
        elif not entry.is_oracle:
            yield f"The result has no moves of {entry.name}."
