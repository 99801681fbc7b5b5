"""From fields to cards, each with what the text before it says of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from ..cards import rank_of, suit_of
from .deck import DeckError
from .fields import Field
from .labels import Label, read_label
from .order import Written, in_doubt
from .spellings import flaw_in, gaps_and_words, is_prose, quote

Run = tuple[int, ...]  # The cards that one word names.
Word = tuple[str, str, Run]  # The gap before it, its text, and its cards.

_NO_LABEL = read_label("")
_END = ("the end", "Deck", "")  # A last heading, which refuses an order that no cards followed.


def scan(
    fields: Iterable[Field],
    read_word: Callable[[str], Run],
    line_numbers: bool,
    most: int,
    ranks: frozenset[int],
) -> Iterator[Written]:
    """Each card with what is said of it. After every `most` cards, the last heading ends.

    Prose that names all of the deck's `ranks` is refused, since it may be a deck.
    """
    heading, count = _NO_LABEL, 0
    preamble = _Preamble()
    for field in chain(fields, [_END]):
        phrase = _read_phrase(field, read_word)
        preamble.refuse_doubt(phrase, ranks)
        preamble.add(phrase)
        if phrase.label.part:
            heading = phrase.label
        if not phrase.words:
            continue
        if line_numbers and _starts_with_line_number(phrase.words):
            preamble.add_line_number(phrase.words.pop(0))
        for gap, card in _gaps_and_cards(phrase):
            yield Written(
                card, preamble.gap + gap, phrase.place, heading, preamble.title, preamble.number
            )
            preamble.gap = preamble.title = ""  # Only the number holds for the whole phrase.
            count += 1
            if count % most == 0:
                heading = _NO_LABEL
        preamble = _Preamble()


@dataclass(slots=True)
class _Phrase:
    """A field with its label and words read. Prose counts as part of the name, and has no words."""

    place: str
    name: str
    text: str
    label: Label
    words: list[Word]
    ranks_in_prose: frozenset[int] = frozenset()

    @property
    def cited(self) -> str:
        return f"{self.place}: {quote(self.name)}" if self.name else self.place

    @property
    def is_understood(self) -> bool:
        """Whether its name is a known label or a comment, and so is no title."""
        return self.label.known or self.name.startswith("#")

    @property
    def gives_number(self) -> bool:
        """`Card 3` numbers the next cards. So does `Karte 3:`, but only with cards beside it."""
        return self.label.number is not None and (self.is_understood or bool(self.words))


@dataclass(slots=True)
class _Preamble:
    """What has been read since the last card, and waits for the next."""

    gap: str = ""
    title: str = ""
    number: int | None = None
    reversed_heading: str = ""  # Such as `Stock (top last)`, cited. Cards must come under it.
    ranks_in_prose: frozenset[int] = frozenset()

    def refuse_doubt(self, phrase: _Phrase, ranks: frozenset[int]) -> None:
        may_skip_a_deck = ranks <= (self.ranks_in_prose | phrase.ranks_in_prose)
        loses_an_order = self.reversed_heading and phrase.label.part
        if phrase.label.doubtful or may_skip_a_deck or loses_an_order:
            raise in_doubt(self.reversed_heading or phrase.cited)

    def add(self, phrase: _Phrase) -> None:
        label = phrase.label
        self.ranks_in_prose |= phrase.ranks_in_prose
        if label.part:
            self.title = ""
            self.reversed_heading = phrase.cited if label.top_last else ""
        elif not (phrase.is_understood or phrase.gives_number):
            self.title = phrase.cited
        if phrase.gives_number:
            self.number = label.number
        self.gap = self.gap[-2:]  # Enough to show an empty row, which is a line with no cards.
        if not phrase.words:
            self.gap += phrase.text[:1]

    def add_line_number(self, word: Word) -> None:
        gap, digits, _ = word
        self.gap += gap
        self.number = int(digits[:19])


def _read_phrase(field: Field, read_word: Callable[[str], Run]) -> _Phrase:
    place, name, text = field
    label = read_label(name)
    words = [(gap, word, read_word(word)) for gap, word in gaps_and_words(text)]
    if _is_a_remark(label, text, words):
        ranks = frozenset(rank_of(card) for _, _, run in words for card in run)
        return _Phrase(place, name + text, text, read_label(name + text), [], ranks)
    return _Phrase(place, name, text, label, words)


def _is_a_remark(label: Label, text: str, words: list[Word]) -> bool:
    runs = [run for _, _, run in words]
    heads_cards = label.part or label.known or label.number is not None
    if heads_cards and label.part != "Deck":
        return not all(runs) and is_prose(text)
    # The text may be a value, as in `id: 7` or `Deal: 7`, so its label counts as a word of prose.
    are_cards = all(runs) and (len(runs) > 1 or _have_suits(runs))
    return not are_cards and is_prose(f"note {text}")


def _starts_with_line_number(words: list[Word]) -> bool:
    """Only suits on the other words show that a bare number is no card."""
    _, first, _ = words[0]
    return len(words) > 1 and first.isdecimal() and _have_suits([run for _, _, run in words[1:]])


def _have_suits(runs: list[Run]) -> bool:
    return all(runs) and all(map(suit_of, chain(*runs)))


def _gaps_and_cards(phrase: _Phrase) -> Iterator[tuple[str, int]]:
    for gap, word, run in phrase.words:
        if not run:
            raise DeckError(f"{phrase.place}: {quote(flaw_in(word))} is not a card")
        yield gap, run[0]
        for card in run[1:]:
            yield "", card
