"""A result as JSON: its figures for people and scripts, and its outcomes so that it opens whole."""

import zlib
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import DTypeLike, NDArray

from pyramid_env import UNKNOWN, Rules
from pyramid_env._support.errors import InputError
from pyramid_env.deals import LAST_DEAL
from pyramid_env.notation import as_deck
from pyramid_env.notation.deck_lists import Decks

from .._support.files import PathLike, StorageError, read_limited, write_atomically
from .._support.storage import from_json, to_json
from .results import Entry, Result

MOST_OUTCOMES = 5 * 10**8  # Deals times agents, at a byte each.
_KIND = "result"
_MOST_BYTES = 2**31
_REGRET = np.dtype("<f8")


@dataclass(frozen=True)
class _StoredEntry:
    name: str
    spec: str | None = None
    group: str | None = None
    error: str | None = None
    seed: Annotated[int, Meta(ge=0)] | None = None
    versions: dict[str, str] | None = None
    fingerprint: str | None = None
    outcomes: bytes | None = None  # One byte a deal, through zlib. JSON holds it in base64.
    regrets: bytes | None = None  # Likewise, with a `_REGRET` for each deal.
    forfeits: Annotated[int, Meta(ge=0)] | None = None


@dataclass(frozen=True)
class _StoredResult:
    rules: Rules
    first_deal: Annotated[int, Meta(ge=0)] | None
    deals: Annotated[int, Meta(ge=1)]
    seed: Annotated[int, Meta(ge=0)]
    baseline: str | None
    max_nodes: int | None
    versions: dict[str, str]
    agents: list[_StoredEntry]
    memory: bool = True
    decks: list[str] | None = None


def result_json(result: Result) -> str:
    entries = [_stored_entry(entry) for entry in result.entries]
    document = msgspec.to_builtins(
        _StoredResult(
            rules=result.rules,
            first_deal=result.deals.start if isinstance(result.deals, range) else None,
            deals=len(result.deals),
            seed=result.seed,
            baseline=result.baseline,
            max_nodes=result.max_nodes,
            versions=result.versions,
            agents=entries,
            memory=result.memory,
            decks=None if isinstance(result.deals, range) else list(map(str, result.deals)),
        )
    )
    document["agents"] = [_with_figures(agent, result) for agent in document["agents"]]
    return to_json(_KIND, document | {"groups": result.groups, "partial": result.partial})


def save_result(result: Result, path: PathLike) -> None:
    """Write a result as JSON, with the outcome of every deal."""
    write_atomically(path, result_json(result))


def load_result(path: PathLike) -> Result:
    """Open what `save_result` or `evaluate --json` wrote. Figures are worked out afresh."""
    stored = from_json(_KIND, _StoredResult, read_limited(path, _MOST_BYTES), path)
    names = [agent.name for agent in stored.agents]
    baselines = (None, *names, *(agent.group for agent in stored.agents))
    try:
        if not names or len(set(names)) < len(names) or stored.baseline not in baselines:
            raise InputError("its agents need distinct names, with the baseline among them")
        if stored.deals * len(names) > MOST_OUTCOMES:
            raise InputError(f"it claims more than {MOST_OUTCOMES:,} games")
        deals = _deals_of(stored)
        entries = [_entry(agent, stored) for agent in stored.agents]
    except (ValueError, zlib.error) as error:
        raise StorageError(f"{path} is damaged: {error}") from None
    return Result(
        stored.rules,
        deals,
        stored.seed,
        entries,
        stored.baseline,
        stored.max_nodes,
        stored.versions,
        stored.memory,
    )


def _deals_of(stored: _StoredResult) -> range | Decks:
    if stored.first_deal is not None and stored.decks is None:
        if stored.first_deal + stored.deals - 1 > LAST_DEAL:
            raise InputError("its deal numbers are too large")
        return range(stored.first_deal, stored.first_deal + stored.deals)
    if stored.first_deal is None and stored.decks and len(stored.decks) == stored.deals:
        return tuple(as_deck(text, stored.rules) for text in stored.decks)
    raise InputError("it needs either a first deal, or a deck for each deal")


def _with_figures(agent: dict[str, Any], result: Result) -> dict[str, Any]:
    figures = msgspec.to_builtins(result.scores.get(agent["name"], {}))
    return {key: value for key, value in (figures | agent).items() if value is not None}


def _stored_entry(entry: Entry) -> _StoredEntry:
    """The two kinds of entry have the same fields, and differ only in how they hold arrays."""
    packed: dict[str, Any] = {
        "outcomes": _packed(entry.outcomes, np.int8),
        "regrets": _packed(entry.regrets, _REGRET),
    }
    return _StoredEntry(**vars(entry) | packed)


def _entry(agent: _StoredEntry, stored: _StoredResult) -> Entry:
    if (agent.outcomes is None) == (agent.error is None):
        raise InputError(f"{agent.name!r} needs either outcomes or an error")
    entry = Entry(**vars(agent))
    if agent.outcomes is not None:
        outcomes = _unpacked(agent.outcomes, np.uint8, stored.deals, agent.name, "outcome")
        if outcomes.max() > (UNKNOWN if entry.is_oracle else stored.rules.cards_to_clear):
            raise InputError(f"{agent.name!r} has an impossible outcome")
        entry = replace(entry, outcomes=outcomes.view(np.int8))
        if (agent.forfeits or 0) > np.sum(~entry.wins_among(outcomes, stored.rules)):
            raise InputError(f"{agent.name!r} has more forfeits than losses")
    if agent.regrets is not None:
        regrets = _unpacked(agent.regrets, _REGRET, stored.deals, agent.name, "regret")
        if entry.is_oracle or entry.error or not (np.isfinite(regrets) & (regrets >= 0)).all():
            raise InputError(f"{agent.name!r} has an impossible regret")
        entry = replace(entry, regrets=regrets)
    return entry


def _packed(values: NDArray[Any] | None, dtype: DTypeLike) -> bytes | None:
    return None if values is None else zlib.compress(np.asarray(values, dtype).tobytes(), 1)


def _unpacked(data: bytes, dtype: DTypeLike, deals: int, name: str, what: str) -> NDArray[Any]:
    inflater, size = zlib.decompressobj(), deals * np.dtype(dtype).itemsize
    plain = inflater.decompress(data, size + 1)
    if len(plain) != size or not inflater.eof:
        raise InputError(f"{name!r} does not have one {what} for each deal")
    return np.frombuffer(plain, dtype)
