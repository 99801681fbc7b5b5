"""Running one kernel over ranges of rows on several threads."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

# Handing a thread fewer rows than this costs more than it saves.
MIN_ROWS_PER_THREAD = 4096


@functools.cache
def _helpers(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, thread_name_prefix="pyramid-env")


if hasattr(os, "register_at_fork"):  # A forked child inherits the pools but not their threads.
    os.register_at_fork(after_in_child=_helpers.cache_clear)


def run_over_rows(work: Callable[[int, int], None], rows: int, threads: int) -> None:
    """Call `work(start, stop)` on equal ranges that cover the rows, one on the calling thread."""
    parts = min(threads, rows // MIN_ROWS_PER_THREAD)
    if parts <= 1:
        work(0, rows)
        return
    own, *others = pairwise(rows * part // parts for part in range(parts + 1))
    pending = [_helpers(threads - 1).submit(work, *bounds) for bounds in others]
    try:
        work(*own)
    finally:
        for future in pending:
            future.result()
