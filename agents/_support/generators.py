"""The global random generators of Python, NumPy and torch, which belong to our caller.

Torch's layers, Stable-Baselines3 and users' functions draw from them, and cannot be given others.
"""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

# ruff: noqa: NPY002


class BorrowedGenerators:
    """A context that leaves them as it found them, on the CPU and on one other torch device."""

    def __init__(self, device: Any = "cpu") -> None:
        self._device = device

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
        of_torch = {device: _torch_state(device) for device in _torch_devices(self._device)}

        def restore() -> None:
            random.setstate(of_python)
            np.random.set_state(of_numpy)
            for device, state in of_torch.items():
                _set_torch_state(device, state)

        return restore


def seed_generators(seed: int, device: Any = "cpu") -> None:
    """Unlike `torch.manual_seed`, this leaves torch's other devices alone."""
    random.seed(seed)
    np.random.seed(seed)
    for each in _torch_devices(device):
        _set_torch_state(each, sys.modules["torch"].Generator(each).manual_seed(seed).get_state())


def _torch_devices(device: Any) -> set[Any]:
    """None unless torch is loaded, which takes seconds."""
    if "torch" not in sys.modules:
        return set()
    import torch  # This waits, if another thread is still loading it.

    return {torch.device("cpu"), torch.device(device)}


def _torch_state(device: Any) -> Any:
    torch = sys.modules["torch"]
    if device.type == "cpu":
        return torch.get_rng_state()
    return torch.get_device_module(device).get_rng_state(device)


def _set_torch_state(device: Any, state: Any) -> None:
    torch = sys.modules["torch"]
    if device.type == "cpu":
        torch.set_rng_state(state)
    else:
        torch.get_device_module(device).set_rng_state(state, device)
