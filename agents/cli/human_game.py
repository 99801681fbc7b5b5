"""A person's seat at a game: reading what they type, and answering."""

import shutil
import textwrap
from collections.abc import Callable
from datetime import date

import numpy as np

from pyramid_env import DRAW, Game, action_from_text, as_batch
from pyramid_env.actions import as_actions
from pyramid_env.deals import TYPED_DECK
from pyramid_env.layout import DECK_SIZE

from .._support.text import printable
from ..protocol import Seat
from ..registry import load_agent
from .arguments import DEFAULT_ADVISER, random_deal
from .screen import ask, draw, fitting_style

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
        # The planner is slow to load and cannot be misspelt, so it waits for the first hint.
        self._adviser = None if adviser == DEFAULT_ADVISER else load_agent(adviser, game.rules)
        self._commands: dict[tuple[str, ...], Callable[[], str]] = {
            ("", "d", "draw", "redeal"): lambda: self._play(DRAW),
            ("u", "undo"): self._undo,
            ("h", "hint"): self._hint,
            ("n", "new"): lambda: self._start(random_deal()),
            ("daily",): lambda: self._start(daily_deal(date.today())),
            ("?", "help"): lambda: HELP,
        }

    def run(self) -> None:
        message = HELP
        while True:
            title = "Your deck" if self.game.deal == TYPED_DECK else f"Deal {self.game.deal}"
            draw([(title, self.game.view())])
            if self.game.over and not message:
                message = "Type new, undo or quit."
            if message:
                print(textwrap.fill(printable(message), shutil.get_terminal_size().columns))
            typed = ask("> ")
            if typed is None or typed.lower() in ("quit", "exit"):  # A lone q is a Queen.
                return
            message = self.answer(typed)

    def answer(self, typed: str) -> str:
        """Carry out a command or a move, and return what there is to say about it."""
        try:
            for words, command in self._commands.items():
                if typed.lower() in words:
                    return command()
            return self._play(action_from_text(self.game.view(), typed, fitting_style().name))
        except ValueError as error:
            return f"No: {error}. Type ? for help."

    def _play(self, action: int) -> str:
        if action not in self.game.legal_actions():
            raise ValueError(self.game.view().why_illegal(action, fitting_style().name))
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
            raise ValueError("the game is over")
        if self._adviser is None:
            self._adviser = load_agent(DEFAULT_ADVISER, self.game.rules)
        try:
            seat = Seat(self._adviser, np.zeros((1, DECK_SIZE), np.int8), seed=0)
            action = int(as_actions(seat.act(as_batch(self.game.observe())), 1)[0])
            self.game.copy().play(action)
        except Exception as error:
            raise ValueError(f"the adviser failed: {type(error).__name__}: {error}") from error
        return f"Hint: {self.game.view().describe(action, fitting_style().name)}."
