"""`evaluate` and `add_agents`: from agents' specs to a result."""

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
from .._support.files import PathLike, absolute
from .._support.storage import installed_versions
from .._support.workers import Workers
from ..loading.fingerprints import code_fingerprint, fingerprint, numbers_fingerprint
from ..loading.registry import (
    HEURISTICS,
    ORACLE,
    agent_from,
    settled_rules,
    spec_of,
    trained_rules,
)
from ..loading.specs import Spec
from ..play.regret import check_within_reach
from ..play.rollout import BATCH_SIZE
from ..protocol import as_agent, is_stateful, rules_of
from .entries import Entry
from .lineup import Agents, Listed, listed, settle_baseline
from .merging import merge_results, mismatch
from .players import Oracle
from .repeats import without_repeats
from .result_file import MOST_OUTCOMES
from .results import Result
from .resuming import check_same_agent, with_games_so_far
from .saving import Saver, Write
from .tournament import OnProgress, Tournament

OnPartial = Callable[[Result], object]

_NEED_NO_MEMORY = ("random", "greedy")
_FEWEST_BATCHES = 8  # So that workers share a small job, and progress shows.
_SMALLEST_BATCH = 256


class _Wanted(NamedTuple):
    """An entry with no outcomes yet, and either its spec or the object that was given."""

    entry: Entry
    spec: Spec | None
    agent: Any = None


