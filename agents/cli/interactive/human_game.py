"""A game that a person plays: reading what they type, and answering."""

from collections.abc import Callable
from datetime import date

import numpy as np

from pyramid_env import DRAW, Game, action_from_text, advise, as_batch
from pyramid_env._support.errors import InputError
from pyramid_env.actions import as_actions
from pyramid_env.deals import TYPED_DECK
from pyramid_env.layout import DECK_SIZE

from ...loading.registry import load_agent
from ...protocol import Actor
from ...user_code import own_imports
from ..arguments import DEFAULT_ADVISER
from ..games import random_deal
from .odds_text import odds_sentence
from .screen import (
    DRAW_WORDS,
    ask,
    check_legal,
    draw,
    fitting_style,
    is_quit,
    refusal,
    say,
    with_overlap,
)

HELP = (
    "Type two cards that make 13 (5h 8s, or 5 8), or a King. Enter or d draws. "
    "Also: undo (u), hint (h), new (n), daily, quit."
)
_FIRST_DAILY_DEAL = 10**10


def daily_deal(day: date) -> int:
    """A training deal whose number ends in the date, as in 10020261225."""
    return _FIRST_DAILY_DEAL + int(f"{day:%Y%m%d}")


class Table:
    def __init__(self, game: Game, adviser: str) -> None:
        self.game = game
        self._hinted: int | None = None
        # The planner is slow to load and cannot be misspelt, so it waits for the first hint.
        self._adviser = None if adviser == DEFAULT_ADVISER else load_agent(adviser, game.rules)
        self._commands: dict[tuple[str, ...], Callable[[], str]] = {
            ("", *DRAW_WORDS): lambda: self._play(DRAW),
            ("u", "undo"): self._undo,
            ("h", "hint"): self._hint,
            ("n", "new"): lambda: self._start(random_deal()),
            ("daily",): lambda: self._start(daily_deal(date.today())),
            ("?", "help"): lambda: with_overlap(HELP, game.rules),
        }

    def run(self) -> None:
        message = self.answer("help")
        while True:
            title = "Your deck" if self.game.deal == TYPED_DECK else f"Deal {self.game.deal}"
            draw([(title, self.game.view())], self._hinted)
            if self.game.over and not message:
                message = "Type new, undo or quit."
            say(message)
            typed = ask("> ")
            if typed is None or is_quit(typed):
                return
            message = self.answer(typed)

    def answer(self, typed: str) -> str:
        """Carry out a command or a move, and return what there is to say about it."""
        self._hinted = None
        try:
            for words, command in self._commands.items():
                if typed.lower() in words:
                    return command()
            return self._play(action_from_text(self.game.view(), typed, fitting_style().name))
        except InputError as error:
            return refusal(error)

    def _play(self, action: int) -> str:
        check_legal(self.game, action)
        self.game.play(action)
        return ""

    def _undo(self) -> str:
        self.game.undo()
        return ""

    def _start(self, deal: int) -> str:
        self.game = Game(self.game.rules, deal)
        return ""

    def _hint(self) -> str:
        if self.game.over:
            raise InputError("the game is over")
        if self._adviser is None:
            self._adviser = load_agent(DEFAULT_ADVISER, self.game.rules)
        try:
            with own_imports(self._adviser):
                actor = Actor(self._adviser, np.zeros((1, DECK_SIZE), np.int8), seed=0)
                action = int(as_actions(actor.act(as_batch(self.game.observe())), 1)[0])
            self.game.copy().play(action)
        except Exception as error:
            raise InputError(f"the adviser failed: {type(error).__name__}: {error}") from error
        self._hinted = action
        move = self.game.view().describe(action, fitting_style().name)
        return f"Hint: {move}. {odds_sentence(advise(self.game), action)}"
