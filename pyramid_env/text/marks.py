"""Finding what a language model marks as its move, among its reasoning and its markup."""

import re

from .._support.errors import InputError

ANSWER_FORM = (
    'End your answer with a line that has only "Move:" and one of the legal moves. '
    'An answer that marks two different moves is refused, unless the last is marked "Final move:".'
)
LONGEST_ANSWER = 1_000_000


class UnreadError(InputError):
    """No one move can be read from an answer, legal or not."""


# Where reasoning starts or ends: `<think>`, `[/THINK]`, `<|end_of_thought|>`, or a channel.
_REASONING = re.compile(
    r"(?i:[<◁][\w|/:]{0,20}(?:think|thought|reason|analysis)[\w|]{0,20}[>▷]|\[/?think\])"
    r"|(?:\A|<\|channel\|>)analysis|(?:assistant|<\|channel\|>)final"
)
_ITS_END = re.compile(r"/|end|final", re.IGNORECASE)
# From markup to plain lines and labels, in this order.
_MARKUP = {
    r'"(?!\w*(?:move|answer)")\w++"\s*+:\s*+(?:"(?:[^"\\]|\\.)*+"|[\d.]+)': "",  # Other JSON keys.
    r"~~[^~\n]*+~~": "",  # Struck out.
    r"\\boxed|<(?:answer|move|\|begin_of_box\|)>": "\nMove:",
    r"<(?:[|\uff5c][^\s<>]+|/\w+|eos|end_of_turn)>|```(?:text|markdown|json)?": "\n",
    r'(?:\\text(?:bf)?|[*_`"]|[^\S\n])+': " ",
    r"(?<=final answer) is\b": ":",
    r"\A\W*+(?:my |the )?next (?=move)": "",  # After anything else, it may mean a later move.
}
# A label starts a sentence, and has no other words than these: not `Bad move:` or `Then move:`.
_ENDORSING = (
    "so|thus|therefore|here|is|s|i|ll|will|play|choose|say|my|your|the"
    "|best|optimal|chosen|selected|recommended|final"
)
_LABEL = re.compile(
    rf"((?:^|(?<=[.!?{{]))(?:[^\w\n]{{0,9}}+(?:(?:{_ENDORSING})[ ,'\u2019]+)*+"
    r"(?:move|answer) ?(?::|$))+)",
    re.IGNORECASE | re.MULTILINE,
)


def marked_texts(answer: str) -> list[str]:
    """What follows each mark, from the last that is called final. With no mark, all the answer."""
    if len(answer) > LONGEST_ANSWER:
        raise UnreadError(f"it is longer than {LONGEST_ANSWER:,} characters")
    if tags := [*_REASONING.finditer(answer)]:
        if not _ITS_END.search(tags[-1][0]):
            raise UnreadError("it was cut off before the end of its reasoning")
        answer = answer[tags[-1].end() :]
    for pattern, plain in _MARKUP.items():
        answer = re.sub(pattern, plain, answer, flags=re.IGNORECASE)
    pieces = _LABEL.split(answer)
    labels, texts = pieces[1::2], pieces[2::2]
    first = max((at for at, label in enumerate(labels) if "final" in label.lower()), default=0)
    return texts[first:] or [answer]
