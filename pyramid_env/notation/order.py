"""Putting cards in order, from their labels, their numbers and the shape of their rows."""

import functools
import re
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise, product

from ..cards import rank_of, suit_of
from ..layout import ROWS
from .deck import DeckError
from .labels import Label
from .sizes import Size

_HOW = "write `Pyramid:` and its rows from the apex, then `Stock:` and its cards from the top"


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


def by_number(cards: list[Written], size: Size) -> list[Written]:
    """Numbers that fall must name each place once, or start again at the stock."""
    numbered = [(card.number, at) for at, card in enumerate(cards) if card.number is not None]
    falls = [at for (last, _), (this, at) in pairwise(numbered) if this < last]
    numbers = sorted(number for number, _ in groupby(number for number, _ in numbered))
    covers_a_pile = len(numbered) >= min(len(cards), size.pyramid)
    if falls and covers_a_pile and all(this == last + 1 for last, this in pairwise(numbers)):
        ordered = iter(sorted(numbered))
        return [card if card.number is None else cards[next(ordered)[1]] for card in cards]
    if falls not in ([], [size.pyramid]):
        raise in_doubt(f"{cards[falls[0]].place}: the numbering")
    return cards


def from_the_top(pile: list[Written], top_last: bool) -> list[Written]:
    said = [card.label.top_last for card in pile if card.label.part != "Pyramid"]
    return pile[::-1] if next((last for last in said if last is not None), top_last) else pile


def split_off_pyramid(cards: list[Written], size: Size) -> tuple[list[Written], list[Written]]:
    """The pyramid from its apex, and the other cards."""
    gaps = [card.gap for card in cards[1:]]
    if size.rows < ROWS and _is_padded(cards):
        gaps = [re.sub(" +", " ", gap) for gap in gaps]
    start, from_base = _find_rows(("", *gaps), size)
    pyramid = cards[start:][: size.pyramid]
    if start is None or (pyramid[0].label.top_last and not from_base):
        raise in_doubt(cards[0].place)
    if from_base:
        rows = [*pairwise([0, *_row_ends(size, from_base), size.pyramid])]
        pyramid = [card for first, end in rows[::-1] for card in pyramid[first:end]]
    return pyramid, cards[:start] + cards[start + size.pyramid :]


def _is_padded(cards: list[Written]) -> bool:
    """Whether wide gaps go with ranks, as in `13  1 12`. Among few cards they may mimic rows."""
    pairs = [(last, this) for last, this in pairwise(cards) if "\n" not in this.gap]
    after = {(rank_of(last.card), "  " in this.gap) for last, this in pairs}
    before = {(rank_of(this.card), "  " in this.gap) for _, this in pairs}
    # Of the cards that are written as a rank and a suit, only a ten is ever wider than another.
    may_differ = any(not suit_of(card.card) or rank_of(card.card) == 10 for card in cards)
    return may_differ and any(len(gaps) == len(dict(gaps)) for gaps in (after, before))


def _row_ends(size: Size, from_base: bool) -> list[int]:
    """Where each row but the last ends."""
    return [*accumulate(range(size.rows, 1, -1) if from_base else range(1, size.rows))]


@functools.lru_cache(maxsize=64)
def _find_rows(gaps: tuple[str, ...], size: Size) -> tuple[int | None, bool]:
    """Where the pyramid starts, and whether from its base. Any separator may be what ends rows."""
    empty_rows = [at for at, gap in enumerate(gaps) if "\n\n" in gap]
    cuts = [
        [at for at, gap in enumerate(gaps) if mark in gap or also in gap]
        for mark in {"  ", *"".join(gaps)}
        for also in (mark, "\n")
    ]
    starts = (0, size.stock) if len(gaps) == size.deck else (0,)
    for start, from_base in product(starts, (False, True)):
        rows = [0, *_row_ends(size, from_base)]
        for cut in [*cuts, empty_rows]:
            if [at - start for at in [0, *cut] if start <= at < start + size.pyramid] == rows:
                return start, from_base
    if size.stock in empty_rows[:1] + empty_rows[-1:]:  # Elsewhere they may be strays.
        cuts.append(empty_rows)
    return None if any(_hints_at_another_order(cut, len(gaps), size) for cut in cuts) else 0, False


def _hints_at_another_order(cut: list[int], count: int, size: Size) -> bool:
    """Groups that grow or shrink by one but are no pyramid, or that set a stock apart first."""
    sizes = [end - first for first, end in pairwise([0, *cut, count])]
    rows = [*range(1, size.rows + 1)]
    # A few rows show no stairs, and the first of them may have run into a stock before it.
    ends_in_rows = [sizes[0] - size.stock, *sizes[1:]] in (rows, rows[::-1])
    if size.rows < ROWS and (ends_in_rows or {*rows} <= {*sizes}):
        return True
    groups = [sizes[at:][: size.rows] for at in range(len(sizes))]
    steps = [[this - last for last, this in pairwise(group)] for group in groups]
    stairs = any(step.count(by) > size.rows // 2 for step in steps for by in (1, -1))
    stairs |= rows in map(sorted, groups)
    is_wrapped = max(sizes) - min(sizes[:-1] or sizes) < 2
    apart = count == size.deck and size.stock in cut and size.pyramid not in cut
    apart &= len(cut) <= size.rows
    fits_rows = {at for at in cut if at < size.pyramid} <= {*_row_ends(size, False)}
    has_misplaced_rows = stairs and not fits_rows
    starts_with_a_stock = apart and not is_wrapped
    return has_misplaced_rows or starts_with_a_stock
