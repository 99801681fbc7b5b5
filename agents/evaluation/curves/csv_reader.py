"""Reading a learning curve from CSV, as programs and spreadsheets save it."""

import csv
import math
import re
from pathlib import Path

from pyramid_env import DeckError
from pyramid_env._support.errors import InputError
from pyramid_env.notation.decoding import MAX_BYTES, plain_text

from ..._support.files import StorageError, read_limited

Columns = tuple[str, str]  # The steps, then the win rate.
Row = tuple[int, list[str]]  # A line's number and its cells.

# SB3's rollout/success_rate is left out: it counts wins in training, not on validation deals.
_USUAL_COLUMNS = [("steps", "win_rate"), ("time/total_timesteps", "eval/success_rate")]
_SEPARATORS = ",;\t| "


def check_columns(columns: object) -> Columns:
    match columns:
        case [str(steps), str(wins)] if _key(steps) and _key(wins) and _key(steps) != _key(wins):
            return plain_text(steps).strip(), plain_text(wins).strip()
    raise InputError(
        f"columns must be two different names, the steps and then the win rate, not {columns!r}"
    )


def read_curve_csv(path: Path, columns: Columns | None = None) -> dict[int, float]:
    """The win rate at each step count, from `columns` if the file has them, or the usual ones."""
    data = read_limited(path, MAX_BYTES)
    try:
        return _read(plain_text(data).splitlines(), columns)
    except DeckError:
        raise StorageError(f"{path} is not text; save the curve as CSV, in UTF-8") from None
    except (InputError, csv.Error) as error:
        raise StorageError(f"{path}: {error}") from None


def _read(lines: list[str], columns: Columns | None) -> dict[int, float]:
    """The separator is the one that reveals a header. `csv.Sniffer` is misled by spaced names."""
    lines = ["" if line.lstrip(' \t"').startswith("#") else f"{line}\n" for line in lines]
    for separator in _SEPARATORS:
        rows = _rows(lines, separator)
        for at, (_, header) in enumerate(rows):
            if places := _find_columns(header, columns):
                first_line, first = rows[0]
                if sum(not math.isnan(_number(cell.rstrip("%"))) for cell in first) == len(header):
                    raise InputError(f"line {first_line}: it has numbers above the header")
                return _points(header, rows[at + 1 :], places, separator)
    wanted = " and ".join(columns or _USUAL_COLUMNS[0])
    top = next(filter(str.strip, lines), "").strip()
    found = f"its first row is {top[:1000]!r}" if top else "it has no rows"
    raise InputError(
        f"its header must name the columns {wanted}, but {found}. "
        "Name its own two with --columns STEPS,WINS, or in Python columns=(steps, wins)"
    )


def _rows(lines: list[str], separator: str) -> list[Row]:
    """Those that are not empty."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [(line, cells) for line, cells in rows if any(cells)]


def _find_columns(header: list[str], columns: Columns | None) -> list[int]:
    """Where the two columns are, if this row names them. Exact names tell `Step` from `_step`."""
    if columns and all(header.count(name) == 1 for name in columns):
        return [header.index(name) for name in columns]
    keys = [_key(name) for name in header]
    for names in filter(None, [columns, *_USUAL_COLUMNS]):
        counts = {keys.count(_key(name)) for name in names}
        if counts == {1}:
            return [keys.index(_key(name)) for name in names]
        if 0 not in counts:
            raise InputError(
                f"its header must name {' and '.join(names)}, once each; "
                "give the exact names with --columns STEPS,WINS"
            )
    return []


def _key(name: str) -> str:
    key = re.sub(r"[ _()\[\]%-]", "", name.lower())
    return "steps" if key == "step" else key


def _points(
    header: list[str], rows: list[Row], places: list[int], separator: str
) -> dict[int, float]:
    steps_at, rate_at = places
    unit = "%" if "%" in header[rate_at] else ""
    # Between spaces an empty cell vanishes, and the next would be read in its place.
    fewest_cells = len(header) if separator == " " else max(places) + 1
    points: dict[int, float] = {}
    for line, cells in rows:
        try:
            if len(cells) < fewest_cells or any(cells[len(header) :]):
                raise InputError(f"it has {len(cells)} cells, and the header {len(header)}")
            if not cells[rate_at]:  # A log may have rows for other measurements.
                continue
            steps = _steps(cells[steps_at])
            if steps in points:
                raise InputError(f"step {steps} comes a second time; give each run its own file")
            points[steps] = _rate(cells[rate_at] + unit)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
    if not points:
        raise InputError("it has no win rates under its header")
    return points


def _steps(cell: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}[,.]\d{3}", cell):
        raise InputError(f"the mark in {cell!r} may be for thousands or decimals; leave it out")
    steps = _number(cell)
    if not (steps.is_integer() and 0 <= steps < 2**63):
        raise InputError(f"steps must be a whole number of 0 or more, not {cell[:40]!r}")
    return int(steps)


def _rate(cell: str) -> float:
    rate = _number(cell.rstrip("%")) / (100 if cell.endswith("%") else 1)
    if not 0 <= rate <= 1:
        raise InputError(
            f"win_rate must be a share from 0 to 1, or a percentage with its % sign, "
            f"not {cell[:40]!r}"
        )
    return rate


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan  # It fails its column's check.
