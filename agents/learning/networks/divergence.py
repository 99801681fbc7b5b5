"""Noticing that a run has diverged, before its numbers reach a library or a checkpoint."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import torch

from .action_networks import CardNetwork, OwnNetwork


class DivergedError(ArithmeticError):
    pass


def check_finite(tensors: Iterable[torch.Tensor]) -> None:
    if not all(values.isfinite().all() for values in tensors):
        raise DivergedError("the network's numbers are no longer finite")


@contextlib.contextmanager
def outputs_checked(network: torch.nn.Module) -> Iterator[None]:
    """Outputs can overflow while every weight is still finite."""

    def check(module: Any, inputs: Any, outputs: Any) -> None:
        check_finite(outputs if isinstance(outputs, tuple) else [outputs])

    # The taught learner calls the inner module.
    module = network.policy if isinstance(network, CardNetwork | OwnNetwork) else network
    with module.register_forward_hook(check):
        yield
