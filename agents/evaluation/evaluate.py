"""`evaluate` and `add_agents`: from agents' specs to a result."""

from collections.abc import Callable, Sequence

from pyramid_env import Deck, Rules
from pyramid_env._support.errors import InputError

from .._support.files import PathLike, absolute
from .._support.workers import Workers
from .growing import OnProgress, follow, grow
from .lineup import Agents
from .planning import Options, plan_more, plan_new
from .result_file import read_result, result_json
from .results import Result
from .saving import GrowingFile

OnPartial = Callable[[Result], object]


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
    timeout: float | None = None,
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
        agents: Specs, functions, classes or agents, as a list or by name in a dict; or specs with
            commas. A spec is one of `load_agent`'s, or `oracle`, and may start with `name=`. A
            pattern such as `ppo=runs/ppo-*` makes a group, and so does a list or a dict under a
            name. By default, the shipped agents and the oracle.
        rules: A `Rules` or a preset's name. By default those that the agents were trained or
            built for, or else `standard`.
        deals: A count, or a range of offsets, within the split; or `Deck`s, each played once.
        split: `test`, `validation` or `train`.
        baseline: What the others are compared with: an agent or a group among them, or a spec to
            add. By default `greedy` if it plays, and otherwise the first agent or group.
        seed: For agents that play at random, and for a function's `rng`.
        jobs: Worker processes; -1 for every core.
        scheduler: The address of a Dask scheduler, in place of `jobs`.
        batch_size: Deals played at once. Like the workers, it does not change the result.
        timeout: The seconds that an agent may take to load and play, summed over its workers. One
            that takes longer has failed. Agents then play in other processes, as with `jobs`.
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
    options = Options(
        Workers(jobs, scheduler, timeout), batch_size, seed, on_illegal, regret, max_nodes
    )
    with GrowingFile(out, result_json) as file:
        if out is not None and absolute(out).is_file():
            raise InputError(f"{out} exists; go on with add_agents and load_result, or delete it")
        plan = plan_new(agents, rules, deals, split, memory, baseline, options)
        return follow(plan.result, grow(plan), file, on_progress, on_partial)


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
    timeout: float | None = None,
    max_nodes: int | None = None,
    regret: bool | None = None,
    on_illegal: str | None = None,
    on_progress: OnProgress | None = None,
    on_partial: OnPartial | None = None,
    out: PathLike | None = None,
) -> Result:
    """A result with more agents, played with its rules, deals and `memory`.

    One that it holds must make the same moves in its first games. Then it keeps its score, or goes
    on where it was stopped. Regret is found from stored moves, so `add_agents(result, [],
    regret=True)` needs no agent.

    The other arguments are `evaluate`'s, and `baseline`, `seed`, `max_nodes`, `regret` and
    `on_illegal` default to the result's. A run that trained under other rules is refused, unless
    `rules` names the result's. `out` may exist, if it holds no game that the result lacks.
    """
    options = Options(
        Workers(jobs, scheduler, timeout), batch_size, seed, on_illegal, regret, max_nodes
    )
    with GrowingFile(out, result_json, is_loaded=True) as file:
        if out is not None and absolute(out).is_file() and not _is_within(read_result(out), result):
            raise InputError(f"{out} has games that this result lacks; merge them, or delete it")
        plan = plan_more(result, agents, rules, baseline, options)
        return follow(plan.result, grow(plan), file, on_progress, on_partial)


def _is_within(stored: Result, result: Result) -> bool:
    held = {entry.name: entry.games.outcomes.tobytes() for entry in result.entries}
    games = ((entry.name, entry.games.outcomes.tobytes()) for entry in stored.entries)
    return all(held.get(name, b"").startswith(outcomes) for name, outcomes in games)
