"""What each move changes on the table, worked out here so that the page's script knows no rules."""

from typing import Any

from pyramid_env import Game, View, card_text, solve
from pyramid_env.cards import CARDS, is_red, rank_of, suit_of
from pyramid_env.layout import LANE_OF, PYRAMID_SIZE, PYRAMID_SIZES, ROW_OF, STOCK_SLOT, WASTE_SLOT
from pyramid_env.numbering import STOCK_TOP

from ...play.stored_moves import FORFEIT

# A board is a list of numbers: the card in each place, whether each pyramid card is exposed, and
# the counts. The places are the pyramid's positions and then the piles' tops, as in `numbering`.
_COUNTS = ("stock_count", "waste_count", "pass_number", "cards_cleared")
_PLACES = STOCK_TOP + 1


class Replays:
    """Writes games as data. Each move's words are kept once, in `words`."""

    def __init__(self, max_nodes: int | None = None) -> None:
        self._max_nodes = max_nodes
        self.words: dict[str, int] = {}

    def game(self, start: Game, actions: tuple[int, ...], fatal_move: int) -> dict[str, Any]:
        """Its moves, each as its action, its words, the places that it takes and its changes."""
        game, view = start.copy(), start.view()
        board, moves, kept = board_of(view), [], []
        for number, action in enumerate(actions, 1):
            if number == fatal_move:
                kept = [view.describe(each, _name) for each in self._known_to_win(game)]
            if action == FORFEIT:
                moves.append([action, self._index("an illegal move"), [], []])
                break
            words, places = self._index(view.describe(action, _name)), view._places_of(action)
            game.play(action)
            before, board = board, board_of(view := game.view())
            changes = [n for at, new in enumerate(board) if new != before[at] for n in (at, new)]
            moves.append([action, words, places or [STOCK_TOP], changes])
        return {"moves": moves, "fatal": fatal_move, "kept": kept}

    def _known_to_win(self, game: Game) -> list[int]:
        """The winning line's first move is one, even if the limit leaves all of them undecided."""
        winning = solve(game, max_nodes=self._max_nodes).actions[:1]
        for action in game.legal_actions():
            after = game.copy()
            after.play(action)
            if solve(after, max_nodes=self._max_nodes).status == "winnable":
                winning.append(action)
        return sorted({*winning})

    def _index(self, words: str) -> int:
        return self.words.setdefault(words, len(self.words))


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
