"""The optimisers: torch's Adam, and SOAP for the card network's small matrices."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from pyramid_env._support.errors import InputError

from .config import Config
from .networks.divergence import check_finite

_BETAS = 0.9, 0.98
_MATRIX_DECAY = 0.02
_STEPS_BETWEEN_AXES = 20
_TINY = 1e-8


class Soap(torch.optim.Optimizer):
    """SOAP (Vyas and others, 2024): Adam along the principal axes of each matrix's gradients.

    The axes cost little to find when matrices are small and samples are dear, and a network then
    needs far fewer samples. A parameter with three dimensions is a stack of matrices.

    Args:
        params: Parameters, or groups of them with their own values of the other arguments.
        lr: The learning rate.
        betas: How slowly the mean gradient and the second moments change.
        weight_decay: As in AdamW. By default it is 0.02 for matrices and 0 for the rest.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 5e-3,
        *,
        betas: tuple[float, float] = _BETAS,
        weight_decay: float | None = None,
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": betas, "weight_decay": weight_decay})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for group in (self.defaults, *self.param_groups):  # Version 0.1 stored only `lr`.
            group.setdefault("betas", _BETAS)
            group.setdefault("weight_decay", None)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Add parameters, perhaps with their own `lr`, `betas` or `weight_decay`."""
        group = self.defaults | param_group
        for name, value in (("lr", group["lr"]), ("weight_decay", group["weight_decay"] or 0)):
            if not 0 <= value < math.inf:
                raise InputError(f"{name} must be a finite number of 0 or more, not {value!r}")
        if len(betas := group["betas"]) != 2 or not all(0 <= beta < 1 for beta in betas):
            raise InputError(f"betas must be two numbers from 0 to below 1, not {betas!r}")
        super().add_param_group(param_group)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update every parameter that has a gradient. Returns the loss from `closure`, if given."""
        with torch.enable_grad():
            loss = None if closure is None else closure()
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    self._update(weights, group)
        return loss

    def _update(self, weights: Tensor, group: dict[str, Any]) -> None:
        rate, decay = float(group["lr"]), group["weight_decay"]
        if decay is None:
            decay = _MATRIX_DECAY if weights.ndim > 1 else 0
        if decay:
            weights.mul_(1 - rate * decay)
        weights.sub_(self._direction(weights, *group["betas"]), alpha=rate)

    def _direction(self, weights: Any, momentum: float, memory: float) -> Tensor:
        state, gradient = self.state[weights], weights.grad
        if not state:
            state.update({k: weights.new_zeros(v) for k, v in state_shapes(self, weights).items()})
            state["step"] = state["step"].float()  # bfloat16 cannot count past 256.
        step = int(state["step"].add_(1))
        mean = state["exp_avg"].lerp_(gradient, 1 - momentum) / (1 - momentum**step)
        if weights.ndim < 2:
            return _scaled(mean, gradient, state["exp_avg_sq"], step, memory)
        left = _axes(state, "left", gradient @ gradient.mT, step, memory)
        right = _axes(state, "right", gradient.mT @ gradient, step, memory)
        turned = left.mT @ mean @ right, left.mT @ gradient @ right
        return left @ _scaled(*turned, state["exp_avg_sq"], step, memory) @ right.mT


def _scaled(mean: Tensor, gradient: Tensor, squares: Tensor, step: int, memory: float) -> Tensor:
    """Adam's step: the mean gradient over its usual size."""
    squares.lerp_(gradient.square(), 1 - memory)
    scaled: Tensor = mean / ((squares / (1 - memory**step)).sqrt() + _TINY)
    return scaled


def _axes(state: dict[str, Tensor], side: str, moment: Tensor, step: int, memory: float) -> Tensor:
    state[side].lerp_(moment, 1 - memory)
    if step < _STEPS_BETWEEN_AXES or step % _STEPS_BETWEEN_AXES == 0:
        check_finite([state[side]])
        state[f"{side}_axes"].copy_(_eigenvectors(state[side].cpu().double()))
    return state[f"{side}_axes"]


def _eigenvectors(moments: Tensor) -> Tensor:
    """Unused channels give many eigenvalues of 0, on which LAPACK may not converge.

    Adding a multiple of the identity moves them away from 0, and leaves the vectors as they are.
    """
    shift = moments.amax(dim=(-2, -1), keepdim=True) * torch.eye(moments.shape[-1])
    vectors: Tensor = torch.linalg.eigh(moments + shift).eigenvectors
    return vectors


def make_optimizer(network: torch.nn.Module, config: Config) -> torch.optim.Optimizer:
    if config.optimizer == "soap":
        return Soap(network.parameters(), config.learning_rate)
    return torch.optim.Adam(network.parameters(), config.learning_rate, fused=True)


def state_shapes(optimizer: torch.optim.Optimizer, weights: Tensor) -> dict[str, Any]:
    """What an optimiser keeps for one parameter."""
    shapes = {"step": (), "exp_avg": weights.shape, "exp_avg_sq": weights.shape}
    if isinstance(optimizer, Soap) and weights.ndim > 1:
        *stack, rows, columns = weights.shape
        for side, size in (("left", rows), ("right", columns)):
            shapes[side] = shapes[f"{side}_axes"] = (*stack, size, size)
    return shapes
