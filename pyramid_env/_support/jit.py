"""How the project compiles with Numba.

Python calls a `@kernel`, and kernels call `@compiled` helpers, or `@recursive` ones.

- They neither allocate nor count references: callers supply every array.
- They check no bounds, so validate in Python first, and list each new public way to a kernel in
  tests/test_any_array.py. A `specialised` kernel does not even check its arguments' types.
- Indexes are compiled as unsigned, so none may be negative.
- Long work must return to Python often, or Ctrl-C waits.
- Kernels release the GIL, and avoid `prange`, which breaks after a fork and resets torch's threads.
- Import kernels and constants with `from module import name`, since the cache follows those lines.

To debug, set NUMBA_BOUNDSCHECK=1. NUMBA_DISABLE_JIT is refused, since the engine's intrinsics have
no Python form.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from .indexing import UnsignedIndexCompiler
from .kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": UnsignedIndexCompiler,
}

if numba.config.DISABLE_JIT:
    raise ImportError(
        "pyramid-env cannot run with NUMBA_DISABLE_JIT set, since its engine uses machine "
        "instructions that have no Python form; unset it"
    )


def compiled(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    helper = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    return cast(Function, helper)


def recursive(function: Function) -> Function:
    """As `compiled`, for a function that calls itself, with the same types every time."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached if possible."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def specialised(function: Function, *examples: object) -> Function:
    """A kernel for arguments of the same types as these, which it takes on trust.

    Working out the types at each call makes the single environment's step 11% slower.
    """
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, examples))))
