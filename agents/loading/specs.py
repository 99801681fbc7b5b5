"""The grammar of an agent's spec.

    named   = [name "="] spec
    spec    = built-in name | "planner" ["@" effort] | (run folder | checkpoint) ["@" class]
            | ("sb3:" | "sb3+skip:") model ["@" statistics]
            | class ["@" path]
    class   = (file ".py" | module) ":" Name

The path of the weights, or of a file, may be a pattern. Paths may hold any of these signs, so what
is on disk settles some readings. A spec's paths are fixed as it is read, since an agent may change
folder.
"""

import glob
import os
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from pyramid_env._support.errors import InputError

from .._support.files import UnavailableError, absolute, expanded
from ..learning.runs.groups import runs_in_folder
from ..user_code import UserSpec

_SKIPS_FORCED = {"sb3": False, "sb3+skip": True}


@dataclass(frozen=True)
class PlannerSpec:
    effort: int | None


@dataclass(frozen=True)
class RunSpec:
    """A run folder or a checkpoint. `text` is what was typed, unless it was given as a `Path`."""

    weights: Path
    text: str | None = None
    network: UserSpec | None = None  # The class that was named after it.


@dataclass(frozen=True)
class SB3Spec:
    weights: Path
    statistics: Path | None
    skip_forced: bool
    text: str


Spec = str | PlannerSpec | RunSpec | SB3Spec | UserSpec  # Text is a built-in name.


def read_spec(spec: str | Path, built_in: Container[str]) -> Spec:
    """What a spec stands for. Its files need not exist."""
    if isinstance(spec, Path):
        return RunSpec(absolute(spec))
    if not isinstance(spec, str):
        raise InputError(f"an agent's spec is text or a path, not {type(spec).__name__}")
    name, at, effort = spec.partition("@")
    if name == "planner":
        if at and not effort.isdecimal():
            raise InputError(f"the planner's effort is a count, as in planner@200, not {effort!r}")
        return PlannerSpec(int(effort) if at else None)
    if spec in built_in:
        return spec
    if (files := _sb3_files(spec)) is not None:
        return SB3Spec(*_model_and_statistics(files), _SKIPS_FORCED[spec.partition(":")[0]], files)
    run, network = _run_and_class(spec)
    if network:
        return RunSpec(absolute(run), run, network)
    users = UserSpec.parse(spec)
    if spec.endswith(".zip") and not users:
        raise InputError(f"loading {spec} can run code; if you trust it, write sb3:{spec}")
    if spec.endswith(".py") and not users:
        raise InputError(f"name the agent in that file: {spec}:Name")
    path = absolute(spec)
    # Windows finds `net.py:P@a/../b` wherever it finds b, so the folders must be there too.
    if users and not all(map(Path.exists, (path, *path.parents))):
        return users
    return RunSpec(path, spec)


def split_name(text: str) -> tuple[str, str]:
    """The name and the spec in `name=spec`. With no name, the spec is its own."""
    name, equals, spec = text.partition("=")
    # Neither runs/lr=0.1 nor net.py:Player@lr=0.1.pt is a `name=spec`.
    exists = expanded(_run_and_class(text)[0]).exists()
    is_path = exists or {"/", os.sep} & {*name} or _path_given_to_class(name) is not None
    return (name, spec) if equals and name and not is_path else (text, text)


def matches(spec: str) -> dict[str, str]:
    """The specs that a pattern or a folder of runs stands for, by name. Empty for any other."""
    runs, network = _run_and_class(spec)
    if network:
        return {f"{name}@{network}": f"{run}@{network}" for name, run in matches(runs).items()}
    if spec and (runs_inside := runs_in_folder(expanded(spec))):
        return {run.as_posix(): run.as_posix() for run in runs_inside}
    pattern = _path_given_to_class(spec)
    if pattern is None:
        if expanded(spec).exists() or expanded(spec.rpartition(":")[0] or spec).is_file():
            return {}
        pattern = _sb3_files(spec) or spec
    start = spec.removesuffix(pattern)
    # With ./ before it, a folder called ppo is not taken for the built-in agent.
    paths = _matching(pattern, spec)
    return {start + path: start + (path if "/" in path else f"./{path}") for path in paths}


def matching_files(spec: str) -> list[str]:
    """The specs that `subs/*.py:agent` stands for. Empty for any other."""
    users = UserSpec.parse(spec) if _sb3_files(spec) is None else None
    if not (users and users.file) or _run_and_class(spec)[1]:
        return []
    return [str(replace(users, source=path)) for path in _matching(users.source, spec)]


def within(spec: str, folder: str, siblings: Iterable[str]) -> str:
    """The runs in this folder of a spec's own, if that has any of its siblings. Else the spec."""
    runs, network = _run_and_class(spec)
    if any((expanded(runs) / each).is_dir() for each in siblings):
        return f"{runs.rstrip('/')}/{folder}" + (f"@{network}" if network else "")
    return spec


def _matching(pattern: str, spec: str) -> list[str]:
    """Nothing, if it is a plain path."""
    if glob.escape(pattern) == pattern or expanded(pattern).exists():
        return []
    if not (paths := _paths(pattern)):
        raise UnavailableError(f"nothing matches {spec}")
    return paths


def _run_and_class(spec: str) -> tuple[str, UserSpec | None]:
    """The two parts of `run@net.py:Net`. Any other spec comes back whole."""
    whole = UserSpec.parse(spec) if _sb3_files(spec) is None else None
    if not whole or whole.path is not None or expanded(spec).exists():
        return spec, None
    signs = [at for at, sign in enumerate(whole.source) if sign == "@" and at]
    # Folders' names may hold @ too, so the run is the longest start that is on disk. That reading
    # comes first, or a file planted in a run's folder could pass for the class.
    found = [at for at in signs if expanded(spec[:at]).exists() or _paths(spec[:at])]
    if not found and (not signs or (whole.file and whole.file.is_file())):
        return spec, None
    at = max(found or signs)
    return spec[:at], UserSpec(whole.source[at + 1 :], whole.name)


def _paths(pattern: str) -> list[str]:
    """With forward slashes, so that agents get the same names on every system."""
    found = glob.glob(str(expanded(pattern)))  # noqa: PTH207 - It may be absolute.
    return sorted(Path(path).as_posix() for path in found)


def _sb3_files(spec: str) -> str | None:
    prefix, colon, files = spec.partition(":")
    return files if colon and prefix in _SKIPS_FORCED else None


def _model_and_statistics(files: str) -> tuple[Path, Path | None]:
    # Folders' names may hold @ too, so the model is the longest start that is a file.
    parts = files.split("@")
    for count in range(len(parts), 0, -1):
        model, rest = absolute("@".join(parts[:count])), parts[count:]
        if model.is_file():
            break
    return model, absolute("@".join(rest)) if rest else None


def _path_given_to_class(spec: str) -> str | None:
    users = UserSpec.parse(spec) if _sb3_files(spec) is None else None
    return users.path if users else None
