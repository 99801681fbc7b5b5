"""Reading a learning curve from CSV, as programs and spreadsheets save it."""

import csv
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pyramid_env import DeckError, Rules
from pyramid_env._support.errors import InputError
from pyramid_env.notation.decoding import MAX_BYTES, plain_text

from ..._support.files import StorageError, read_limited

Columns = tuple[str, str]  # The steps, then the win rate.
Points = dict[int, float]  # The win rate at each step count.
Row = tuple[int, list[str]]  # A line's number and its cells.

# SB3's rollout/success_rate is left out: it counts wins in training, not on validation deals.
_USUAL_COLUMNS = [("steps", "win_rate"), ("time/total_timesteps", "eval/success_rate")]
_SEPARATORS = ",;\t| "
_NOT_DATA = ("#", "sep=")  # Comments, and Excel's hint.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?P<mark>[,. '])\d{3}(?:(?P=mark)\d{3})*")  # 1,250,000
_NO_VALUE = {"", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none"}  # As tools write it.
_MONITOR_COLUMNS = ["r", "l", "t"]
_MOST_SHOWN = 1000


def check_columns(columns: object) -> Columns:
    match columns:
        case [str(steps), str(wins)] if "" != _key(steps) != _key(wins) != "":
            return plain_text(steps).strip(), plain_text(wins).strip()
    raise InputError(
        f"columns must be two different names, the steps and then the win rate, not {columns!r}"
    )


def read_curve_csv(path: Path, columns: Columns | None = None) -> tuple[Points, Rules | None]:
    """The curve, from `columns` if the file has them or else the usual ones, and any rules."""
    data = read_limited(path, MAX_BYTES)
    try:
        return _read(plain_text(data).splitlines(), columns)
    except DeckError:
        raise StorageError(f"{path} is not text; save the curve as CSV") from None
    except (InputError, csv.Error) as error:
        raise StorageError(f"{path}: {error}") from None


def _read(lines: list[str], columns: Columns | None) -> tuple[Points, Rules | None]:
    """The header decides the separator. `csv.Sniffer` is misled by titles and decimal commas."""
    lines = ["" if line.lstrip(' \t"').startswith(_NOT_DATA) else f"{line}\n" for line in lines]
    for separator, rows in zip(_SEPARATORS, _tables(lines), strict=True):
        for at, (_, header) in enumerate(rows):
            if header[:3] == _MONITOR_COLUMNS:
                raise InputError(
                    "it is SB3's monitor file, which lists training episodes; give the "
                    "evaluations.npz that MaskableEvalCallback writes in its log_path"
                )
            if places := _find_columns(header, columns):
                first_line, first = rows[0]
                if sum(map(_is_number, first)) == len(header):
                    raise InputError(f"line {first_line}: it has numbers above the header")
                # Between spaces an empty cell vanishes, and the next would be read in its place.
                fewest_cells = len(header) if separator == " " else max(places) + 1
                below = rows[at + 1 :]
                return _points(header, below, fewest_cells, *places), _rules(header, below)
    wanted = " and ".join(columns or _USUAL_COLUMNS[0])
    raise InputError(
        f"its header must name the columns {wanted}, but {_found(lines)}. "
        "Name its own two with --columns STEPS,WINS, or in Python columns=(steps, wins)"
    )


def _tables(lines: list[str]) -> Iterator[list[Row]]:
    """The rows that are not empty, as each separator cuts them."""
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
        yield [row for row in rows if any(row[1])]


def _find_columns(header: list[str], columns: Columns | None) -> list[int]:
    """Where the two columns are, if this row names them. Exact names tell `Step` from `_step`."""
    if columns and all(header.count(name) == 1 for name in columns):
        return [header.index(name) for name in columns]
    keys = [*map(_key, header)]
    for names in filter(None, [columns, *_USUAL_COLUMNS]):
        counts = {keys.count(_key(name)) for name in names}
        if counts == {1}:
            return [keys.index(_key(name)) for name in names]
        if names is columns and counts == {0, 1} and "winrate" not in keys:
            break  # One name fits, so the other is misspelt.
        if 0 not in counts:
            raise InputError(
                f"its header must name {' and '.join(names)}, once each; "
                "give the exact names with --columns STEPS,WINS"
            )
    return []


def _key(name: str) -> str:
    key = re.sub(r"[ _()\[\]%-]", "", name.lower())
    return "steps" if key == "step" else key


def _found(lines: list[str]) -> str:
    """What stands where the header should: the names above the first numbers."""
    for rows in _tables(lines):
        for (_, names), (_, below) in pairwise(rows):
            if names[1:] and not any(map(_is_number, names)) and any(map(_is_number, below)):
                return f"its columns are {', '.join(map(repr, names))[:_MOST_SHOWN]}"
    first = next(filter(str.strip, lines), "").strip()[:60]
    return f"its first row is {first!r}" if first else "it has no rows"


def _points(
    header: list[str], rows: list[Row], fewest_cells: int, steps_at: int, rate_at: int
) -> Points:
    unit = "%" if "%" in header[rate_at] else ""
    rates = "".join(cells[rate_at] for _, cells in rows if cells[rate_at:])
    decimal_marks = set(rates) & {",", "."}
    points: Points = {}
    for line, cells in rows:
        try:
            if any(cells[len(header) :]) or len(cells) < fewest_cells:
                raise InputError(f"it has {len(cells)} cells, and the header {len(header)}")
            if cells[rate_at].lower().rstrip("%") not in _NO_VALUE:  # A log has other rows too.
                steps, rate = _steps(cells[steps_at], decimal_marks), _rate(cells[rate_at] + unit)
                if steps in points and (steps, rate) != next(reversed(points.items())):
                    raise InputError(
                        f"step {steps} comes a second time; give each run its own file"
                    )
                points[steps] = rate
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
    if not points:
        raise InputError("it has no win rates under its header")
    return points


def _rules(header: list[str], rows: list[Row]) -> Rules | None:
    """Those that a `rules` column names."""
    places = [at for at, name in enumerate(header) if _key(name) == "rules"]
    names = {cells[at] for _, cells in rows for at in places if cells[at:]}
    found = {Rules.preset(name) for name in names if name.lower() not in _NO_VALUE}
    if len(found) > 1:
        raise InputError("it names more than one set of rules; give each run its own file")
    return next(iter(found), None)


def _steps(cell: str, decimal_marks: set[str]) -> int:
    """`2.000` is two thousand only where the win rates have commas, and the other way round."""
    grouped = _THOUSANDS.fullmatch(cell)
    if grouped and grouped["mark"] in ",." and decimal_marks != {",", "."} - {grouped["mark"]}:
        raise InputError(f"the mark in {cell!r} may be for thousands or decimals; leave it out")
    steps = _number(cell.replace(grouped["mark"], "") if grouped else cell)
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


def _is_number(cell: str) -> bool:
    return not math.isnan(_number(cell.rstrip("%")))
