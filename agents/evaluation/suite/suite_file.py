"""A suite as JSON: its scores for people and scripts, and each game's whole result."""

from dataclasses import dataclass
from typing import Any

from pyramid_env import PRESETS, split_deals
from pyramid_env._support.errors import InputError

from ..._support.files import PathLike, StorageError
from ..._support.storage import from_fields, to_json
from ..merging import merge_results, mismatch
from ..result_file import StoredResult, read_fields, result_document, result_from
from .protocol import BASE, CEILING, GAMES, VERSION
from .scoring import Contender, Suite, joined

KIND = "suite"


@dataclass(frozen=True, kw_only=True)
class _StoredContender(Contender):
    name: str


@dataclass(frozen=True)
class _StoredSuite:
    protocol: int
    quick: bool
    agents: list[_StoredContender]
    games: dict[str, StoredResult]


def suite_json(suite: Suite, why: bool = False) -> str:
    agents = [vars(score) | vars(suite.contenders[score.name]) for score in suite.scores]
    games = {game: result_document(result, why) for game, result in suite.results.items()}
    head = {"protocol": VERSION, "quick": suite.quick, "partial": suite.partial}
    return to_json(KIND, head | {"agents": agents, "games": games})


def read_suite(path: PathLike, fields: Any = None) -> Suite:
    """`fields` are the file's, if it has been read."""
    stored = from_fields(KIND, _StoredSuite, fields or read_fields(path), path)
    if stored.protocol != VERSION:
        raise StorageError(f"{path} has protocol {stored.protocol}, and this release {VERSION}")
    results = {game: result_from(each, path) for game, each in stored.games.items()}
    for game, kind in GAMES.items():
        result, deals = results.get(game), split_deals(*kind.deals(stored.quick))
        if (
            result is None
            or mismatch(result, PRESETS[game], deals, memory=True)
            or not {BASE, CEILING} <= {entry.name for entry in result.finished}
        ):
            raise StorageError(f"{path} is damaged: it lacks the suite's {game}")
    contenders = {
        each.name: Contender(each.spec, each.given, each.training_steps, each.cannot_play)
        for each in stored.agents
    }
    return Suite(stored.quick, contenders, {game: results[game] for game in GAMES})


def merge_suites(first: Suite, *others: Suite) -> Suite:
    for other in others:
        if other.quick != first.quick:
            raise InputError("a quick suite cannot join a full one")
        results = {game: merge_results(first.results[game], other.results[game]) for game in GAMES}
        first = Suite(first.quick, joined(first.contenders, other.contenders), results)
    return first
