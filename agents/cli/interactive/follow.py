"""`pyramid advise --follow`: reading what a person reports of a real game, and answering."""

import functools
from collections.abc import Callable

from pyramid_env import DRAW, Advice, Position, Rules, action_from_text, card_text
from pyramid_env._support.errors import InputError
from pyramid_env.cards import KING, rank_of
from pyramid_env.notation.typed_moves import cards_from_text, is_card

from .followed_game import FollowedGame, Layout
from .odds_text import meaning, odds_lines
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

_MOST_MOVES_SHOWN = 4  # So that the pyramid stays on a screen of 24 lines.
_LAYOUT_HELP = (
    "Type the pyramid a row at a time from its apex, as in 10h 9c. Suits may be left out. "
    "Also: undo (u), fix WRONG RIGHT, quit."
)
_GAME_HELP = (
    "Press Enter once you have made the marked move, or type the card that it turned. "
    "For another move, type its cards (5h 8s) or d to draw. Also: undo (u), fix WRONG RIGHT, quit."
)


class Follower:
    def __init__(
        self, rules: Rules, start: Position | None, adviser: Callable[[Position], Advice]
    ) -> None:
        self._states = [Layout(rules) if start is None else FollowedGame(start)]
        self._adviser = functools.cache(adviser)  # A slip or an undo costs no second search.

    def run(self) -> None:
        message = self._help()
        try:
            while (typed := ask(self._show(message))) is not None and not is_quit(typed):
                message = self.answer(typed)
        finally:  # However it ends, the typing is not lost.
            _print_how_to_go_on(self._states[-1])

    def answer(self, typed: str) -> str:
        """Carry out a command or a report, and return what there is to say about it."""
        state = self._states[-1]
        command, _, rest = typed.lower().partition(" ")
        try:
            if command in ("?", "help"):
                return self._help()
            if command in ("u", "undo"):
                if len(self._states) == 1:
                    raise InputError("there is nothing to undo")
                self._states.pop()
            elif command == "fix":
                if len(cards := cards_from_text(rest)) != 2:
                    raise InputError("fix takes the card as typed and then the right one")
                self._states.append(state.correcting(*cards))
            elif isinstance(state, FollowedGame):
                self._states.append(self._after(state, typed))
            elif cards := cards_from_text(typed):
                self._states.append(state.adding(cards))
                return self._help() if isinstance(self._states[-1], FollowedGame) else ""
        except InputError as error:
            return refusal(error)
        return ""

    def _help(self) -> str:
        state = self._states[-1]
        return (
            _LAYOUT_HELP
            if isinstance(state, Layout)
            else with_overlap(_GAME_HELP, state.start.rules)
        )

    def _after(self, state: FollowedGame, typed: str) -> FollowedGame:
        if state.waiting is not None:
            return state.playing(state.waiting, _one_card(typed))
        if state.game.over:
            raise InputError("the game is over")
        view, advised = state.game.view(), self._adviser(state.game.position()).moves[0].action
        command, _, rest = typed.lower().partition(" ")
        if not typed:
            return state.playing(advised)
        if command in DRAW_WORDS:
            check_legal(state.game, DRAW)
            return state.playing(DRAW, _one_card(rest) if rest else None)
        card = _lone_card(typed)
        is_king = card and rank_of(card) == KING and any(is_card(held, card) for held in view.slots)
        if card and not is_king:
            if advised != DRAW and not state.turns_a_card(advised):
                raise InputError(
                    f"press Enter if you made the marked move, or type d {typed} if you drew"
                )
            return state.playing(advised, card)
        action = action_from_text(view, typed, fitting_style().name)
        check_legal(state.game, action)
        return state.playing(action)

    def _show(self, message: str) -> str:
        """Show how things stand, and return the prompt."""
        state = self._states[-1]
        if isinstance(state, Layout):
            say(message)
            return (
                "Top of the stock > " if state.next_row is None else f"Row {state.next_row + 1} > "
            )
        view = state.game.view()
        if state.waiting is not None or view.over:
            draw([("Your game", view)], state.waiting)
            say(message or "Type undo or quit." * view.over)
            return "> " if view.over else "Card that turned > "
        advice = self._adviser(state.game.position())
        draw([("Your game", view)], advice.moves[0].action)
        print(*odds_lines(advice, view, fitting_style().name)[:_MOST_MOVES_SHOWN], sep="\n")
        say(meaning(advice))
        say(message)
        return "Card that turned > " if state.turns_a_card(advice.moves[0].action) else "> "


def _print_how_to_go_on(state: Layout | FollowedGame) -> None:
    if isinstance(state, Layout):
        if state.cards:
            print("\nThe deal is not complete. To go on later, type these rows again:")
            print(*(" ".join(map(card_text, row)) for row in state.rows), sep="\n")
    elif not state.game.over:
        if state.waiting is not None:
            move = state.game.view().describe(state.waiting)
            print(f"\nYour last move ({move}) is left out below, since its card was not named.")
            print("Enter it again when you go on.")
        print("\nTo go on later, save this and give the file to --follow:")
        print(state.game.position())


def _one_card(typed: str) -> int:
    if len(cards := cards_from_text(typed)) != 1:
        raise InputError("type the one card that turned")
    return cards[0]


def _lone_card(typed: str) -> int | None:
    try:
        return _one_card(typed)
    except InputError:
        return None
