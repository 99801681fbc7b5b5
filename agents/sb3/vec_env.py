"""The native Stable-Baselines3 `VecEnv`."""

import inspect
import time
from collections.abc import Sequence
from typing import Any, Never

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import DTypeLike, NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from pyramid_env import MAX_EPISODE_STEPS, PyramidVectorEnv, Rules
from pyramid_env._support.arrays import as_rows
from pyramid_env._support.errors import InputError
from pyramid_env.envs.options import ILLEGAL_REWARD, refuse_unknown
from pyramid_env.envs.seeding import seeds_of_batch
from pyramid_env.notation.deck_lists import DealsOrDecks
from pyramid_env.obs_types import Observations

Indices = int | Sequence[int] | Any | None
_OPTIONS = inspect.signature(PyramidVectorEnv).parameters.keys() - {"unknown"}

Infos = list[dict[str, Any]]


class PyramidVecEnv(VecEnv):
    """Many games of Pyramid Solitaire for Stable-Baselines3, stepped by one compiled call.

    **Observation.** `pyramid_env.PyramidEnv`'s array or dict of them, with a row for every game.

    **Action.** An integer from 0 to 45 for each game. `action_masks` gives the legal ones.

    **Reward.** One `float32` for each game. Each card that the win needs earns an equal share of
    1, and the win earns 1 more.

    **End.** A game is done when it is won, no move is legal, or `max_episode_steps` is reached. Its
    row is dealt anew in the same step, and its info has the `terminal_observation`.

    **Info.** To keep steps fast, a game's info is empty except when its episode ends or its action
    is illegal. It then has `cards_cleared`, `illegal_action` and `deal`, and at the end those that
    SB3 expects.

    `get_attr`, `set_attr` and `env_method` treat each chosen game as a `PyramidEnv`.

    The arguments mean what they do for `pyramid_env.PyramidVectorEnv`, but `copy` must stay true.
    `dtype` is that of the observations. SB3's buffers take it too, so `float32` keeps them from
    rounding what `VecNormalize` gives; `int8` takes a quarter of the memory.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        rules: Rules | str = "standard",
        reward: str = "progress",
        on_illegal: str = "ignore",
        illegal_reward: float = ILLEGAL_REWARD,
        skip_forced: bool = False,
        memory: bool = True,
        deals: DealsOrDecks | None = None,
        obs_type: str = "dict",
        max_episode_steps: int | None = MAX_EPISODE_STEPS,
        threads: int = 1,
        copy: bool = True,
        render_mode: str | None = None,
        dtype: DTypeLike = np.float32,
        **unknown: Never,
    ) -> None:
        options = {name: value for name, value in locals().items() if name in _OPTIONS}
        refuse_unknown(unknown)
        if not copy:
            raise InputError("copy=False would corrupt the observations that SB3 has stored")
        self.games = PyramidVectorEnv(**options, autoreset_mode=AutoresetMode.DISABLED)
        if dtype not in (np.float32, np.int8, "float32", "int8"):
            raise InputError(f"dtype must be float32 or int8, not {dtype!r}")
        self._dtype = np.dtype(dtype)
        space = self.games.single_observation_space = self.games._options.form.space(self._dtype)
        super().__init__(num_envs, space, self.games.single_action_space)
        self.metadata = self.games.metadata
        self._actions: NDArray[Any] = np.zeros(num_envs, np.int64)
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, np.int64)
        self._started_at = time.monotonic()

    def seed(self, seed: int | Sequence[int | None] | None = None) -> Sequence[int | None]:
        """Seed the next reset, as `pyramid_env.PyramidVectorEnv.reset` takes a seed or a list."""
        self._seeds = seeds_of_batch(super().seed()[0] if seed is None else seed, self.num_envs)
        return self._seeds

    def reset(self) -> Observations:
        starts = zip(self._seeds, self._options, strict=True)
        observations = self.games._reset_rows(dict(enumerate(starts)))
        self._begin_episodes(np.arange(self.num_envs))
        self._reset_seeds()
        self._reset_options()
        return self._cast(observations)

    def restart(self, rows: NDArray[np.bool_]) -> Observations:
        """Give up some games and deal new ones. Returns the observations of all."""
        observations, _ = self.games.reset(options={"reset_mask": rows})
        self._begin_episodes(np.flatnonzero(rows))
        return self._cast(observations)

    def set_deals(self, deals: DealsOrDecks | None) -> None:
        """Choose the deals that later games draw from. None is the training deals."""
        self.games.set_deals(deals)

    def _cast(self, observations: Observations) -> Observations:
        if isinstance(observations, dict):
            return {key: np.asarray(values, self._dtype) for key, values in observations.items()}
        return np.asarray(observations, self._dtype)

    def _begin_episodes(self, rows: NDArray[np.int64]) -> None:
        self._returns[rows] = self._lengths[rows] = 0
        for row, info in zip(rows.tolist(), self.games._reset_infos(rows), strict=True):
            self.reset_infos[row] = info

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observations, NDArray[np.float32], NDArray[np.bool_], Infos]:
        observations, outcomes, finished, last_observations = self.games.step_and_deal(
            self._actions
        )
        self._returns += outcomes.reward
        self._lengths += 1
        done = outcomes.terminated | outcomes.truncated
        infos: Infos = [{} for _ in range(self.num_envs)]
        for row in (done | outcomes.illegal_action).nonzero()[0].tolist():
            infos[row] = {
                "cards_cleared": outcomes.cards_cleared.item(row),
                "illegal_action": outcomes.illegal_action.item(row),
                "deal": outcomes.deal.item(row),
            }
        if len(finished):
            seconds = round(time.monotonic() - self._started_at, 6)
            for row, last in zip(finished.tolist(), last_observations, strict=True):
                episode = {"r": self._returns.item(row), "l": self._lengths.item(row), "t": seconds}
                infos[row] |= {
                    "is_success": outcomes.is_success.item(row),
                    "terminal_observation": self._cast(last),
                    "TimeLimit.truncated": not outcomes.terminated.item(row),
                    "episode": episode,
                }
            self._begin_episodes(finished)
        return self._cast(observations), outcomes.reward.astype(np.float32), done, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions of every game, with shape `(num_envs, 46)`."""
        return self.games.action_masks()

    def env_method(
        self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any
    ) -> Any:
        if method_name == "action_masks" and indices is None:  # MaskablePPO asks at every step.
            return self.action_masks(*args, **kwargs)
        rows = self._chosen(indices)
        results = self.games._call(rows, method_name, *args, **kwargs)
        if method_name == "reset":
            self._begin_episodes(np.array(rows, np.int64))
            return [(self._cast(observation), info) for observation, info in results]
        return results

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return self.games._each_get_wrapper_attr(self._chosen(indices), attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self.games._each_set_wrapper_attr(self._chosen(indices), attr_name, value)
        if attr_name == "render_mode":  # SB3 keeps a copy of its own.
            self.render_mode = value

    def _chosen(self, indices: Indices) -> list[int]:
        chosen = [indices] if isinstance(indices, np.integer) else self._get_indices(indices)
        rows: list[int] = as_rows(list(chosen), self.num_envs).tolist()
        return rows

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: Indices = None
    ) -> list[bool]:
        # It reports episodes as Monitor does, which is what SB3 asks this to find out.
        return [wrapper_class is Monitor] * len(self._chosen(indices))

    def get_images(self) -> Sequence[Any]:
        return self.games.render() or [None] * self.num_envs

    def close(self) -> None:
        self.games.close()
