"""Playing agents through the suite's games."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyramid_env import PRESETS
from pyramid_env._support.errors import InputError
from pyramid_env.search.effort import fits_exact_search

from ..._support.files import expanded
from ...loading.given import given_to
from ...loading.registry import BUILT_IN, OPTIMAL, agent_from, spec_of
from ...loading.specs import split_name
from ..evaluate import add_agents
from ..lineup import listed
from ..results import Result
from ..tournament import OnProgress
from .anchors import anchors
from .protocol import BASE, CEILING, GAMES
from .scoring import Contender, Suite, joined

PLACEHOLDER = "{rules}"


def new_suite(quick: bool) -> Suite:
    return Suite(quick, {}, {game: anchors(game, quick) for game in GAMES})


def play_suite(
    suite: Suite,
    agents: str,
    options: dict[str, Any],
    on_progress: OnProgress,
    on_growth: Callable[[Suite], None],
) -> Suite:
    """The suite with these agents too. Those that it holds go on as in `add_agents`.

    `options` are that function's. `on_growth` gets the suite so far, whenever it should be saved.
    """
    specs = _named_specs(agents)
    met = {name: meet(name, spec) for name, spec in specs.items()}
    suite = replace(suite, contenders=joined(suite.contenders, met))
    for game, kind in GAMES.items():

        def keep(result: Result, game: str = game) -> None:
            nonlocal suite
            suite = replace(suite, results=suite.results | {game: result})
            on_growth(suite)

        def show(words: str, done: int, total: int, game: str = game) -> None:
            on_progress(f"{game}: {words}", done, total)

        able = [name for name in specs if name != BASE and game not in met[name].cannot_play]
        wanted = {name: _for_game(specs[name], game) for name in able}
        own: dict[str, Any] = {
            "rules": game,
            "regret": kind.by_regret,
            "on_progress": show,
            "out": keep,
        }
        keep(add_agents(suite.results[game], wanted, **options | own))
    return suite


def _named_specs(agents: str) -> dict[str, str]:
    named = [split_name(text.strip()) for text in agents.split(",") if text.strip()]
    for name, spec in named:
        if CEILING in (name, spec):
            raise InputError("the oracle is no agent; it sets 100 in the full-size games")
        if name == BASE != spec or [other for other, _ in named].count(name) > 1:
            raise InputError(f"two agents are called {name}; tell them apart with name=spec")
    return dict(named)


def _for_game(spec: str, game: str) -> str:
    """A folder with a folder for each game, as `train --suite` makes, needs no placeholder."""
    runs, at, network = spec.partition("@")
    if spec not in BUILT_IN and any((expanded(runs) / each).is_dir() for each in GAMES):
        return f"{runs.rstrip('/')}/{game}{at}{network}"
    return spec.replace(PLACEHOLDER, game)


def meet(name: str, spec: str) -> Contender:
    """Build it for each game before any play. One that fits none is refused, like a misspelling."""
    contender, errors = Contender(spec), []
    for game in GAMES:
        try:
            given, steps = zip(*_given_to_runs(name, _for_game(spec, game), game), strict=True)
        except InputError as error:
            errors.append(error)
            contender.cannot_play[game] = str(error)
        else:
            contender.given[game] = ", ".join(dict.fromkeys(", ".join(given).split(", ")))
            if None not in steps:
                contender.training_steps[game] = list(steps)
    if len(errors) == len(GAMES):
        raise errors[0]
    return contender


def _given_to_runs(name: str, spec: str, game: str) -> list[tuple[str, int | None]]:
    rules = PRESETS[game]
    if spec == OPTIMAL and not fits_exact_search(rules):
        raise InputError("the best fair play is out of reach in a full-size game")
    with warnings.catch_warnings(action="ignore"):  # They come again when it plays.
        read = [spec_of(source) for _, source in listed({name: spec})]
        return [given_to(each, agent_from(each, rules, 0), rules) for each in read]
