"""What `--differ` and `--mistakes` say of a result."""

from collections.abc import Iterator

import numpy as np

from ...evaluation.hindsight.costly_decisions import costliest_decisions
from ...evaluation.hindsight.mistakes import first_mistakes
from ...evaluation.reports.tables import deal_name
from ...evaluation.results import Result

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
    for entry in result.finished if count else ():
        if entry.games.moves:
            find = costliest_decisions if entry.games.has_regret else first_mistakes
            for place, mistake in find(result, entry.name, count):
                yield f"{entry.name}, {deal_name(result, place)}. {mistake}"
        elif not entry.is_oracle:
            yield f"The result has no moves of {entry.name}."
