"""`pyramid evaluate --load`: opening stored results, and going on with them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pyramid_env import SPLITS, Rules, split_deals
from pyramid_env._support.checks import check_integer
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
    stored = merge_results(first, *others)
    if args.max_nodes is not None and not any(entry.is_oracle for entry in stored.entries):
        stored = replace(stored, max_nodes=check_integer("max_nodes", args.max_nodes, 0))
    if args.agents is None:
        _check_nothing_new_is_asked(args, typed, stored)
    return stored


def _check_nothing_new_is_asked(args: Arguments, typed: set[str], stored: "Result") -> None:
    """With no agent to play, what is not in the result has to come from its moves."""
    on_illegal = "lose" if stored.has_forfeits else "fail"
    as_played = {"seed": stored.seed, "max_nodes": stored.max_nodes, "on_illegal": on_illegal}
    for name, value in as_played.items():
        if name in typed and getattr(args, name) != value:
            raise InputError(f"--load plays nothing new, so it takes no --{name.replace('_', '-')}")
    agents = [entry for entry in stored.finished if not entry.is_oracle]
    names = ", ".join(entry.name for entry in agents)
    needs_regret = args.regret and not stored.has_regret
    if (args.why or args.mistakes or needs_regret) and agents and not any(e.moves for e in agents):
        raise InputError(f"the result has no moves of {names}; play them again without --load")
    if needs_regret and agents and not any(entry.has_every_move for entry in agents):
        raise InputError(f"the result has too few moves of {names}; play them again with --regret")


def agents_to_add(args: Arguments, stored: "Result") -> str | dict[str, str]:
    """Those of --agents. With none, only our own go on, since a file never chooses code to run."""
    from ...loading.registry import BUILT_IN, ORACLE

    if args.agents is not None:
        return args.agents
    ours = (*BUILT_IN, ORACLE) if args.goes_on else ()
    return {e.name: e.spec for e in stored.entries if e.error and e.spec and e.spec in ours}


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
