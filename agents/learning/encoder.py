"""The rank-symmetric encoder.

The six pairs of ranks are interchangeable, as are the two ranks within a pair. Every layer here
is shared between them, so the 46,080 ways to relabel a game all give the same summary.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from pyramid_env.cards import PAIRS

from .inputs.facts import BOARD_INPUTS, RANK_INPUTS


class Encoding(NamedTuple):
    """Vectors of the encoder's width. The first three have one for each pair: `(n, 6, width)`."""

    low: Tensor
    high: Tensor
    pairs: Tensor
    summary: Tensor


class RankEncoder(nn.Module):
    """From `features_of(...)` to a vector for each rank, one for each pair, and a summary."""

    def __init__(self, width: int, depth: int = 1) -> None:
        super().__init__()
        self.board = nn.Linear(BOARD_INPUTS, 2 * width)
        # A rank sees its own inputs and its partner's. Their sum and difference say the same,
        # and can be worked out once for both.
        self.shared = nn.Linear(RANK_INPUTS, width, bias=False)
        self.contrast = nn.Linear(RANK_INPUTS, width, bias=False)
        self.pair_layers = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(depth))
        self.mean_layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.summary = nn.Linear(width, width)

    def forward(self, ranks: Tensor, board: Tensor) -> Encoding:
        low, high = ranks.to(torch.int8).unbind(1)
        for_ranks, for_summary = self.board(board.float()).chunk(2, dim=1)
        shared = self.shared((low + high).float()) + for_ranks[:, None]
        contrast = self.contrast((low - high).float())
        low, high = (shared + contrast).relu_(), (shared - contrast).relu_()
        pairs = low + high
        for pair_layer, mean_layer in zip(self.pair_layers, self.mean_layers, strict=True):
            context = mean_layer(pairs.sum(dim=1) / PAIRS)
            pairs = pairs + (pair_layer(pairs) + context[:, None]).relu_()
        summary = (self.summary(pairs.sum(dim=1) / PAIRS) + for_summary).relu_()
        return Encoding(low, high, pairs, summary)
