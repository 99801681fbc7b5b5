"""From what a user lists to named entries: `name=spec`, patterns and groups."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pyramid_env import Rules
from pyramid_env._support.errors import InputError

from .._support.files import absolute, expanded
from .._support.printable import command_line
from ..learning.runs.groups import CONFIG_FILE, runs_in_folder
from ..loading.registry import GROUPS, OURS, checkpoint_at, spec_of, trained_rules
from ..loading.specs import RunSpec, Spec, matches, matching_files, split_name
from ..protocol import rules_of
from .entries import Entry

Agents = str | Iterable[Any] | Mapping[str, Any]

DEFAULT_BASELINE = "greedy"


@dataclass(frozen=True)
class Listed:
    """An entry with no games, and the spec, path or object that it stands for.

    Attributes:
        is_match: Whether it is one of the files that a pattern such as `subs/*.py:agent` matched.
    """

    entry: Entry
    source: Any
    is_match: bool = False

    @cached_property
    def spec(self) -> Spec | None:
        return spec_of(self.source) if isinstance(self.source, str | Path) else None

    @property
    def rules(self) -> Rules | None:
        """Those that it was trained or built for."""
        return trained_rules(self.spec) if self.spec else rules_of(self.source)


def named(agents: Agents) -> list[tuple[str, Any]]:
    """Each name with what it stands for."""
    if isinstance(agents, str):
        agents = [spec.strip() for spec in agents.split(",") if spec.strip()]
    if not isinstance(agents, Iterable):
        agents = [agents]
    pairs = agents.items() if isinstance(agents, Mapping) else map(_named, agents)
    return [(_checked_name(name), source) for name, source in pairs]


def listed(agents: Agents) -> list[Listed]:
    """An entry for each agent, and for each member of a group."""
    return [
        each
        for name, source in named(agents)
        for each in (
            _members(name, source) if is_collection(source) else _entries(name, source, None)
        )
    ]


def with_baseline(
    lineup: list[Listed], baseline: str | None, stored: Sequence[Entry]
) -> tuple[list[Listed], str | None]:
    """The baseline's name. It joins the line-up if it is neither there nor `stored`."""
    entries = [*stored, *(each.entry for each in lineup)]
    if baseline is None:
        players = [entry for entry in entries if not entry.is_oracle]
        if any(entry.name == DEFAULT_BASELINE for entry in players):
            return lineup, DEFAULT_BASELINE
        return lineup, next((entry.group or entry.name for entry in players), None)
    if any(baseline in (entry.name, entry.group) for entry in entries):
        return lineup, baseline
    added = listed([baseline])
    return lineup + added, added[0].entry.group or added[0].entry.name


def each_once(lineup: list[Listed]) -> list[Listed]:
    """A group's patterns may overlap, but no two agents may share a name."""
    by_name: dict[str, Listed] = {}
    for each in lineup:
        first = by_name.setdefault(name := each.entry.name, each).entry
        is_repeat = first.spec == each.entry.spec and first.group == each.entry.group
        if first is not each.entry and not (is_repeat and first.spec and first.group):
            raise InputError(f"two agents are called {name}; tell them apart with name=spec")
    return [*by_name.values()]


def check_runs_finished(lineup: list[Listed]) -> None:
    """A run that stopped early would drag its group's mean down."""
    for each in lineup:
        if each.entry.group and isinstance(spec := each.spec, RunSpec):
            folder = spec.weights if spec.weights.is_dir() else spec.weights.parent
            if (folder / CONFIG_FILE).exists() and (left := _steps_left(folder)) > 0:
                policy = ["--policy", str(spec.network)] if spec.network else []
                raise InputError(
                    f"{each.entry.name} has {left:,} steps left, so it cannot count in "
                    f"{each.entry.group}; to finish it: pyramid train --resume "
                    + command_line("--out", folder, *policy)
                )


def _steps_left(folder: Path) -> int:
    from ..learning.runs.folder import Run  # Torch loads only for agents that use it.

    if (run := Run(folder)).latest.exists():
        return run.read_config().steps - checkpoint_at(run.latest).progress.steps
    return 0 if run.best.exists() else run.read_config().steps


def is_collection(source: Any) -> bool:
    is_one = isinstance(source, str | bytes) or hasattr(source, "act")
    return isinstance(source, Iterable) and not is_one


def _named(source: Any) -> tuple[str, Any]:
    if is_collection(source):
        raise InputError('a group needs a name, as in {"mine": [first, second]}')
    if not isinstance(source, str):
        name = getattr(source, "__name__", type(source).__name__)
        return str(source) if isinstance(source, Path) else name, source
    return split_name(source)


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or not name:
        raise InputError(f"an agent's name must be text, not {name!r}")
    return name.encode(errors="replace").decode()  # A file's name need not be valid text.


def _members(group: str, sources: Iterable[Any]) -> list[Listed]:
    if not isinstance(sources, Mapping):
        sources = {f"{group}[{index}]": source for index, source in enumerate(sources)}
    members = [each for name, source in named(sources) for each in _entries(name, source, group)]
    if not members:
        raise InputError(f"the group {group} is empty")
    if any(each.entry.is_oracle for each in members):
        raise InputError(f"the oracle is no agent, so it cannot be in the group {group}")
    return members


def _entries(name: str, source: Any, group: str | None) -> Iterator[Listed]:
    if isinstance(source, Path) and (runs := runs_in_folder(expanded(source))):
        for run in runs:
            yield from _entries(_checked_name(run.as_posix()), run, group or name)
    elif isinstance(source, Path):
        yield Listed(Entry(name, str(absolute(source)), group), source)
    elif not isinstance(source, str) or source in OURS:
        yield Listed(Entry(name, source if isinstance(source, str) else None, group), source)
    elif files := matching_files(source):
        # They are the work of different people, so only a name of their own makes them a group.
        group = group or (name if name != source else None)
        yield from (Listed(Entry(_checked_name(each), each, group), each, True) for each in files)
    elif found := {run: run for run in GROUPS.get(source, ())} or matches(source):
        for member, spec in found.items():
            yield Listed(Entry(_checked_name(member), spec, group or name), spec)
    else:
        yield Listed(Entry(name, source, group), source)
