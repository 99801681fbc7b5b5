"""A result as CSV, with a row for each deal. A name is only ever text."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pyramid_env import STATUSES

from ..._support.printable import printable

if TYPE_CHECKING:
    from ..results import Result

_FORMULA_STARTS = ("=", "+", "-", "@")
_CSV_ROWS_AT_ONCE = 2**16


def result_csv(result: Result, why: bool) -> Iterator[str]:
    columns = columns_of(result, why)
    yield csv_header([heading for heading, _ in columns])
    yield from csv_rows([values for _, values in columns])


def columns_of(result: Result, why: bool) -> list[tuple[str, Any]]:
    columns: list[tuple[str, Any]] = [
        ("deal" if isinstance(result.deals, range) else "deck", result.deals)
    ]
    for entry in result.finished:
        name = printable(entry.name)
        name = "'" + name if name.lstrip().startswith(_FORMULA_STARTS) else name
        if entry.is_oracle:
            columns.append((name, np.array(STATUSES, object)[entry.games.outcomes]))
            continue
        own: dict[str, Any] = {
            "won": result.won(entry.name).view(np.int8),
            "cards": entry.games.outcomes,
        }
        if entry.games.has_regret:
            own["regret"] = entry.games.regrets
        if why and entry.games.moves:
            kinds, moves, passes = result._losses(entry.name)
            own |= {
                "loss": kinds,
                "fatal move": _without_0(moves),
                "fatal pass": _without_0(passes),
            }
        columns += [(f"{name} {what}", values) for what, values in own.items()]
    return columns


def csv_header(headings: list[str]) -> str:
    return _csv_text(
        [headings], csv.QUOTE_ALL
    )  # Quoted, for spreadsheets that split on semicolons.


def csv_rows(columns: list[Any]) -> Iterator[str]:
    """A column that ends before the first has empty cells from there on."""
    for start in range(0, len(columns[0]), _CSV_ROWS_AT_ONCE):
        parts = (values[start : start + _CSV_ROWS_AT_ONCE] for values in columns)
        cells = (part.tolist() if isinstance(part, np.ndarray) else part for part in parts)
        yield _csv_text(zip_longest(*cells), csv.QUOTE_MINIMAL)


def _without_0(numbers: NDArray[Any]) -> list[int | None]:
    return [number or None for number in numbers.tolist()]


def _csv_text(rows: Any, quoting: Any) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue()
