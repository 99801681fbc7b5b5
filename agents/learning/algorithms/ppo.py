"""MaskablePPO over one of our networks."""

import torch
from sb3_contrib import MaskablePPO

from ..config import PPOConfig
from ..sb3_policy import NetworkPolicy
from .sb3_learner import SB3Learner


class PPOLearner(SB3Learner):
    config: PPOConfig
    model: MaskablePPO

    def make_model(self) -> MaskablePPO:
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
            policy_kwargs={"network": self.network},
        )

    def _on_rollout_start(self) -> None:
        super()._on_rollout_start()
        if self.config.entropy_fades:
            share = self.config.share_left(self.model.num_timesteps)
            self.model.ent_coef = share * self.config.entropy_weight
