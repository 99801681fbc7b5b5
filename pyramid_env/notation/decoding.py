"""From the bytes of a deck file to plain text."""

import codecs
import re
import unicodedata

from ..cards import RANK_LETTERS
from .deck import DeckError

MAX_BYTES = 16 * 2**20  # About 100,000 decks.

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DOCUMENTS = {
    b"PK\x03\x04": "a workbook, document or zip archive",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"%PDF": "a PDF",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}
_INVISIBLE = "\ufeff\ufe0e\ufe0f\u200b\u200c\u200d\u200e\u200f\u2060\xad\x1a"
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,40}m")
_FIRST_CARD_GLYPH = 0x1F0A1
_GLYPH_RANKS = RANK_LETTERS.replace("J", "J-")  # Unicode has a Knight after the Jack.
_PLAIN = str.maketrans(
    dict.fromkeys(_INVISIBLE, "")
    | dict(zip("♧♢♡♤❤", "♣♦♥♠♥", strict=True))
    | {
        chr(_FIRST_CARD_GLYPH + 16 * row + column): f" {rank}{suit} "
        for row, suit in enumerate("shdc")
        for column, rank in enumerate(_GLYPH_RANKS)
        if rank != "-"
    }
)


def plain_text(source: str | bytes) -> str:
    if len(source) > MAX_BYTES:
        raise DeckError(f"the decks take more than the limit of {MAX_BYTES // 2**20} MiB")
    text = source if isinstance(source, str) else _decode(source)
    if "\0" in text:
        raise DeckError("this is not text; save the cards as plain text or CSV")
    return unicodedata.normalize("NFKC", _COLOUR_CODE.sub("", text)).translate(_PLAIN)


def _decode(data: bytes) -> str:
    for start, kind in _DOCUMENTS.items():
        if data.startswith(start):
            raise DeckError(f"this is {kind}; save the cards as plain text or CSV")
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and data.count(0) > len(data) // 4:  # UTF-16 with no mark
        encoding = "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8":
            raise DeckError(f"the {encoding} text is damaged at byte {error.start}") from None
        # Cards are ASCII in every older code page, and only titles hold anything else.
        return data.decode("cp1252", errors="replace")
