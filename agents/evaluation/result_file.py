"""A result as JSON: its figures for people and scripts, and its outcomes so that it opens whole."""

import zlib
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import DTypeLike, NDArray

from pyramid_env import UNKNOWN, GameBatch, IllegalActionError, Rules
from pyramid_env._support.errors import InputError
from pyramid_env.deals import LAST_DEAL
from pyramid_env.notation import as_deck
from pyramid_env.notation.deck_lists import Decks
from pyramid_env.rules import LONGEST_GAME

from .._support.files import PathLike, StorageError, read_limited, write_atomically
from .._support.storage import from_json, to_json
from ..play.rollout import BATCH_SIZE, batches
from ..play.stored_moves import END, FORFEIT, Moves, Replay
from .entries import Entry
from .reports.why import names_with_losses
from .results import Result

MOST_OUTCOMES = 5 * 10**8  # Deals times agents, at a byte each.
_KIND = "result"
MOST_BYTES = 2**31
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
    moves: bytes | None = None
    seconds: Annotated[float, Meta(ge=0)] | None = None
    first_outcomes: bytes | None = None
    code: str | None = None
    numbers: str | None = None
    unread: Annotated[int, Meta(ge=0)] | None = None


@dataclass(frozen=True)
class StoredResult:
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


def result_json(result: Result, why: bool = False) -> str:
    return to_json(_KIND, result_document(result, why))


def result_document(result: Result, why: bool) -> Any:
    entries = [_stored_entry(entry) for entry in result.entries]
    document = msgspec.to_builtins(
        StoredResult(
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
    document |= {"groups": msgspec.to_builtins(result.groups), "partial": result.partial}
    explained = names_with_losses(result) if why else []
    for row in (*document["agents"], *document["groups"]):
        if (name := row["name"]) in explained:
            by_pass = [result.losses(name, number + 1) for number in range(result.rules.passes)]
            row |= {"losses": result.losses(name), "losses_by_pass": by_pass}
    return document


def save_result(result: Result, path: PathLike, why: bool = False) -> None:
    """Write a result as JSON, with its outcomes and moves. `why` adds the counts of `losses`."""
    write_atomically(path, result_json(result, why))


def load_result(path: PathLike) -> Result:
    """Open what `save_result` or `evaluate --json` wrote. Figures are worked out afresh."""
    return result_from(from_json(_KIND, StoredResult, read_limited(path, MOST_BYTES), path), path)


def result_from(stored: StoredResult, path: PathLike) -> Result:
    names = [agent.name for agent in stored.agents]
    baselines = (None, *names, *(agent.group for agent in stored.agents))
    try:
        if not names or len(set(names)) < len(names) or stored.baseline not in baselines:
            raise InputError("its agents need distinct names, with the baseline among them")
        if stored.deals * len(names) > MOST_OUTCOMES:
            raise InputError(f"it claims more than {MOST_OUTCOMES:,} games")
        deals = _deals_of(stored)
        entries = [_entry(agent, stored.rules, deals) for agent in stored.agents]
    except ValueError as error:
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


def _deals_of(stored: StoredResult) -> range | Decks:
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
        "first_outcomes": _packed(entry.first_outcomes, np.int8),
        "regrets": _packed(entry.regrets, _REGRET),
        "moves": None if entry.moves is None else entry.moves.compressed,
    }
    return _StoredEntry(**vars(entry) | packed)


def _entry(agent: _StoredEntry, rules: Rules, deals: range | Decks) -> Entry:
    entry, name, arrays = Entry(**vars(agent)), repr(agent.name), dict[str, Any]()
    if (agent.outcomes is None) == (agent.error is None):
        raise InputError(f"{name} needs either outcomes or an error")
    for field, dtype in (("outcomes", np.int8), ("first_outcomes", np.int8), ("regrets", _REGRET)):
        if (data := getattr(agent, field)) is not None:
            arrays[field] = _unpacked(data, dtype, len(deals), f"the {field} of {name}")
    entry = replace(entry, **arrays)
    if (entry.error is None) != (len(entry.played) == len(deals)):
        raise InputError(f"{name} does not have one outcome for each deal that it played")
    highest = UNKNOWN if entry.is_oracle else rules.cards_to_clear
    if not ((entry.played >= 0) & (entry.played <= highest)).all():
        raise InputError(f"{name} has an impossible outcome")
    if (entry.forfeits or 0) > np.sum(~entry.wins_among(entry.played, rules)):
        raise InputError(f"{name} has more forfeits than losses")
    if (regrets := entry.regrets) is not None and (
        entry.is_oracle
        or len(regrets) > len(entry.played)
        or not (np.isfinite(regrets) & (regrets >= 0)).all()
    ):
        raise InputError(f"{name} has an impossible regret")
    if agent.moves is not None:
        most = min(len(deals) * (LONGEST_GAME + 1), MOST_BYTES)
        moves = Moves(_unpacked(agent.moves, np.uint8, most, f"the moves of {name}").tobytes())
        _check_moves(entry, moves, rules, deals)
        entry = replace(entry, moves=moves)
    return entry


def _packed(values: NDArray[Any] | None, dtype: DTypeLike) -> bytes | None:
    return None if values is None else zlib.compress(np.asarray(values, dtype).tobytes(), 1)


def _unpacked(data: bytes, dtype: DTypeLike, most: int, what: str) -> NDArray[Any]:
    inflater = zlib.decompressobj()
    try:
        values = np.frombuffer(inflater.decompress(data, most * np.dtype(dtype).itemsize), dtype)
    except (zlib.error, ValueError) as error:
        raise InputError(f"{what} cannot be unpacked ({error})") from None
    if not inflater.eof:
        raise InputError(f"{what} are cut short, or too many")
    return values


def _check_moves(entry: Entry, moves: Moves, rules: Rules, deals: range | Decks) -> None:
    """They must be legal, and end each game with the cards cleared that its outcome says."""
    what = f"the moves of {entry.name!r}"
    if moves[:] != moves or len(moves) > len(entry.played):
        raise InputError(f"{what} are not those of the deals that it played")
    for part in batches(range(len(moves)), BATCH_SIZE):
        rows = slice(part.start, part.stop)
        replay = Replay(GameBatch(rules, deals[rows]), moves[rows])
        while len(replay.games):
            games, actions = replay.games, replay.actions
            if not (
                np.array_equal(games.over, actions == END)
                and (actions[actions != END] <= FORFEIT).all()
                and (games.cards_cleared == entry.played[rows][replay.rows])[
                    actions >= FORFEIT
                ].all()
            ):
                raise InputError(f"{what} do not lead to its outcomes")
            try:
                replay.advance()
            except IllegalActionError as error:
                raise InputError(f"{what} cannot be played: {error}") from None
