"""The native Gymnasium vector environment: one kernel call steps every game."""

from collections.abc import Sequence
from typing import Any, Never

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .._support.checks import check_choice, check_flag, check_integer
from ..actions import ACTIONS, as_actions
from ..deals import Deals
from ..engine.observe import observe_all, observe_rows
from ..engine.state import copy_rows, new_games
from ..engine.step import NO_ROW, OUTCOME_DTYPES, Outcomes, first_refused_row, step_rows
from ..game import Game
from ..observation import Block, Observation, select_rows, unpack
from ..rules import Rules
from .options import Options, check_reset_options, new_scratch_deck, seed_at_random
from .outputs import OutputPool
from .registration import MAX_EPISODE_STEPS
from .rendering import RENDER_FPS, RENDER_MODES, check_render_mode, render_view
from .threads import run_over_rows

Info = dict[str, Any]
_NO_STEP_LIMIT = np.iinfo(np.int32).max
_AUTORESET_MODES = {
    spelling: mode
    for mode in AutoresetMode
    for spelling in (mode.name.lower().replace("_", "-"), mode.value)
}


class PyramidVectorEnv(VectorEnv[Observation, Any, Any]):
    """Many games of Pyramid Solitaire, stepped by one compiled call.

    **Observation.** `PyramidEnv`'s dict of `int8` arrays, each with a row for every game.

    **Action.** An integer from 0 to 45 for each game. All are checked before any game moves.

    **Reward.** One for each game. Each card that the win needs earns an equal share of 1, and the
    win earns 1 more.

    **End.** A game terminates when it is won or no move is legal, and is truncated at
    `max_episode_steps`. `autoreset_mode` says when its row is dealt anew.

    The arguments that are not listed here mean what they do for `PyramidEnv`.

    Args:
        num_envs: How many games.
        autoreset_mode: `"next-step"`, where a finished row ignores its next action; `"same-step"`;
            `"disabled"`; or Gymnasium's `AutoresetMode` for one of them.
        max_episode_steps: Where episodes are truncated; None or -1 for never.
        threads: How many threads share a large batch. The results do not depend on it.
        copy: If false, each step may overwrite the arrays that the last one returned.
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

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
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = MAX_EPISODE_STEPS,
        threads: int = 1,
        copy: bool = True,
        render_mode: str | None = None,
        **unknown: Never,
    ) -> None:
        self.num_envs = check_integer("num_envs", num_envs, 1)
        self.autoreset_mode = _as_autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.threads = check_integer("threads", threads, 1)
        self.copy = check_flag("copy", copy)
        self.render_mode = check_render_mode(render_mode)
        if max_episode_steps in (None, -1):
            max_episode_steps = _NO_STEP_LIMIT

        self._options = Options(
            rules, reward, on_illegal, illegal_reward, skip_forced, memory, deals, **unknown
        )
        settings = self._options.settings
        settings["max_steps"] = check_integer(
            "max_episode_steps", max_episode_steps, 1, _NO_STEP_LIMIT
        )
        settings["restart_finished"] = self.autoreset_mode == AutoresetMode.NEXT_STEP
        self.rules = self._options.rules
        self.single_observation_space = self._options.observation_space()
        self.single_action_space = gym.spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._games = new_games(self.num_envs, self.rules)
        self._started = False
        self._outputs = OutputPool(self.num_envs, overwrite=not self.copy)
        seed_at_random(self._games)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, Info]:
        """Deal new games. One seed `s` gives row `i` the seed `s + i`.

        `options` may hold a `deal` or a `deck`, for all rows or for each, and a `reset_mask`.
        """
        options = check_reset_options(options, ("deal", "deck", "reset_mask"))
        chosen = self._rows_to_reset(options.get("reset_mask"))
        seeds = self._seed_for_each_row(seed)
        self._options.reset(self._games, np.flatnonzero(chosen), seeds, options)
        super().reset(seed=None if seeds[0] is None else int(seeds[0]))
        self._started = True
        observations = unpack(observe_all(self._games), self._options.fields)
        outcomes = Outcomes._make(np.zeros(self.num_envs, dtype) for dtype in OUTCOME_DTYPES)
        self._describe_new_games(outcomes, chosen)
        self._show_human()
        return observations, _info(observations, outcomes, chosen)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]:
        """Play one action in every game."""
        checked = self._check_actions(actions)
        block, outcomes = self._outputs.take()
        games, settings, deals = self._games, self._options.settings, self._options.listed_deals

        def step_range(start: int, stop: int) -> None:
            scratch = new_scratch_deck()
            step_rows(games, checked, settings, deals, scratch, block, outcomes, start, stop)

        run_over_rows(step_range, self.num_envs, self.threads)
        observations = unpack(block, self._options.fields)
        info = _info(observations, outcomes)
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            info |= self._restart_finished(block, observations, outcomes)
        self._show_human()
        return observations, outcomes.reward, outcomes.terminated, outcomes.truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions of every game, with shape `(num_envs, 46)`."""
        self._require_reset()
        legal = self._games["legal"].copy().view(np.uint8).reshape(self.num_envs, -1)
        return np.unpackbits(legal, axis=1, count=ACTIONS, bitorder="little").view(np.bool_)

    def game(self, row: int) -> Game:
        """A copy of one game, hidden cards included."""
        self._require_reset()
        row = check_integer("a row", row, 0, self.num_envs - 1)
        return Game._from_records(copy_rows(self._games, slice(row, row + 1)), self.rules)

    def render(self) -> tuple[Any, ...] | None:
        """Each game as text or as an RGB array, by `render_mode`."""
        if self.render_mode is None:
            return None
        rows = range(self.num_envs)
        return tuple(render_view(self.game(row).view(), self.render_mode) for row in rows)

    def _show_human(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _require_reset(self) -> None:
        if not self._started:
            raise gym.error.ResetNeeded("call reset() first, for every game")

    def _check_actions(self, actions: ArrayLike) -> NDArray[np.int64]:
        self._require_reset()
        checked = as_actions(actions, self.num_envs)
        row = first_refused_row(self._games, checked, self._options.settings)
        if row != NO_ROW:
            try:
                self.game(row).play(int(checked[row]))
            except ValueError as error:
                raise type(error)(f"row {row}: {error}") from None
        return checked

    def _rows_to_reset(self, mask: object) -> NDArray[np.bool_]:
        if mask is None:
            return np.ones(self.num_envs, np.bool_)
        chosen = np.asarray(mask)
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if not chosen.all():
            self._require_reset()
        return chosen

    def _seed_for_each_row(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Sequence | np.ndarray):
            first = check_integer("a seed", seed, 0)
            return range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(f"give one seed, or one for each of {self.num_envs} games")
        return [None if each is None else check_integer("a seed", each, 0) for each in seed]

    def _describe_new_games(self, outcomes: Outcomes, rows: NDArray[np.bool_]) -> None:
        outcomes.is_success[rows] = outcomes.illegal_action[rows] = False
        outcomes.cards_cleared[rows] = 0
        outcomes.deal[rows] = self._games["deal"][rows]

    def _restart_finished(
        self, block: Block, observations: Observation, outcomes: Outcomes
    ) -> Info:
        """Deal anew where a game has just ended, and return what it ended with."""
        finished = outcomes.terminated | outcomes.truncated
        rows = np.flatnonzero(finished)
        if not len(rows):
            return {}
        last = select_rows(observations, rows)
        final_obs = np.full(self.num_envs, None, object)
        final_obs[rows] = [
            dict(zip(last, row, strict=True)) for row in zip(*last.values(), strict=True)
        ]
        final_info = _info(observations, outcomes, finished)
        self._options.start_next_deals(self._games, rows)
        observe_rows(self._games, block)
        self._describe_new_games(outcomes, finished)
        return {
            "final_obs": final_obs,
            "_final_obs": finished,
            "final_info": final_info,
            "_final_info": finished.copy(),
        }


def _as_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return _AUTORESET_MODES[check_choice("autoreset_mode", mode, _AUTORESET_MODES)]


def _info(
    observations: Observation, outcomes: Outcomes, rows: NDArray[np.bool_] | None = None
) -> Info:
    """Gymnasium's batched info. Given `rows`, it is a copy that is 0 in all others."""
    info: Info = {
        "action_mask": observations["action_mask"],
        "is_success": outcomes.is_success,
        "cards_cleared": outcomes.cards_cleared,
        "illegal_action": outcomes.illegal_action,
        "deal": outcomes.deal,
    }
    present = np.empty((len(info), len(outcomes.deal)), np.bool_)
    present[:] = True if rows is None else rows
    if rows is not None:
        for key, values in info.items():
            info[key] = np.zeros_like(values)
            info[key][rows] = values[rows]
    return info | {f"_{key}": mask for key, mask in zip(info, present, strict=True)}
