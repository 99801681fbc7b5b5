"""Each user's agent imports as if it ran alone, so two may each have their own `helper.py`."""

import contextlib
import importlib
import sys
import threading
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from itertools import dropwhile
from pathlib import Path
from types import ModuleType
from typing import Any

from .libraries import is_users, place_of

_LOCK = threading.RLock()  # Threads share one path and one table of modules.
_BY_AGENT: dict[int, "Imports"] = {}  # By the agent's id.
_ENTERED: list["Imports"] = []  # Those whose agents' code is running.
_SHOWN_TO_CALLER: dict[str, "Imports"] = {}  # By module. They go once any agent's code runs.


class Imports:
    """One agent's `sys.path` and modules, which Python sees only while that agent's code runs.

    The `folders` are those on the path that are the agent's own.
    """

    def __init__(self, folders: Iterable[Path], path: Iterable[str]) -> None:
        importlib.invalidate_caches()
        self.path = list(path)
        self.folders: set[Path] = set()
        self.modules: dict[str, ModuleType] = {}
        self.main: ModuleType | None = None  # The one that the agent was built from.
        self._names: set[str] = set()  # Of everything in the folders.
        self._add_folders(folders)

    def attach_to(self, agent: object) -> None:
        _BY_AGENT[id(agent)] = self
        try:
            weakref.finalize(agent, _BY_AGENT.pop, id(agent), None)
        except TypeError:
            self._agent = agent  # Kept for good, so that nothing else gets its id.
        if _FinderForCaller not in sys.meta_path:
            sys.meta_path.insert(sys.meta_path.index(PathFinder), _FinderForCaller)

    def find(self, name: str) -> Path | None:
        """Where the agent's own top-level module of this name is."""
        place = _find(name, self.path) if name in self._names else None
        is_own = place and place.parent.resolve() in self.folders
        return place if is_own else place_of(self.modules.get(name))

    def taken_names(self) -> set[str]:
        """The agent's modules in whose place something else is loaded."""
        return {
            name
            for name in self._names & sys.modules.keys()
            if (own := self.find(name)) and not _is_same(own, place_of(sys.modules[name]))
        }

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with _LOCK, contextlib.nullcontext() if self in _ENTERED else self._swapped_in():
            yield

    @contextlib.contextmanager
    def _swapped_in(self) -> Iterator[None]:
        while _SHOWN_TO_CALLER:
            name, owner = _SHOWN_TO_CALLER.popitem()
            owner.modules |= _take_out({name})
        hidden = _take_out({*filter(is_users, self.taken_names()), *self.modules} & {*sys.modules})
        callers_path, loaded = sys.path.copy(), set(sys.modules)
        self.path += [folder for folder in callers_path if folder not in self.path]
        try:
            _ENTERED.append(self)
            sys.path[:] = self.path
            sys.modules.update(self.modules)
            yield
        finally:
            self._add_folders(Path(folder) for folder in sys.path if folder not in self.path)
            self.path, sys.path[:] = sys.path.copy(), callers_path
            # Modules are listed as they finish loading, so any after one of the agent's own may
            # have imported it, as a base class that several agents share does.
            new = (name for name in sys.modules.copy() if name not in loaded and "." not in name)
            later = dropwhile(lambda name: not self._owns(name), new)
            self.modules = _take_out({n for n in later if n in self.modules or is_users(n)})
            sys.modules.update(hidden)
            _ENTERED.remove(self)

    def _owns(self, name: str) -> bool:
        if name in self.modules:
            return True
        return is_users(name) and _is_same(self.find(name), place_of(sys.modules[name]))

    def _add_folders(self, folders: Iterable[Path]) -> None:
        for folder in folders:
            self.folders.add(folder.resolve())
            with contextlib.suppress(OSError):
                self._names |= {file.name.partition(".")[0] for file in folder.iterdir()}


def imports_of(agent: object) -> Imports | None:
    return _BY_AGENT.get(id(agent))


def share_imports(part: object, agent: object) -> None:
    """Give an agent of ours the imports of the user's object that it holds."""
    if agent is not part and (imports := imports_of(part)):
        imports.attach_to(agent)


def own_imports(agent: object) -> contextlib.AbstractContextManager[None]:
    """Run any agent's code inside this."""
    imports = imports_of(agent)
    return imports.entered() if imports else contextlib.nullcontext()


class _FinderForCaller:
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
            _SHOWN_TO_CALLER[name] = self._owner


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
