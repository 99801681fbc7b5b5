"""A result as CSV, with a row for each deal. A name is only ever text."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pyramid_env import STATUSES

from ..._support.printable import printable
from ...play.rollout import batches

if TYPE_CHECKING:
    from ..results import Result

_FORMULA_STARTS = ("=", "+", "-", "@")
_CSV_ROWS_AT_ONCE = 2**16


def per_deal_csv(result: Result) -> Iterator[str]:
    """One row for each deal, in pieces of bounded size."""
    header, columns = ["deal" if isinstance(result.deals, range) else "deck"], []
    for entry in result.finished:
        name = printable(entry.name)
        name = "'" + name if name.lstrip().startswith(_FORMULA_STARTS) else name
        header += [name] if entry.is_oracle else [f"{name} won", f"{name} cards"]
        header += [] if entry.regrets is None else [f"{name} regret"]
        columns.append((entry, result.won(entry.name), result.outcomes(entry.name)))
    yield _csv_text([header], csv.QUOTE_ALL)  # Quoted, for spreadsheets that split on semicolons.
    for part in batches(range(len(result.deals)), _CSV_ROWS_AT_ONCE):
        rows = slice(part.start, part.stop)
        values: list[Any] = [result.deals[rows]]
        for entry, won, outcomes in columns:
            if entry.is_oracle:
                values.append([STATUSES[verdict] for verdict in outcomes[rows].tolist()])
            else:
                values += [won[rows].astype(int).tolist(), outcomes[rows].tolist()]
            if entry.regrets is not None:
                values.append(entry.regrets[rows].tolist())
        yield _csv_text(zip(*values, strict=True), csv.QUOTE_MINIMAL)


def _csv_text(rows: Any, quoting: Any) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue()
