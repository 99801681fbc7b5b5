"""The reset options that choose what a game starts from: a deal, a deck, or a game in mid-play."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.checks import check_choice
from .._support.errors import InputError
from .._support.records import Records
from ..batch import GameBatch
from ..deals import as_deal_array, check_deal
from ..engine.dealing import start_deals, start_decks
from ..engine.state import copy_rows
from ..game import Game
from ..notation import as_deck
from ..rules import Rules

START_OPTIONS = ("deal", "deck", "game")
_FOR_WRAPPERS = ("minari_autoseed",)  # Minari's collector reads it, and then passes it on.
_NO_ROWS = np.empty(0, np.int64)


def check_reset_options(
    options: Mapping[str, Any] | None, known: Collection[str]
) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"reset options must be a dict, not {options!r}")
    for key in options or ():
        if key not in _FOR_WRAPPERS:
            check_choice("a reset option", key, known)
    return dict(options or {})


def start_as_chosen(
    games: Records, rows: NDArray[np.int64], rules: Rules, options: Mapping[str, Any]
) -> NDArray[np.int64]:
    """Start these rows as the options say, and return those that they leave to chance.

    Bad options change nothing.
    """
    key, count = _given_option(options), len(games)
    if key is None:
        return rows
    chosen = options[key]
    if key == "game":
        return _start_games(games, rows, rules, chosen)
    if key == "deal":
        deals = as_deal_array(chosen) if np.ndim(chosen) else np.array([check_deal(chosen)])
        start_deals(games, rows, deals[_places(len(deals), count, key)[rows]])
    else:
        decks = np.array([as_deck(text, rules).cards for text in _listed(chosen)], np.int8)
        start_decks(games, rows, decks[_places(len(decks), count, key)[rows]])
    return _NO_ROWS


def game_for_row(
    options: Mapping[str, Any] | None, rules: Rules, row: int, count: int
) -> Game | None:
    """What reset options choose for one of `count` rows, or None if they leave it to chance."""
    options = check_reset_options(options, START_OPTIONS)
    if (key := _given_option(options)) is None:
        return None
    choices = _listed(options[key])
    choice = choices[_places(len(choices), count, key)[row]]
    return choice if key == "game" else Game(rules, **{key: choice})


def _given_option(options: Mapping[str, Any]) -> str | None:
    given = [key for key in START_OPTIONS if options.get(key) is not None]
    if len(given) > 1:
        raise InputError(f"give a {given[0]} or a {given[1]}, not both")
    return given[0] if given else None


def _listed(choice: Any) -> Any:
    if isinstance(choice, np.ndarray):
        return np.atleast_1d(choice)
    return choice if isinstance(choice, list | tuple | range | GameBatch) else [choice]


def _places(given: int, count: int, name: str) -> NDArray[np.int64]:
    """For each of `count` rows, which of the given values is its own."""
    if given not in (1, count):
        raise InputError(f"give one {name}, or one for each of {count} games, not {given}")
    return np.arange(count) if given == count else np.zeros(count, np.int64)


def _start_games(
    games: Records, rows: NDArray[np.int64], rules: Rules, choice: Any
) -> NDArray[np.int64]:
    choices = _listed(choice)
    places = _places(len(choices), len(games), "game")[rows]
    if isinstance(choices, GameBatch):
        _check_rules(choices.rules, rules)
        records, is_given = choices._records, np.ones(len(choices), np.bool_)
    else:
        records, is_given = _records_of(choices, rules, games.dtype)
    given = is_given[places]
    starts = copy_rows(records, places[given])
    if not starts["legal"].all():
        raise InputError("a game to start from must not be over")
    # The row keeps its own random state, and the episode counts its steps afresh.
    starts["stream"], starts["steps"] = games["stream"][rows[given]], 0
    games[rows[given]] = starts
    return rows[~given]


def _records_of(
    choices: Any, rules: Rules, dtype: np.dtype[np.void]
) -> tuple[Records, NDArray[np.bool_]]:
    """A record for each choice, and whether it was a game and not None."""
    records = np.zeros(len(choices), dtype)
    for place, game in enumerate(choices):
        if isinstance(game, Game):
            _check_rules(game.rules, rules)
            records[place] = game._dealt_records()[0]
        elif game is not None:
            raise InputError(f"a game to start from must be a Game, not {type(game).__name__}")
    return records, np.array([game is not None for game in choices], np.bool_)


def _check_rules(given: Rules, rules: Rules) -> None:
    if given != rules:
        raise InputError(f"the game is under {given.name}, and the environment under {rules.name}")
