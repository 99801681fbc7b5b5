"""Writing tables into the manual."""

from pathlib import Path

from pyramid_agents._support.files import write_atomically

_START, _END = "<!-- make results: {} -->\n", "<!-- end -->"


def table(header: list[str], rows: list[list[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *rows))


def points(share: float, interval: tuple[float, float], decimals: int = 1) -> str:
    value, low, high = (f"{100 * each:.{decimals}f}" for each in (share, *interval))
    return f"{value} ({low} to {high})"


def fill(page: Path, name: str, text: str) -> None:
    """Put a text between the page's marks of that name."""
    before, start, rest = page.read_text(encoding="utf-8").partition(_START.format(name))
    write_atomically(page, before + start + text + rest[rest.index(_END) :])
