"""Reading the options that choose the cards and the rules."""

import os
import re
import secrets
import sys
from collections.abc import Callable
from typing import TypeVar

from pyramid_env import SPLITS, Deck, DeckError, Rules, read_decks
from pyramid_env._support.errors import InputError
from pyramid_env.deals import check_deal
from pyramid_env.notation import as_deck
from pyramid_env.notation.decoding import MAX_BYTES

from .._support.files import expanded
from .console import STANDARD_STREAM

Cards = TypeVar("Cards")

_PYSOL, _PYSOL_RULES = "pysol:", "open-stock,clear-all"
_THOUSANDS = re.compile(r"(?<=\d)[,_](?=\d{3}(?!\d))")
_DEALS = re.compile(r"(?:(\d{1,19}):)?(\d{1,19})")


def rules_of_deal(text: str | None) -> Rules | None:
    """The rules that `--deal` brings: PySolFC's own, for one of its games."""
    return Rules.preset(_PYSOL_RULES) if text and text.lower().startswith(_PYSOL) else None


def rules_to_play(given: str | None, deal: str | None, *agents: str | None) -> Rules:
    """Those of `--rules`; or else those that the deal and these agents' specs bring."""
    from ..loading.registry import settled_rules, spec_of, trained_rules

    brought = {spec: trained_rules(spec_of(spec)) for spec in agents if spec is not None}
    return settled_rules(given, {str(deal): rules_of_deal(deal)} | brought)


def parse_deal(text: str, rules: Rules) -> int | Deck:
    """A deal number, or the deck that `pysol:N` names."""
    if rules_of_deal(text):
        return as_deck(Deck.from_pysol(text[len(_PYSOL) :]), rules)
    try:
        number = int(text)
    except ValueError:
        raise InputError(f"--deal takes a deal number or pysol:N, not {text!r}") from None
    return check_deal(number)


def parse_deals(text: str) -> range:
    """`N` is offsets 0 to N-1, and `A:B` is offsets A to B-1."""
    match = _DEALS.fullmatch(_THOUSANDS.sub("", text))
    if not match:
        raise InputError(f"--deals takes a count N or a range A:B, not {text!r}")
    return range(int(match[1] or 0), int(match[2]))


def read_cards_file(path: str, read: Callable[[bytes], Cards]) -> Cards:
    # One byte past the limit is enough for the reader to refuse it.
    if path == STANDARD_STREAM:
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
    else:
        with expanded(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    try:
        return read(data)
    except DeckError as error:
        raise DeckError(
            f"{'standard input' if path == STANDARD_STREAM else path}: {error}"
        ) from None


def deal_or_deck(
    deal: str | None, deck: str | None, stock_top: str, rules: Rules
) -> tuple[int | None, Deck | None]:
    """What `--deal` or `--deck` names, as `Game` takes it. With neither, a random deal."""
    if deck is None:
        cards = random_deal() if deal is None else parse_deal(deal, rules)
        return (None, cards) if isinstance(cards, Deck) else (cards, None)
    if deal is not None:
        raise InputError("give a deal or a deck, not both")
    return None, _one_deck(deck, stock_top, rules)


def _one_deck(text_or_path: str, stock_top: str, rules: Rules) -> Deck:
    """`--deck` takes the cards themselves, or a file of them."""
    if text_or_path != STANDARD_STREAM and not os.path.exists(expanded(text_or_path)):  # noqa: PTH110
        try:
            decks = read_decks(text_or_path, stock_top, rules)
        except DeckError as error:
            raise DeckError(
                f"--deck is neither a file nor a deck for these rules: {error}"
            ) from None
    else:
        decks = read_cards_file(text_or_path, lambda data: read_decks(data, stock_top, rules))
    if len(decks) > 1:
        raise DeckError(f"--deck holds {len(decks)} decks where one is needed")
    return decks[0]


def random_deal() -> int:
    """A training deal with a number short enough to type again."""
    return SPLITS["train"][secrets.randbelow(10**9)]
