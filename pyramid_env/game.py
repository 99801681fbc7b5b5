"""One game, for scripts, searches and people."""

from dataclasses import astuple

import numpy as np

from ._support.errors import InputError
from ._support.records import Records
from .actions import ACTIONS, IllegalActionError, check_action
from .cards import RANK_BITS
from .deals import SPLITS, TYPED_DECK, check_deal
from .engine.dealing import start_deals, start_decks
from .engine.observe import observe_all
from .engine.outcomes import outcomes_of
from .engine.placing import place, position_of
from .engine.playing import NO_ROW, play_rows
from .engine.restore import guess, restore
from .engine.state import HoldsGames, copy_rows, new_games
from .layout import STOCK_SIZE
from .notation import Deck, as_deck
from .notation.position import Position, PositionError
from .observation import Observation, ObservationLike, as_batch, unpack
from .render.view import View
from .rules import Rules, as_rules


class Game(HoldsGames):
    """A game in progress. It holds the hidden cards, so agents use `from_observation`.

    Args:
        rules: A `Rules` or a preset's name.
        deal: A deal number. With neither this nor `deck`, a random training deal.
        deck: The text of one deck, or a `Deck`.
    """

    _is_outcome = False  # Its unseen cards are then sorted, and not shuffled.

    def __init__(
        self,
        rules: Rules | str = "standard",
        deal: int | None = None,
        deck: str | Deck | None = None,
    ) -> None:
        self._rules = as_rules(rules)
        self._records = new_games(1, self._rules)
        self._earlier: list[Records] = []
        only_row = np.zeros(1, np.int64)
        if deck is None:
            if deal is None:
                deal = SPLITS["train"][np.random.default_rng().integers(len(SPLITS["train"]))]
            start_deals(self._records, only_row, np.array([check_deal(deal)]))
        elif deal is None:
            cards = as_deck(deck, self._rules).cards
            start_decks(self._records, only_row, np.array([cards], np.int8))
        else:
            raise InputError("give a deal or a deck, not both")

    @classmethod
    def from_observation(
        cls,
        obs: ObservationLike,
        rules: Rules | str,
        rng: np.random.Generator | int | None = None,
    ) -> "Game":
        """A game that gives this observation, with the unseen cards shuffled and no suits."""
        rules = as_rules(rules)
        return cls._from_records(guess(restore(as_batch(obs), rules), rng), rules)

    @classmethod
    def from_position(
        cls, position: Position, rng: np.random.Generator | int | None = None
    ) -> "Game":
        """The game in this position. Unseen cards are refused, unless `rng` is to shuffle them."""
        if not isinstance(position, Position):
            raise InputError(f"this takes what read_position gives, not {type(position).__name__}")
        if rng is None and position.unseen:
            raise PositionError(
                f"the stock has {len(position.unseen)} unseen, so it is no one game"
            )
        return cls._from_records(guess(place(position), rng), position.rules)

    @classmethod
    def _from_records(cls, records: Records, rules: Rules) -> "Game":
        game = cls.__new__(cls)
        game._rules, game._records, game._earlier = rules, copy_rows(records), []
        return game

    @property
    def rules(self) -> Rules:
        """The rules that it is played under."""
        return self._rules

    @property
    def deal(self) -> int:
        """The deal number, or -1 for a game that has none."""
        return int(self._records["deal"][0])

    @property
    def cards_cleared(self) -> int:
        """How many of the cards that a win needs are gone."""
        return int(self._records["cleared"][0])

    @property
    def won(self) -> bool:
        """Whether all of them are."""
        return self._rules.is_won(self.cards_cleared)

    @property
    def over(self) -> bool:
        """Whether it is won, or no move is legal."""
        return not self._records["legal"][0]

    def legal_actions(self) -> list[int]:
        """In ascending order; none once the game is over."""
        legal = int(self._records["legal"][0])
        return [action for action in range(ACTIONS) if legal >> action & 1]

    def play(self, action: int) -> None:
        """Make a move. An illegal one raises `IllegalActionError` and changes nothing."""
        after = self._after(self._dealt_records(), action)
        self._earlier.append(self._records)
        self._records = after

    def _after(self, records: Records, action: int) -> Records:
        action, after = check_action(action), copy_rows(records)
        if play_rows(after, np.array([action])) != NO_ROW:
            raise IllegalActionError(
                f"action {action} is illegal: {self.view().why_illegal(action)}"
            )
        return after

    def _dealt_records(self) -> Records:
        """The records, for a use that depends on the order of the unseen cards."""
        if self._is_outcome and self._records["unseen_count"][0]:
            raise InputError(
                "this game came from `outcomes`, so its unseen cards have no order yet. Go on with "
                "`outcomes`, or shuffle them with Game.from_position(game.position(), rng)"
            )
        return self._records

    def outcomes(self, action: int) -> list[tuple[float, "Game"]]:
        """The chance of each rank that a move may turn up, and the game after it.

        A move that turns no card has one outcome. They depend only on what the player knows, so
        while one has unseen cards it takes a further `outcomes`, and refuses `play` and the solver.
        """
        self._after(self._records, action)  # It refuses an illegal one.
        _, copies, after = outcomes_of(self._records, np.array([action], np.int64))
        games = [self._from_records(record, self._rules) for record in after[:, None]]
        for game in games:
            game._is_outcome = True
        return list(zip((copies / copies.sum()).tolist(), games, strict=True))

    def undo(self) -> None:
        """Take back the last move, and forget any card that it showed."""
        if not self._earlier:
            raise InputError("there is no move to undo")
        self._records = self._earlier.pop()

    def observe(self) -> Observation:
        """The observation that `PyramidEnv` would give, with the memory keys."""
        return {key: values[0] for key, values in unpack(observe_all(self._records)).items()}

    def position(self) -> Position:
        """What its player knows. `str` of that is the text that `read_position` reads."""
        return position_of(self._records[0], self._rules)

    def view(self) -> View:
        """The face-up cards, for rendering and for putting moves into words."""
        return View.of(self._records[0], self._rules)

    def key(self) -> bytes:
        """Equal for two games that will play alike from here, whatever their suits and pasts.

        It holds the order of the unseen cards, so a fair search takes it only from its guesses.
        """
        record = self._records[0]
        unseen = record["stock"][STOCK_SIZE - record["unseen_count"] :] & RANK_BITS
        return b"".join(
            [bytes(astuple(self._rules)), observe_all(self._records).tobytes(), unseen.tobytes()]
        )

    def copy(self) -> "Game":
        """An independent game with the same hidden cards and the same moves to undo."""
        game = self._from_records(self._records, self._rules)
        game._earlier = self._earlier.copy()  # Past records are never changed in place.
        game._is_outcome = self._is_outcome
        return game

    __copy__ = copy

    def __repr__(self) -> str:
        source = "no deal number" if self.deal == TYPED_DECK else f"deal {self.deal}"
        return f"<Game: {self._rules.name}, {source}, {self.cards_cleared} cards cleared>"

    def _repr_png_(self) -> bytes | None:
        return self.view()._repr_png_()


def observe_position(position: Position) -> Observation:
    """The observation that `PyramidEnv` would give in this position, with the memory keys."""
    return Game.from_position(position, rng=0).observe()
