"""Putting cards in order, from their labels, their numbers and the shape of their rows."""

import functools
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise, product

from ..layout import DECK_SIZE, PYRAMID_SIZE, ROWS, STOCK_SIZE
from .deck import DeckError
from .labels import Label

_HOW = "write `Pyramid:` and its rows from the apex, then `Stock:` and its cards from the top"
_APEX_FIRST, _BASE_FIRST = [*accumulate(range(1, ROWS))], [*accumulate(range(ROWS, 1, -1))]


@dataclass(slots=True, eq=False)
class Written:
    card: int
    gap: str  # What lies between it and the card before.
    place: str
    label: Label  # The last that named a part.
    title: str  # Words just before it that were not understood.
    number: int | None


def in_doubt(what: str, cause: str = "leaves the order of the cards in doubt") -> DeckError:
    return DeckError(f"{what} {cause}; {_HOW}")


def by_number(cards: list[Written]) -> list[Written]:
    """Numbers that fall must name each place once, or start again at the stock."""
    numbered = [(card.number, at) for at, card in enumerate(cards) if card.number is not None]
    falls = [at for (last, _), (this, at) in pairwise(numbered) if this < last]
    numbers = sorted(number for number, _ in groupby(number for number, _ in numbered))
    covers_a_pile = len(numbered) >= min(len(cards), PYRAMID_SIZE)
    if falls and covers_a_pile and all(this == last + 1 for last, this in pairwise(numbers)):
        ordered = iter(sorted(numbered))
        return [card if card.number is None else cards[next(ordered)[1]] for card in cards]
    if falls not in ([], [PYRAMID_SIZE]):
        raise in_doubt(f"{cards[falls[0]].place}: the numbering")
    return cards


def from_the_top(pile: list[Written], top_last: bool) -> list[Written]:
    said = [card.label.top_last for card in pile if card.label.part != "Pyramid"]
    return pile[::-1] if next((last for last in said if last is not None), top_last) else pile


def split_off_pyramid(cards: list[Written]) -> tuple[list[Written], list[Written]]:
    """The pyramid from its apex, and the other cards."""
    start, from_base = _find_rows(("", *[card.gap for card in cards[1:]]))
    pyramid = cards[start:][:PYRAMID_SIZE]
    if start is None or (pyramid[0].label.top_last and not from_base):
        raise in_doubt(cards[0].place)
    rows = [pyramid[first:end] for first, end in pairwise([0, *_BASE_FIRST, PYRAMID_SIZE])]
    pyramid = [card for row in rows[::-1] for card in row] if from_base else pyramid
    return pyramid, cards[:start] + cards[start + PYRAMID_SIZE :]


@functools.lru_cache(maxsize=64)
def _find_rows(gaps: tuple[str, ...]) -> tuple[int | None, bool]:
    """Where the pyramid starts, and whether from its base. Any separator may be what ends rows."""
    empty_rows = [at for at, gap in enumerate(gaps) if "\n\n" in gap]
    cuts = [
        [at for at, gap in enumerate(gaps) if mark in gap or also in gap]
        for mark in {"  ", *"".join(gaps)}
        for also in (mark, "\n")
    ]
    starts = (0, STOCK_SIZE) if len(gaps) == DECK_SIZE else (0,)
    for start, ends, cut in product(starts, (_APEX_FIRST, _BASE_FIRST), [*cuts, empty_rows]):
        if [at - start for at in [0, *cut] if start <= at < start + PYRAMID_SIZE] == [0, *ends]:
            return start, ends is _BASE_FIRST
    if STOCK_SIZE in empty_rows[:1] + empty_rows[-1:]:  # Elsewhere they may be strays.
        cuts.append(empty_rows)
    return None if any(_hints_at_another_order(cut, len(gaps)) for cut in cuts) else 0, False


def _hints_at_another_order(cut: list[int], count: int) -> bool:
    """Groups that grow or shrink by one but are no pyramid, or that set 24 cards apart first."""
    sizes = [end - first for first, end in pairwise([0, *cut, count])]
    groups = [sizes[at:][:ROWS] for at in range(len(sizes))]
    steps = [[this - last for last, this in pairwise(group)] for group in groups]
    stairs = any(step.count(by) > 3 for step in steps for by in (1, -1))
    stairs |= [*range(1, ROWS + 1)] in map(sorted, groups)
    is_wrapped = max(sizes) - min(sizes[:-1] or sizes) < 2
    apart = count == DECK_SIZE and STOCK_SIZE in cut and PYRAMID_SIZE not in cut and len(cut) < 8
    fits_rows = {at for at in cut if at < PYRAMID_SIZE} <= {*_APEX_FIRST}
    return not fits_rows and (stairs or (apart and not is_wrapped))
