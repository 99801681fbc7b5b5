"""A game that is played elsewhere, rebuilt from the cards and moves that a person reports."""

from dataclasses import dataclass, replace
from functools import cached_property

from pyramid_env import Game, Position, Rules, card_text
from pyramid_env._support.errors import InputError
from pyramid_env.layout import PYRAMID_SIZES, ROW_OF, STOCK_SLOT, WASTE_SLOT, position_at
from pyramid_env.notation.position import check_cards, dealt
from pyramid_env.notation.typed_moves import is_card


@dataclass(frozen=True)
class Layout:
    """The cards typed so far of a new game: its pyramid, and then the top of an open stock."""

    rules: Rules
    cards: tuple[int, ...] = ()

    @property
    def next_row(self) -> int | None:
        """From 0; None once the pyramid is whole."""
        is_whole = len(self.cards) >= PYRAMID_SIZES[self.rules.rows]
        return None if is_whole else int(ROW_OF[len(self.cards)])

    @property
    def rows(self) -> list[tuple[int, ...]]:
        count = self.rules.rows if self.next_row is None else self.next_row
        return [self.cards[position_at(row, 0) :][: row + 1] for row in range(count)]

    def adding(self, cards: tuple[int, ...]) -> "Layout | FollowedGame":
        """Takes one row, or several."""
        row, total = self.next_row, len(self.cards) + len(cards)
        if row is None and len(cards) != 1:
            raise InputError("type the one card on top of the stock")
        ends = PYRAMID_SIZES[1 : self.rules.rows + 1]
        if row is not None and total not in ends:
            raise InputError(f"row {row + 1} has {row + 1}, and that is {len(cards)}")
        check_cards(cards := self.cards + cards, self.rules)
        if total < ends[-1] + self.rules.open_stock:
            return replace(self, cards=cards)
        return FollowedGame(dealt(cards, self.rules))

    def correcting(self, wrong: int, right: int) -> "Layout":
        cards = _corrected(self.cards, _typed_card(self.cards, wrong), right)
        check_cards(cards, self.rules)
        return replace(self, cards=cards)


@dataclass(frozen=True)
class FollowedGame:
    """Moves from a start, whose known stock grows by each card that turns.

    Attributes:
        waiting: A move that is made, but whose new card has not been named yet.
    """

    start: Position
    actions: tuple[int, ...] = ()
    waiting: int | None = None

    @cached_property
    def game(self) -> Game:
        """Its unseen cards are a guess, which no move in `actions` has turned."""
        game = Game.from_position(self.start, rng=0)
        for action in self.actions:
            game.play(action)
        return game

    def turns_a_card(self, action: int) -> bool:
        """Whether the move shows a card that has to be named. The last one can be worked out."""
        after = self.game.copy()
        after.play(action)
        return 0 < len(after.position().unseen) < len(self.game.position().unseen)

    def playing(self, action: int, turned: int | None = None) -> "FollowedGame":
        if self.turns_a_card(action):
            if turned is None:
                return replace(self, waiting=action)
            return FollowedGame(self.start.seeing(turned), (*self.actions, action))
        played = FollowedGame(self.start, (*self.actions, action))
        if turned is not None and not is_card(played._shown(), turned):
            shown = card_text(played._shown()) if played._shown() else "no card"
            raise InputError(f"that move shows {shown}, not {card_text(turned)}")
        return played

    def correcting(self, wrong: int, right: int) -> "FollowedGame":
        """With one mistyped card put right, and every move kept."""
        start = self.start
        wrong = _typed_card(start.pyramid + start.waste + start.stock, wrong)
        pyramid, waste, stock = (
            _corrected(pile, wrong, right) for pile in (start.pyramid, start.waste, start.stock)
        )
        corrected = replace(self, start=replace(start, pyramid=pyramid, waste=waste, stock=stock))
        try:
            corrected.game.view()
        except InputError:
            raise InputError(f"a move has used {card_text(wrong)}; undo that first") from None
        return corrected

    def _shown(self) -> int:
        view = self.game.view()
        return view.slots[STOCK_SLOT if view.rules.open_stock else WASTE_SLOT]


def _typed_card(cards: tuple[int, ...], named: int) -> int:
    found = [card for card in cards if is_card(card, named)]
    if len(found) != 1:
        fault = "is typed more than once; use undo" if found else "has not been typed"
        raise InputError(f"{card_text(named)} {fault}")
    return found[0]


def _corrected(cards: tuple[int, ...], wrong: int, right: int) -> tuple[int, ...]:
    return tuple(right if card == wrong else card for card in cards)
