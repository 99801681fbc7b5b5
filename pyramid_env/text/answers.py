"""Finding the move in a language model's answer. What could mean two things is refused."""

import re

from .._support.errors import InputError
from ..actions import DRAW
from ..cards import CardNamer
from ..notation.typed_moves import action_from_text
from ..render.view import View

ANSWER_FORM = 'End your answer with "Move:" and one of the legal moves, and write nothing after it.'
LONGEST_ANSWER = 1_000_000
_LONGEST_MOVE = 200

# Not `Remove:`, nor `Next Move:` or `a bad move:`, which may name a move that was not chosen.
_LABEL = re.compile(
    r"(?<![A-Za-z])(?:[a-z]+ Move"  # As in `so I play Move:`.
    r"|(?i:(?<![a-z][ -])(?:my |your )?(?:final |best |chosen )?(?:move|answer)))"
    r"""[*_`"' ]{0,8}:"""
)
_ANY_LABEL = re.compile(r"Move[*_ ]{0,8}:")  # Where none is plainer, `Next Move:` is the move.
# From the words of a model to those of `action_from_text`, in this order.
_REWRITES = {
    r"```(?:text|markdown)|\\(?:boxed|text)|</?answer>|[*_`]": " ",  # Markup.
    r"^\W*\d+[.)]\s": "",  # `1. Q` is an item in a list, and not an Ace and a Queen.
    r"^\W*(?:I\b(?: will|['\u2019]ll)?)?\s*(?:(?:pair|match)\b)?": "",
    r"=\s*13\b": "",
    r"(?<=draw) the top(?: card)? of the stock(?: onto the waste)?": "",  # As the rules put it.
    r"\b(?:(?:from|in) the pyramid|top of the)\b": "",
    r"(?:\b(?:from|in|at) )?\blane\b": "in lane",
    r"(?:\(|\b(?:in|on) )(?:the )?(?=waste|stock)": " from ",
    # Articles. `a Q` and `A Queen` are one card each, while `A Q` and `a and q` are two.
    r"\b(?:an|(?-i:a)(?=\s+\w)|a(?=\s+[a-z]{3}))\b(?!\s+(?:and|with|from|in|of|waste|stock)\b)": "",
}


def action_from_answer(view: View, answer: str, name: CardNamer) -> int:
    """The action after the last `Move:`, or in the whole answer. It may still be illegal."""
    if len(answer) > LONGEST_ANSWER:
        raise InputError(f"it is longer than {LONGEST_ANSWER:,} characters")
    answer = answer.rpartition("</think>")[2]
    if "<think>" in answer:
        raise InputError("it ends before its reasoning does")
    label = _LABEL if _LABEL.search(answer) else _ANY_LABEL
    move = " ".join(label.split(answer)[-1].split())
    if len(move) > _LONGEST_MOVE:
        raise InputError('it does not end with "Move:" and a move')
    for pattern, plain in _REWRITES.items():
        move = re.sub(pattern, plain, move, flags=re.IGNORECASE)
    action = action_from_text(view, move, name)
    if action == DRAW and view.stock_count and "waste" in move.lower():
        raise InputError("the waste cannot be turned over while the stock has cards")
    return action
