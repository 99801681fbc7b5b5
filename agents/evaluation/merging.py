"""Making one result from several that played the same games."""

import warnings
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pyramid_env import Rules
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks

from .entries import Entry
from .results import Result


def merge_results(first: Result, *others: Result) -> Result:
    """One result with the agents of all. Their rules, deals and `memory` must be the same.

    Groups of one name are joined, and the same weights count once in each. An agent that is in
    several is kept once, with the most games, if those that finished agree in their weights and
    outcomes. It has any regret that one of them measured. The first baseline stays.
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
            entries[entry.name] = _one_of(entries.get(entry.name, entry), entry, len(first.deals))
    for name in _shadowed(entries.values()).difference(*(_shadowed(r.entries) for r in results)):
        raise InputError(
            f"{name} would be both an agent and a group; rename one, "
            "or give the agent as a pattern or in a list to put it in the group"
        )
    for result in results:
        _check_repeats_would_show(result, entries.values())
    merged = replace(
        first,
        entries=_with_groups_together(entries.values()),
        baseline=next((each.baseline for each in results if each.baseline), None),
        max_nodes=next((each for each in results if _has_verdicts(each)), first).max_nodes,
    )
    return _without_repeats(merged)


def _has_verdicts(result: Result) -> bool:
    return any(entry.is_oracle and entry.games.count for entry in result.entries)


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
    seed = source._seed_of(entry)
    versions = source.versions if entry.versions is None else entry.versions
    return replace(
        entry,
        seed=None if seed == target.seed else seed,
        versions=None if versions == target.versions else versions,
    )


def _one_of(earlier: Entry, later: Entry, deals: int) -> Entry:
    if earlier.group and later.group and earlier.group != later.group:
        raise InputError(f"{earlier.name} is in two groups, {earlier.group} and {later.group}")
    kept, other = sorted((earlier, later), key=_completeness, reverse=True)
    if other.games.count == deals:
        if len({earlier.fingerprint, later.fingerprint} - {None}) > 1:
            raise InputError(
                f"two agents called {earlier.name} have different weights; "
                "evaluate one of them under another name, or by its full path"
            )
        if not np.array_equal(earlier.games.outcomes, later.games.outcomes):
            raise InputError(
                f"two agents called {earlier.name} have different outcomes; "
                "evaluate one of them under another name"
            )
        if not kept.games.moves:  # It may be of a format that had none.
            kept = replace(kept, games=replace(kept.games, played=other.games.played))
    return replace(kept, group=earlier.group or later.group)


def _completeness(entry: Entry) -> tuple[int, ...]:
    games = entry.games
    return games.count, entry.error is None, len(games.regrets), len(games.moves.data)


def _check_repeats_would_show(result: Result, merged: Collection[Entry]) -> None:
    """The first release stored no hashes of weights, so its groups can take no further run."""
    for entry in result.entries:
        release = (entry.versions or result.versions).get("pyramid-env", "")
        runs = (each.name for each in merged if entry.group and each.group == entry.group)
        if release.startswith("0.1.") and not {*runs} <= {*result.names}:
            raise InputError(
                f"{entry.group} was stored by release {release}, so a run that joined it might "
                "count twice; evaluate all of its runs again, or give this one another name"
            )


def _without_repeats(result: Result) -> Result:
    """The same weights count once in a group, whose interval would otherwise be too narrow."""
    first_with: dict[tuple[str, str], Entry] = {}
    entries, baseline = [*result.entries], result.baseline
    for entry in sorted(result.entries, key=lambda each: (-each.games.count, bool(each.error))):
        if entry.group and entry.fingerprint:
            first = first_with.setdefault((entry.group, entry.fingerprint), entry)
            if first is not entry:
                message = f"{entry.name} has the weights of {first.name}, so {entry.group}"
                warnings.warn(f"{message} counts them once", stacklevel=1)
                entries.remove(entry)
                baseline = first.name if baseline == entry.name else baseline
    return replace(result, entries=entries, baseline=baseline)


def _with_groups_together(entries: Collection[Entry]) -> list[Entry]:
    blocks: dict[str | int, list[Entry]] = {}
    for index, entry in enumerate(entries):
        blocks.setdefault(entry.group or index, []).append(entry)
    return [entry for block in blocks.values() for entry in block]
