"""`pyramid evaluate --load`: opening results, if they agree with the options."""

from typing import TYPE_CHECKING

from pyramid_env import SPLITS, Rules, split_deals
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks

from ..games import parse_deals
from .flags import Arguments, decks_to_play

if TYPE_CHECKING:
    from ...evaluation.results import Result


def load(args: Arguments, typed: set[str]) -> "Result":
    """The stored results as one, if they agree with each other and with the options."""
    from ...evaluation.merging import merge_results, mismatch
    from ...evaluation.result_file import load_result

    first, *others = map(load_result, args.load)
    for path, other in zip(args.load[1:], others, strict=True):
        if cause := mismatch(first, other.rules, other.deals, other.memory):
            raise InputError(f"{path} cannot join {args.load[0]}, which {cause}")
    rules = first.rules if args.rules is None else Rules.preset(args.rules)
    deals = decks_to_play(args, rules) or _deals_asked_for(args, typed, first.deals)
    if cause := mismatch(first, rules, deals, first.memory and not args.no_memory):
        raise InputError(f"{args.load[0]} {cause}")
    return merge_results(first, *others)


def _deals_asked_for(args: Arguments, typed: set[str], stored: range | Decks) -> range | Decks:
    """Whichever of --split and --deals was left out is as it is stored."""
    if typed.isdisjoint({"split", "deals"}):
        return stored
    if not isinstance(stored, range):
        return split_deals(args.split, parse_deals(args.deals))
    split = next(name for name, deals in SPLITS.items() if stored.start in deals)
    offset = stored.start - SPLITS[split].start
    offsets = parse_deals(args.deals) if "deals" in typed else range(offset, offset + len(stored))
    return split_deals(args.split if "split" in typed else split, offsets)
