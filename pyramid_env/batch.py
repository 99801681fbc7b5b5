"""Many games played to their ends side by side, as an evaluator needs them."""

import copy

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .actions import ACTIONS, DRAW, IllegalActionError, as_actions
from .deals import as_deal_array
from .engine.dealing import start_deals
from .engine.observe import observe_all
from .engine.state import copy_rows, new_games
from .engine.step import NO_ROW, play_rows
from .game import Game
from .observation import Observation, unpack
from .rules import Rules, as_rules
from .solver.workspace import WORKSPACE


class GameBatch:
    """One game for each deal number. Like `Game`, it holds the hidden cards."""

    def __init__(self, rules: Rules | str, deals: ArrayLike | range) -> None:
        self.rules = as_rules(rules)
        numbers = as_deal_array(deals)
        self._records = new_games(len(numbers), self.rules)
        start_deals(self._records, np.arange(len(numbers)), numbers)

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, row: int) -> Game:
        """A copy of one game."""
        return Game._from_records(self._records[[row]], self.rules)

    @property
    def over(self) -> NDArray[np.bool_]:
        """For each game, whether it is won or no move is legal."""
        over: NDArray[np.bool_] = self._records["legal"] == 0
        return over

    @property
    def cards_cleared(self) -> NDArray[np.int8]:
        """For each game, how many of the cards that a win needs are gone."""
        return self._records["cleared"].astype(np.int8)

    def observe(self) -> Observation:
        """The observations, with a row for each game."""
        return unpack(observe_all(self._records))

    def play(self, actions: ArrayLike) -> None:
        """Make one move in every game. If any is illegal, raise and move none."""
        actions = as_actions(actions, len(self))
        row = play_rows(self._records, actions)
        if row != NO_ROW:
            game, action = self[row], int(actions[row])
            known = 0 <= action <= DRAW
            why = game.view().why_illegal(action) if known else f"actions run from 0 to {DRAW}"
            raise IllegalActionError(f"action {action} is illegal in deal {game.deal}: {why}")

    def keep(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> None:
        """Drop all other games."""
        self._records = copy_rows(self._records, rows)

    def take(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> "GameBatch":
        """A new batch with copies of some games. Rows may repeat."""
        batch = copy.copy(self)
        batch.keep(rows)
        return batch

    def verdicts(self, max_nodes: int | None = None) -> NDArray[np.int8]:
        """The solver's verdict on each game: 0 unwinnable, 1 winnable, 2 unknown."""
        return WORKSPACE.verdicts(self._records, max_nodes)

    def action_verdicts(self, max_nodes: int | None = None) -> NDArray[np.int8]:
        """The verdict after each action, with shape `(n, 46)`; -1 where the action is illegal."""
        legal = self.observe()["action_mask"]
        rows, actions = np.divmod(np.flatnonzero(legal), ACTIONS)
        after = copy_rows(self._records, rows)
        play_rows(after, actions)
        verdicts = np.full(legal.shape, -1, np.int8)
        verdicts[rows, actions] = WORKSPACE.verdicts(after, max_nodes)
        return verdicts
