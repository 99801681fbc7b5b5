"""The rows and cells of a spreadsheet, and telling a deck's cells from the comments beside it."""

import contextlib
import csv
import re
from collections.abc import Iterator
from itertools import accumulate, chain

from .deck import find_fault
from .labels import PART_WORD, read_label
from .spellings import CARD_WORD, cards_in, flaw_in, is_prose, split_words

DELIMITERS = ",;\t|"

_ROW = re.compile(
    rf"""
    (?: (?<! [^\n {DELIMITERS}] ) " (?: [^"]++ | "" )*+ "    # a quoted cell may hold line breaks,
        (?= [ ]*+ [\n{DELIMITERS}] )                         # if its quote closes where it ends
      | [^\n"]++ | "
    )*+ \n
    """,
    re.VERBOSE,
)
# Among cells that each end in a tab: `Waste: 4s`, `Pass 2`, or `Stock` before a cell of cards.
_PILE = re.compile(rf"(?i)(?:^|\t)({PART_WORD})\W++(?:{CARD_WORD}[^\w\t]*+)++\t")


def rows_of(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each row, after the number of its first line."""
    number = 1
    for row in _ROW.finditer("\n".join([*lines, ""])):
        yield number, row[0][:-1]
        number += row[0].count("\n")


def cells_of(row: str, delimiter: str) -> list[str]:
    with contextlib.suppress(csv.Error):
        return [*map(str.strip, *csv.reader([row], delimiter=delimiter, skipinitialspace=True))]
    return [row]


def count_cards(text: str) -> int:
    """About how many. Cards that are run together count in spite of a slip among them."""
    words = split_words(text)
    return sum(len(cards_in(word)) or (len(word) - len(flaw_in(word))) // 2 for word in words)


def is_comment(text: str, deck_size: int) -> bool:
    """Whether it is too few cards to be another deck, even a mistyped one."""
    return count_cards(text) < deck_size // 2 or is_prose(text)


def comments_by_name(names: list[str], cells: list[str], deck_size: int) -> set[int]:
    """The cells beside a deck, under names that say nothing of cards."""
    labels = [read_label(name) for name in names[: len(cells)]]
    kept = {
        at
        for at, label in enumerate(labels)
        if names[at] and (label.known or label.number is not None)
    }
    if not _is_about_a_deck(sum(count_cards(cells[at]) for at in kept), deck_size):
        kept |= {*_deck_cells(cells, deck_size)} or {*range(len(cells))}
    others = [at for at, cell in enumerate(cells) if cell and at not in kept]
    return {*others} if is_comment(" ".join(cells[at] for at in others), deck_size) else set()


def split_comments(row: str, deck_size: int) -> tuple[str, list[str]]:
    """A row with no header as its deck and the comments beside it, if it has both."""
    found = []
    for delimiter in filter(row.__contains__, DELIMITERS):
        cells = cells_of(row, delimiter)
        if span := _deck_cells(cells, deck_size):
            before, after = cells[: span.start], cells[span.stop :]
            piles = _PILE.findall("\t".join([*before, "cards", *after, ""]))
            is_pile = any(read_label(pile).part != "Deck" for pile in piles)
            is_pile |= any(read_label(cell).part == "Stock" for cell in before[-1:])
            # The quotes keep the ends of cells apart from any commas within them.
            deck = f'"{delimiter}"'.join(cells[span.start : span.stop])
            comments = [*filter(None, before + after)]
            fits = comments and not is_pile and is_comment(" ".join(comments), deck_size)
            found.append((deck, comments) if fits else (row, []))
    if found[1:]:  # One delimiter may lie within the deck, or within a comment.
        found.sort(key=lambda split: (abs(count_cards(split[0]) - deck_size), len(split[0])))
    return found[0] if found else (row, [])


def _is_about_a_deck(count: int, deck_size: int) -> bool:
    """More than any pile. A deck that lacks a card must not take one from its comment."""
    return 4 * count > 3 * deck_size


def _deck_cells(cells: list[str], deck_size: int) -> range:
    """The cell that holds about a deck, or else the one run of cells that makes a whole deck."""
    counts = [*map(count_cards, cells)]
    if sum(counts) > 2 * deck_size:
        return range(0)
    if _is_about_a_deck(most := max(counts, default=0), deck_size):
        return range(counts.index(most), counts.index(most) + 1)
    totals = [0, *accumulate(counts)]
    ends = {totals[at + 1]: at + 1 for at, count in enumerate(counts) if count}
    spans = [
        range(at, ends[total + deck_size])
        for at, total in enumerate(totals[:-1])
        if counts[at] and total + deck_size in ends
    ]
    whole = [span for span in spans if _is_whole(cells[span.start : span.stop], deck_size)]
    return whole[0] if len(whole) == 1 else range(0)


def _is_whole(cells: list[str], deck_size: int) -> bool:
    runs = [*map(cards_in, split_words(" ".join(cells)))]
    return all(runs) and not find_fault([*chain(*runs)], deck_size)
