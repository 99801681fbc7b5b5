"""Keeping a kernel's machine code between runs.

Numba's own cache watches only the function's file, and keeps an index apart from the code, so the
two can disagree. Here each signature has one file, which begins with a checksum of its code and of
the source that made it. A stale, damaged or half-written file fails that one test, and is replaced.
"""

import contextlib
import functools
import hashlib
import importlib.util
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
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.serialize import dumps

_PROJECT_IMPORT = re.compile(r"^from (\.[\w.]*|pyramid_env[\w.]*) import", re.MULTILINE)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_for(function: Callable[..., Any]) -> Any:
    try:
        return _FileCache(function)
    except RuntimeError:  # No cache folder is writable.
        return _NoCache()


class _FileCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._numba = CompileResultCacheImpl(function)
        self._module = function.__module__
        # Now, at import: by the first call the files may no longer hold the code that runs.
        self._origin = f"{_source_digest(self._module)} {numba.__version__} {np.__version__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(OSError):
            stored = self._path(signature, context.codegen()).read_bytes()
            checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == self._checksum(code):
                return self._numba.rebuild(context, pickle.loads(code))
        _announce_compiling("later runs reuse it")
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._numba.check_cachable(result):
            path, code = self._path(signature, result.codegen), dumps(self._numba.reduce(result))
            with contextlib.suppress(OSError):  # A full disk costs only the cache.
                self._numba.locator.ensure_cache_path()
                path.unlink(missing_ok=True)  # It may be another user's.
                path.write_bytes(self._checksum(code) + code)

    def _path(self, signature: Any, codegen: Any) -> Path:
        """Builds that may be wanted side by side, such as those for two CPUs, each get a file."""
        settings = numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.DEBUGINFO_DEFAULT
        build = self._module, *map(str, signature), codegen.magic_tuple(), settings
        name = hashlib.sha256(repr(build).encode()).hexdigest()[:16]
        return Path(self._numba.locator.get_cache_path(), f"{self._numba.filename_base}.{name}.nbc")

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self._origin.encode() + code).digest()


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce_compiling("set NUMBA_CACHE_DIR to a writable folder to keep it")


@functools.cache
def _announce_compiling(advice: str) -> None:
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
