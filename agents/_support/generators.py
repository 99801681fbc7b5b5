"""The global random generators of Python, NumPy and torch, which belong to our caller.

Torch's layers and Stable-Baselines3 draw from them, and cannot be given others.
"""

import contextlib
import random
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
import torch

# ruff: noqa: NPY002

_CPU = torch.device("cpu")


class BorrowedGenerators:
    """A context that leaves them as it found them, on the CPU and on one other torch device."""

    def __init__(self, device: str | torch.device = _CPU) -> None:
        self._device = torch.device(device)

    def __enter__(self) -> Self:
        self._give_back = self._remember()
        return self

    def __exit__(self, *_: object) -> None:
        self._give_back()

    @contextlib.contextmanager
    def given_back(self) -> Iterator[None]:
        """For the caller's own code meanwhile, so that its draws and ours are each undisturbed."""
        take_again = self._remember()
        self._give_back()
        try:
            yield
        finally:
            self._give_back = self._remember()
            take_again()

    def _remember(self) -> Callable[[], None]:
        """Returns a function that puts the generators back as they are now."""
        of_python, of_numpy = random.getstate(), np.random.get_state(legacy=False)
        of_torch = {device: _torch_state(device) for device in (_CPU, self._device)}

        def restore() -> None:
            random.setstate(of_python)
            np.random.set_state(of_numpy)
            for device, state in of_torch.items():
                _set_torch_state(device, state)

        return restore


def seed_generators(seed: int, device: str | torch.device = _CPU) -> None:
    """Seed NumPy and torch. Unlike `torch.manual_seed`, this leaves the other devices alone."""
    np.random.seed(seed)
    for each in (_CPU, torch.device(device)):
        _set_torch_state(each, torch.Generator(each).manual_seed(seed).get_state())


def _torch_state(device: torch.device) -> Any:
    if device.type == "cpu":
        return torch.get_rng_state()
    return torch.get_device_module(device).get_rng_state(device)


def _set_torch_state(device: torch.device, state: torch.Tensor) -> None:
    if device.type == "cpu":
        torch.set_rng_state(state)
    else:
        torch.get_device_module(device).set_rng_state(state, device)
