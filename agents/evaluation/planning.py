"""From a result and more agents to the work that is left. Whatever is refused is refused here."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

from pyramid_env import Deck, Rules, split_deals
from pyramid_env._support.checks import check_choice, check_flag, check_integer
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks, decks_among

from .. import pretrained
from .._support.storage import installed_versions
from .._support.workers import Workers
from ..loading.registry import HEURISTICS, ORACLE, settled_rules
from ..play.regret import check_within_reach
from ..play.rollout import BATCH_SIZE
from .entries import Entry, Games
from .lineup import Agents, Listed, check_runs_finished, each_once, listed, with_baseline
from .merging import merge_results, mismatch
from .players import Player, load_player
from .result_file import MOST_OUTCOMES
from .results import Result
from .resuming import entry_to_go_on

_NEED_NO_MEMORY = ("random", "greedy")
_FEWEST_BATCHES = 8  # So that workers share a small job, and progress shows.
_SMALLEST_BATCH = 256
_LARGEST = 2**63 - 1


@dataclass(frozen=True)
class Options:
    """How to play, as `evaluate` describes it. What is None is left to the result."""

    workers: Workers
    batch_size: int | None = None
    seed: int | None = None
    on_illegal: str | None = None
    regret: bool | None = None
    max_nodes: int | None = None

    def __post_init__(self) -> None:
        for name, lowest in (("batch_size", 1), ("seed", 0), ("max_nodes", 0)):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_integer(name, value, lowest, _LARGEST))
        if self.on_illegal is not None:
            check_choice("on_illegal", self.on_illegal, ("fail", "lose"))
        if self.regret is not None:
            check_flag("regret", self.regret)


class Plan(NamedTuple):
    """A result with an entry for every agent, and the players of those that have deals left."""

    result: Result
    players: dict[str, Player]
    workers: Workers
    batch_size: int
    regret: bool


def plan_new(
    agents: Agents | None,
    rules: Rules | str | None,
    deals: int | range | Sequence[Deck],
    split: str,
    memory: bool,
    baseline: str | None,
    options: Options,
) -> Plan:
    memory = check_flag("memory", memory)
    agents = default_agents(settled_rules(rules, {}), memory) if agents is None else agents
    if not (lineup := listed(agents)):
        raise InputError("give at least one agent")
    lineup, baseline = with_baseline(lineup, baseline, ())
    rules = settled_rules(rules, {each.entry.name: each.rules for each in lineup})
    deals, seed, versions = _deals(deals, split, rules), options.seed or 0, installed_versions()
    return _plan(Result(rules, deals, seed, [], baseline, None, versions, memory), lineup, options)


def plan_more(
    result: Result,
    agents: Agents,
    rules: Rules | str | None,
    baseline: str | None,
    options: Options,
) -> Plan:
    lineup, baseline = with_baseline(listed(agents), baseline or result.baseline, result.entries)
    brought = {"the result": result.rules} | {each.entry.name: each.rules for each in lineup}
    if cause := mismatch(result, settled_rules(rules, brought), result.deals, result.memory):
        raise InputError(f"the result {cause}")
    return _plan(replace(result, baseline=baseline), lineup, options)


def default_agents(rules: Rules, memory: bool = True) -> list[str]:
    shipped = [name for name in pretrained.SHIPPED if pretrained.weights_for(name, rules)]
    return [*HEURISTICS, *shipped, ORACLE] if memory else [*_NEED_NO_MEMORY, ORACLE]


def _plan(result: Result, lineup: list[Listed], options: Options) -> Plan:
    names = {entry.name for entry in (*result.entries, *(each.entry for each in lineup))}
    check_integer("deals times agents", len(result.deals) * len(names), 1, MOST_OUTCOMES)
    if options.regret:
        check_within_reach(result.rules)
    result, players = _with_limit(result, options.max_nodes), []
    for player in load_players(result, lineup, options):
        if player.mistake:
            raise player.mistake
        players.append(player)
    return plan_for(result, players, options)


def load_players(result: Result, lineup: list[Listed], options: Options) -> Iterator[Player]:
    """With no seed given, one that the result holds keeps its own."""
    check_runs_finished(lineup)
    seeds = {entry.name: result._seed_of(entry) for entry in result.entries}
    for each in each_once(lineup):
        seed = seeds.get(each.entry.name, result.seed) if options.seed is None else options.seed
        yield load_player(each, result, seed, options.workers)


def plan_for(result: Result, players: list[Player], options: Options) -> Plan:
    _check_answers_apart(players)
    usual = min(BATCH_SIZE, max(_SMALLEST_BATCH, -(-len(result.deals) // _FEWEST_BATCHES)))
    batch_size, regret = options.batch_size or usual, options.regret
    if regret is None:
        regret = any(entry.games.valued is not None for entry in result.entries)
    may_forfeit = options.on_illegal == "lose" if options.on_illegal else result.has_forfeits
    entries = [
        entry_to_go_on(player, result, may_forfeit, batch_size, options.workers)
        for player in players
    ]
    # Merging finds any clash of names, and any run that a group has already.
    renewed = {entry.name: entry for entry in entries}
    kept = [replace(renewed.get(each.name, each), group=each.group) for each in result.entries]
    result = merge_results(replace(result, entries=kept), replace(result, entries=entries))
    if regret:
        result = replace(result, entries=[*map(_awaiting_regret, result.entries)])
    waiting = {each.name for each in result._unfinished if not each.error}
    playing = {each.entry.name: each for each in players if each.entry.name in waiting}
    return Plan(result, playing, options.workers, batch_size, regret)


def _check_answers_apart(players: list[Player]) -> None:
    for one, other in combinations([each for each in players if each.resumes_from], 2):
        if one.resumes_from == other.resumes_from:
            raise InputError(
                f"{one.entry.name} and {other.entry.name} resume from one log with the same "
                "settings, so they would get the same answers; give each its own, such as a seed"
            )


def _awaiting_regret(entry: Entry) -> Entry:
    can_have = entry.games.has_every_move and not entry.is_oracle
    is_new = can_have and entry.games.valued is None
    return replace(entry, games=entry.games + Games(valued=())) if is_new else entry


def _with_limit(result: Result, max_nodes: int | None) -> Result:
    """A result has one limit, so verdicts that were found under another cannot stay."""
    if max_nodes in (None, result.max_nodes):
        return result
    if result.oracle:
        raise InputError(f"{result.oracle.name} had another limit, so leave out max_nodes")
    for entry in result.entries:
        if entry.is_oracle and entry.games.count:
            warnings.warn(f"{entry.name} starts again, since max_nodes has changed", stacklevel=1)
            result = result._with_entry(replace(entry, games=Games()))
    return replace(result, max_nodes=max_nodes)


def _deals(deals: Any, split: str, rules: Rules) -> range | Decks:
    if decks := decks_among(deals, rules):
        if split != "test":
            raise InputError(f"decks belong to no split, so leave out split={split!r}")
        first_places: dict[tuple[int, ...], int] = {}
        for place, deck in enumerate(decks, 1):
            if (first := first_places.setdefault(deck.ranks, place)) != place:
                raise InputError(
                    f"deck {place} has the ranks of deck {first}; give each game once, "
                    "or the intervals would be too narrow"
                )
        return decks
    if isinstance(deals, list | tuple):
        raise InputError("deals must be a count, a range, or a list of one or more Decks")
    return split_deals(split, deals)
