"""Where agents lose, in points of win rate: the figures that every report of it shares."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..entries import MOVES_KEPT
from ..hindsight.losses import KINDS, UNDECIDED

if TYPE_CHECKING:
    from ..results import Result

TITLE = "Winnable deals that were lost, in points of win rate, by the fatal move"


class Shares(NamedTuple):
    """A share of the deals for each name: in all, and by each kind and pass that any lost by.

    The undecided deals are among the kinds, but are no part of `lost`.
    """

    lost: list[float]
    by_kind: dict[str, list[float]]
    by_pass: dict[str, list[float]]


def names_with_losses(result: Result) -> list[str]:
    """The finished agents that have moves, each group after its members if they all have."""
    names = [entry.name for entry in result.finished if entry.games.moves]
    for group in result.groups:
        if set(group.members) <= set(names) and group.name not in names:
            names.insert(names.index(group.members[-1]) + 1, group.name)
    return names


def shares_lost(result: Result, names: list[str]) -> Shares:
    deals = min(len(result.deals), MOVES_KEPT)
    by_kind = {
        kind: [result.losses(name).get(kind, 0) / deals for name in names]
        for kind in (*KINDS, UNDECIDED)
    }
    by_pass = {
        f"pass {number}": [sum(result.losses(name, number).values()) / deals for name in names]
        for number in range(1, result.rules.passes + 1)
    }
    return Shares(
        [sum(result.losses(name)[kind] for kind in KINDS) / deals for name in names],
        *(
            {key: shares for key, shares in each.items() if any(shares)}
            for each in (by_kind, by_pass)
        ),
    )


def notes(result: Result, kinds: list[str]) -> list[str]:
    meanings = KINDS | {UNDECIDED: "lost deals that the solver's limit left open, counted apart"}
    lines = [f"{kind}: {meanings[kind]}." for kind in kinds]
    if kinds:
        lines.append(
            "This is hindsight. It sees the stock, so a fatal move may have been the best bet."
        )
    if len(result.deals) > MOVES_KEPT:
        lines.append(f"It covers the first {MOVES_KEPT:,} deals.")
    if lacking := [e.name for e in result.finished if not (e.games.moves or e.is_oracle)]:
        lines.append(f"The result has no moves of {', '.join(lacking)}.")
    return lines
