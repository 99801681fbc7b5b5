"""TD(lambda) on afterstates. It always plays its best move: the deals supply the variety."""

from typing import NamedTuple

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from scipy.special import expit

from pyramid_env import PyramidVectorEnv, select_rows
from pyramid_env.observation import join_rows

from ..._support.inference import as_tensors
from ..config import ValueConfig
from ..networks import Inputs, ValueNetwork
from ..networks.players import CERTAIN, ValueAgent
from ..optimizers import make_optimizer
from .learner import OnScreening, OnUpdate, env_options, games_seed


class Step(NamedTuple):
    """The afterstate that each game chose."""

    inputs: Inputs
    learnable: NDArray[np.bool_]  # Its outcome was not already known.
    value: NDArray[np.float64]  # The network's estimate, or the outcome if that was known.
    ended: NDArray[np.bool_]
    outcome: NDArray[np.float64]  # Where it ended.


class ValueLearner:
    def __init__(
        self, config: ValueConfig, network: ValueNetwork, on_screening: OnScreening | None = None
    ) -> None:
        self.config, self.network = config, network
        self.optimizer = make_optimizer(network, config)
        self.agent = ValueAgent(network, config.rules)
        self.games = PyramidVectorEnv(
            config.envs, autoreset_mode=AutoresetMode.DISABLED, **env_options(config, on_screening)
        )

    def learn(self, steps_done: int, on_update: OnUpdate) -> None:
        config, seed = self.config, games_seed(self.config, steps_done)
        self.observations, _ = self.games.reset(seed=range(seed, seed + config.envs))
        rng = np.random.default_rng(seed)
        # A target needs the step after it, so each rollout's last step opens the next rollout.
        steps = [self._step(steps_done)]
        while steps_done < config.steps:
            steps = steps[-1:] + [self._step(steps_done) for _ in range(config.rollout_steps)]
            self.optimizer.param_groups[0]["lr"] = config.rate(steps_done)
            loss = self._fit(steps[:-1], lambda_returns(steps, config.td_lambda), rng)
            steps_done += config.rollout_steps * config.envs
            on_update(steps_done, {"train/loss": loss})

    def _step(self, steps_done: int) -> Step:
        after, inputs, log_odds, undecided = self.agent.appraise(self.observations)
        best = after.best_entries(log_odds)
        self.observations, _, terminated, _, info = self.games.step(after.actions[best])
        ended = terminated | (log_odds[best] == -CERTAIN)
        if ended.any():
            self.observations, _ = self.games.reset(options={"reset_mask": ended})
        weight = self.config.progress_weight(steps_done)
        progress = info["cards_cleared"] / self.config.rules.cards_to_clear
        outcome = (1 - weight) * info["is_success"] + weight * progress
        value = np.where(undecided[best], expit(log_odds[best]), outcome)
        return Step(select_rows(inputs, best), undecided[best], value, ended, outcome)

    def _fit(
        self, steps: list[Step], targets: NDArray[np.float32], rng: np.random.Generator
    ) -> float:
        samples = join_rows([step.inputs for step in steps]) | {"target": targets.ravel()}
        rows = rng.permutation(np.flatnonzero([step.learnable for step in steps]))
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
    """A target for each game at every step but the last."""
    targets = np.empty((len(steps) - 1, len(steps[0].value)), np.float32)
    later = steps[-1].value
    for index in reversed(range(len(targets))):
        blend = (1 - td_lambda) * steps[index + 1].value + td_lambda * later
        targets[index] = later = np.where(steps[index].ended, steps[index].outcome, blend)
    return targets
