"""Putting off Ctrl-C, where its exception would be lost or do harm."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def signals_held() -> Iterator[None]:
    """Python's signal handlers run when this ends. Only the main thread ever runs them."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    try:
        with contextlib.ExitStack() as stack:
            for number in signal.valid_signals() if is_main else ():
                if callable(handler := signal.getsignal(number)):
                    stack.callback(signal.signal, number, handler)
                    signal.signal(number, lambda number, _: received.append(number))
            yield
    finally:
        for each in received:
            signal.raise_signal(each)
