"""MaskablePPO over one of our networks."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from pyramid_env import ACTIONS

from ..config import PPOConfig
from ..networks import ActionNetwork, Tensors
from .sb3_learner import SB3Learner


class _WholeNetwork(BaseFeaturesExtractor):
    def __init__(self, observation_space: spaces.Space[Any], network: ActionNetwork) -> None:
        super().__init__(observation_space, ACTIONS + 1)
        self.network = network

    def forward(self, inputs: Tensors) -> Any:
        return self.network(inputs)


class _Columns(nn.Module):
    def __init__(self, columns: slice) -> None:
        super().__init__()
        self.columns = columns

    def forward(self, outputs: Tensor) -> Tensor:
        return outputs[:, self.columns]


class NetworkPolicy(MaskableActorCriticPolicy):
    """A policy with no layers of its own: the network's outputs are its logits and value."""

    def _build(self, lr_schedule: Any) -> None:
        self._build_mlp_extractor()
        self.action_net = _Columns(slice(ACTIONS))
        self.value_net = _Columns(slice(ACTIONS, None))  # type: ignore[assignment]

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        return self.features_extractor(obs)  # The base class would make floats of it all.


class PPOLearner(SB3Learner):
    config: PPOConfig

    def make_model(self, steps_done: int) -> MaskablePPO:
        config = self.config
        return MaskablePPO(
            NetworkPolicy,
            self.games,
            learning_rate=self.rate,
            n_steps=config.rollout_steps,
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            ent_coef=config.entropy_weight,
            vf_coef=config.value_weight,
            max_grad_norm=config.max_grad_norm,
            device=torch.device(config.device),
            policy_kwargs={
                "net_arch": [],
                "features_extractor_class": _WholeNetwork,
                "features_extractor_kwargs": {"network": self.network},
            },
        )
