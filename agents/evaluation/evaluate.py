"""`evaluate` and `add_agents`: from agents' specs to a result."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pyramid_env import Deck, Rules, split_deals
from pyramid_env._support.checks import check_choice, check_flag, check_integer
from pyramid_env._support.errors import InputError
from pyramid_env.notation.deck_lists import Decks, decks_among

from .. import pretrained
from .._support.storage import installed_versions
from .._support.workers import Workers
from ..loading.fingerprints import fingerprint
from ..loading.registry import (
    HEURISTICS,
    ORACLE,
    agent_from,
    check_agent,
    settled_rules,
    spec_of,
    trained_rules,
)
from ..loading.specs import Spec
from ..play.regret import check_within_reach
from ..play.rollout import BATCH_SIZE
from ..protocol import is_stateful, rules_of
from .lineup import Agents, listed, settle_baseline
from .merging import merge_results, mismatch
from .repeats import without_repeats
from .result_file import MOST_OUTCOMES
from .results import Entry, Result
from .tournament import OnProgress, Oracle, Player, Tournament

OnPartial = Callable[[Result], object]

_NEED_NO_MEMORY = ("random", "greedy")
_FEWEST_BATCHES = 8  # So that workers share a small job, and progress shows.
_SMALLEST_BATCH = 256


class _Wanted(NamedTuple):
    """An entry with no outcomes yet, and either its spec or the object that was given."""

    entry: Entry
    spec: Spec | None
    agent: Any = None


def evaluate(
    agents: Agents | None = None,
    rules: Rules | str | None = None,
    deals: int | range | Sequence[Deck] = 10_000,
    *,
    split: str = "test",
    baseline: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    batch_size: int | None = None,
    max_nodes: int | None = None,
    memory: bool = True,
    regret: bool = False,
    on_illegal: str = "fail",
    on_progress: OnProgress | None = None,
    on_partial: OnPartial | None = None,
) -> Result:
    """Play agents on the same deals. One that fails gets an entry in `Result.errors`.

    If its own code raised, the traceback is printed to standard error.

    Args:
        agents: Specs or agent objects, as a list or by name in a dict; or specs joined by commas.
            A spec is one of `load_agent`'s, or `oracle`, and may start with `name=`. A pattern
            such as `ppo=runs/ppo-*` makes a group, and so does a list or a dict under a name.
            By default, the shipped agents and the oracle.
        rules: A `Rules` or a preset's name. By default those that the agents were trained or
            built for, or else `standard`.
        deals: A count, or a range of offsets, within the split; or `Deck`s, each played once.
        split: `test`, `validation` or `train`.
        baseline: What the others are compared with: an agent or a group among them, or a spec to
            add. By default `greedy` if it plays, and otherwise the first agent or group.
        seed: For agents that play at random.
        jobs: Worker processes; -1 for every core.
        scheduler: The address of a Dask scheduler, in place of `jobs`.
        batch_size: Deals played at once. Like the workers, it does not change the result.
        max_nodes: The oracle's limit for each deal.
        memory: False leaves the memory keys out of observations, as the environment's does.
        regret: Also measure each agent against the best fair play. Games that are too large for
            that, such as full-size ones, raise `SearchLimitError`.
        on_illegal: With `"fail"`, an illegal move fails the agent. With `"lose"`, it loses that
            game alone, and counts among the agent's `forfeits`.
        on_progress: Called with the agent that is playing, the games so far, and the total.
        on_partial: Called with the result so far if Ctrl-C or an error ends the play, before
            that is raised. In it, the agents that had not finished have errors.
    """
    workers, memory = Workers(jobs, scheduler), check_flag("memory", memory)
    agents = default_agents(settled_rules(rules, {}), memory) if agents is None else agents
    wanted, baseline, rules = _line_up(agents, baseline, rules)
    plan = Result(
        rules, _deals_to_play(deals, split, rules), seed, [], baseline, max_nodes, memory=memory
    )
    return _play(wanted, plan, regret, on_illegal, workers, batch_size, on_progress, on_partial)


def add_agents(
    result: Result,
    agents: Agents,
    *,
    rules: Rules | str | None = None,
    baseline: str | None = None,
    seed: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    batch_size: int | None = None,
    max_nodes: int | None = None,
    regret: bool | None = None,
    on_illegal: str | None = None,
    on_progress: OnProgress | None = None,
    on_partial: OnPartial | None = None,
) -> Result:
    """A result with more agents, played with its rules, deals and `memory`.

    Those that it holds are not played again, unless they failed or lack a regret that is wanted.
    The other arguments are `evaluate`'s, and `baseline`, `seed`, `max_nodes`, `regret` and
    `on_illegal` default to the result's. A run that trained under other rules is refused, unless
    `rules` names the result's.
    """
    workers, stored = Workers(jobs, scheduler), result
    wanted, baseline, rules = _line_up(agents, baseline or stored.baseline, rules, stored)
    if cause := mismatch(stored, rules, stored.deals, stored.memory):
        raise InputError(f"the result {cause}")
    entries = [each.entry for each in wanted]
    # Merging before the long work finds any clash, and any run that the result has already.
    result = merge_results(replace(stored, baseline=baseline), replace(stored, entries=entries))
    regret = stored.has_regret if regret is None else regret
    if on_illegal is None:
        on_illegal = "lose" if stored.has_forfeits else "fail"
    plan = replace(
        result,
        entries=[entry for entry in result.entries if entry.outcomes is not None],
        seed=result.seed if seed is None else seed,
        max_nodes=result.max_nodes if max_nodes is None else max_nodes,
    )
    unplayed = {entry.name for entry in result.entries if entry.outcomes is None}
    for entry in entries:
        if entry.name in stored.scores and _plays_again(entry, stored, plan.seed, regret):
            unplayed.add(entry.name)
    new = [each for each in wanted if each.entry.name in unplayed]

    def joined(added: Result) -> Result:
        return merge_results(result, added)

    on_added = (lambda added: on_partial(joined(added))) if on_partial else None
    return joined(_play(new, plan, regret, on_illegal, workers, batch_size, on_progress, on_added))


def default_agents(rules: Rules, memory: bool = True) -> list[str]:
    shipped = [name for name in pretrained.SHIPPED if pretrained.weights_for(name, rules)]
    return [*HEURISTICS, *shipped, ORACLE] if memory else [*_NEED_NO_MEMORY, ORACLE]


def _deals_to_play(deals: Any, split: str, rules: Rules) -> range | Decks:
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


def _line_up(
    agents: Agents, baseline: str | None, rules: Rules | str | None, stored: Result | None = None
) -> tuple[list[_Wanted], str | None, Rules]:
    """Every spec is read here, before any agent's code runs. Also settles baseline and rules."""
    given = list(listed(agents))
    baseline = settle_baseline(given, baseline, stored.entries if stored else ())
    wanted = [_read(entry, source) for entry, source in given]
    brought = {
        entry.name: trained_rules(spec) if spec else rules_of(agent)
        for entry, spec, agent in wanted
    }
    rules = settled_rules(rules, {"the result": stored.rules if stored else None} | brought)
    wanted = [
        _Wanted(replace(entry, fingerprint=fingerprint(spec, rules) if spec else None), spec, agent)
        for entry, spec, agent in wanted
    ]
    kept, baseline = without_repeats([each.entry for each in wanted], baseline, rules)
    names = [entry.name for entry in kept]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two agents are called {name}; tell them apart with name=spec")
    return [each for each in wanted if each.entry in kept], baseline, rules


