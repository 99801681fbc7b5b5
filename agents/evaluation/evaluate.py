"""`evaluate`: from agents' specs to a result."""

import glob
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pyramid_env import Rules, split_deals
from pyramid_env._support.checks import check_integer
from pyramid_env.rules import as_rules

from .. import pretrained
from .._support.storage import installed_versions
from .._support.workers import Workers
from ..play.rollout import BATCH_SIZE
from ..registry import HEURISTICS, ORACLE, check_agent, load_agent
from .result_file import MOST_OUTCOMES
from .results import Entry, Result
from .tournament import OnProgress, Oracle, Player, run_tournament

Agents = str | Iterable[Any] | Mapping[str, Any]

DEFAULT_BASELINE = "greedy"
_FEWEST_BATCHES = 8  # So that workers share a small job, and progress shows.
_SMALLEST_BATCH = 256


def evaluate(
    agents: Agents | None = None,
    rules: Rules | str = "standard",
    deals: int | range = 10_000,
    *,
    split: str = "test",
    baseline: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    batch_size: int | None = None,
    max_nodes: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Play agents on the same deals. One that fails gets an entry in `Result.errors`.

    Args:
        agents: Specs or agent objects, as a list or by name in a dict; or specs joined by commas.
            A spec is one of `load_agent`'s, or `oracle`, and may start with `name=`. A pattern
            such as `ppo=runs/ppo-*` makes a group. By default, the shipped agents and the oracle.
        rules: A `Rules` or a preset's name.
        deals: A count, or a range of offsets, within the split.
        split: `test`, `validation` or `train`.
        baseline: The agent that the others are compared with: a name among them, or a spec to add.
            By default `greedy` if it plays, and otherwise the first.
        seed: For agents that play at random.
        jobs: Worker processes; -1 for every core.
        scheduler: The address of a Dask scheduler, in place of `jobs`.
        batch_size: Deals played at once. Like the workers, it does not change the result.
        max_nodes: The oracle's limit for each deal.
        on_progress: Called with the agent that is playing, the games so far, and the total.
    """
    rules, numbers, workers = as_rules(rules), split_deals(split, deals), Workers(jobs, scheduler)
    seed = check_integer("seed", seed, 0, 2**63 - 1)
    if max_nodes is not None:
        max_nodes = check_integer("max_nodes", max_nodes, 0, 2**63 - 1)
    if batch_size is None:
        batch_size = min(BATCH_SIZE, max(_SMALLEST_BATCH, -(-len(numbers) // _FEWEST_BATCHES)))
    check_integer("batch_size", batch_size, 1)

    wanted = list(_entries(default_agents(rules) if agents is None else agents))
    baseline = _settle_baseline(wanted, baseline)
    check_integer("deals times agents", len(numbers) * len(wanted), 1, MOST_OUTCOMES)
    players = [
        Player(entry, Oracle(max_nodes) if entry.is_oracle else _build(entry, source, rules, seed))
        for entry, source in wanted
    ]
    entries = run_tournament(players, rules, numbers, seed, batch_size, workers, on_progress)
    return Result(rules, numbers, seed, entries, baseline, max_nodes, installed_versions())


def default_agents(rules: Rules) -> list[str]:
    shipped = [name for name in pretrained.LEARNERS if pretrained.weights_for(name, rules)]
    return [*HEURISTICS, *shipped, ORACLE]


def _build(entry: Entry, source: Any, rules: Rules, seed: int) -> Any:
    if isinstance(source, str | Path):
        return load_agent(source, rules, seed)
    return check_agent(source, entry.name)


def _entries(agents: Agents) -> Iterator[tuple[Entry, Any]]:
    """An entry for each agent, with its spec or object."""
    if isinstance(agents, str):
        agents = [spec.strip() for spec in agents.split(",") if spec.strip()]
    if not isinstance(agents, Iterable):
        agents = [agents]
    for name, source in agents.items() if isinstance(agents, Mapping) else map(_named, agents):
        if not isinstance(name, str) or not name:
            raise ValueError(f"an agent's name must be text, not {name!r}")
        name = name.encode(errors="replace").decode()  # A file's name need not be valid text.
        if isinstance(source, str) and _is_pattern(source):
            yield from _group(name, source)
        elif isinstance(source, Path):
            yield Entry(name, str(source.absolute())), source
        else:
            yield Entry(name, source if isinstance(source, str) else None), source


def _named(source: Any) -> tuple[str, Any]:
    if not isinstance(source, str):
        return str(source) if isinstance(source, Path) else type(source).__name__, source
    name, equals, spec = source.partition("=")
    # A path such as runs/lr=0.1 is no `name=spec`.
    is_path = Path(source).exists() or "/" in name
    return (name, spec) if equals and name and not is_path else (source, source)


def _is_pattern(spec: str) -> bool:
    return (
        glob.escape(spec) != spec
        and not Path(spec).exists()
        and not Path(spec.rpartition(":")[0] or spec).is_file()
    )


def _group(name: str, pattern: str) -> Iterator[tuple[Entry, str]]:
    prefix = next((kind for kind in ("sb3:", "sb3+skip:") if pattern.startswith(kind)), "")
    paths = sorted(glob.glob(str(Path(pattern.removeprefix(prefix)).expanduser())))  # noqa: PTH207 - It may be absolute.
    if not paths:
        raise ValueError(f"nothing matches {pattern}")
    for path in paths:
        spec = prefix + (path if Path(path).parent.name else f"./{path}")
        yield Entry(prefix + path, spec, group=name), spec


def _settle_baseline(wanted: list[tuple[Entry, Any]], baseline: str | None) -> str | None:
    """Check the names, and add the baseline to the agents if it is not among them."""
    if not wanted:
        raise ValueError("give at least one agent")
    if baseline is not None and baseline not in (entry.name for entry, _ in wanted):
        added = list(_entries([baseline]))
        if len(added) > 1 or any(entry.group == baseline for entry, _ in wanted):
            raise ValueError(f"the baseline must be one agent, and {baseline} is a group")
        wanted += added
        baseline = added[0][0].name
    names = [entry.name for entry, _ in wanted]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two agents are called {name}; tell them apart with name=spec")
    if baseline is not None:
        return baseline
    players = [entry.name for entry, _ in wanted if not entry.is_oracle]
    return DEFAULT_BASELINE if DEFAULT_BASELINE in players else next(iter(players), None)
