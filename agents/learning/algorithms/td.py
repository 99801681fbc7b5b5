"""TD(lambda) on the positions that a player chooses."""

from typing import NamedTuple

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from pyramid_env import PyramidVectorEnv, select_rows
from pyramid_env.observation import join_rows

from ..._support.inference import as_tensors
from ..config import ValueConfig
from ..networks import Inputs, Network
from ..optimizers import make_optimizer
from .learner import OnScreening, OnUpdate, env_options, games_seed

_SHARE_GIVEN_UP = 0.5  # At each step. Some games go on, so that a value that is too low is mended.


class Step(NamedTuple):
    """The position that each game chose."""

    inputs: Inputs
    learnable: NDArray[np.bool_]  # The network is to be trained on it.
    value: NDArray[np.float64]  # The network's estimate, or the outcome if that was known.
    ended: NDArray[np.bool_]
    outcome: NDArray[np.float64]  # Where it ended.

    def cut_off(self, games: NDArray[np.bool_]) -> "Step":
        """These games end here, and are worth what the network says."""
        outcome = np.where(games, self.value, self.outcome)
        return Step(self.inputs, self.learnable & ~games, self.value, self.ended | games, outcome)


class TDLearner:
    """A subclass plays, and this fits the network to the returns."""

    warm_up_steps = 1  # The rate rises over this many.

    def __init__(
        self, config: ValueConfig, network: Network, on_screening: OnScreening | None = None
    ) -> None:
        self.config, self.network = config, network
        self.optimizer = make_optimizer(network, config)
        self.games = PyramidVectorEnv(
            config.envs, autoreset_mode=AutoresetMode.DISABLED, **env_options(config, on_screening)
        )

    def learn(self, steps_done: int, on_update: OnUpdate) -> None:
        config, seed = self.config, games_seed(self.config, steps_done)
        self.observations, _ = self.games.reset(seed=range(seed, seed + config.envs))
        self.rng = np.random.default_rng(seed)
        rollout = config.rollout_steps * config.envs
        # A target needs the step after it, so each rollout's last step opens the next rollout.
        steps = [self._step(steps_done)]
        while steps_done < config.steps:
            steps = steps[-1:] + [self._step(steps_done) for _ in range(config.rollout_steps)]
            warmth = min(1, (steps_done + rollout) / self.warm_up_steps)
            self.optimizer.param_groups[0]["lr"] = warmth * config.rate(steps_done)
            loss = self._fit(steps[:-1], lambda_returns(steps, config.td_lambda))
            steps_done += rollout
            on_update(steps_done, {"train/loss": loss})

    def play(self, steps_done: int) -> Step:
        """Make one decision in each game."""
        raise NotImplementedError

    def _step(self, steps_done: int) -> Step:
        step = self.play(steps_done)
        if self.config.give_up:
            by_lot = self.rng.random(len(step.value)) < _SHARE_GIVEN_UP
            step = step.cut_off(by_lot & (step.value < self.config.give_up) & ~step.ended)
        if step.ended.any():
            self.observations, _ = self.games.reset(options={"reset_mask": step.ended})
        return step

    def _fit(self, steps: list[Step], targets: NDArray[np.float32]) -> float:
        samples = join_rows([step.inputs for step in steps]) | {"target": targets.ravel()}
        rows = self.rng.permutation(np.flatnonzero([step.learnable for step in steps]))
        if not len(rows):
            return 0.0
        losses = []
        for batch in np.array_split(rows, -(-len(rows) // self.config.batch_size)):
            tensors = as_tensors(select_rows(samples, batch), self.network)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                self.network(tensors), tensors["target"]
            )
            self.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            self.optimizer.step()
            losses.append(loss.item())
        return float(np.mean(losses))


def lambda_returns(steps: list[Step], td_lambda: float) -> NDArray[np.float32]:
    """A target for each game at every step but the last. It looks past unlearnable steps."""
    targets = np.empty((len(steps) - 1, len(steps[0].value)), np.float32)
    later = steps[-1].value
    for index in reversed(range(len(targets))):
        weight = np.where(steps[index + 1].learnable, td_lambda, 1)
        blend = (1 - weight) * steps[index + 1].value + weight * later
        targets[index] = later = np.where(steps[index].ended, steps[index].outcome, blend)
    return targets
