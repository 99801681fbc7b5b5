"""What a network that scores actions is, and the networks that read the observation itself."""

from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pyramid_env import ACTIONS, Rules, to_onehot
from pyramid_env.obs_types import vector_form
from pyramid_env.observation import FIELDS, FIELDS_WITHOUT_MEMORY, Observation, checked_fields

from ..card_network import graph as cards
from ..card_network.policy import CardPolicy, values_alone
from .own_policy import OwnPolicy

Inputs = dict[str, NDArray[Any]]
Tensors = Mapping[str, Tensor]


class ActionNetwork(nn.Module):
    """A score for each of the 46 actions, and in a last column the position's value."""

    def encode(self, observations: Observation) -> Inputs:
        """An input called `dead`, if there is one, lets training end lost games early."""
        raise NotImplementedError


class MlpActionNetwork(ActionNetwork):
    """The stock baseline: plain layers over the observation, each value one-hot."""

    def __init__(self, width: int, depth: int, memory: bool = True) -> None:
        super().__init__()
        self.memory = memory
        self.first = nn.Linear(vector_form("onehot", memory).row_bytes, width)
        hidden = (layer for _ in range(depth) for layer in (nn.Linear(width, width), nn.Tanh()))
        self.rest = nn.Sequential(nn.Tanh(), *hidden, nn.Linear(width, ACTIONS + 1))

    def encode(self, observations: Observation) -> Inputs:
        return checked_fields(observations, FIELDS if self.memory else FIELDS_WITHOUT_MEMORY)

    def forward(self, inputs: Mapping[str, Any]) -> Tensor:
        # Not in `encode`, whose arrays fill the replay buffer and would be several times as large.
        one_hot = torch.from_numpy(to_onehot(inputs)).to(self.first.weight)
        outputs: Tensor = self.rest(self.first(one_hot))
        return outputs


class CardNetwork(ActionNetwork):
    """A `CardPolicy`, in the form that the learners share."""

    same_in_any_batch = True

    def __init__(self, rules: Rules, width: int, depth: int, memory: bool = True) -> None:
        super().__init__()
        self.policy = CardPolicy(rules, width, depth, memory)

    def encode(self, observations: Observation) -> Inputs:
        keys = cards.KEYS if self.policy.memory else cards.KEYS_WITHOUT_MEMORY
        return checked_fields(observations, keys)

    def forward(self, inputs: Tensors) -> Tensor:
        return torch.column_stack(self.policy(inputs))


class CardValueNetwork(nn.Module):
    """A `CardPolicy`'s value alone: the log-odds of winning from a stop."""

    same_in_any_batch = True

    def __init__(self, rules: Rules, width: int, depth: int) -> None:
        super().__init__()
        self.policy = CardPolicy(rules, width, depth)

    def forward(self, inputs: Tensors) -> Tensor:
        return values_alone(self.policy, inputs)


class OwnNetwork(ActionNetwork):
    """A user's network, in the form that the learners share."""

    def __init__(self, policy: OwnPolicy) -> None:
        super().__init__()
        self.policy = policy

    def encode(self, observations: Observation) -> Inputs:
        return checked_fields(observations, self.policy.keys)

    def forward(self, inputs: Tensors) -> Tensor:
        return torch.column_stack(self.policy(inputs))
