"""What a label, key, column name or title says about the cards that follow it."""

import functools
import re
from typing import NamedTuple

_PARTS = {
    "Pyramid": "pyramid|tableau|board|rows?",
    "Stock": "stock(?: ?pile)?|talon|draw ?pile",
    "Waste": "waste(?: ?pile)?|discards?",
    "Removed": "removed|foundation",
    "Pass": "pass",
    "Deck": "decks?|pack|deal|game|hand|draw|reserve|rest",  # All, or what the pyramid leaves.
}
PART_WORD = "|".join(_PARTS.values())
_FILLER = "the|my|a|and|of|by|in|is|cards?|pile|order|face|down|remaining|apex|left to right"

# Phrases about order, as they stand once a label is cut down to its words in lower case.
_TO = " (?:(?:card|row|of|the|stock|is|at|on|to|drawn) ){0,6}"  # What may lie between two words.
_TOP_FIRST = (
    f"(?:top|apex){_TO}(?:first|down|bottom|base)"  # top to bottom
    f"|(?:from|first){_TO}(?:top|apex)"  # first card is the top
)
_TOP_LAST = (
    f"(?:bottom|base|last){_TO}(?:first|up|top|apex)"  # bottom card first
    f"|from{_TO}(?:bottom|base|right)"  # from the base
    f"|top{_TO}(?:last|end|right)"  # top at the end
    "|reversed?|backwards?"
)
_OTHER_LAYOUT = "right to left|by columns?|stock (?:first|then|before)"
_OTHER_ORDER = (
    f"{_OTHER_LAYOUT}"
    f"|^(?:{_PARTS['Stock']}|draw draw) (?:.* )?(?:{_PARTS['Pyramid']})$"  # stock1,stock2,row1
)
_ANY_ORDER = f"{_TOP_LAST}|{_OTHER_LAYOUT}"
# What shows that such a phrase is about the cards: a word after it, or one anywhere near it.
_AFTER_AN_ORDER = (
    f"{_FILLER}|as|at|because|but|for|from|here|i|if|it|like|not|on|per|since|so|then|this|to|with"
)
_ABOUT_THE_CARDS = (
    f"{PART_WORD}|cards?|piles?|triangle|left|right"
    r"|(?:order|sequence|direction|format|layout|notation|style|convention)\w*"
    r"|(?:list|writ|typ|enter|cop|export|sav|read|deal|print|output|dump|scan)\w*"
)

_WORD = re.compile(r"[^\W\d_]+")
_BETWEEN_JOINED_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")  # drawPile
_WORD_OR_PAUSE = re.compile(r"[^\W\d_]+|[\d,;:(.!]| - ")
_NAME_OF_A_DECK = re.compile(r"\b(?:deck|deal|game|hand)\W{0,3}\d+")  # Deck #3
_NUMBER_AT_THE_END = re.compile(r"(?<!\d)(\d{1,19})\W{0,3}$")  # Row (3):


class Label(NamedTuple):
    part: str | None
    known: bool
    top_last: bool | None  # None where it does not say.
    doubtful: bool  # It speaks of an order that cannot be followed.
    number: int | None


@functools.lru_cache(maxsize=1024)
def read_label(text: str) -> Label:
    spaced = _BETWEEN_JOINED_WORDS.sub(" ", text).lower()
    found = _NUMBER_AT_THE_END.search(text)
    number = int(found[1]) if found else None
    if _only_sounds_like_an_order(spaced):
        return Label(None, False, None, False, number)
    words = " ".join(_WORD.findall(spaced))
    rest, firsts = re.subn(rf"\b(?:from{_TO})?(?:{_TOP_FIRST})\b", "", words)
    rest, lasts = re.subn(rf"\b(?:from{_TO})?(?:{_TOP_LAST})\b", "", rest)
    parts = [part for part, names in _PARTS.items() if re.search(rf"\b(?:{names})\b", rest)]
    piles = set(parts) - {"Deck"}
    known = len(piles) < 2 and not re.sub(rf"\b(?:{PART_WORD}|{_FILLER})\b", "", rest).strip()
    part = parts[0] if parts and (known or piles == {"Pyramid"}) else None
    doubtful = bool(re.search(_OTHER_ORDER, rest) or (lasts and not (known and piles)))
    top_last = bool(lasts) if lasts or firsts else None
    return Label(part, known, top_last, doubtful, number)


def _only_sounds_like_an_order(text: str) -> bool:
    """As in `bottom up solver test`, where the phrase runs on into words about something else."""
    words = " ".join(_WORD_OR_PAUSE.findall(_NAME_OF_A_DECK.sub(",", text)))
    rest, count = re.subn(rf"\b(?>{_ANY_ORDER}) (?=[a-z])(?!(?:{_AFTER_AN_ORDER})\b)", "", words)
    is_about_cards = re.search(rf"\b(?:{_ANY_ORDER}|{_ABOUT_THE_CARDS})\b", rest)
    return count > 0 and not is_about_cards and len(_WORD.findall(rest)) > 1
