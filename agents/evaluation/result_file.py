"""A result as JSON: its figures for people and scripts, and its outcomes so that it opens whole."""

import re
import zlib
from dataclasses import dataclass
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

from .._support.files import PathLike, StorageError, read_limited
from .._support.storage import decoded, from_fields, to_json
from ..play.regret import COSTLIEST, VALUED
from ..play.rollout import BATCH_SIZE, Played, batches
from ..play.stored_moves import END, FORFEIT, Moves, Replay
from .entries import NOT_PLAYED, STOPPED, Entry, Games
from .reports.why import names_with_losses
from .results import Result

MOST_OUTCOMES = 5 * 10**8  # Deals times agents, at a byte each.
_KIND = "result"
_MOST_BYTES = 2**31
_REGRET = np.dtype("<f8")
_WHO = ("name", "spec", "group", "seed", "versions", "fingerprint", "code", "given")
_WINS_SO_FAR = re.compile(r", after [\d,]+ wins? in the first [\d,]+ deals?$")
_NO_FAILURE = (STOPPED, NOT_PLAYED, "interrupted")  # The last is format 3's word for both.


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
    unread: Annotated[int, Meta(ge=0)] | None = None
    given: str | None = None
    illegal: bytes | None = None
    costliest: bytes | None = None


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
    errors = result.errors
    entries = [_stored_entry(entry, errors.get(entry.name)) for entry in result.entries]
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


def read_fields(path: PathLike) -> Any:
    return decoded(read_limited(path, _MOST_BYTES), path)


def read_result(path: PathLike, fields: Any = None) -> Result:
    """`fields` are the file's, if it has been read."""
    return result_from(from_fields(_KIND, StoredResult, fields or read_fields(path), path), path)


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


def _stored_entry(entry: Entry, error: str | None) -> _StoredEntry:
    games, outcomes = entry.games, _packed(entry.games.outcomes, np.int8)
    return _StoredEntry(
        **{name: getattr(entry, name) for name in _WHO},
        error=error,
        outcomes=None if error else outcomes,
        first_outcomes=outcomes if error else None,
        regrets=None if games.valued is None else _packed(games.regrets, _REGRET),
        moves=games.moves.compressed if games.moves.data else None,
        seconds=None if games.seconds is None else round(games.seconds, 3),
        forfeits=games.forfeits,
        unread=games.unread,
        illegal=zlib.compress(games.illegal, 1) if games.forfeits else None,
        costliest=_packed(games.costliest, COSTLIEST) if games.costliest["move"].any() else None,
    )


def _entry(agent: _StoredEntry, rules: Rules, deals: range | Decks) -> Entry:
    name, cause = repr(agent.name), _WINS_SO_FAR.sub("", agent.error or "")
    if (agent.outcomes is None) == (agent.error is None):
        raise InputError(f"{name} needs either outcomes or an error")
    entry = Entry(
        **{field: getattr(agent, field) for field in _WHO},
        games=(games := _games(agent, len(deals))),
        error=None if cause in _NO_FAILURE else cause or None,
    )
    if (agent.error is None) != (games.count == len(deals)):
        raise InputError(f"{name} does not have one outcome for each deal that it played")
    highest = UNKNOWN if entry.is_oracle else rules.cards_to_clear
    if not ((games.outcomes >= 0) & (games.outcomes <= highest)).all():
        raise InputError(f"{name} has an impossible outcome")
    if (games.forfeits or 0) > np.sum(~entry.won(rules)):
        raise InputError(f"{name} has more forfeits than losses")
    if games.valued is not None and (
        entry.is_oracle
        or len(games.regrets) > games.count
        or not (np.isfinite(games.regrets) & (games.regrets >= 0)).all()
    ):
        raise InputError(f"{name} has an impossible regret")
    _check_moves(entry, rules, deals)
    return entry


def _games(agent: _StoredEntry, deals: int) -> Games:
    def unpacked(field: str, dtype: DTypeLike, most: int) -> NDArray[Any]:
        data, what = getattr(agent, field), f"the {field} of {agent.name!r}"
        return np.empty(0, dtype) if data is None else _unpacked(data, dtype, most, what)

    outcomes = unpacked("outcomes" if agent.error is None else "first_outcomes", np.int8, deals)
    moves = unpacked("moves", np.uint8, min(deals * (LONGEST_GAME + 1), _MOST_BYTES))
    regrets = unpacked("regrets", _REGRET, deals)
    costliest = unpacked("costliest", COSTLIEST, deals)[: len(regrets)]
    records = np.zeros(len(regrets), VALUED)
    records["regret"], records["costliest"][: len(costliest)] = regrets, costliest
    valued = None if agent.regrets is None else (records,)
    played = Played(
        outcomes, Moves(moves.tobytes()), unpacked("illegal", np.uint8, deals).tobytes()
    )
    return Games(len(outcomes), (played,), agent.seconds, agent.forfeits, agent.unread, valued)


def _packed(values: NDArray[Any], dtype: DTypeLike) -> bytes:
    return zlib.compress(np.asarray(values, dtype).tobytes(), 1)


def _unpacked(data: bytes, dtype: DTypeLike, most: int, what: str) -> NDArray[Any]:
    inflater = zlib.decompressobj()
    try:
        values = np.frombuffer(inflater.decompress(data, most * np.dtype(dtype).itemsize), dtype)
    except (zlib.error, ValueError) as error:
        raise InputError(f"{what} cannot be unpacked ({error})") from None
    if not inflater.eof:
        raise InputError(f"{what} are cut short, or too many")
    return values


def _check_moves(entry: Entry, rules: Rules, deals: range | Decks) -> None:
    """They must be legal, and end each game with the cards cleared that its outcome says."""
    moves, outcomes, what = entry.games.moves, entry.games.outcomes, f"the moves of {entry.name!r}"
    if moves[:] != moves or len(moves) > len(outcomes):
        raise InputError(f"{what} are not those of the deals that it played")
    for part in batches(range(len(moves)), BATCH_SIZE):
        rows = slice(part.start, part.stop)
        replay = Replay(GameBatch(rules, deals[rows]), moves[rows])
        while len(replay.games):
            games, actions = replay.games, replay.actions
            if not (
                np.array_equal(games.over, actions == END)
                and (actions[actions != END] <= FORFEIT).all()
                and (games.cards_cleared == outcomes[rows][replay.rows])[actions >= FORFEIT].all()
            ):
                raise InputError(f"{what} do not lead to its outcomes")
            try:
                replay.advance()
            except IllegalActionError as error:
                raise InputError(f"{what} cannot be played: {error}") from None
