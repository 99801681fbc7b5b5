"""Pickling an agent with its user's code, for workers that may not have the user's files."""

import functools
import io
import sys
from collections.abc import Callable
from typing import Any

import cloudpickle

from .libraries import is_users
from .user_imports import own_imports

_CACHED_FUNCTION = type(functools.cache(len))


def pickle_with_code(agent: Any) -> bytes:
    with own_imports(agent):
        already = cloudpickle.list_registry_pickle_by_value()
        loaded = sys.modules.copy()
        users = {top for top in {name.partition(".")[0] for name in loaded} if is_users(top)}
        # Registering a package covers its submodules.
        modules = [loaded[name] for name in users - already if loaded[name].__name__ == name]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            file = io.BytesIO()
            _Pickler(file).dump(agent)
            return file.getvalue()
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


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
