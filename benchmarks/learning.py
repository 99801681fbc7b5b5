"""How soon each learner passes guide, and the environment's share of PPO's time."""

import contextlib
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from pyramid_agents import PyramidVecEnv, evaluate, train
from pyramid_agents.learning.runs.progress import Progress
from pyramid_agents.pretrained import SHIPPED

from .timing import hardware, use_one_core

_DEALS = 2000
_CHECKS = 20
_PROFILED_STEPS = 300_000


class _Enough(Exception):
    pass


def _train_until(enough: Callable[[Progress], bool], **options: Any) -> Progress:
    """Run a learner's defaults until it has got that far, or to their end."""
    latest = Progress()

    def check(progress: Progress) -> None:
        nonlocal latest
        latest = progress
        if enough(progress):
            raise _Enough

    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(_Enough):
        train(out=Path(folder), on_progress=check, **options)
    return latest


def time_to_pass_guide(options: dict[str, Any]) -> str:
    """The steps and seconds to the first validation that wins more than guide, as table cells."""
    goal = evaluate("guide", deals=_DEALS, split="validation")["guide"].win_rate
    progress = _train_until(
        lambda so_far: so_far.validations[-1].win_rate > goal,
        validations=_CHECKS,
        validation_deals=_DEALS,
        **options,
    )
    passed = progress.validations[-1].win_rate > goal
    return f"{'' if passed else 'not in '}{progress.steps:,} | {progress.seconds:.0f}"


def environment_share() -> float:
    """The share of a stretch of the default run spent in the adapter and below it."""
    spent, depth = 0.0, 0

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            nonlocal spent, depth
            depth, start = depth + 1, time.perf_counter()
            answer = method(*args, **kwargs)
            depth -= 1
            spent += 0 if depth else time.perf_counter() - start
            return answer

        return call

    methods: dict[str, Any] = {
        name: timed(getattr(PyramidVecEnv, name))
        for name in ("step_wait", "reset", "restart", "env_method")
    }
    with mock.patch.multiple(PyramidVecEnv, **methods):
        progress = _train_until(lambda so_far: so_far.steps >= _PROFILED_STEPS)
    return spent / progress.seconds


if __name__ == "__main__":
    use_one_core()
    print(hardware())
    print("\n| Learner | Steps | Seconds |\n|---|--:|--:|")
    for name in sys.argv[1:] or SHIPPED:
        _train_until(lambda _: True, validation_deals=1, **SHIPPED[name])  # Loads the kernels.
        print(f"| `{name}` | {time_to_pass_guide(SHIPPED[name])} |", flush=True)
    print(f"\nThe environment and its adapter take {environment_share():.1%} of PPO's time")
