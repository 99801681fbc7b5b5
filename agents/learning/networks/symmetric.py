"""The networks over the hand-made features."""

import numpy as np
import torch
from torch import Tensor, nn

from pyramid_env import DRAW, Rules
from pyramid_env.actions import FIRST_SLOT, SECOND_SLOT
from pyramid_env.cards import KING, PAIR_TOTAL, PAIRS
from pyramid_env.observation import Observation, checked_fields

from ..encoder import RankEncoder
from ..inputs.facts import PAIR_OF_RANK, RANK_INPUTS, SIDE_OF_RANK, features_of
from .action_networks import ActionNetwork, Inputs, Tensors


class ValueNetwork(nn.Module):
    """The log-odds of winning from an afterstate."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.encoder = RankEncoder(width, depth)
        self.output = nn.Linear(width, 1)

    def forward(self, inputs: Tensors) -> Tensor:
        log_odds: Tensor = self.output(self.encoder(inputs["ranks"], inputs["board"]).summary)
        return log_odds[:, 0]


class SymmetricActionNetwork(ActionNetwork):
    """Scores a removal from its own cards, their ranks' vectors and the summary."""

    def __init__(self, rules: Rules, width: int, depth: int) -> None:
        super().__init__()
        self.rules = rules
        self.encoder = RankEncoder(width, depth)
        self.card = nn.Linear(RANK_INPUTS, width)
        self.removal = nn.Linear(3 * width + 1, width)
        self.removal_score = nn.Linear(width, 1)
        self.draw_and_value = nn.Linear(width, 2)
        for output in (self.removal_score, self.draw_and_value):
            nn.init.zeros_(output.weight)
            nn.init.zeros_(output.bias)

    def encode(self, observations: Observation) -> Inputs:
        features = features_of(observations, self.rules, with_slots=True)
        kept = checked_fields(observations, ("action_mask", "playable"))
        return kept | features._asdict() | {"dead": features.dead[:, None]}

    def forward(self, inputs: Tensors) -> Tensor:
        encoding = self.encoder(inputs["ranks"], inputs["board"])
        rows, actions = inputs["action_mask"][:, :DRAW].nonzero(as_tuple=True)
        count = len(rows)
        # A matrix product's last bits depend on its size, so it is padded to whole blocks.
        rows, actions = (nn.functional.pad(index, (0, -count % 64)) for index in (rows, actions))
        slots = torch.as_tensor(np.stack([FIRST_SLOT, SECOND_SLOT]), device=rows.device)[:, actions]
        second = inputs["playable"][rows, slots[1]].long()  # The first may be covered.
        ranks = torch.stack([PAIR_TOTAL - second, second])
        pair = rows * PAIRS + torch.as_tensor(PAIR_OF_RANK, device=rows.device)[ranks]
        is_high = torch.as_tensor(SIDE_OF_RANK, device=rows.device)[ranks, None].bool()
        is_pair = (second != KING)[:, None]  # A King has no rank vector.

        own_rank = torch.where(is_high, _rows(encoding.high, pair), _rows(encoding.low, pair))
        both = (self.card(inputs["slots"][rows, slots].float()) + own_rank * is_pair).relu_()
        parts = [
            both.sum(dim=0),
            _rows(encoding.pairs, pair[0]) * is_pair,
            _rows(encoding.summary, rows),
            inputs["strands"][rows, actions, None].float(),
        ]
        scores = self.removal_score(self.removal(torch.cat(parts, dim=1)).relu_())[:count, 0]
        removals = scores.new_zeros(len(encoding.summary), DRAW)
        removals = removals.index_put((rows[:count], actions[:count]), scores)
        return torch.cat([removals, self.draw_and_value(encoding.summary)], dim=1)


def _rows(vectors: Tensor, indices: Tensor) -> Tensor:
    """Vectors by their index over all leading axes. `index_select` has the fastest gradient."""
    width = vectors.shape[-1]
    return vectors.reshape(-1, width).index_select(0, indices.flatten()).view(*indices.shape, width)
