"""What PPO and DQN share: their games, and how a Stable-Baselines3 model is driven."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper

from pyramid_env import DRAW, select_rows

from ..._support.generators import seed_generators
from ...sb3.vec_env import PyramidVecEnv
from ..config import ActionConfig
from ..networks import ActionNetwork, Inputs
from ..optimizers import make_optimizer
from .learner import OnScreening, OnUpdate, env_options, games_seed


class EncodedGames(VecEnvWrapper):
    """Hands the model its network's inputs, so each is worked out once, and ends dead games."""

    venv: PyramidVecEnv

    def __init__(self, games: PyramidVecEnv, network: ActionNetwork, power: float = 1) -> None:
        self.network, self.progress_weight, self.draw_cost = network, 0.0, 0.0
        self._power = power
        boxes: dict[str, spaces.Space[Any]] = {
            key: spaces.Box(0, np.iinfo(np.int8).max, values.shape[1:], np.int8)
            for key, values in self._encode(games.reset()).items()
        }
        super().__init__(games, spaces.Dict(boxes))

    def reset(self) -> Inputs:
        self._cleared = np.zeros(self.num_envs)
        return self._encode(self.venv.reset())

    def step_async(self, actions: NDArray[Any]) -> None:
        puts_off = (actions == DRAW) & self.venv.action_masks()[:, :DRAW].any(axis=1)
        self._costs = (self.draw_cost * puts_off).astype(np.float32)
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, done, infos = self.venv.step_wait()
        won = np.zeros_like(rewards)
        for row in np.flatnonzero(done).tolist():
            won[row] = infos[row]["is_success"]
            del infos[row]["terminal_observation"]  # Nothing is truncated, so none is needed.
        inputs = self._encode(observations)
        dead = inputs["dead"][:, 0] > 0 if "dead" in inputs else np.zeros_like(done)
        if dead.any():
            for key, values in self._encode(select_rows(self.venv.restart(dead), dead)).items():
                inputs[key][dead] = values
        progress = self._progress(rewards - won, done | dead)
        return inputs, won + self.progress_weight * progress - self._costs, done | dead, infos

    def _progress(self, card_rewards: NDArray[Any], ended: NDArray[np.bool_]) -> NDArray[Any]:
        """The rise in a power of each game's rewards for cards so far."""
        before, after = self._cleared, self._cleared + card_rewards
        self._cleared = np.where(ended, 0, after)
        rise: NDArray[Any] = after**self._power - before**self._power
        return rise.astype(np.float32)

    def _encode(self, observations: Inputs) -> Inputs:
        return {
            key: values.view(np.int8) for key, values in self.network.encode(observations).items()
        }


class SB3Learner(BaseCallback):
    """A subclass builds the model, and this reports to the training loop between its updates."""

    def __init__(
        self, config: ActionConfig, network: ActionNetwork, on_screening: OnScreening | None = None
    ) -> None:
        super().__init__()
        games = PyramidVecEnv(config.envs, dtype=np.int8, **env_options(config, on_screening))
        self.config, self.games = config, EncodedGames(games, network, config.progress_power)
        self.network, self._reported = network, 0
        self.model = self.make_model()
        self.model.set_logger(Logger(None, []))
        self.optimizer = self.model.policy.optimizer = make_optimizer(network, config)

    def make_model(self) -> BaseAlgorithm:
        raise NotImplementedError

    def learn(self, steps_done: int, on_update: OnUpdate) -> None:
        model: Any = self.model
        seed = games_seed(self.config, steps_done)
        seed_generators(seed % 2**31, self.config.device)
        self.games.venv.seed(range(seed, seed + self.config.envs))
        model.num_timesteps = self._reported = steps_done
        self._on_update = on_update
        model.learn(
            self.config.steps - steps_done, self, log_interval=None, reset_num_timesteps=False
        )

    def rate(self, _: float) -> float:
        """The rate for the rollout in hand. SB3's own measure of progress would make the last 0."""
        return self.config.rate(self._reported)

    def _on_rollout_start(self) -> None:
        self.games.progress_weight = self.config.progress_weight(self.model.num_timesteps)
        self._report()

    def _on_training_end(self) -> None:
        self._report()

    def _on_step(self) -> bool:
        return True

    def _report(self) -> None:
        if self.model.num_timesteps > self._reported:
            self._reported = self.model.num_timesteps
            self._on_update(self._reported, dict(self.logger.name_to_value))
