"""Greedy's figures and the oracle's verdicts in each game, which ship ready made."""

from dataclasses import replace
from pathlib import Path

from ...play.rollout import Played
from ...play.stored_moves import Moves
from ..entries import Games
from ..evaluate import evaluate
from ..merging import merge_results
from ..result_file import read_result
from ..results import Result
from .protocol import BASE, CEILING, GAMES


def anchors(game: str, quick: bool) -> Result:
    """Greedy plays again for its moves, which is quick. The merge checks its outcomes."""
    split, count = GAMES[game].deals(quick)
    shipped, played = (
        read_result(anchor_file(game, quick)),
        evaluate(BASE, game, count, split=split),
    )
    return merge_results(replace(shipped, versions=played.versions), played)


def anchor_file(game: str, quick: bool) -> Path:
    return Path(__file__).with_name(f"{game}-{GAMES[game].deals(quick)[0]}.json")


def work_out_anchors(game: str, quick: bool) -> Result:
    """What `anchor_file` holds."""
    split, count = GAMES[game].deals(quick)
    result = evaluate([BASE, CEILING], game, count, split=split, regret=GAMES[game].by_regret)
    entries = [replace(entry, games=_without_moves(entry.games)) for entry in result.entries]
    return replace(result, entries=entries, versions={})


def _without_moves(games: Games) -> Games:
    return Games(games.count, (Played(games.outcomes, Moves()),), valued=games.valued)
