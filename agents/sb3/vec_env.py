"""The native Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any, Never

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from pyramid_env import MAX_EPISODE_STEPS, PyramidVectorEnv, Rules, select_rows
from pyramid_env.deals import Deals
from pyramid_env.observation import Observation

Indices = int | Sequence[int] | Any | None
Infos = list[dict[str, Any]]


class PyramidVecEnv(VecEnv):
    """Many games of Pyramid Solitaire for Stable-Baselines3, stepped by one compiled call.

    **Observation.** `pyramid_env.PyramidEnv`'s dict of `int8` arrays, with a row for every game.

    **Action.** An integer from 0 to 45 for each game. `action_masks` gives the legal ones.

    **Reward.** One `float32` for each game. Each card that the win needs earns an equal share of
    1, and the win earns 1 more.

    **End.** A game is done when it is won, no move is legal, or `max_episode_steps` is reached. Its
    row is dealt anew in the same step, and its info has the `terminal_observation`.

    **Info.** To keep steps fast, a game's info is empty except when its episode ends or its action
    is illegal. It then has the environment's keys, and at the end those that SB3 expects.

    The arguments mean what they do for `pyramid_env.PyramidVectorEnv`, but `copy` must stay true.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        rules: Rules | str = "standard",
        reward: str = "progress",
        on_illegal: str = "ignore",
        illegal_reward: float = -0.01,
        skip_forced: bool = False,
        memory: bool = True,
        deals: Deals | None = None,
        max_episode_steps: int | None = MAX_EPISODE_STEPS,
        threads: int = 1,
        copy: bool = True,
        render_mode: str | None = None,
        **unknown: Never,
    ) -> None:
        if not copy:
            raise ValueError("copy=False would corrupt the observations that SB3 has stored")
        self.games = PyramidVectorEnv(
            num_envs,
            rules=rules,
            reward=reward,
            on_illegal=on_illegal,
            illegal_reward=illegal_reward,
            skip_forced=skip_forced,
            memory=memory,
            deals=deals,
            autoreset_mode=AutoresetMode.DISABLED,
            max_episode_steps=max_episode_steps,
            threads=threads,
            copy=copy,
            render_mode=render_mode,
            **unknown,
        )
        super().__init__(
            num_envs, self.games.single_observation_space, self.games.single_action_space
        )
        self.metadata = self.games.metadata
        self._actions: NDArray[Any] = np.zeros(num_envs, np.int64)
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, np.int64)
        self._started_at = time.monotonic()

    def reset(self) -> Observation:
        observations = self._restart(np.ones(self.num_envs, np.bool_), seed=self._seeds)
        for row, options in enumerate(self._options):
            if options:
                observations = self._restart(np.arange(self.num_envs) == row, **options)
        self._reset_seeds()
        self._reset_options()
        return observations

    def restart(self, rows: NDArray[np.bool_]) -> Observation:
        """Give up some games and deal new ones. Returns the observations of all."""
        return self._restart(rows)

    def _restart(self, rows: NDArray[np.bool_], seed: Any = None, **options: Any) -> Observation:
        self._returns[rows] = self._lengths[rows] = 0
        return self.games.reset(seed=seed, options={**options, "reset_mask": rows})[0]

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observation, NDArray[np.float32], NDArray[np.bool_], Infos]:
        observations, rewards, terminated, truncated, info = self.games.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        done = terminated | truncated
        infos: Infos = [{} for _ in range(self.num_envs)]
        noted = np.flatnonzero(done | info["illegal_action"])
        for key in ("cards_cleared", "illegal_action", "deal"):
            for row, value in zip(noted.tolist(), info[key][noted].tolist(), strict=True):
                infos[row][key] = value
        seconds = round(time.monotonic() - self._started_at, 6)
        for row in np.flatnonzero(done).tolist():
            infos[row] |= {
                "is_success": bool(info["is_success"][row]),
                "terminal_observation": select_rows(observations, row),
                "TimeLimit.truncated": not terminated[row],
                "episode": {
                    "r": float(self._returns[row]),
                    "l": int(self._lengths[row]),
                    "t": seconds,
                },
            }
        if done.any():
            observations = self.restart(done)
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions of every game, with shape `(num_envs, 46)`."""
        return self.games.action_masks()

    def env_method(
        self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any
    ) -> Any:
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"a native batch has no method {method_name!r} for each game")
        results = getattr(self.games, method_name)(*args, **kwargs)
        return results if indices is None else [results[row] for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return [getattr(self.games, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        if indices is not None:
            raise ValueError("the games of a native batch share their attributes")
        setattr(self.games, attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: Indices = None
    ) -> list[bool]:
        # It reports episodes as Monitor does, which is what SB3 asks this to find out.
        return [wrapper_class is Monitor] * len(list(self._get_indices(indices)))

    def get_images(self) -> Sequence[Any]:
        return self.games.render() or [None] * self.num_envs

    def close(self) -> None:
        self.games.close()
