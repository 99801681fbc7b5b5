"""From what a user lists to named entries: `name=spec`, patterns and groups."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pyramid_env._support.errors import InputError

from .._support.files import absolute, expanded
from ..learning.runs.groups import runs_in_folder
from ..loading.registry import BUILT_IN, ORACLE
from ..loading.specs import matches, split_name
from .entries import Entry

Agents = str | Iterable[Any] | Mapping[str, Any]
# An entry with no outcomes yet, and the spec, path or object that it stands for.
Listed = tuple[Entry, Any]

DEFAULT_BASELINE = "greedy"


def listed(agents: Agents) -> Iterator[Listed]:
    """An entry for each agent, and for each member of a group."""
    if isinstance(agents, str):
        agents = [spec.strip() for spec in agents.split(",") if spec.strip()]
    if not isinstance(agents, Iterable):
        agents = [agents]
    for name, source in agents.items() if isinstance(agents, Mapping) else map(_named, agents):
        name = _checked_name(name)
        if _is_collection(source):
            yield from _members(name, source)
        else:
            yield from _entries(name, source, group=None)


def settle_baseline(
    wanted: list[Listed], baseline: str | None, stored: Sequence[Entry] = ()
) -> str | None:
    """The baseline's name. It is added to `wanted` if it is neither there nor `stored`."""
    entries = [*stored, *(entry for entry, _ in wanted)]
    if baseline is not None and not any(baseline in (e.name, e.group) for e in entries):
        added = list(listed([baseline]))
        wanted += added
        return added[0][0].group or added[0][0].name
    if baseline is not None:
        return baseline
    players = [entry for entry in entries if not entry.is_oracle]
    if any(entry.name == DEFAULT_BASELINE for entry in players):
        return DEFAULT_BASELINE
    return next((entry.group or entry.name for entry in players), None)


def _named(source: Any) -> tuple[str, Any]:
    if _is_collection(source):
        raise InputError('a group needs a name, as in {"mine": [first, second]}')
    if not isinstance(source, str):
        name = getattr(source, "__name__", type(source).__name__)
        return str(source) if isinstance(source, Path) else name, source
    return split_name(source)


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or not name:
        raise InputError(f"an agent's name must be text, not {name!r}")
    return name.encode(errors="replace").decode()  # A file's name need not be valid text.


def _is_collection(source: Any) -> bool:
    is_one = isinstance(source, str | bytes) or hasattr(source, "act")
    return isinstance(source, Iterable) and not is_one


def _members(group: str, sources: Iterable[Any]) -> list[Listed]:
    if not isinstance(sources, Mapping):
        sources = {f"{group}[{index}]": source for index, source in enumerate(sources)}
    members = [
        member
        for name, source in sources.items()
        for member in _entries(_checked_name(name), source, group)
    ]
    if not members:
        raise InputError(f"the group {group} is empty")
    if any(entry.is_oracle for entry, _ in members):
        raise InputError(f"the oracle is no agent, so it cannot be in the group {group}")
    return members


def _entries(name: str, source: Any, group: str | None) -> Iterator[Listed]:
    if isinstance(source, Path) and (runs := runs_in_folder(expanded(source))):
        for run in runs:
            yield from _entries(_checked_name(str(run)), run, group or name)
    elif isinstance(source, Path):
        yield Entry(name, str(absolute(source)), group), source
    elif not isinstance(source, str):
        yield Entry(name, None, group), source
    elif source not in (*BUILT_IN, ORACLE) and (found := matches(source)):
        for member, spec in found.items():
            yield Entry(_checked_name(member), spec, group or name), spec
    else:
        yield Entry(name, source, group), source
