"""What each move changes on the table, worked out here so that the page's script knows no rules."""

from collections import Counter
from typing import Any, NamedTuple

from pyramid_env import DRAW, Deck, Game, Rules, View, card_text, solve
from pyramid_env.actions import SLOT_PAIRS, slot_name
from pyramid_env.cards import CARDS, is_red, rank_of, suit_of
from pyramid_env.layout import (
    LANE_OF,
    LANES,
    PYRAMID_SIZE,
    PYRAMID_SIZES,
    ROW_OF,
    STOCK_SLOT,
    WASTE_SLOT,
)
from pyramid_env.numbering import STOCK_TOP, WASTE_TOP

from ..._support.wording import listing
from ...play.stored_moves import FORFEIT, UNNAMED, UNRECORDED
from .stranded import stranded_cards, stranding_in_words

# A board is a list of numbers: the card in each place, whether each pyramid card is exposed, and
# the counts. The places are the pyramid's positions and then the piles' tops, as in `numbering`.
_COUNTS = ("stock_count", "waste_count", "pass_number", "cards_cleared")
_PLACES = STOCK_TOP + 1

Choice = tuple[int, tuple[int, ...]]  # A move's index in `words`, and the places that it takes.


class Remarks(NamedTuple):
    """What there is to show of a game beside its moves. Those count from 1, and 0 is none."""

    fatal_move: int = 0
    strands: bool = False
    illegal: int = UNRECORDED
    costliest_move: int = 0
    best_there: int = DRAW


class Replays:
    """Writes games as data. Words are kept once, and so is a move with its changes to the board."""

    def __init__(self, rules: Rules, max_nodes: int | None = None) -> None:
        self._rules, self._max_nodes = rules, max_nodes
        self.words: dict[str, int] = {}
        self.moves: dict[tuple[int, tuple[int, ...], tuple[int, ...]], int] = {}

    def game(self, deck: Deck, actions: tuple[int, ...], remarks: Remarks) -> dict[str, Any]:
        """An illegal move was never made, so it is not among the `moves`."""
        game = Game(self._rules, deck=deck)
        view, removed = game.view(), list[int]()
        board, found = board_of(view), dict[str, Any](moves=[])
        for number, action in enumerate(actions, 1):
            if number == remarks.fatal_move:
                found["fatal"] = number
                found["kept"] = [self._choice(view, each) for each in self._known_to_win(game)]
            if number == remarks.costliest_move:
                found |= {"costliest": number, "best": self._choice(view, remarks.best_there)}
            if action == FORFEIT:
                found["illegal"] = self._illegal(view, remarks.illegal)
                break
            words, places = self._choice(view, action)
            removed += [board[place] for place in places if action != DRAW]
            game.play(action)
            before, board = board, board_of(view := game.view())
            changes = [n for at, new in enumerate(board) if new != before[at] for n in (at, new)]
            found["moves"].append(_index(self.moves, (words, places, tuple(changes))))
            if number == remarks.fatal_move and remarks.strands:
                piles = Counter(deck.cards) - Counter([*view.pyramid, *removed])
                stranded = stranded_cards(view, [*piles.elements()])
                words = _index(self.words, stranding_in_words(view, stranded, _name))
                found["stranded"] = words, [at for at, _ in stranded if at < PYRAMID_SIZE]
        return found

    def _choice(self, view: View, action: int) -> Choice:
        places = view._places_of(action) or (STOCK_TOP,)
        return _index(self.words, view.describe(action, _name)), places

    def _illegal(self, view: View, action: int) -> Choice:
        words, places = _illegal_move(view, action)
        return _index(self.words, words), places

    def _known_to_win(self, game: Game) -> list[int]:
        """The winning line's first move is one, even if the limit leaves all of them undecided."""
        winning = solve(game, max_nodes=self._max_nodes).actions[:1]
        for action in game.legal_actions():
            after = game.copy()
            after.play(action)
            if solve(after, max_nodes=self._max_nodes).status == "winnable":
                winning.append(action)
        return sorted({*winning})


def _illegal_move(view: View, action: int) -> tuple[str, tuple[int, ...]]:
    """What was tried and why it was refused, and the places of any cards that it named."""
    if action == UNRECORDED:
        return "the result does not record which move it tried", ()
    if action == UNNAMED:
        return "its answer named no move that can be played", ()
    reason = view.why_illegal(action, _name)
    if action == DRAW:
        return f"it tried to draw, but {reason}", (STOCK_TOP,)
    place_of = {int(LANE_OF[at]): at for at in view.exposed}
    place_of |= {WASTE_SLOT: WASTE_TOP, STOCK_SLOT: STOCK_TOP}
    slots = [*dict.fromkeys(SLOT_PAIRS[action])]
    places = view._overlaps().get(action) or [place_of[s] for s in slots if s in place_of]
    tried = f"to remove from {listing([*map(slot_name, slots)])} (action {action})"
    lanes = ". A card's lane is its place in its row, from 0 on the left" * (slots[0] < LANES)
    return f"it tried {tried}, but {reason}{lanes}", tuple(places)


def _index(table: dict[Any, int], item: object) -> int:
    return table.setdefault(item, len(table))


def board_of(view: View) -> list[int]:
    exposed = [0] * PYRAMID_SIZE
    for position in view.exposed:
        exposed[position] = 1
    counts = (getattr(view, name) for name in _COUNTS)
    return [*view.pyramid, view.slots[WASTE_SLOT], view.slots[STOCK_SLOT], *exposed, *counts]


def layout(rows: int) -> dict[str, Any]:
    """How to read a board, and how to draw its cards."""
    return {
        "rows": rows,
        "positions": [[int(ROW_OF[at]), int(LANE_OF[at])] for at in range(PYRAMID_SIZES[rows])],
        "waste": PYRAMID_SIZE,
        "stock": STOCK_TOP,
        "exposed": _PLACES,
        **{name: _PLACES + PYRAMID_SIZE + index for index, name in enumerate(_COUNTS)},
        "cards": {card: _face(card) for card in CARDS},
    }


def _face(card: int) -> dict[str, Any]:
    return {
        "rank": _name(rank_of(card)),
        "suit": _name(card)[-1:] if suit_of(card) else "",
        "red": is_red(card),
    }


def _name(card: int) -> str:
    return card_text(card, symbols=True, ten="10")
