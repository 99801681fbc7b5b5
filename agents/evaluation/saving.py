"""Saving a result as it grows."""

import time
import warnings
from collections.abc import Callable

from .._support.files import PathLike, absolute, check_writable
from .result_file import save_result
from .results import Result

Write = Callable[[Result], None]

_LEAST_SECONDS_BETWEEN = 1
_PLAY_FOR_EACH_SAVE = 20  # So that saving takes a twentieth of the time at most.


class Saver:
    """Writes at once when told that it must, and otherwise now and then."""

    def __init__(self, out: PathLike | Write | None, result: Callable[[], Result]) -> None:
        self._write, self._result, self._due = _writer(out), result, 0.0
        self._took = 0.0

    def save(self, must: bool) -> None:
        started = time.monotonic()
        if self._write is None or not (must or started >= self._due):
            return
        try:
            self._write(self._result())
        except OSError as error:  # The play goes on, and its result is still returned.
            warnings.warn(f"the result so far is not saved: {error.strerror}", stacklevel=1)
        # One slow save says little, as it may have loaded a library.
        before, self._took = self._took, time.monotonic() - started
        wait = _PLAY_FOR_EACH_SAVE * min(before, self._took)
        self._due = time.monotonic() + max(_LEAST_SECONDS_BETWEEN, wait)


def _writer(out: PathLike | Write | None) -> Write | None:
    if out is None or callable(out):
        return out
    check_writable(out)
    path = absolute(out)  # An agent's code may change folder.
    return lambda result: save_result(result, path)
