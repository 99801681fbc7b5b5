"""The action that a language model's answer names. What could mean two things is refused."""

import contextlib
import re

from .._support.errors import InputError
from ..actions import DRAW
from ..cards import CardNamer
from ..notation.typed_moves import action_from_text
from ..render.view import View
from .marks import UnreadError, marked_texts

_LONGEST_MOVE, _MOST_WORDS = 200, 16

# From the words of a model to those of `action_from_text`, in this order.
_REWRITES = {
    r"^\W*\d+[.)]\s": "",  # `1. Q` is an item in a list, and not an Ace and a Queen.
    r"^\W*(?:I\b(?: will|['\u2019]ll)?|to\b)?\s*(?:(?:pair|match)\b)?": "",
    r"=\s*13\b": "",
    r"(?<=draw) the top(?: card)? of the stock(?: onto the waste)?": "",  # As the rules put it.
    r"\b(?:(?:from|in) the pyramid|top of the)\b": "",
    r"(?:\b(?:from|in|at) )?\blane\b": "in lane",
    r"(?:\(|\b(?:in|on) )(?:the )?(?=waste|stock)": " from ",
    # Articles. `a Q` and `A Queen` are one card each, while `A Q` and `a and q` are two.
    r"\b(?:an|(?-i:a)(?=\s+\w)|a(?=\s+[a-z]{3}))\b(?!\s+(?:and|with|from|in|of|waste|stock)\b)": "",
}
# How `action_from_text` ends its refusal of a move that is clear, but cannot be played.
_UNPLAYABLE = ("is covered", "among the playable cards", "with itself", "goes alone")


def action_from_answer(view: View, answer: str, name: CardNamer, legal: list[int]) -> int:
    """The one move that an answer marks, which may still be illegal, or else an `UnreadError`."""
    *earlier, last = marked_texts(answer)
    action = _action_of(view, " ".join(last.split()), name)
    if any(_first_action(view, text, name) in {*legal} - {action} for text in set(earlier)):
        raise UnreadError("it marks two different moves")
    return action


def _action_of(view: View, move: str, name: CardNamer) -> int:
    if len(move) > _LONGEST_MOVE:
        raise UnreadError('it does not end with "Move:" and a move')
    for pattern, plain in _REWRITES.items():
        move = re.sub(pattern, plain, move, flags=re.IGNORECASE)
    try:
        action = action_from_text(view, move, name)
    except InputError as error:
        if str(error).endswith(_UNPLAYABLE):
            raise
        raise UnreadError(str(error)) from None
    if action == DRAW and view.stock_count and "waste" in move.lower():
        raise InputError("the waste cannot be turned over while the stock has cards")
    return action


def _first_action(view: View, text: str, name: CardNamer) -> int | None:
    """The first move in a text's first line, whatever else that says."""
    words = text.strip().partition("\n")[0].split()[:_MOST_WORDS]
    for start in range(len(words)):
        for stop in range(len(words), start, -1):
            with contextlib.suppress(InputError):
                return _action_of(view, " ".join(words[start:stop]), name)
    return None
