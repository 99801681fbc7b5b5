"""One game from its first move to its last: playing it, storing it, and making a GIF of it."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyramid_env import Deck, Game, Rules, View
from pyramid_env._support.errors import InputError
from pyramid_env.notation import as_deck
from pyramid_env.rules import as_rules

from .._support.files import PathLike, read_limited, write_atomically
from .._support.printable import printable
from .._support.storage import from_json, to_json
from ..protocol import AnyAgent, as_agent, rules_of
from .rollout import AgentError, play_deals

_KIND = "episode"
_MOST_BYTES = 2**20
_SECONDS_PER_MOVE = 0.5


@dataclass(frozen=True)
class Episode:
    """A deal number or a deck's text, and the legal actions played from it."""

    rules: Rules
    actions: tuple[int, ...]
    deal: int | None = None
    deck: str | None = None
    agent: str = ""

    def __post_init__(self) -> None:
        if (self.deal is None) == (self.deck is None):
            raise InputError("an episode has a deal or a deck, and not both")
        # Whatever was given, keep the plain values that the file will hold.
        if self.deck is not None:
            object.__setattr__(self, "deck", str(as_deck(self.deck, as_rules(self.rules))))
        game = self.end()
        plain = {
            "rules": game.rules,
            "actions": tuple(map(int, self.actions)),
            "deal": None if self.deal is None else game.deal,
            "agent": printable(str(self.agent)),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    def start(self) -> Game:
        """The game before the first move."""
        return Game(self.rules, self.deal, self.deck)

    def end(self) -> Game:
        """The game after the last move."""
        game = self.start()
        for action in self.actions:
            game.play(action)
        return game

    def views(self) -> list[View]:
        """The table before the first move and after each."""
        game = self.start()
        views = [game.view()]
        for action in self.actions:
            game.play(action)
            views.append(game.view())
        return views

    def save(self, path: PathLike) -> None:
        """Write it as JSON, for `load_episode` or `pyramid watch --replay`."""
        write_atomically(path, to_json(_KIND, self))

    def save_gif(
        self,
        path: PathLike,
        seconds_per_move: float = _SECONDS_PER_MOVE,
        versus: "Episode | None" = None,
    ) -> None:
        """Write an animation of the game, with any other game beside it."""
        if not 0 < seconds_per_move <= 60:
            raise InputError(
                f"seconds_per_move must be above 0 and at most 60, not {seconds_per_move}"
            )
        write_atomically(path, self._gif(seconds_per_move, versus))

    def _repr_html_(self) -> str:
        """A notebook plays the game."""
        data = base64.b64encode(self._gif(_SECONDS_PER_MOVE, None)).decode()
        return f'<img alt="A game of Pyramid" src="data:image/gif;base64,{data}">'

    def _gif(self, seconds_per_move: float, versus: "Episode | None") -> bytes:
        from .gifs import gif_of  # Pillow loads only for those who draw.

        films = [(each.agent, each.views()) for each in (self, versus) if each]
        return gif_of(films, seconds_per_move)


def load_episode(path: PathLike) -> Episode:
    """Open what `Episode.save` or `pyramid watch --save` wrote."""
    return from_json(_KIND, Episode, read_limited(path, _MOST_BYTES), path)


def play_episode(
    agent: AnyAgent | Callable[..., Any],
    rules: Rules | str | None = None,
    deal: int | None = None,
    deck: str | Deck | None = None,
    seed: int = 0,
    name: str = "",
) -> Episode:
    """Play one game to its end, just as `evaluate` would with the same seed.

    The rules are by default those that the agent was built for, or else `standard`.
    """
    rules = as_rules((rules_of(agent) or "standard") if rules is None else rules)
    name = name or getattr(agent, "__name__", "")
    player = as_agent(agent, rules, name or "the agent")
    deck = None if deck is None else as_deck(deck, rules)
    deal = Game(rules, deal, deck).deal
    try:
        moves = play_deals(player, rules, (deck,) if deck else np.array([deal]), seed).moves
    except AgentError as error:
        raise AgentError(f"{name or 'the agent'} failed in {error}") from error.__cause__
    if deck:
        return Episode(rules, moves.of_game(0), deck=str(deck), agent=name)
    return Episode(rules, moves.of_game(0), deal=deal, agent=name)
