"""A result's table as plain values, for a data frame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..scores import GroupScore, Score
from .tables import table_rows

if TYPE_CHECKING:
    from ..results import Result

_FIGURES = ("mean_cards_cleared", "share_of_winnable", "forfeits", "unread")


def rows_of(result: Result) -> list[dict[str, Any]]:
    rows = []
    for row in table_rows(result):
        if isinstance(row, GroupScore):
            runs, group, error, figures = row.members, None, None, _figures(row)
        else:
            runs, group, error = [row.name], row.group, result.errors.get(row.name)
            figures = _figures(result.scores.get(row.name))
        times = [time for run in runs if (time := result.entry(run).games.seconds) is not None]
        seconds = sum(times) / len(runs) if len(times) == len(runs) else None
        who = {"name": row.name, "group": group, "runs": len(runs)}
        rows.append(who | figures | {"seconds": seconds, "error": error})
    return rows


def _figures(score: Score | GroupScore | None) -> dict[str, Any]:
    """Every row has every key, with None for a figure that it lacks."""
    lead = score and score.versus_baseline
    return (
        _with_ends(score, "win_rate", "ci95")
        | _with_ends(lead, "difference", "ci95")
        | {"p": getattr(lead, "p_bonferroni", None)}
        | _with_ends(score, "regret", "regret_ci95")
        | {name: getattr(score, name, None) for name in _FIGURES}
    )


def _with_ends(holder: object, name: str, interval: str) -> dict[str, float | None]:
    values = getattr(holder, name, None), *(getattr(holder, interval, None) or (None, None))
    keys = name, f"{name}_low", f"{name}_high"
    return dict(zip(keys, values, strict=True))
