"""The cards of PySolFC's numbered games."""

import random
import re

from .._support.checks import check_integer
from .._support.errors import InputError
from ..cards import ACE, CLUBS, DIAMONDS, HEARTS, KING, SPADES, make_card

_FIRST_PYTHON_GAME, _LAST_GAME = 32_000, 10**20  # Earlier games use Microsoft's generator.
_LAST_MICROSOFT_GAME = 2**33 - 1
_RANKS = range(ACE, KING + 1)
_SHOWN = re.compile(r"\s*+#?\s*+(ms)?\s*+([0-9]{1,40})\s*+", re.IGNORECASE)


def pysol_cards(number: int | str) -> tuple[int, ...]:
    game, is_microsoft = _game(number)
    state, python = game, None if is_microsoft else random.Random(game)
    if python:
        cards = [make_card(r, suit) for suit in (CLUBS, SPADES, HEARTS, DIAMONDS) for r in _RANKS]
    else:
        cards = [make_card(r, suit) for r in _RANKS for suit in (CLUBS, DIAMONDS, HEARTS, SPADES)]
    for last in range(len(cards) - 1, 0, -1):
        if python:
            other = int(python.random() * (last + 1))
        else:
            state = (214013 * state + 2531011) % 2**32
            other = _microsoft_draw(game, state >> 16) % (last + 1)
        cards[last], cards[other] = cards[other], cards[last]
    return tuple(reversed(cards))


def _game(number: int | str) -> tuple[int, bool]:
    """The game's number, and whether Microsoft's generator deals it."""
    if isinstance(number, str):
        if not (shown := _SHOWN.fullmatch(number)):
            raise InputError(
                f"a PySolFC game number is written as 617, #617 or ms617, not {number[:50]!r}"
            )
        number = int(shown[2])
        if shown[1]:
            name = "a PySolFC game number after ms"
            return check_integer(name, number, 1, _LAST_MICROSOFT_GAME), True
    game = check_integer("a PySolFC game number", number, 1, _LAST_GAME)
    return game, game < _FIRST_PYTHON_GAME


def _microsoft_draw(game: int, bits: int) -> int:
    """The generator has 2^31 games. Higher numbers get others by using its 16 bits differently."""
    if game < 2**31:
        return bits & 0x7FFF
    return bits | 0x8000 if game < 2**32 else bits + 1
