"""How an agent reaches a worker: as a spec that the worker loads, or pickled."""

import contextlib
import functools
import os
import pickle
import secrets
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from pyramid_env import Rules

from .._support.pickling import pickle_with_code
from .._support.user_code import UserSpec
from .._support.user_imports import Imports, imports_of, is_callers
from ..registry import load_agent


@dataclass(frozen=True)
class _Surroundings:
    """Where the caller is now. A local worker may be left from a call that was made elsewhere."""

    folder: Path = field(default_factory=Path.cwd)
    path: tuple[str, ...] = field(default_factory=lambda: tuple(sys.path))

    def adopt(self) -> None:
        os.chdir(self.folder)
        sys.path[:] = self.path


@dataclass(frozen=True)
class SpecParcel:
    """A user's spec, for workers that see the user's files. Each loads it once."""

    spec: str
    rules: Rules
    surroundings: _Surroundings = field(default_factory=_Surroundings)
    token: str = field(default_factory=secrets.token_hex)  # The files may change between calls.

    def open(self) -> Any:
        return _load(self)


@functools.lru_cache(maxsize=1)
def _load(parcel: SpecParcel) -> Any:
    parcel.surroundings.adopt()
    return load_agent(parcel.spec, parcel.rules)


@dataclass(frozen=True)
class PickledParcel:
    data: bytes
    surroundings: _Surroundings | None = None
    own_folders: tuple[tuple[str, ...], ...] = ()  # For what it imports only once it plays.

    def open(self) -> Any:
        if self.surroundings:
            self.surroundings.adopt()
        if not self.own_folders:
            return pickle.loads(self.data)
        imports = Imports(*self.own_folders)
        with imports.entered():
            agent = pickle.loads(self.data)
        imports.attach_to(agent)
        return agent


Parcel = SpecParcel | PickledParcel


def pack(agent: Any, spec: str | None, rules: Rules, for_cluster: bool) -> Parcel:
    if for_cluster:
        return PickledParcel(pickle_with_code(agent))
    imports = imports_of(agent)
    if spec and not imports:  # One of ours. Its weights are read once, as a run may replace them.
        return PickledParcel(cloudpickle.dumps(agent), _Surroundings())
    if spec and _loads_the_same_anywhere(spec):
        return SpecParcel(spec, rules)
    own_folders = (imports.ahead, imports.behind) if imports else ()
    with contextlib.suppress(Exception):
        return PickledParcel(pickle_with_code(agent), _Surroundings(), own_folders)
    # Code that cannot be pickled, such as a module that holds a lock, can still be imported.
    return PickledParcel(cloudpickle.dumps(agent), _Surroundings(), own_folders)


def _loads_the_same_anywhere(spec: str) -> bool:
    """A module that the caller has loaded may have been changed since, or have no file."""
    users = UserSpec.parse(spec)
    return users is not None and (users.source.endswith(".py") or not is_callers(users.source))
