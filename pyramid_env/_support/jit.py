"""The project's two Numba decorators, and the cache behind them.

Compiled code neither allocates nor counts references: callers supply every array. It has no
bounds checks either, so Python validates first.
"""

import contextlib
import functools
import hashlib
import importlib.util
import multiprocessing
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache

Function = TypeVar("Function", bound=Callable[..., Any])

_PROJECT_IMPORT = re.compile(r"^from (\.[\w.]*|pyramid_env[\w.]*) import", re.MULTILINE)
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    helper = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    return cast(Function, helper)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached if possible."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        dispatcher._cache = _ProjectCache(function)
    except RuntimeError:  # No cache folder is writable.
        dispatcher._cache = _NoCache()
    return cast(Function, dispatcher)


class _ProjectCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache watches a function's own file. This one also watches what that imports."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Now, at import: by the first call the files may no longer hold the code that runs.
        self._digest = _source_digest(function.__module__)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), self._digest

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first loads Numba's whole compiler, which cached code has no use for.
        with contextlib.suppress(OSError):
            if (cached := self._load_overload(signature, context)) is not None:
                return cached
        _announce_compiling("later runs reuse it")
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs only the cache.
            super().save_overload(signature, result)


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce_compiling("set NUMBA_CACHE_DIR to a writable folder to keep it")


@functools.cache
def _announce_compiling(advice: str) -> None:
    if multiprocessing.parent_process() is None:
        print(f"pyramid-env: compiling for this machine; {advice}", file=sys.stderr)


@functools.cache
def _source_digest(module_name: str) -> str:
    """A hash of a module's source and that of the project modules it imports, at any depth."""
    module = sys.modules[module_name]
    source = Path(str(module.__file__)).read_text(encoding="utf-8")
    imported = (
        importlib.util.resolve_name(name, module.__package__)
        for name in _PROJECT_IMPORT.findall(source)
    )
    return hashlib.sha256("".join([source, *map(_source_digest, imported)]).encode()).hexdigest()