def _read(entry: Entry, source: Any) -> _Wanted:
    is_spec = isinstance(source, str | Path)
    return _Wanted(entry, spec_of(source)) if is_spec else _Wanted(entry, None, source)


def _plays_again(entry: Entry, result: Result, seed: int, regret: bool) -> bool:
    """An agent that the result has must be the same one, and plays again only for its regret."""
    stored = result.entry(entry.name)
    if entry.spec is None or entry.spec != stored.spec:
        raise InputError(f"the result has an agent called {entry.name}; give this one another name")
    if regret and stored.regrets is None and not entry.is_oracle:
        if seed != (own_seed := result.seed if stored.seed is None else stored.seed):
            raise InputError(f"{entry.name} played with seed {own_seed}, so its regret needs that")
        return True
    message = f"the result has {entry.name} already, so it is not played again"
    if entry.fingerprint and not stored.fingerprint:
        message += "; it does not record that agent's weights, so rename this one if they differ"
    warnings.warn(message, stacklevel=3)
    return False


def _play(
    wanted: list[_Wanted],
    plan: Result,
    regret: bool,
    on_illegal: str,
    workers: Workers,
    batch_size: int | None,
    on_progress: OnProgress | None,
    on_partial: OnPartial | None,
) -> Result:
    """A result of these agents alone, with the settings of `plan`, whose entries they will join."""
    seed, max_nodes = check_integer("seed", plan.seed, 0, 2**63 - 1), plan.max_nodes
    if max_nodes is not None:
        max_nodes = check_integer("max_nodes", max_nodes, 0, 2**63 - 1)
    if batch_size is None:
        batch_size = min(BATCH_SIZE, max(_SMALLEST_BATCH, -(-len(plan.deals) // _FEWEST_BATCHES)))
    check_integer("batch_size", batch_size, 1)
    games = len(plan.deals) * (len(plan.entries) + len(wanted))
    check_integer("deals times agents", games, 1, MOST_OUTCOMES)
    may_forfeit = check_choice("on_illegal", on_illegal, ("fail", "lose")) == "lose"
    if regret := check_flag("regret", regret):
        check_within_reach(plan.rules)

    plan = replace(plan, seed=seed, max_nodes=max_nodes, versions=installed_versions())
    players = [
        Player(each.entry, _build(each, plan), np.empty(len(plan.deals), np.int8))
        for each in wanted
    ]
    if not plan.memory:
        _refuse_unseen_draws(players)
    tournament = Tournament(plan, players, batch_size, workers, on_progress, regret, may_forfeit)
    try:
        tournament.run()
    except BaseException:
        if on_partial and any(player.played for player in players):
            on_partial(tournament.result())
        raise
    return tournament.result()


def _build(wanted: _Wanted, plan: Result) -> Any:
    if wanted.entry.is_oracle:
        return Oracle(plan.max_nodes)
    if wanted.spec is None:
        return check_agent(wanted.agent, plan.rules, wanted.entry.name)
    return agent_from(wanted.spec, plan.rules, plan.seed)


def _refuse_unseen_draws(players: list[Player]) -> None:
    """An agent with no state could not have remembered those cards, so it loses nothing."""
    for player in players:
        if is_stateful(player.agent) and getattr(player.agent, "skip_forced", False):
            raise InputError(
                f"{player.entry.name} has a state and skip_forced, so with memory=False it would "
                "miss the cards that forced draws turn and cover again; set its skip_forced False"
            )
