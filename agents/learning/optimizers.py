"""The optimisers: torch's Adam, and SOAP for the card network's small matrices."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from .config import Config
from .divergence import check_finite

_MOMENTUM, _MEMORY = 0.9, 0.98  # How slowly the mean gradient and the second moments change.
_WEIGHT_DECAY = 0.02
_STEPS_BETWEEN_AXES = 20
_TINY = 1e-8


class Soap(torch.optim.Optimizer):
    """SOAP (Vyas and others, 2024): Adam along the principal axes of each matrix's gradients.

    The axes cost little to find when matrices are small and samples are dear, and a network then
    needs far fewer samples. A parameter with three dimensions is a stack of matrices.
    """

    def __init__(self, params: Iterable[Tensor], lr: float = 5e-3) -> None:
        super().__init__(params, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Update every parameter that has a gradient."""
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    if weights.ndim > 1:
                        weights.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                    weights.sub_(self._direction(weights, weights.grad), alpha=group["lr"])

    def _direction(self, weights: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weights]
        if not state:
            state.update({k: weights.new_zeros(v) for k, v in state_shapes(self, weights).items()})
        step = int(state["step"].add_(1))
        mean = state["exp_avg"].lerp_(gradient, 1 - _MOMENTUM) / (1 - _MOMENTUM**step)
        if weights.ndim < 2:
            return _scaled(mean, gradient, state["exp_avg_sq"], step)
        left = _axes(state, "left", gradient @ gradient.mT, step)
        right = _axes(state, "right", gradient.mT @ gradient, step)
        turned = left.mT @ mean @ right, left.mT @ gradient @ right
        return left @ _scaled(*turned, state["exp_avg_sq"], step) @ right.mT


def _scaled(mean: Tensor, gradient: Tensor, squares: Tensor, step: int) -> Tensor:
    """Adam's step: the mean gradient over its usual size."""
    squares.lerp_(gradient.square(), 1 - _MEMORY)
    scaled: Tensor = mean / ((squares / (1 - _MEMORY**step)).sqrt() + _TINY)
    return scaled


def _axes(state: dict[str, Tensor], side: str, moment: Tensor, step: int) -> Tensor:
    state[side].lerp_(moment, 1 - _MEMORY)
    if step < _STEPS_BETWEEN_AXES or step % _STEPS_BETWEEN_AXES == 0:
        check_finite([state[side]])
        # In single precision, the search for them can fail where many channels are unused.
        state[f"{side}_axes"].copy_(torch.linalg.eigh(state[side].cpu().double()).eigenvectors)
    return state[f"{side}_axes"]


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
