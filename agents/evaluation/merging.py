"""Making one result from several that played the same games."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pyramid_env import Rules
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks

from .entries import Entry
from .repeats import without_repeats
from .results import Result


def merge_results(first: Result, *others: Result) -> Result:
    """One result with the agents of all. Their rules, deals and `memory` must be the same.

    Groups of one name are joined, and the same weights count once in each. An agent that is in
    several is kept once, if its weights and outcomes agree, and one that finished replaces one that
    failed. It has any regret that one of them measured. The first baseline stays.
    """
    results = (first, *others)
    entries: dict[str, Entry] = {}
    for number, result in enumerate(results, 1):
        if not isinstance(result, Result):
            raise InputError(f"merge_results takes results, not {type(result).__name__}")
        if cause := mismatch(first, result.rules, result.deals, result.memory):
            raise InputError(f"result {number} cannot join the first, which {cause}")
        for entry in result.entries:
            entry = _with_origin(entry, result, first)
            entries[entry.name] = _one_of(entries.get(entry.name, entry), entry)
    for name in _shadowed(entries.values()).difference(*(_shadowed(r.entries) for r in results)):
        raise InputError(
            f"{name} would be both an agent and a group; rename one, "
            "or give the agent as a pattern or in a list to put it in the group"
        )
    baseline = next((each.baseline for each in results if each.baseline), None)
    kept, baseline = without_repeats(list(entries.values()), baseline, first.rules)
    return replace(
        first,
        entries=_with_groups_together(kept),
        baseline=baseline,
        max_nodes=next((each for each in results if _has_verdicts(each)), first).max_nodes,
    )


def _has_verdicts(result: Result) -> bool:
    return any(entry.is_oracle and len(entry.played) for entry in result.entries)


def mismatch(result: Result, rules: Rules, deals: range | Decks, memory: bool) -> str | None:
    """Why games played like this cannot stand beside a result's, if they cannot."""
    if rules != result.rules:
        return f"has {result.rules.name} rules, not {rules.name}"
    if deals != result.deals:
        return _other_deals(result.deals, deals)
    if memory != result.memory:
        had, other = ("with", "without") if result.memory else ("without", "with")
        return f"was played {had} memory, not {other}"
    return None


def _other_deals(had: range | Decks, given: range | Decks) -> str:
    if isinstance(had, range) and isinstance(given, range):
        return f"has deals {had[0]} to {had[-1]}, not {given[0]} to {given[-1]}"
    return "has other deals or decks"


def _shadowed(entries: Collection[Entry]) -> set[str]:
    """The groups whose name means an agent instead."""
    return {entry.name for entry in entries} & {entry.group for entry in entries if entry.group}


def _with_origin(entry: Entry, source: Result, target: Result) -> Entry:
    """The entry, saying how it was played wherever the target result would say otherwise."""
    seed = source.seed if entry.seed is None else entry.seed
    versions = source.versions if entry.versions is None else entry.versions
    return replace(
        entry,
        seed=None if seed == target.seed else seed,
        versions=None if versions == target.versions else versions,
    )


def _one_of(earlier: Entry, later: Entry) -> Entry:
    if earlier.group and later.group and earlier.group != later.group:
        raise InputError(f"{earlier.name} is in two groups, {earlier.group} and {later.group}")
    if not earlier.error and not later.error and _have_other_weights(earlier, later):
        raise InputError(
            f"two agents called {earlier.name} have different weights; "
            "evaluate one of them under another name, or by its full path"
        )
    if not (
        earlier.outcomes is None
        or later.outcomes is None
        or np.array_equal(earlier.outcomes, later.outcomes)
    ):
        raise InputError(
            f"two agents called {earlier.name} have different outcomes; "
            "evaluate one of them under another name"
        )
    kept = max(earlier, later, key=_completeness)
    if kept.outcomes is not None and not kept.moves:  # It may be of a format that had none.
        kept = replace(
            kept, moves=next((e.moves for e in (earlier, later) if e.moves and not e.error), None)
        )
    return replace(kept, group=earlier.group or later.group)


def _completeness(entry: Entry) -> tuple[int, ...]:
    """An agent that is yet to play goes before one that failed."""
    is_finished, has_moves = entry.outcomes is not None, entry.moves is not None
    return is_finished, entry.error is None, len(entry.played), entry.deals_valued, has_moves


def _have_other_weights(first: Entry, second: Entry) -> bool:
    return len({first.fingerprint, second.fingerprint} - {None}) > 1


def _with_groups_together(entries: list[Entry]) -> list[Entry]:
    blocks: dict[str | int, list[Entry]] = {}
    for index, entry in enumerate(entries):
        blocks.setdefault(entry.group or index, []).append(entry)
    return [entry for block in blocks.values() for entry in block]
