"""What the commands' arguments share."""

import os
import re
import secrets
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import tyro

from pyramid_env import PRESETS, SPLITS, Deck, DeckError, read_decks
from pyramid_env.notation import as_deck
from pyramid_env.notation.decoding import MAX_BYTES

from .console import STANDARD_STREAM

Arguments = TypeVar("Arguments")

if TYPE_CHECKING:
    Preset = str
    Split = str
else:  # tyro takes its choices from a Literal, which a type checker cannot work out.
    Preset = Literal[*PRESETS]
    Split = Literal[*SPLITS]

DEFAULT_ADVISER = "planner"
_THOUSANDS = re.compile(r"(?<=\d)[,_](?=\d{3}(?!\d))")
_DEALS = re.compile(r"(?:(\d{1,19}):)?(\d{1,19})")


def parse(schema: type[Arguments], command: str, arguments: list[str], **options: Any) -> Any:
    return tyro.cli(
        schema,
        prog=f"pyramid {command}",
        args=arguments,
        config=(
            tyro.conf.FlagCreatePairsOff,
            tyro.conf.DisallowNone,
            tyro.conf.HelptextFromCommentsOff,
        ),
        **options,
    )


def parse_deals(text: str) -> range:
    """`N` is offsets 0 to N-1, and `A:B` is offsets A to B-1."""
    match = _DEALS.fullmatch(_THOUSANDS.sub("", text))
    if not match:
        raise ValueError(f"--deals takes a count N or a range A:B, not {text!r}")
    return range(int(match[1] or 0), int(match[2]))


def read_deck_file(path: str) -> list[Deck]:
    # One byte past the limit is enough for the reader to refuse it.
    if path == STANDARD_STREAM:
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
    else:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    try:
        return read_decks(data)
    except DeckError as error:
        raise DeckError(
            f"{'standard input' if path == STANDARD_STREAM else path}: {error}"
        ) from None


def one_deck(text_or_path: str | None) -> Deck | None:
    """`--deck` takes the cards themselves, or a file of them."""
    if text_or_path is None:
        return None
    if text_or_path != STANDARD_STREAM and not os.path.exists(text_or_path):  # noqa: PTH110
        try:
            return as_deck(text_or_path)
        except DeckError as error:
            raise DeckError(f"--deck is neither a file nor a deck: {error}") from None
    decks = read_deck_file(text_or_path)
    if len(decks) > 1:
        raise DeckError(f"{text_or_path} holds {len(decks)} decks where one is needed")
    return decks[0]


def random_deal() -> int:
    """A training deal with a number short enough to type again."""
    return SPLITS["train"][secrets.randbelow(10**9)]
