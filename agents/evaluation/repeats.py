"""Counting the same weights once in a group, whose interval would otherwise be too narrow."""

import os
import warnings
from collections.abc import Sequence

import numpy as np

from pyramid_env import Rules

from ..loading.fingerprints import fingerprint, weights_of
from ..loading.registry import spec_of
from .entries import Entry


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
    # Earlier releases stored only a path, which may mean other weights by now, or from here.
    # So it is trusted only between runs that played alike.
    if first.outcomes is None or second.outcomes is None or not first.spec or not second.spec:
        return False
    if not np.array_equal(first.outcomes, second.outcomes):
        return False
    specs = spec_of(first.spec), spec_of(second.spec)
    paths = [os.path.realpath(path) for spec in specs if (path := weights_of(spec, rules))]
    if len(paths) < 2:
        return False
    one = first.fingerprint or fingerprint(specs[0], rules)
    other = second.fingerprint or fingerprint(specs[1], rules)
    if one and other:
        return one == other
    if paths[0] != paths[1]:
        warnings.warn(
            f"{first.name} and {second.name} played alike, and their weights are not here to "
            f"compare; they count as two runs of {first.group}",
            stacklevel=1,
        )
    return paths[0] == paths[1]
