"""Padding batches for agents that JAX compiles anew for each size of batch."""

import functools
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pyramid_env._support.arrays import as_array, is_tensor

_MOST_GROWTH = 16  # A batch that would grow more is worth compiling for.
_OURS = __name__.partition(".")[0]
_THREAD = threading.local()
_COMPILED_SIZES: deque[tuple[object, set[int]]] = deque(maxlen=4)  # Few, as it keeps agents alive.


def call_in_few_sizes(
    agent: object, method: Callable[..., Any], observations: Any, *state: Any
) -> Any:
    """Call an agent's method, with the batch padded to a size for which it has made JAX compile.

    No other agent's batches are padded, since a row may cost it a search or a paid answer.
    """
    if "jax" not in sys.modules or str(method.__module__).partition(".")[0] == _OURS:
        return method(observations, *state)
    count, sizes = len(observations["action_mask"]), _compiled_sizes(agent)
    if fitting := [size for size in sizes if count <= size <= _MOST_GROWTH * count]:
        padded = rows_of((observations, *state), np.arange(min(fitting)).clip(max=count - 1))
        return rows_of(method(*padded), slice(count))
    _listen_to_jax()
    _THREAD.compiled = False
    answer = method(observations, *state)
    if _THREAD.compiled:
        sizes.add(count)
    return answer


def _compiled_sizes(agent: object) -> set[int]:
    """By identity, since an agent that holds arrays may have no hash."""
    for known, sizes in _COMPILED_SIZES.copy():
        if known is agent:
            return sizes
    _COMPILED_SIZES.append((agent, sizes := set()))
    return sizes


@functools.cache
def _listen_to_jax() -> None:
    def note(event: str, seconds: float, **details: Any) -> None:
        if "compile" in event:
            _THREAD.compiled = True

    sys.modules["jax"].monitoring.register_event_duration_secs_listener(note)


def rows_of(values: Any, rows: Any) -> Any:
    """JAX's arrays are indexed by NumPy, since JAX would compile that for each size too."""
    if isinstance(values, tuple):
        return tuple(rows_of(each, rows) for each in values)
    if isinstance(values, Mapping):
        return {key: rows_of(each, rows) for key, each in values.items()}
    if str(getattr(values, "dtype", "")).startswith("key<"):  # JAX's keys have no NumPy form.
        keys = sys.modules["jax"].random
        return keys.wrap_key_data(rows_of(keys.key_data(values), rows), impl=keys.key_impl(values))
    return (values if is_tensor(values) else as_array(values))[rows]
