"""From the bytes of a file to plain text."""

import re
import unicodedata

from charset_normalizer import from_bytes

from .deck import DeckError

MAX_BYTES = 16 * 2**20  # About 100,000 decks.
# Cards look like noise in any language: left to choose, the library takes UTF-8 cards for Chinese,
# and their deck is lost as a title. Only titles need other code pages.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_NOISE = 1.5  # Less refuses titles in older code pages; more lets those pages outscore Unicode.
# A lone zero is half of a plain letter in UTF-16 with no byte-order mark.
_INVISIBLE = re.compile(
    r"(?<!\0)\0(?!\0)|\x1b\[[0-9;]{0,40}m|[\ufeff\ufe0e\ufe0f\u200b-\u200f\u2060\xad\x1a]"
)
_PLAIN = str.maketrans("♧♢♡♤❤", "♣♦♥♠♥") | {
    0x1F0A1 + 16 * row + column: f" {rank}{suit} "
    for row, suit in enumerate("shdc")
    for column, rank in enumerate("A23456789TJCQK")  # Unicode's card glyphs include a Knight.
}


def plain_text(source: str | bytes) -> str:
    if not isinstance(source, str | bytes):
        raise DeckError(f"cards are read from text or bytes, not {type(source).__name__}")
    if len(source) > MAX_BYTES:
        raise DeckError(f"the cards take more than the limit of {MAX_BYTES // 2**20} MiB")
    if isinstance(source, bytes):
        source = str(from_bytes(source, cp_isolation=_ENCODINGS, threshold=_NOISE).best() or "")
    if "\0" in (source := _INVISIBLE.sub("", source)):
        raise DeckError("this is not text; save the cards as plain text or CSV, in UTF-8")
    return unicodedata.normalize("NFKC", source).translate(_PLAIN)
