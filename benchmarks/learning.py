"""How soon each learner beats greedy, and the environment's share of PPO's time."""

import contextlib
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from pyramid_agents import PyramidVecEnv, evaluate, train
from pyramid_agents.learning.checkpoints import Progress
from pyramid_agents.learning.config import CONFIGS

from .timing import hardware, use_one_core

_STEPS_BETWEEN_CHECKS = 16_384
_DEALS = 2000
_MARGIN = 0.03  # Well past the luck of these deals.
_PROFILED_STEPS = 300_000


class _Enough(Exception):
    pass


def _train_until(
    algo: str, enough: Callable[[Progress], bool], **options: Any
) -> tuple[int, float]:
    """The steps and the seconds that a default run takes to get that far."""
    start = time.perf_counter()
    steps = 0

    def check(progress: Progress) -> None:
        nonlocal steps
        steps = progress.steps
        if enough(progress):
            raise _Enough

    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(_Enough):
        train(algo, out=Path(folder), on_progress=check, **options)
        raise SystemExit(f"{algo} never got there")
    return steps, time.perf_counter() - start


def time_to_beat_greedy(algo: str) -> tuple[int, float]:
    goal = evaluate("greedy", deals=_DEALS, split="validation")["greedy"].win_rate + _MARGIN
    return _train_until(
        algo,
        lambda progress: any(point.win_rate >= goal for point in progress.validations),
        validations=CONFIGS[algo]().steps // _STEPS_BETWEEN_CHECKS,
        validation_deals=_DEALS,
    )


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
        _, seconds = _train_until("ppo", lambda progress: progress.steps >= _PROFILED_STEPS)
    return spent / seconds


if __name__ == "__main__":
    use_one_core()
    print(hardware())
    for name in CONFIGS:
        _train_until(name, lambda progress: True)  # Loads the libraries and the kernels.
        print(
            "{} passes greedy by 3 points after {:,} steps and {:.1f} s".format(
                name, *time_to_beat_greedy(name)
            )
        )
    print(f"The environment and its adapter take {environment_share():.1%} of PPO's time")
