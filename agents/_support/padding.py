"""Padding batches for agents that JAX compiles anew for each size of batch."""

import functools
import sys
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pyramid_env._support.arrays import as_array, is_tensor

_FEWEST_ROWS, _GROWTH = 64, 4
_OURS = __name__.partition(".")[0]
_COMPILING: "weakref.WeakSet[Any]" = weakref.WeakSet()
_THREAD = threading.local()


def call_in_few_sizes(method: Callable[..., Any], observations: Any, *state: Any) -> Any:
    """Call an agent's method. Once it has made JAX compile, its batches are padded to a few sizes.

    No other agent's are, since a row may cost it a search or a paid answer.
    """
    function = getattr(method, "__func__", method)
    if "jax" not in sys.modules or str(function.__module__).partition(".")[0] == _OURS:
        return method(observations, *state)
    if function not in _COMPILING:
        _listen_to_jax()
        _THREAD.compiled = False
        answer = method(observations, *state)
        if _THREAD.compiled:
            _COMPILING.add(function)
        return answer
    count, size = len(observations["action_mask"]), _FEWEST_ROWS
    while size < count:
        size *= _GROWTH
    padded = _rows_of((observations, *state), np.arange(size).clip(max=count - 1))
    return _rows_of(method(*padded), slice(count))


@functools.cache
def _listen_to_jax() -> None:
    def note(event: str, seconds: float, **details: Any) -> None:
        if "compile" in event:
            _THREAD.compiled = True

    sys.modules["jax"].monitoring.register_event_duration_secs_listener(note)


def _rows_of(values: Any, rows: Any) -> Any:
    if isinstance(values, tuple):
        return tuple(_rows_of(each, rows) for each in values)
    if isinstance(values, Mapping):
        return {key: _rows_of(each, rows) for key, each in values.items()}
    return (values if is_tensor(values) else as_array(values))[rows]
