"""What a label, key, column name or title says about the cards that follow it."""

import functools
import re
from typing import NamedTuple

_PARTS = {
    "Pyramid": "pyramid|tableau|board|rows?",
    "Stock": "stock(?: ?pile)?|talon|draw(?: ?pile)?",
    "Waste": "waste(?: ?pile)?|discards?",
    "Removed": "removed|foundation",
    "Pass": "pass",
    "Deck": "decks?|pack|deal|game",  # A whole deck, or what a labelled pyramid leaves of one.
}
PART_WORD = "|".join(_PARTS.values())
_FILLER = "the|my|and|of|by|is|cards?|pile|face|down|initial|remaining|apex|left to right|[a-z]"
_TOP_FIRST = r"top (?:card )?(?:is )?(?:first|down|to (?:bottom|base))|from (?:the )?(?:top|apex)"
_TOP_LAST = (
    r"(?:bottom|base) (?:card |row )?(?:first|up|to (?:top|apex))|from (?:the )?(?:bottom|base)"
    r"|top (?:(?:card|of|the|stock|is|at|on) ){0,6}(?:last|end|right)|reversed?|backwards?"
)
_OTHER_ORDER = r"right to left|by columns?|stock (?:first|then|before)|^stock (?:and )?pyramid$"


class Label(NamedTuple):
    part: str | None
    known: bool
    top_last: bool | None  # None where it does not say.
    doubtful: bool  # It speaks of an order that cannot be followed.
    number: int | None


@functools.lru_cache(maxsize=1024)
def read_label(text: str) -> Label:
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))
    rest, firsts = re.subn(rf"\b(?:{_TOP_FIRST})\b", "", words)
    rest, lasts = re.subn(rf"\b(?:{_TOP_LAST})\b", "", rest)
    parts = [part for part, names in _PARTS.items() if re.search(rf"\b(?:{names})\b", rest)]
    piles = set(parts) - {"Deck"}
    known = len(piles) < 2 and not re.sub(rf"\b(?:{PART_WORD}|{_FILLER})\b", "", rest).strip()
    part = parts[0] if parts and (known or piles == {"Pyramid"}) else None
    doubtful = bool(re.search(_OTHER_ORDER, rest) or (lasts and not (known and piles)))
    number = re.search(r"(?<!\d)(\d{1,19})\W{0,3}$", text)
    top_last = bool(lasts) if lasts or firsts else None
    return Label(part, known, top_last, doubtful, int(number[1]) if number else None)
