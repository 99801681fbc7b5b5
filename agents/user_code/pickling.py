"""Sending an agent to a worker, which may or may not have the user's files."""

import functools
import io
import os
import pickle
import secrets
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from .._support.turns import hosting, turn
from .imports import Imports, imports_of, own_imports
from .libraries import is_users

_CACHED_FUNCTION = type(functools.cache(len))
_OPENED = threading.local()


class Parcel:
    """An agent on its way to a worker. If that `shares_files`, it may import as it plays.

    Its modules then go too, or such an import would miss what its loading did to them.
    """

    def __init__(self, agent: Any, shares_files: bool) -> None:
        imports = imports_of(agent) if shares_files else None
        modules = imports.modules.copy() if imports else {}
        self._data, self._label = _pickle_with_code(agent, modules), secrets.token_hex()
        self._own_path = imports and imports.path
        self._place = (Path.cwd(), sys.path.copy()) if shares_files else None

    def open(self) -> Any:
        """A worker keeps the last that it opened, so an agent's own state runs on as in one job."""
        if getattr(_OPENED, "label", None) != self._label:
            # A worker's process may be left from an earlier call. One that is a thread is ours.
            if self._place and threading.current_thread() is threading.main_thread():
                folder, sys.path[:] = self._place
                os.chdir(folder)
            with (
                hosting(),
                turn(),
            ):  # Modules may draw from the global generators as they load.
                (_OPENED.agent, modules), _OPENED.label = pickle.loads(self._data), self._label
            if self._own_path:
                Imports(self._own_path, modules).attach_to(_OPENED.agent)
        return _OPENED.agent


def _pickle_with_code(agent: Any, its_modules: dict[str, ModuleType]) -> bytes:
    with own_imports(agent):
        already = cloudpickle.list_registry_pickle_by_value()
        loaded = sys.modules.copy()
        users = {top for top in {name.partition(".")[0] for name in loaded} if is_users(top)}
        # Registering a package covers its submodules.
        modules = [loaded[name] for name in users - already if loaded[name].__name__ == name]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            sent = {name: each for name, each in its_modules.items() if _can_pickle(each)}
            return _dumps((agent, sent))
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _can_pickle(module: ModuleType) -> bool:
    """One that cannot, as with a lock or an open file, is left for the worker to import."""
    try:
        return bool(_dumps(module))
    except Exception:
        return False


def _dumps(value: Any) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """Left to itself, a function under `functools.cache` sends nothing but its name."""
        if type(value) is _CACHED_FUNCTION:
            top = str(value.__module__).partition(".")[0]
            if top == "__main__" or top not in sys.modules or is_users(top):
                return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
