"""Timing contenders side by side."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path

# A trial does its own set-up, and returns the seconds that one unit of its work took.
Trial = Callable[[], float]


def race(trials: Mapping[str, Trial], repeats: int) -> dict[str, float]:
    """Each trial's median. They take turns, so a change in the machine's pace hits all alike."""
    rounds = [{name: trial() for name, trial in trials.items()} for _ in range(repeats + 1)]
    return {name: statistics.median(each[name] for each in rounds[1:]) for name in trials}


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def use_one_core() -> None:
    """Threads and processes that start later inherit this. Only Linux offers it."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def hardware() -> str:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    model = next(models, platform.machine())
    return f"{model}, {os.cpu_count()} cores, Python {platform.python_version()}"
