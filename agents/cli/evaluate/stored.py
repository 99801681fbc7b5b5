"""`pyramid evaluate --load`: opening stored results, and going on with them."""

from dataclasses import replace

from pyramid_env import SPLITS, Rules, split_deals
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks

from ...evaluation.merging import merge_results, mismatch
from ...evaluation.planning import Options, Plan, plan_more
from ...evaluation.result_file import read_result
from ...evaluation.results import Result
from ...loading.registry import OURS
from .flags import Arguments


def plan_from_stored(args: Arguments, options: Options) -> Plan:
    stored = _load(args)
    if args.agents is not None:
        return plan_more(stored, args.agents, args.rules, args.baseline, options)
    _check_nothing_new_is_asked(args, stored)
    goes_on = args.updates_in_place and stored.partial
    # Only our own go on unnamed, since a file never chooses code to run.
    ours = {each.name: each.spec for each in stored._unfinished if goes_on and each.spec in OURS}
    options = options if goes_on else replace(options, regret=args.regret)
    return plan_more(stored, ours, args.rules, args.baseline, options)


def _load(args: Arguments) -> Result:
    """The stored results as one, if they agree with each other and with the options."""
    first, *others = map(read_result, args.load)
    for path, other in zip(args.load[1:], others, strict=True):
        if cause := mismatch(first, other.rules, other.deals, other.memory):
            raise InputError(f"{path} cannot join {args.load[0]}, which {cause}")
    rules = first.rules if args.rules is None else Rules.preset(args.rules)
    deals = args.decks_to_play(rules) or _deals_asked_for(args, first.deals)
    if cause := mismatch(first, rules, deals, first.memory and not args.no_memory):
        raise InputError(f"{args.load[0]} {cause}")
    return merge_results(first, *others)


def _check_nothing_new_is_asked(args: Arguments, stored: Result) -> None:
    """With no agent to play, what is not in the result has to come from its moves."""
    as_played = {"seed": stored.seed, "on_illegal": "lose" if stored.has_forfeits else "fail"}
    for name, value in as_played.items():
        if getattr(args, name) not in (None, value):
            raise InputError(f"--load plays nothing new, so it takes no --{name.replace('_', '-')}")
    agents = {entry.name: entry.games for entry in stored.finished if not entry.is_oracle}
    names, needs_regret = ", ".join(agents), args.regret and not stored.has_regret
    needs_moves = args.why or args.mistakes or needs_regret
    if needs_moves and agents and not any(games.moves for games in agents.values()):
        raise InputError(f"the result has no moves of {names}; play them again without --load")
    if needs_regret and agents and not any(games.has_every_move for games in agents.values()):
        raise InputError(f"the result has too few moves of {names}; play them again with --regret")


def _deals_asked_for(args: Arguments, stored: range | Decks) -> range | Decks:
    """Whichever of --split and --deals was left out is as it is stored."""
    if args.split is None and args.deals is None:
        return stored
    if not isinstance(stored, range):
        return split_deals(args.split or "test", args.offsets)
    split = next(name for name, deals in SPLITS.items() if stored.start in deals)
    offset = stored.start - SPLITS[split].start
    offsets = range(offset, offset + len(stored)) if args.deals is None else args.offsets
    return split_deals(args.split or split, offsets)
