"""Writing tables into the manual."""

import re
from pathlib import Path

from pyramid_agents._support.files import write_atomically

_START, _END = "<!-- make results -->\n", "<!-- end -->"


def table(header: list[str], rows: list[list[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *rows))


def fill(page: Path, *texts: str) -> None:
    """Put each text between the page's next pair of marks."""
    kept = re.split(f"{_START}.*?{_END}", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    filled = [*(_START + text + _END for text in texts), ""]
    write_atomically(page, "".join(map("".join, zip(kept, filled, strict=True))))
