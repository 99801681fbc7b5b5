"""`train`: from a learner's name and options to a run folder."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from pyramid_env._support.errors import InputError

from .._support.files import PathLike
from .._support.generators import BorrowedGenerators
from .._support.inference import torch_threads
from ..user_code import UserSpec
from .algorithms.learner import OnScreening
from .config import DEFAULT_ALGO, Config, is_own, make_config
from .networks import OwnClass
from .runs.folder import Run
from .runs.starting import first_network, new_config
from .trainer import OnProgress, Trainer

_MAY_CHANGE_ON_RESUME = ("steps", "device", "threads", "checkpoint_seconds")


def train(
    algo: str | None = None,
    *,
    out: PathLike | None = None,
    resume: bool = False,
    on_start: Callable[[Path], None] | None = None,
    on_screening: OnScreening | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Path:
    """Train a learner and return its run folder.

    Ctrl-C, or an error in a callback, saves the last whole update before it is raised. The global
    random generators are left alone: only the callbacks' own draws move them.

    Args:
        algo: `ppo` (the default), `dqn`, `value` or `taught`.
        out: The run folder; by default a new one under `runs/`.
        resume: Go on with the run in `out`, with its own config. Only `steps`, `device`,
            `threads` and `checkpoint_seconds` may change.
        on_start: Called with the folder, before training.
        on_screening: Called with the deals solved so far, and `screened_deals`.
        on_progress: Called after each update.
        options: Fields of the learner's config, such as `rules`, `steps` and `seed`.
            For `ppo` and `taught`, `policy` may be your own network: its class, `net.py:Net` or
            `module:Net`. Give it again to resume such a run, or to start from one.
    """
    own, options = _own_class(options)
    if not resume:
        config = new_config(algo or DEFAULT_ALGO, options)
    elif out is None:
        raise InputError("resuming needs the run's folder: give --out")
    else:
        config = _resumed_config(Run(out), algo, options)
    _check_device(config.device)
    with BorrowedGenerators(config.device) as generators, torch_threads(config.threads):
        first = None if resume else first_network(config, own)  # A refusal leaves no folder.
        named = (Run.in_new_folder(config.algo) if out is None else Run(out)).folder
        run = Run(named.absolute())  # A callback may change the working folder.
        if not resume:
            run.check_unused()
        with run.locked():
            if not resume:
                run.check_unused()  # Another trainer may have had the lock since.
            trainer = Trainer(run, config, first, own, _as_callers(on_progress, generators))
            _as_callers(on_start, generators)(named)  # Only now that `start_from` has been read.
            trainer.train(_as_callers(on_screening, generators))
    return named if named.absolute() == run.folder else run.folder


def _own_class(options: dict[str, Any]) -> tuple[OwnClass | None, dict[str, Any]]:
    """Any network of the caller's own, and the options with its name in its place."""
    policy: Any = options.get("policy")
    if isinstance(policy, torch.nn.Module):
        raise InputError(f"policy takes the class {type(policy).__name__}, not an instance of it")
    if not callable(policy):
        return UserSpec.parse(policy) if is_own(policy) else None, options
    module = "FILE.py" if policy.__module__ == "__main__" else policy.__module__
    name = f"{module}:{getattr(policy, '__name__', '')}"
    return policy, options | {"policy": name if is_own(name) else "FILE.py:CLASS"}


def _as_callers(
    callback: Callable[..., None] | None, generators: BorrowedGenerators
) -> Callable[..., None]:
    """The callback, run with the caller's random generators and not the run's."""
    return generators.given_back()(callback) if callback else lambda *_: None


def _resumed_config(run: Run, algo: str | None, options: dict[str, Any]) -> Config:
    stored = run.read_config()
    if algo not in (None, stored.algo):
        raise InputError(f"{run.folder} is a {stored.algo} run, and cannot resume as {algo}")
    config = make_config(stored.algo, asdict(stored) | options)
    for name in options:
        if name == "policy" and config.own_class and stored.own_class:
            continue  # Its file may have moved. The weights show whether it fits.
        if name not in _MAY_CHANGE_ON_RESUME and getattr(config, name) != getattr(stored, name):
            raise InputError(
                f"{run.folder} has {name} {getattr(stored, name)}, and must resume with it"
            )
    return config


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"device {device!r} cannot be used: {str(error).splitlines()[0]}"
        ) from None
