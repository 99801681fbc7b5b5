"""Whether an agent that is given again is the one that a result holds."""

import warnings
from dataclasses import replace

from pyramid_env._support.errors import InputError

from .entries import Entry
from .results import Result


def check_same_agent(entry: Entry, stored: Result) -> None:
    """Refuse a finished agent's name for any other, which would otherwise get its score."""
    name, earlier = entry.name, stored.entry(entry.name)
    if entry.spec is None or entry.spec != earlier.spec:
        raise InputError(f"the result has an agent called {name}; give this one another name")
    if earlier.code and earlier.code != entry.code:
        raise InputError(
            f"the code of {name} has changed since it played; give it another name, as in "
            f"new={entry.spec}"
        )
    message = f"the result has {name} already, so it is not played again"
    if (entry.fingerprint and not earlier.fingerprint) or (entry.code and not earlier.code):
        message += "; it is too old to show whether that agent has changed, so rename it if it has"
    warnings.warn(message, stacklevel=3)


def with_games_so_far(entry: Entry, plan: Result, stored: Result) -> Entry:
    """An entry that is about to play, with the games that the same agent played before a stop."""
    earlier = next((each for each in stored.entries if each.name == entry.name), None)
    if earlier is None or not len(earlier.played):
        return entry
    changes = {
        "it is given as an object, which may be another": entry.spec is None,
        "its spec or its weights have changed": (entry.spec, entry.fingerprint)
        != (earlier.spec, earlier.fingerprint),
        "its code has changed": entry.code != earlier.code,
        "it was built with other numbers, such as unseeded weights": entry.numbers
        != earlier.numbers,
        "its seed has changed": entry.seed != earlier.seed,
        "it may no longer forfeit": entry.forfeits is None and bool(earlier.forfeits),
        "max_nodes has changed": entry.is_oracle and plan.max_nodes != stored.max_nodes,
    }
    if cause := next((cause for cause, is_so in changes.items() if is_so), None):
        warnings.warn(f"{entry.name} starts again from the first deal, since {cause}", stacklevel=1)
        return entry
    return replace(
        entry,
        first_outcomes=earlier.played,
        moves=earlier.moves,
        seconds=earlier.seconds,
        forfeits=earlier.forfeits or entry.forfeits,
        unread=earlier.unread or entry.unread,
    )
