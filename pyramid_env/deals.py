"""Deal numbers, and the splits that keep training apart from testing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ._support.arrays import as_array
from ._support.checks import check_choice, check_integer
from ._support.errors import InputError
from .layout import FEWEST_ROWS
from .rules import Rules

Deals = Sequence[int] | NDArray[np.integer]

LAST_DEAL = 2**63 - 1
TYPED_DECK = -1

SPLITS = {
    "test": range(2**31),
    "validation": range(2**31, 2**32),
    "train": range(2**32, LAST_DEAL + 1),
}
SHARED_GAMES = (
    "Three rows have only 34,650 different games, so training meets those of every split."
)


def splits_are_apart(rules: Rules) -> bool:
    """Whether training is unlikely to meet a game of another split. Four rows have 3 × 10^11."""
    return rules.rows > FEWEST_ROWS


def check_deal(deal: object) -> int:
    return check_integer("a deal number", deal, 0, LAST_DEAL)


def as_deal_array(deals: object) -> NDArray[np.int64]:
    """A sequence of deal numbers as a new array."""
    if isinstance(deals, range) and deals[1:]:
        first, _ = check_deal(deals[0]), check_deal(deals[-1])
        return first + deals.step * np.arange(len(deals))
    numbers = as_array(deals)
    if numbers.ndim != 1:
        raise InputError(f"deals must be a sequence of deal numbers, not {deals!r}")
    if numbers.dtype.kind == "i" and not (numbers < 0).any():
        return numbers.astype(np.int64)
    # NumPy rounds a list of signed and unsigned integers to floats, so take them as they came.
    given = deals if isinstance(deals, Sequence) else numbers.tolist()
    return np.array([check_deal(deal) for deal in given], np.int64)


def split_deals(split: str, offsets: int | range) -> range:
    """The deal numbers at some offsets within a split. A count N means offsets 0 to N-1."""
    deals = SPLITS[check_choice("split", split, SPLITS)]
    if not isinstance(offsets, range):
        offsets = range(check_integer("the number of deals", offsets, 1))
    span = f"deals {offsets.start}:{offsets.stop}"
    if offsets.step != 1:
        raise InputError(f"{span} must go in steps of 1, not {offsets.step}")
    if not offsets:
        raise InputError(f"{span} is an empty range")
    if offsets.start < 0 or offsets.stop > len(deals):
        raise InputError(f"{span} leaves the {split} split, which has offsets 0:{len(deals)}")
    return deals[offsets.start : offsets.stop]
