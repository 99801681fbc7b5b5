"""Playing agents through the suite's games: a plan for each, and then each one's loop."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from pyramid_env import PRESETS
from pyramid_env._support.errors import InputError
from pyramid_env.search.effort import fits_exact_search

from ..._support.files import UnavailableError, absolute
from ...loading.given import given_to_any, training_steps
from ...loading.registry import GROUPS, OPTIMAL, OURS
from ...loading.specs import within
from ..growing import Step, Steps, grow
from ..lineup import Agents, is_collection, listed, named
from ..planning import Options, Plan, load_players, plan_for
from ..players import Player
from ..results import Result
from .anchors import anchors
from .protocol import BASE, CEILING, GAMES
from .scoring import Contender, Suite, joined

PLACEHOLDER = "{rules}"


def new_suite(quick: bool) -> Suite:
    return Suite(quick, {}, {game: anchors(game, quick) for game in GAMES})


def plan_suite(suite: Suite, agents: Agents, options: Options) -> tuple[Suite, dict[str, Plan]]:
    """Every agent is built for every game first, so that any refusal comes before any play."""
    met: dict[str, Contender] = {}
    players: dict[str, list[Player]] = {game: [] for game in GAMES}
    for name, source in named(agents):
        if CEILING in (name, source):
            raise InputError("the oracle is no agent; it sets 100 in the full-size games")
        if name == BASE != source or name in met:
            raise InputError(f"two agents are called {name}; tell them apart with name=spec")
        spec, mistakes = str(source) if isinstance(source, str | Path) else name, list[InputError]()
        source = [*source] if isinstance(source, Iterator) else source  # Each game reads it.
        for game in GAMES:
            try:
                runs = _runs(suite.results[game], {name: _for_game(source, game)}, options)
            except UnavailableError as error:
                met.setdefault(name, Contender(spec)).cannot_play[game] = str(error)
                mistakes.append(error)
                continue
            for row, its_runs in groupby(runs, lambda run: run.entry.group or run.entry.name):
                contender = met.setdefault(row, Contender(spec if row == name else row))
                _note_what_it_was_given(contender, game, [*its_runs])
            players[game] += runs if name != BASE else []
            mistakes += [run.mistake for run in runs if run.mistake][:1]
        if len(mistakes) == len(GAMES):  # Such as a misspelling.
            raise mistakes[0]
    contenders = joined(suite.contenders, met)
    plans = {
        game: plan_for(suite.results[game], players[game], replace(options, regret=kind.by_regret))
        for game, kind in GAMES.items()
    }
    results = {game: plan.result for game, plan in plans.items()}
    return Suite(suite.quick, contenders, results), plans


def grow_suite(suite: Suite, plans: dict[str, Plan]) -> Steps[Suite]:
    for game, plan in plans.items():
        for step in grow(plan):
            suite = replace(suite, results=suite.results | {game: step.so_far})
            yield Step(suite, f"{game}: {step.words}", step.done, step.total, step.ends_an_agent)


def _for_game(source: Any, game: str) -> Any:
    """A folder with a folder for each game, as `train --suite` makes, needs no placeholder."""
    if source == OPTIMAL and not fits_exact_search(PRESETS[game]):
        raise UnavailableError("the best fair play is out of reach in a full-size game")
    if isinstance(source, Mapping):
        return {name: _for_game(each, game) for name, each in source.items()}
    if is_collection(source):
        return [_for_game(each, game) for each in source]
    if isinstance(source, Path):
        source = str(absolute(source))
    if not isinstance(source, str) or source in (*OURS, *GROUPS):
        return source
    return within(source, game, GAMES).replace(PLACEHOLDER, game)


def _runs(result: Result, agents: Agents, options: Options) -> list[Player]:
    runs = list(load_players(result, listed(agents), options))
    for run in runs:
        if isinstance(run.mistake, UnavailableError):
            raise run.mistake
    return runs


def _note_what_it_was_given(contender: Contender, game: str, runs: list[Player]) -> None:
    loaded = [run for run in runs if not run.error]
    if loaded:
        contender.given[game] = given_to_any(run.entry.given for run in loaded)
    found = (training_steps(run.listed.spec, PRESETS[game]) for run in loaded)
    if steps := [steps for steps in found if steps is not None]:
        contender.training_steps[game] = steps