class _How(NamedTuple):
    seed: int
    regret: bool
    on_illegal: str
    workers: Workers
    batch_size: int | None
    on_progress: OnProgress | None
    on_partial: OnPartial | None
    out: PathLike | Write | None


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
    out: PathLike | None = None,
) -> Result:
    """Play agents on the same deals. One that fails gets an entry in `Result.errors`.

    If its own code raised, the traceback is printed to standard error.

    Args:
        agents: Specs, functions or agents, as a list or by name in a dict; or specs with commas.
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
        out: A new file, saved as the result grows. After a stop, give the same agents to
            `add_agents`, with what `load_result` reads from there.
    """
    if out is not None and absolute(out).is_file():
        raise InputError(f"{out} exists; go on with add_agents and load_result, or delete it")
    memory = check_flag("memory", memory)
    agents = default_agents(settled_rules(rules, {}), memory) if agents is None else agents
    if not (given := list(listed(agents))):
        raise InputError("give at least one agent")
    wanted, baseline, rules = _line_up(given, baseline, rules)
    deals, entries = _deals_to_play(deals, split, rules), [each.entry for each in wanted]
    plan = Result(
        rules,
        deals,
        _checked_seed(seed),
        entries,
        baseline,
        max_nodes,
        installed_versions(),
        memory,
    )
    how = _How(
        plan.seed,
        regret,
        on_illegal,
        Workers(jobs, scheduler),
        batch_size,
        on_progress,
        on_partial,
        out,
    )
    return _finish(plan, wanted, how)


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
    out: PathLike | Write | None = None,
) -> Result:
    """A result with more agents, played with its rules, deals and `memory`.

    Those that it holds are not played again, and one that was stopped goes on where it was. Regret
    is found from stored moves, so `add_agents(result, [], regret=True)` needs no agent.

    The other arguments are `evaluate`'s, and `baseline`, `seed`, `max_nodes`, `regret` and
    `on_illegal` default to the result's. A run that trained under other rules is refused, unless
    `rules` names the result's.
    """
    stored, seed = result, result.seed if seed is None else _checked_seed(seed)
    wanted, baseline, rules = _line_up(
        list(listed(agents)), baseline or stored.baseline, rules, stored
    )
    if cause := mismatch(stored, rules, stored.deals, stored.memory):
        raise InputError(f"the result {cause}")
    # Merging before the long work finds any clash, and any run that the result has already.
    added = replace(
        stored, entries=[each.entry for each in wanted], seed=seed, versions=installed_versions()
    )
    plan = merge_results(replace(stored, baseline=baseline), added)
    for each in wanted:
        if each.entry.name in stored.scores:
            check_same_agent(each.entry, stored)
    if max_nodes is not None and not stored.oracle:
        plan = replace(plan, max_nodes=max_nodes)
    if regret is None:
        regret = any(entry.regrets is not None for entry in stored.entries)
    if on_illegal is None:
        on_illegal = "lose" if stored.has_forfeits else "fail"
    unplayed = {entry.name for entry in plan.entries if entry.outcomes is None}
    wanted = [each for each in wanted if each.entry.name in unplayed]
    how = _How(
        seed, regret, on_illegal, Workers(jobs, scheduler), batch_size, on_progress, on_partial, out
    )
    return merge_results(_finish(plan, wanted, how, stored))  # Some repeats show only once played.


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
    given: list[Listed],
    baseline: str | None,
    rules: Rules | str | None,
    stored: Result | None = None,
) -> tuple[list[_Wanted], str | None, Rules]:
    """Every spec is read here, before any agent's code runs. Also settles baseline and rules."""
    baseline = settle_baseline(given, baseline, stored.entries if stored else ())
    wanted = [_read(entry, source) for entry, source in given]
    brought = {
        entry.name: trained_rules(spec) if spec else rules_of(agent)
        for entry, spec, agent in wanted
    }
    rules = settled_rules(rules, {"the result": stored.rules if stored else None} | brought)
    wanted = [
        _Wanted(_with_fingerprints(entry, spec, rules), spec, agent)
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


def _with_fingerprints(entry: Entry, spec: Spec | None, rules: Rules) -> Entry:
    weights = fingerprint(spec, rules) if spec else None
    return replace(entry, fingerprint=weights, code=code_fingerprint(spec))


def _checked_seed(seed: int) -> int:
    return check_integer("seed", seed, 0, 2**63 - 1)


def _finish(plan: Result, wanted: list[_Wanted], how: _How, stored: Result | None = None) -> Result:
    """Play the agents of a plan that have no outcomes yet, and find any regret."""
    if plan.max_nodes is not None:
        plan = replace(plan, max_nodes=check_integer("max_nodes", plan.max_nodes, 0, 2**63 - 1))
    usual_size = min(BATCH_SIZE, max(_SMALLEST_BATCH, -(-len(plan.deals) // _FEWEST_BATCHES)))
    batch_size = check_integer(
        "batch_size", usual_size if how.batch_size is None else how.batch_size, 1
    )
    check_integer("deals times agents", len(plan.deals) * len(plan.entries), 1, MOST_OUTCOMES)
    may_forfeit = check_choice("on_illegal", how.on_illegal, ("fail", "lose")) == "lose"
    if check_flag("regret", how.regret):
        check_within_reach(plan.rules)
    saver = Saver(how.out, lambda: tournament.result())

    agents = {each.entry.name: _build(each, plan, how.seed) for each in wanted}
    entries = []
    for entry in plan.entries:
        if entry.name in agents:
            entry = _before_play(entry, agents[entry.name], may_forfeit)
            entry = with_games_so_far(entry, plan, stored) if stored else entry
        entries.append(_awaiting_regret(entry) if how.regret else entry)

    plan = replace(plan, entries=entries)
    tournament = Tournament(
        plan, agents, how.seed, batch_size, how.workers, how.on_progress, saver.save
    )
    try:
        saver.save(must=True)
        tournament.run(how.regret)
    except BaseException:
        if how.on_partial:
            how.on_partial(tournament.result())
        raise
    finally:
        saver.save(must=True)
    return tournament.result()


def _before_play(entry: Entry, agent: Any, may_forfeit: bool) -> Entry:
    if may_forfeit and not entry.is_oracle:
        entry = replace(entry, forfeits=0, unread=0 if hasattr(agent, "unread") else None)
    return replace(entry, numbers=numbers_fingerprint(agent)) if entry.code else entry


def _awaiting_regret(entry: Entry) -> Entry:
    is_new = entry.has_every_move and entry.regrets is None
    return replace(entry, regrets=np.empty(0)) if is_new else entry


def _build(wanted: _Wanted, plan: Result, seed: int) -> Any:
    entry, spec, given = wanted
    if entry.is_oracle:
        return Oracle(plan.max_nodes)
    agent = agent_from(spec, plan.rules, seed) if spec else as_agent(given, plan.rules, entry.name)
    # An agent with no state could not have remembered those cards, so it loses nothing.
    if not plan.memory and is_stateful(agent) and getattr(agent, "skip_forced", False):
        raise InputError(
            f"{entry.name} has a state and skip_forced, so with memory=False it would miss the "
            "cards that forced draws turn and cover again; set its skip_forced False"
        )
    return agent
