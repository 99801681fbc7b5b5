"""Taking turns with what all threads share: the import path, and the global generators.

An agent may wait for threads of its own, as for a pool that loads its parts. So threads have ranks:
the main one, then any on which an evaluation runs an agent, then the rest. Those of one rank wait
for each other, and never for a higher one.
"""

import contextlib
import threading
from collections.abc import Iterator

_MAIN, _HOST, _OTHER = range(3)
_LOCKS = [threading.RLock() for _ in (_MAIN, _HOST, _OTHER)]
_HERE = threading.local()


@contextlib.contextmanager
def turn() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    rank = _MAIN if is_main else getattr(_HERE, "rank", _OTHER)
    with _LOCKS[rank]:
        _wait_for_lower(rank)
        try:
            yield
        finally:
            _wait_for_lower(rank)


@contextlib.contextmanager
def hosting() -> Iterator[None]:
    """For a thread on which an evaluation runs an agent."""
    before, _HERE.rank = getattr(_HERE, "rank", _OTHER), _HOST
    try:
        yield
    finally:
        _HERE.rank = before


def _wait_for_lower(rank: int) -> None:
    for lock in _LOCKS[rank + 1 :]:
        with lock:
            pass
