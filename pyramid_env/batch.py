"""Many games played to their ends side by side, as an evaluator or a search needs them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._support.arrays import as_array, as_rows
from ._support.errors import InputError
from ._support.records import Records
from .actions import ACTIONS, DRAW, IllegalActionError, as_actions
from .deals import TYPED_DECK, as_deal_array
from .engine.dealing import decks_of_deals, start_deals, start_decks
from .engine.observe import observe_all
from .engine.playing import NO_ROW, play_rows, rows_and_actions
from .engine.restore import guess, restore
from .engine.state import HoldsGames, copy_rows, new_games
from .game import Game
from .notation.deck_lists import DealsOrDecks, decks_among
from .observation import Observation, ObservationLike, unpack
from .rules import Rules, as_rules
from .search.solver.workspace import WORKSPACE


class GameBatch(HoldsGames):
    """One game for each deal number, or each `Deck`. Like `Game`, it holds the hidden cards."""

    def __init__(self, rules: Rules | str, deals: ArrayLike | DealsOrDecks) -> None:
        self.rules = as_rules(rules)
        if decks := decks_among(deals, self.rules):
            self._records = new_games(len(decks), self.rules)
            start_decks(self._records, np.arange(len(decks)), decks_of_deals(decks, self.rules))
        else:
            numbers = as_deal_array(deals)
            self._records = new_games(len(numbers), self.rules)
            start_deals(self._records, np.arange(len(numbers)), numbers)

    @classmethod
    def from_observations(
        cls,
        observations: ObservationLike,
        rules: Rules | str,
        rng: np.random.Generator | int | None = None,
    ) -> "GameBatch":
        """A game for each observation, with its unseen cards shuffled and no suits.

        Rows are shuffled independently, so repeat a row to get several guesses at it.
        """
        rules = as_rules(rules)
        return cls._from_records(guess(restore(observations, rules), rng), rules)

    @classmethod
    def _from_records(cls, records: Records, rules: Rules) -> "GameBatch":
        batch = cls.__new__(cls)
        batch.rules, batch._records = rules, records
        return batch

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, row: int) -> Game:
        """A copy of one game."""
        number = as_array(row)
        if number.ndim or number.dtype.kind not in "iu":
            raise InputError(f"a row must be one integer, not {row!r}; `take` gives several games")
        return Game._from_records(self._records[[int(number)]], self.rules)

    @property
    def over(self) -> NDArray[np.bool_]:
        """For each game, whether it is won or no move is legal."""
        over: NDArray[np.bool_] = self._records["legal"] == 0
        return over

    @property
    def won(self) -> NDArray[np.bool_]:
        """For each game, whether it is won."""
        return self.rules.is_won(self._records["cleared"])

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
            where = f"row {row}" if game.deal == TYPED_DECK else f"deal {game.deal}"
            raise IllegalActionError(f"action {action} is illegal in {where}: {why}")

    def keep(self, rows: ArrayLike | slice) -> None:
        """Drop all other games. `rows` is as for `take`."""
        self._records = self.take(rows)._records

    def take(self, rows: ArrayLike | slice) -> "GameBatch":
        """A new batch with copies of some games, by a bool mask or row numbers that may repeat."""
        return self._from_records(copy_rows(self._records, as_rows(rows, len(self))), self.rules)

    def copy(self) -> "GameBatch":
        """An independent batch with the same hidden cards."""
        return self._from_records(copy_rows(self._records), self.rules)

    __copy__ = copy

    def verdicts(self, max_nodes: int | None = None) -> NDArray[np.int8]:
        """The solver's verdict on each game: 0 unwinnable, 1 winnable, 2 unknown."""
        return WORKSPACE.verdicts(self._records, max_nodes)

    def action_verdicts(self, max_nodes: int | None = None) -> NDArray[np.int8]:
        """The verdict after each action, with shape `(n, 46)`; -1 where the action is illegal."""
        rows, actions = rows_and_actions(self._records)
        verdicts = np.full((len(self), ACTIONS), -1, np.int8)
        verdicts[rows, actions] = WORKSPACE.verdicts_after(
            copy_rows(self._records, rows), actions, max_nodes
        )
        return verdicts
