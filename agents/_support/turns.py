"""Taking turns with what all threads share: the import path, and the global generators."""

import contextlib
import threading
from collections.abc import Iterator

_LOCK = threading.RLock()


@contextlib.contextmanager
def turn() -> Iterator[None]:
    """Other threads wait for each other, but never for the main one.

    An agent that runs there may itself be waiting for them, as for a pool that loads its parts.
    """
    if threading.current_thread() is not threading.main_thread():
        with _LOCK:
            yield
        return
    _wait_for_others()
    try:
        yield
    finally:
        _wait_for_others()


def _wait_for_others() -> None:
    with _LOCK:
        pass
