"""Keeping a kernel's machine code between runs.

Numba's own cache watches only the function's file, and keeps an index apart from the code, so the
two can disagree. Here each signature has one file, which begins with a checksum of its code and of
the source that made it. A stale, damaged or half-written file fails that one test, and is replaced.
"""

import contextlib
import functools
import hashlib
import importlib.util
import inspect
import multiprocessing
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from .interrupts import signals_held

_PROJECT_IMPORT = re.compile(r"^from (\.[\w.]*|pyramid_env[\w.]*) import", re.MULTILINE)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Reads from any of Numba's cache folders, and writes to the first that is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Now, at import: by the first call the files may no longer hold the code that runs.
        self._origin = f"{_source_digest(function.__module__)} {numba.__version__} {np.__version__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        _shield_callbacks(context.codegen()._engine)
        for folder in self._folders():
            with contextlib.suppress(OSError):
                stored = self._path(folder, signature, context.codegen()).read_bytes()
                checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if checksum == self._checksum(code):
                    return CompileResult._rebuild(context, *pickle.loads(code))
        _announce_compiling(is_kept=self._writable_folder() is not None)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # Code that holds the address of a Python object is good for this process alone.
        if (folder := self._writable_folder()) and not result.library.has_dynamic_globals:
            path, code = self._path(folder, signature, result.codegen), dumps(result._reduce())
            with contextlib.suppress(OSError):  # A full disk costs only the cache.
                path.unlink(missing_ok=True)  # It may be another user's.
                path.write_bytes(self._checksum(code) + code)

    def _folders(self) -> list[Any]:
        kinds = [caching.UserProvidedCacheLocator] if numba.config.CACHE_DIR else []
        kinds += [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
        return [kind(self._function, inspect.getfile(self._function)) for kind in kinds]

    def _writable_folder(self) -> Any:
        for folder in self._folders():
            with contextlib.suppress(OSError):
                folder.ensure_cache_path()
                return folder
        return None

    def _path(self, folder: Any, signature: Any, codegen: Any) -> Path:
        """Builds that may be wanted side by side, such as those for two CPUs, each get a file."""
        settings = numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.DEBUGINFO_DEFAULT
        python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
        build = self._function.__module__, *map(str, signature), codegen.magic_tuple()
        name = hashlib.sha256(repr((build, settings, python)).encode()).hexdigest()[:16]
        return Path(folder.get_cache_path(), f"{self._function.__name__}.{name}.nbc")

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self._origin.encode() + code).digest()


@functools.cache
def _shield_callbacks(engine: Any) -> None:
    """LLVM calls back into Python to fetch cached code and to hand over new code.

    ctypes would swallow a `KeyboardInterrupt` there, and the process would run code that is absent.
    """
    engine.finalize_object = signals_held()(engine.finalize_object)


@functools.cache
def _announce_compiling(is_kept: bool) -> None:
    advice = (
        "later runs reuse it" if is_kept else "set NUMBA_CACHE_DIR to a writable folder to keep it"
    )
    if multiprocessing.parent_process() is None and not os.environ.get("PYRAMID_COMPILE_QUIETLY"):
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
