"""Reading a game in progress. It shares its labels, spellings and layouts with decks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product

from ..cards import KING, NO_CARD, PAIR_TOTAL, rank_of, suit_of
from ..rules import Rules, as_rules
from .deck import Deck, DeckError
from .decoding import plain_text
from .fields import Field, read_fields
from .labels import read_label
from .order import Written, by_number, from_the_top, split_off_pyramid
from .position import (
    GONE,
    LOW_RANKS,
    Position,
    PositionError,
    all_places,
    cards_without,
    check_pile_sizes,
    check_table,
    most_pairs,
)
from .reader import is_pyramid_alone, read_decks
from .scanning import scan
from .sizes import SIZES, Size
from .spellings import cards_in, is_prose, quote, split_words

MOST_CHARACTERS = 2**16
_LABELS = "the labels are Pyramid, Waste, Stock, Removed and Pass"

# Gone and unseen cards become words of their own, so that they are read like any other card.
_UNSEEN_CARD = -1
_GONE_WORD, _UNSEEN_WORD = "zg", "zu"
_GONE_MARK = re.compile(
    r"""
    (?<! [\w.*-] )                                       # alone: not in `Kc-Th`, `3.0` or `-----`
    (?: --? | \*\*? | \.\.? | __? | [·\u2013\u2014] )    # the last two are long dashes
    (?! [\w.*-] )
    """,
    re.VERBOSE,
)
_UNSEEN = r"\b(?:unseen|unknown|hidden)\b"
_UNSEEN_COUNT = re.compile(
    rf"""
    \b (\d\d?) \s++ (?: cards? [ ] )?                      # `18` or `18 cards`
    (?: {_UNSEEN} | face [ -] down ) (?: [ ] cards? )?     # `unseen` or `face-down cards`
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PASS = re.compile(
    r"""
    \W*+ (\d{1,9}) (?: \.0 )?                       # `2`, or a spreadsheet's `2.0`
    (?: [ ]? (?: of | / ) [ ]? (\d{1,9}) )? \W*+    # then perhaps `of 3` or `/3`
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NOTHING = re.compile(r"(?i)[^\w?]*+(?:0|none|empty|nothing)?[^\w?]*+")  # `(empty)` or `--`
_ABOUT_THE_GAME = re.compile(rf"(?i)\b(?:pass|passes|redeals?|rules)\b|{_UNSEEN}")
_ABOUT_THE_FILE = re.compile(r"(?i)\b(?:id|name|title|notes?|comment|date|seed|score|version)\b")
_SIGN_OF_PLAY = re.compile(
    rf"(?i)\b(?:waste|removed|pass)\b|\d (?:cards? )?(?:{_UNSEEN}|face.down)"  # `Pass`, `18 unseen`
)


def read_position(
    source: str | bytes, rules: Rules | str = "standard", stock_top: str = "first"
) -> Position:
    """The position in some text or in the bytes of a file. A deck is one before any move.

    So is a whole pyramid alone, with all of the stock unseen, or with an open stock's top card.
    Raises `DeckError`, or its kind `PositionError`, with the cause. `stock_top` is as for
    `read_decks`.
    """
    rules = as_rules(rules)
    found = read_decks_or_position(source, rules, stock_top)
    if isinstance(found, Position):
        return found
    if len(found) > 1:
        raise PositionError(f"the text holds {len(found)} decks where one is needed")
    return Position.of_deck(found[0], rules)


def read_decks_or_position(
    source: str | bytes, rules: Rules, stock_top: str = "first"
) -> list[Deck] | Position:
    text = plain_text(source)
    try:
        return read_decks(text, stock_top, rules)
    except DeckError as error:
        start = text[:MOST_CHARACTERS]
        has_gaps = _GONE_MARK.search(start) and "stock" in start.lower()
        if not (
            has_gaps or _SIGN_OF_PLAY.search(start) or is_pyramid_alone(start, SIZES[rules.rows])
        ):
            raise
        if len(text) > MOST_CHARACTERS:
            raise PositionError(
                f"{error}; and a position has a limit of {MOST_CHARACTERS:,} characters"
            ) from None
    return _read(text, rules, stock_top == "last")


def _read(text: str, rules: Rules, top_last: bool) -> Position:
    size = SIZES[rules.rows]
    fields = list(read_fields(text, size.deck))
    piles = _piles(fields, size)
    labels = [name or text for _, name, text in fields]
    stock_labels = [label for label in labels if read_label(label).part == "Stock"]
    is_untouched = all(card.card != NO_CARD for card in piles["Pyramid"]) and not any(
        piles[part] for part in ("Waste", "Removed")
    )
    if is_untouched and not (stock_labels or piles["Stock"]):
        pyramid = _pyramid(piles["Pyramid"], size)
        return Position(rules, pyramid, pass_number=_pass_number(fields, rules))
    is_counted = any(_UNSEEN_COUNT.search(text) for _, _, text in fields)
    shows_one_card = len(piles["Stock"]) == 1 and not is_counted
    if is_untouched and shows_one_card and _pass_number(fields, rules) == 1:
        return _start_of_an_open_stock(piles, fields, rules)
    # An empty stock has to be stated, and `Stock (18):` does not state that.
    if not piles["Stock"] and all(re.search("[1-9]", label) for label in stock_labels):
        raise PositionError("there is no stock; add `Stock:` and its cards, or `Stock: 18 unseen`")
    pyramid = _pyramid(piles["Pyramid"], size)
    waste, removed = (_cards_of(from_the_top(piles[part], False)) for part in ("Waste", "Removed"))
    stock = from_the_top(piles["Stock"], top_last)
    unseen = sum(card.card == _UNSEEN_CARD for card in stock)
    known = _cards_of(stock[: len(stock) - unseen])
    check_table(pyramid, waste + known + removed, rules)
    check_pile_sizes(len(waste) + len(stock), rules)
    if not removed:
        _refuse_counts(fields, has_suits=any(map(suit_of, pyramid)))
        removed = _deduce_removed(pyramid, waste + known, unseen, rules)
    elif (total := sum(map(bool, pyramid)) + len(waste + removed) + len(stock)) != size.deck:
        raise PositionError(f"the piles hold {total} cards where a deck has {size.deck}")
    return Position(rules, pyramid, waste, known, removed, _pass_number(fields, rules))


def _start_of_an_open_stock(
    piles: dict[str, list[Written]], fields: list[Field], rules: Rules
) -> Position:
    size = SIZES[rules.rows]
    pyramid = _pyramid(piles["Pyramid"], size)
    _refuse_counts(fields, has_suits=any(map(suit_of, pyramid)))
    if not rules.open_stock:
        raise PositionError(
            f"{piles['Stock'][0].place}: under {rules.name} the stock is face down. Give the rules "
            f"open-stock, or put a drawn card under `Waste:`, with `Stock: {size.stock - 1} unseen`"
        )
    return Position(rules, pyramid, stock=_cards_of(piles["Stock"]))


def _piles(fields: list[Field], size: Size) -> dict[str, list[Written]]:
    cards = list(scan(_card_fields(fields), _read_word, False, MOST_CHARACTERS**2, size.ranks))
    has_pyramid = any(card.label.part == "Pyramid" for card in cards)
    piles = defaultdict[str, list[Written]](list)
    for card in cards:
        part = card.label.part or "Pyramid"
        if part == "Deck":  # It names the first cards, or those that a pyramid leaves.
            is_after_a_pyramid = len(piles["Pyramid"]) == size.pyramid and (
                card.label is not piles["Pyramid"][-1].label
            )
            part = "Stock" if has_pyramid or is_after_a_pyramid else "Pyramid"
        if card.title and (card is not cards[0] or part != "Pyramid"):
            raise PositionError(f"{card.title} is not a label or a row of cards; {_LABELS}")
        if part == "Pass":
            raise PositionError(f"{card.place}: write the pass on one line, as in `Pass: 2`")
        piles[part].append(card)
    return defaultdict(list, {part: by_number(pile, size) for part, pile in piles.items()})


def _card_fields(fields: list[Field]) -> Iterator[Field]:
    """The fields with a word for each gone or unseen card, and nothing but cards under a pile."""
    for place, name, text in fields:
        part = read_label(name).part
        if part == "Pass" or (part not in (None, "Pyramid") and _NOTHING.fullmatch(text)):
            text = "\n"
        text = _UNSEEN_COUNT.sub(lambda count: f" {_UNSEEN_WORD}" * int(count[1]), text)
        words = split_words(text)
        if _is_a_note_that_matters(name, text, words):
            raise PositionError(f"{place}: {quote(name + text)} is not understood; {_LABELS}")
        is_row = all(map(_read_word, words)) and not _ABOUT_THE_FILE.search(name)
        unclear = [word for word in words if re.fullmatch("(?i)[0x]+", word)]
        if unclear and is_row and (part != "Deck" or len(words) > 1):
            raise PositionError(
                f"{place}: {quote(unclear[0])} is unclear; write T for a ten, "
                f"and {GONE} where a card is gone"
            )
        has_gaps = is_row and part in (None, "Pyramid")
        yield place, name, _GONE_MARK.sub(f" {_GONE_WORD} ", text) if has_gaps else text


def _is_a_note_that_matters(name: str, text: str, words: list[str]) -> bool:
    """`scan` skips notes. A deck would show that cards were lost with one, but a position not."""
    label = read_label(name)
    if name.startswith("#") or _ABOUT_THE_FILE.search(name):
        return False
    if _ABOUT_THE_GAME.search(text if label.known else name + text):
        return True
    if not label.known and label.number is None and len(words) == 1:  # Such as `Round: 2`.
        return True
    has_card = any(
        suit_of(card) for word in words if word.lower() != "as" for card in cards_in(word)
    )
    is_pile = label.part in ("Waste", "Stock", "Removed")
    return (is_pile or has_card) and not all(map(_read_word, words)) and is_prose(text)


def _read_word(word: str) -> tuple[int, ...]:
    marks = {_GONE_WORD: NO_CARD} | dict.fromkeys([_UNSEEN_WORD, "?", "??"], _UNSEEN_CARD)
    return (marks[word],) if word in marks else cards_in(word)


def _pyramid(cards: list[Written], size: Size) -> tuple[int, ...]:
    starts = [at for at, card in enumerate(cards) if not at or "\n" in card.gap]
    sizes = [end - start for start, end in zip(starts, [*starts[1:], len(cards)], strict=False)]
    rows = list(range(1, size.rows + 1))
    if len(cards) != size.pyramid or (len(sizes) == size.rows and rows not in (sizes, sizes[::-1])):
        found = f"rows of {', '.join(map(str, sizes[:9]))}" if sizes else "no rows"
        other = [each.rows for each in SIZES.values() if each.pyramid == len(cards) != size.pyramid]
        raise PositionError(
            f"the pyramid has {found}; write rows of 1 to {size.rows}, "
            f"with {GONE} where a card is gone"
            + "".join(f", or give rules with rows={count}" for count in other)
        )
    return all_places(_cards_of(split_off_pyramid(cards, size)[0], gaps=True))


def _cards_of(pile: list[Written], gaps: bool = False) -> tuple[int, ...]:
    for card in pile:
        if card.card == _UNSEEN_CARD:
            raise PositionError(f"{card.place}: only the bottom of the stock can be unseen")
        if card.card == NO_CARD and not gaps:
            raise PositionError(f"{card.place}: only the pyramid has places for gone cards")
    return tuple(card.card for card in pile)


def _refuse_counts(fields: list[Field], has_suits: bool) -> None:
    """`Stock: 4` may be a card or a count, and only `Removed` would show which."""
    for place, name, text in fields:
        part, number = read_label(name).part, text.strip(" \t\n,;")
        if (
            (part == "Stock" or (part == "Waste" and has_suits))
            and number.isdecimal()
            and number != "0"
        ):
            raise PositionError(
                f"{place}: {quote(number)} may be a card or a count; "
                "list the cards with their suits, or write `Stock: 18 unseen`"
            )


def _pass_number(fields: list[Field], rules: Rules) -> int:
    given = [
        (place, text)
        for place, name, text in fields
        if read_label(name).part == "Pass" and split_words(text)
    ]
    if not given:
        return 1
    place, text = given[-1]
    match = _PASS.fullmatch(text)
    if not match or len(given) > 1:
        raise PositionError(f"{place}: write the pass once, as in `Pass: 2`")
    if match[2] and int(match[2]) != rules.passes:
        raise PositionError(f"{place}: {rules.name} has {rules.passes} passes, not {match[2]}")
    return int(match[1])


def _deduce_removed(
    pyramid: Sequence[int], others: Sequence[int], unseen: int, rules: Rules
) -> tuple[int, ...]:
    """The one choice of Kings and pairs, among the cards not shown, that leaves `unseen` cards."""
    absent = cards_without([*pyramid, *others], rules)
    count = len(absent) - unseen
    if not unseen or not count:
        return absent[:count]
    ranks = Counter(map(rank_of, absent))
    choices = product(*(range(min(ranks[low], ranks[PAIR_TOTAL - low]) + 1) for low in LOW_RANKS))
    fitting = (
        pairs
        for pairs in choices
        if 0 <= count - 2 * sum(pairs) <= ranks[KING] and sum(pairs) <= most_pairs(pyramid, rules)
    )
    match list(islice(fitting, 2)):
        case [pairs]:
            lows = [low for low, times in zip(LOW_RANKS, pairs, strict=True) for _ in range(times)]
            return (*lows, *(PAIR_TOTAL - low for low in lows), *[KING] * (count - 2 * len(lows)))
        case []:
            raise PositionError(
                f"no removal of Kings and pairs leaves these cards and {unseen} unseen"
            )
    raise PositionError(
        f"the {unseen} unseen cards are in doubt; add `Removed:` and the {count} that are gone"
    )
