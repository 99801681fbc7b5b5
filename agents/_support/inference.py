"""Running a network so that a row's output does not depend on the batch or the worker."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from pyramid_env import select_rows
from pyramid_env._support.arrays import as_array

# Torch's last bits change with batch size and thread count, and symmetric networks often tie.
BLOCK_ROWS = 256
_UNPADDED_ROWS = 1024  # A call to the card network costs as much as 50 more rows.


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def in_blocks(
    function: Callable[[dict[str, NDArray[Any]]], NDArray[Any]],
    inputs: Mapping[str, NDArray[Any]],
    rows: NDArray[np.int64] | None = None,
    padded: bool = True,
) -> NDArray[Any]:
    """Apply a function to some rows, at least one, in blocks that are padded to one size."""
    rows = np.arange(len(next(iter(inputs.values())))) if rows is None else rows
    filled = np.pad(rows, (0, -len(rows) % BLOCK_ROWS), "edge") if padded else rows
    size = BLOCK_ROWS if padded else _UNPADDED_ROWS
    blocks = np.split(filled, range(size, len(filled), size))
    with torch.no_grad(), torch_threads(1), torch.autocast("cpu", enabled=False):
        outputs = [function(select_rows(inputs, block)) for block in blocks]
    return np.concatenate(outputs)[: len(rows)]


def infer(
    network: torch.nn.Module,
    inputs: Mapping[str, NDArray[Any]],
    rows: NDArray[np.int64] | None = None,
) -> NDArray[np.float32]:
    def outputs(block: dict[str, NDArray[Any]]) -> Any:
        return as_array(network(as_tensors(block, network)))

    return in_blocks(outputs, inputs, rows, not getattr(network, "same_in_any_batch", False))


def as_tensors(
    inputs: Mapping[str, NDArray[Any]], network: torch.nn.Module
) -> dict[str, torch.Tensor]:
    device = next(network.parameters()).device
    return {key: torch.from_numpy(values).to(device) for key, values in inputs.items()}
