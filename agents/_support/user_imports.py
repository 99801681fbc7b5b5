"""Each user's agent imports as if it ran alone, so two may each have their own `helper.py`."""

import contextlib
import importlib
import os
import sys
import threading
import weakref
from collections.abc import Collection, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from itertools import dropwhile, takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from .libraries import is_users, place_of

_LOCK = threading.RLock()  # Threads share one path and one table of modules.
_BY_AGENT: dict[int, "Imports"] = {}  # By the agent's id.
_ENTERED: list["Imports"] = []  # Those whose agents' code is running.
_LENT: dict[str, "Imports"] = {}  # Modules that the caller sees until some agent's code runs.


class Imports:
    """One agent's folders and modules, which Python sees only while that agent's code runs.

    The folders go `ahead` of the caller's path, or `behind` it.
    """

    def __init__(self, ahead: Sequence[str | Path], behind: Sequence[str] = ()) -> None:
        importlib.invalidate_caches()
        self.modules: dict[str, ModuleType] = {}
        self._set_folders(ahead, behind)

    def attach_to(self, agent: object) -> None:
        _BY_AGENT[id(agent)] = self
        try:
            weakref.finalize(agent, _BY_AGENT.pop, id(agent), None)
        except TypeError:
            self._agent = agent  # Kept for good, so that nothing else gets its id.
        if _Lender not in sys.meta_path:
            sys.meta_path.insert(sys.meta_path.index(PathFinder), _Lender)

    def find(self, name: str) -> Path | None:
        """Where the agent's own top-level module of this name is."""
        if name in self._names:
            return _find(name, self._around([]))
        return place_of(self.modules.get(name))

    def taken_names(self) -> set[str]:
        """The agent's modules in whose place something else is loaded."""
        return {
            name
            for name in self._names & sys.modules.keys()
            if (own := self.find(name))
            and own == _find(name, self._around(sys.path))
            and not _is_same(own, place_of(sys.modules[name]))
        }

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with _LOCK, contextlib.nullcontext() if self in _ENTERED else self._in_front():
            yield

    @contextlib.contextmanager
    def _in_front(self) -> Iterator[None]:
        while _LENT:
            name, owner = _LENT.popitem()
            owner.modules |= _take_out({name})
        taken = {*filter(is_users, self.taken_names()), *self.modules}
        hidden = _take_out(taken & sys.modules.keys())
        path, loaded = sys.path.copy(), set(sys.modules)
        try:
            _ENTERED.append(self)
            sys.path[:] = self._around(path)
            sys.modules.update(self.modules)
            yield
        finally:
            if sys.path != self._around(path):
                self._adopt_additions(path)
            # Modules are listed as they finish loading, so any after one of the agent's own may
            # have imported it, as a base class that several agents share does.
            new = (name for name in sys.modules.copy() if name not in loaded and "." not in name)
            later = dropwhile(lambda name: not self._owns(name), new)
            self.modules = _take_out({n for n in later if n in self.modules or is_users(n)})
            sys.modules.update(hidden)
            sys.path[:] = path
            _ENTERED.remove(self)

    def _owns(self, name: str) -> bool:
        if name in self.modules:
            return True
        return is_users(name) and _is_same(self.find(name), place_of(sys.modules[name]))

    def _around(self, path: Sequence[str]) -> list[str]:
        return [*self.ahead, *path, *self.behind]

    def _adopt_additions(self, callers_path: Sequence[str]) -> None:
        ahead = list(
            takewhile(lambda each: each in self.ahead or each not in callers_path, sys.path)
        )
        behind = [each for each in sys.path[len(ahead) :] if each not in callers_path]
        self._set_folders(ahead, behind)

    def _set_folders(self, ahead: Sequence[str | Path], behind: Sequence[str]) -> None:
        self.ahead, self.behind = (
            tuple(dict.fromkeys(str(Path(folder).resolve()) for folder in folders))
            for folders in (ahead, behind)
        )
        self._names: set[str] = set()
        for folder in self._around([]):
            with contextlib.suppress(OSError):
                self._names |= {file.partition(".")[0] for file in os.listdir(folder)}  # noqa: PTH208


def imports_of(agent: object) -> Imports | None:
    return _BY_AGENT.get(id(agent))


def own_imports(agent: object) -> contextlib.AbstractContextManager[None]:
    """Run any agent's code inside this."""
    imports = imports_of(agent)
    return imports.entered() if imports else contextlib.nullcontext()


def is_callers(name: str) -> bool:
    """Whether the calling program has loaded this module as one of its own."""
    top = name.partition(".")[0]
    is_made_here = top in sys.modules and place_of(sys.modules[top]) is None
    return top == "__main__" or is_made_here or (is_users(top) and top not in _LENT)


class _Lender:
    """Finds agents' modules for a program that calls or pickles a loaded agent by itself."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        agents = [] if path is not None or _ENTERED else list(_BY_AGENT.values())
        owners = {place: imports for imports in agents if (place := imports.find(name))}
        usual = _find(name, sys.path) if owners else None
        if usual:
            owners = {place: each for place, each in owners.items() if _is_same(place, usual)}
        if len(owners) > 1:
            places = " or ".join(map(str, owners))
            raise ImportError(f"{name} could be {places}; import it at the top of each agent")
        loader: Any = cls(owners.popitem()[1], bool(usual)) if owners else None
        return loader and ModuleSpec(name, loader)

    def __init__(self, owner: Imports, is_on_callers_path: bool) -> None:
        self._owner, self._is_on_callers_path = owner, is_on_callers_path

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        name = placeholder.__name__
        del sys.modules[name]
        with self._owner.entered():
            importlib.import_module(name)
            family = _family({name})
        sys.modules.update(family)
        if not self._is_on_callers_path:
            _LENT[name] = self._owner


def _find(name: str, folders: Sequence[str]) -> Path | None:
    spec = PathFinder.find_spec(name, folders)
    if spec is None:
        return None
    return Path(next(iter(spec.submodule_search_locations or ()), str(spec.origin)))


def _is_same(first: Path | None, second: Path | None) -> bool:
    return first is not None and second is not None and first.resolve() == second.resolve()


def _family(names: Collection[str]) -> dict[str, ModuleType]:
    """These loaded modules, with their submodules."""
    every = sys.modules.copy() if names else {}
    return {name: module for name, module in every.items() if name.partition(".")[0] in names}


def _take_out(names: Collection[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in _family(names)}
