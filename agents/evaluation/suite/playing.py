"""Playing agents through the suite's games: a plan for each, and then each one's loop."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pyramid_env import PRESETS
from pyramid_env._support.errors import InputError
from pyramid_env.search.effort import fits_exact_search

from ..._support.files import UnavailableError, absolute
from ...loading.given import given_to_any, training_steps
from ...loading.registry import GROUPS, OPTIMAL, OURS
from ...loading.specs import within
from ..growing import Step, Steps, grow
from ..lineup import Agents, Listed, listed, named
from ..planning import Options, Plan, load_players, plan_for
from ..players import Player
from .anchors import anchors
from .protocol import BASE, CEILING, GAMES
from .scoring import Contender, Suite, joined

PLACEHOLDER = "{rules}"


class SuitePlan(NamedTuple):
    suite: Suite
    plans: dict[str, Plan]


def new_suite(quick: bool) -> Suite:
    return Suite(quick, {}, {game: anchors(game, quick) for game in GAMES})


def plan_suite(suite: Suite, agents: Agents, options: Options) -> SuitePlan:
    """Every agent is built for every game first, so that any refusal comes before any play."""
    lineups = _lineups(agents)
    met: dict[str, Contender] = {}
    players: dict[str, list[Player]] = {game: [] for game in GAMES}
    for name, (spec, by_game) in lineups.items():
        contender, mistakes = met.setdefault(name, Contender(spec)), list[InputError]()
        for game, lineup in by_game.items():
            try:
                runs = _runs(suite, game, lineup, options)
            except UnavailableError as error:
                contender.cannot_play[game] = str(error)
                mistakes.append(error)
            else:
                _note_what_it_was_given(contender, game, runs)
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
    return SuitePlan(Suite(suite.quick, contenders, results), plans)


def grow_suite(suite: Suite, plans: dict[str, Plan]) -> Steps[Suite]:
    for game, plan in plans.items():
        for step in grow(plan):
            suite = replace(suite, results=suite.results | {game: step.so_far})
            yield Step(suite, f"{game}: {step.words}", step.done, step.total, step.ends_an_agent)


def _lineups(agents: Agents) -> dict[str, tuple[str, dict[str, list[Listed] | UnavailableError]]]:
    """For each row of the table: its spec, and its runs in each game or why it has none."""
    rows: dict[str, tuple[str, dict[str, Any]]] = {}
    for name, source in named(agents):
        if CEILING in (name, source):
            raise InputError("the oracle is no agent; it sets 100 in the full-size games")
        if name == BASE != source or name in rows:
            raise InputError(f"two agents are called {name}; tell them apart with name=spec")
        spec = str(source) if isinstance(source, str | Path) else name
        for game in GAMES:
            try:
                for run in listed({name: _for_game(source, game)}):
                    row = run.entry.group or run.entry.name
                    by_game = rows.setdefault(row, (spec if row == name else row, {}))[1]
                    by_game.setdefault(game, []).append(run)
            except UnavailableError as error:
                rows.setdefault(name, (spec, {}))[1][game] = error
    return rows


def _for_game(source: Any, game: str) -> Any:
    """A folder with a folder for each game, as `train --suite` makes, needs no placeholder."""
    if source == OPTIMAL and not fits_exact_search(PRESETS[game]):
        raise UnavailableError("the best fair play is out of reach in a full-size game")
    if isinstance(source, type):
        return source(PRESETS[game])
    if isinstance(source, Mapping):
        return {name: _for_game(each, game) for name, each in source.items()}
    if isinstance(source, list | tuple):
        return [_for_game(each, game) for each in source]
    if isinstance(source, Path):
        source = str(absolute(source))
    if not isinstance(source, str) or source in (*OURS, *GROUPS):
        return source
    return within(source, game, GAMES).replace(PLACEHOLDER, game)


def _runs(
    suite: Suite, game: str, lineup: list[Listed] | UnavailableError, options: Options
) -> list[Player]:
    if isinstance(lineup, UnavailableError):
        raise lineup
    runs = list(load_players(suite.results[game], lineup, options))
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
