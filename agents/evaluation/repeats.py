"""Counting the same weights once in a group, whose interval would otherwise be too narrow."""

import warnings
from collections.abc import Sequence

import numpy as np

from pyramid_env import Rules

from ..loading.registry import spec_of, weights_of
from .results import Entry


def without_repeats(
    entries: Sequence[Entry], baseline: str | None, rules: Rules
) -> tuple[list[Entry], str | None]:
    """The entries that count, and the name that the baseline has among them."""
    kept: list[Entry] = []
    # A run that finished goes before one that is yet to play, and that before one that failed.
    for entry in sorted(entries, key=lambda each: (each.outcomes is None, each.error is not None)):
        group = (other for other in kept if entry.group and other.group == entry.group)
        if first := next((other for other in group if _is_repeat(other, entry, rules)), None):
            warnings.warn(
                f"{entry.name} has the weights of {first.name}, so {entry.group} counts them once",
                stacklevel=1,
            )
            baseline = first.name if baseline == entry.name else baseline
        else:
            kept.append(entry)
    return [entry for entry in entries if entry in kept], baseline


def _is_repeat(first: Entry, second: Entry, rules: Rules) -> bool:
    if first.fingerprint and second.fingerprint:
        return first.fingerprint == second.fingerprint
    # Format 1 has no fingerprints. Weights that cleared the same cards in every deal count as one.
    if first.outcomes is None or second.outcomes is None:
        return False
    has_weights = all(e.spec and weights_of(spec_of(e.spec), rules) for e in (first, second))
    return has_weights and np.array_equal(first.outcomes, second.outcomes)
