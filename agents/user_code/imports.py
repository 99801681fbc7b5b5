"""Each user's agent imports as if it ran alone, so two may each have their own `helper.py`."""

import contextlib
import functools
import importlib
import sys
import weakref
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from .._support.turns import turn
from .libraries import is_users

_BY_AGENT: dict[int, "Imports"] = {}  # By its id, since an agent may have no hash.


class Imports:
    """One agent's `sys.path` and modules, which Python sees only while that agent's code runs."""

    def __init__(self, path: list[str], modules: dict[str, ModuleType]) -> None:
        importlib.invalidate_caches()
        self.path, self.modules = path, modules
        self._names_in = functools.cache(_names_in)  # A network is entered for each of its calls.

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Any module of the user's that loads meanwhile is this agent's alone."""
        with turn():
            hidden = _take_out({*filter(is_users, self.taken_names()), *self.modules})
            callers_path, callers_modules = sys.path, set(sys.modules)
            try:
                # Another list, since other threads may be part way through this one.
                sys.path = [*dict.fromkeys(self.path + callers_path)]
                sys.modules.update(self.modules)
                yield
            finally:
                self.path, sys.path = sys.path, callers_path
                new = (name for name in sys.modules.keys() - callers_modules if "." not in name)
                self.modules = _take_out({*filter(is_users, new)})
                sys.modules.update(hidden)

    def taken_names(self) -> dict[str, Path]:
        """The files in the agent's own folders in whose place another module is loaded."""
        folders = [self.path[0], *(each for each in self.path if each not in sys.path)]
        files = {
            name: Path(spec.origin or "").resolve()  # A namespace package has none.
            for name in self._names_in(*folders) & sys.modules.keys()
            if (spec := PathFinder.find_spec(name, folders))
        }
        return {name: file for name, file in files.items() if file != _file_of(name)}

    def attach_to(self, agent: object) -> None:
        _BY_AGENT[id(agent)] = self
        try:
            weakref.finalize(agent, _BY_AGENT.pop, id(agent), None)
        except TypeError:
            self._agent = agent  # Kept for good, so that nothing else gets its id.


def imports_of(agent: object) -> Imports | None:
    return _BY_AGENT.get(id(agent))


def share_imports(part: object, agent: object) -> None:
    """Give an agent of ours the imports of the user's object that it holds."""
    if imports := imports_of(part):
        imports.attach_to(agent)


def own_imports(agent: object) -> contextlib.AbstractContextManager[None]:
    """Run any agent's code inside this."""
    imports = imports_of(agent)
    return imports.entered() if imports else contextlib.nullcontext()


def _names_in(*folders: str) -> set[str]:
    return {file.name.partition(".")[0] for each in folders for file in Path(each).glob("*")}


def _file_of(name: str) -> Path:
    return Path(getattr(sys.modules[name], "__file__", None) or "").resolve()


def _take_out(tops: set[str]) -> dict[str, ModuleType]:
    """Those of these modules that are loaded, with their submodules."""
    loaded = list(sys.modules) if tops & sys.modules.keys() else []
    return {name: sys.modules.pop(name) for name in loaded if name.partition(".")[0] in tops}
