"""Every request to stop is a Ctrl-C, so that work is saved and workers are ended in one way."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
# `timeout` and schedulers signal a process and then its group, which is one request.
_SECONDS_FOR_ONE_REQUEST = 1


@contextlib.contextmanager
def as_interrupts() -> Iterator[None]:
    """The `KeyboardInterrupt` holds the signal's number. One that is ignored stays so."""
    received_at = -float("inf")

    def interrupt(number: int, _: object) -> None:
        nonlocal received_at
        if time.monotonic() - received_at >= _SECONDS_FOR_ONE_REQUEST:
            received_at = time.monotonic()
            raise KeyboardInterrupt(number)

    with contextlib.ExitStack() as stack:
        for name in _NAMES if threading.current_thread() is threading.main_thread() else ():
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        yield
