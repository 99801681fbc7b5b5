"""The variants of the game."""

import re
from dataclasses import asdict, dataclass
from itertools import permutations
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ._support.checks import check_flag, check_integer
from ._support.errors import InputError
from .layout import (
    BLOCKS,
    DECK_SIZE,
    DECK_SIZES,
    FEWEST_ROWS,
    OVERLAPS,
    PYRAMID_SIZE,
    PYRAMID_SIZES,
    ROWS,
    STOCK_SIZE,
)

MAX_PASSES = 9
LONGEST_GAME = MAX_PASSES * (STOCK_SIZE + 1) + DECK_SIZE
_BOUNDS = {"passes": (1, MAX_PASSES), "rows": (FEWEST_ROWS, ROWS)}  # Other settings are flags.


def makes_a_win(cards_cleared: Any, cards_to_clear: int) -> Any:
    """What "won" means. A plain function, so that the engine can compile it too."""
    return cards_cleared == cards_to_clear


@dataclass(frozen=True)
class Rules:
    """One variant of Pyramid.

    Attributes:
        passes: How many times the stock may be turned through, 1 to 9.
        open_stock: The top of the stock is face up and playable.
        clear_all: Winning takes every card, not only the pyramid.
        overlap: An exposed card may also pair with a card that it alone still covers.
        rows: The pyramid's rows, 3 to 7. A smaller one is dealt from a short deck.
    """

    passes: int = 3
    open_stock: bool = False
    clear_all: bool = False
    overlap: bool = False
    rows: int = ROWS

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            bounds = _BOUNDS.get(name)
            checked = check_integer(name, value, *bounds) if bounds else check_flag(name, value)
            object.__setattr__(self, name, checked)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(asdict(Rules(**state)))  # An older pickle lacks the later settings.

    @staticmethod
    def preset(name: str) -> "Rules":
        """The rules that have this name in `PRESETS`, or that a list with commas combines.

        Each item is a preset, `passes=N` or `rows=N`, as in `open-stock,clear-all` or
        `rows=5,overlap`.
        """
        items = name.split(",") if isinstance(name, str) else [name]
        settings: dict[str, Any] = {}
        for item in items:
            for key, value in _settings_of(item).items():
                if settings.setdefault(key, value) != value:
                    raise InputError(f"the rules {name!r} give {key} twice")
        presets = {item.strip().lower() for item in items} & PRESETS.keys()
        for first, second in permutations(sorted(presets), 2):
            if _changes(PRESETS[first]) <= _changes(PRESETS[second]):  # It would go unheeded.
                raise InputError(
                    f"the rules {name!r} name two games, {first} and {second}; give one at a time"
                )
        return Rules(**settings)

    @property
    def name(self) -> str:
        """The preset's name, or else a list with commas that `Rules.preset` reads back."""
        left, words = _changes(self), list[str]()
        for name in sorted(PRESETS, key=lambda name: -len(_changes(PRESETS[name]))):
            if (changes := _changes(PRESETS[name])) and changes <= left:
                left, words = left - changes, [*words, name]
        numbers = [f"{key}={value}" for key, value in sorted(left, reverse=True)]
        return ",".join(numbers + words) or "standard"

    @property
    def cards_to_clear(self) -> int:
        """How many cards a win takes."""
        return int((DECK_SIZES if self.clear_all else PYRAMID_SIZES)[self.rows])

    @overload
    def is_won(self, cards_cleared: int) -> bool: ...

    @overload
    def is_won(self, cards_cleared: NDArray[Any]) -> NDArray[np.bool_]: ...

    def is_won(self, cards_cleared: int | NDArray[Any]) -> Any:
        """Whether a game with so many cards cleared is won; for an array, whether each is."""
        return makes_a_win(cards_cleared, self.cards_to_clear)


PRESETS = {
    "standard": Rules(),
    "one-pass": Rules(passes=1),
    "open-stock": Rules(open_stock=True),
    "clear-all": Rules(clear_all=True),
    "overlap": Rules(overlap=True),
    "mini": Rules(passes=1, rows=4),
    "small": Rules(passes=1, rows=5),
}
"""The named rules. The environment ids and the commands' help are made from these."""

RULE_WORDS = ", ".join([*PRESETS, *(f"{name}=N" for name in _BOUNDS)])


def _settings_of(item: object) -> dict[str, Any]:
    """What one item of a list of rules changes."""
    word = item.strip().lower() if isinstance(item, str) else ""
    if number := re.fullmatch(rf"({'|'.join(_BOUNDS)}) ?= ?(\d{{1,9}})", word):
        return {number[1]: int(number[2])}
    if word not in PRESETS:
        raise InputError(
            f"rules must be one of {RULE_WORDS}, or several joined by commas; not {item!r}"
        )
    return dict(_changes(PRESETS[word]))


def _changes(rules: Rules) -> set[tuple[str, Any]]:
    """The settings that differ from the standard ones."""
    return vars(rules).items() - vars(Rules()).items()


def cannot_pair(rules: Rules) -> NDArray[np.int64]:
    """For each position, the set of those whose cards it can never pair with.

    Those are the cards in line with it, where one must go before the other is exposed.
    """
    in_line = BLOCKS & ~OVERLAPS if rules.overlap else BLOCKS
    sets: NDArray[np.int64] = (in_line | in_line.T) @ (1 << np.arange(PYRAMID_SIZE))
    return sets


def as_rules(rules: Rules | str) -> Rules:
    """Accept a `Rules`, or what `Rules.preset` takes."""
    if isinstance(rules, Rules):
        return rules
    return PRESETS[rules] if isinstance(rules, str) and rules in PRESETS else Rules.preset(rules)
