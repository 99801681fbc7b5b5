"""The native Gymnasium vector environment: one kernel call steps every game."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Never

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .._support.arrays import as_array
from .._support.checks import check_choice, check_flag, check_integer
from ..actions import ACTIONS, as_actions
from ..deals import Deals
from ..engine.state import copy_rows, new_games
from ..engine.step import (
    NO_ROW,
    OUTCOME_DTYPES,
    Outcomes,
    first_refused_row,
    step_rows,
    step_rows_to_vectors,
)
from ..game import Game
from ..obs_types import Observations, VectorForm
from ..observation import Block, new_block
from ..rules import Rules
from .each_game import EachGame
from .options import (
    UNKNOWN_SEED,
    Options,
    check_deals,
    check_seed,
    new_scratch_deck,
    seed_at_random,
)
from .outputs import OutputPool
from .registration import MAX_EPISODE_STEPS
from .rendering import RENDER_FPS, RENDER_MODES, check_render_mode
from .specs import HasPortableSpec
from .starts import START_OPTIONS, check_reset_options
from .threads import run_over_rows

Info = dict[str, Any]
_NO_STEP_LIMIT = np.iinfo(np.int32).max
_AUTORESET_MODES = {
    spelling: mode
    for mode in AutoresetMode
    for spelling in (mode.name.lower().replace("_", "-"), mode.value)
}


class DealtStep(NamedTuple):
    """A step after which the finished games have been dealt anew."""

    observations: Observations
    outcomes: Outcomes
    """For a finished row, these are still the last game's."""
    finished_rows: NDArray[np.int64]
    last_observations: Sequence[Observations]
    """What each finished game ended with."""


class PyramidVectorEnv(HasPortableSpec, VectorEnv[Observations, Any, Any]):
    """Many games of Pyramid Solitaire, stepped by one compiled call.

    **Observation.** `PyramidEnv`'s `int8` array or dict of them, with a row for every game.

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
        obs_type: str = "dict",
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
            rules,
            reward,
            on_illegal,
            illegal_reward,
            skip_forced,
            memory,
            deals,
            obs_type,
            **unknown,
        )
        settings = self._options.settings
        settings["max_steps"] = check_integer(
            "max_episode_steps", max_episode_steps, 1, _NO_STEP_LIMIT
        )
        settings["restart_finished"] = self.autoreset_mode == AutoresetMode.NEXT_STEP
        self.rules = self._options.rules
        self.single_observation_space = self._options.form.space()
        self.single_action_space = gym.spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._games = new_games(self.num_envs, self.rules)
        self._started = False
        self._outputs = OutputPool(self.num_envs, not self.copy, self._options.form.row_bytes)
        seed_at_random(self._games)

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator seeds each row's later deals with a draw from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        EachGame(self).set("np_random", [generator] * self.num_envs)
        self._np_random, self._np_random_seed = generator, UNKNOWN_SEED

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observations, Info]:
        """Deal new games. One seed `s` gives row `i` the seed `s + i`.

        `options` may hold a `reset_mask`, and a `deal`, a `deck` or a `game`, for all rows or for
        each. The games may be a `GameBatch`, or a list in which None draws a deal as usual.
        """
        options = check_reset_options(options, (*START_OPTIONS, "reset_mask"))
        chosen = self._rows_to_reset(options.get("reset_mask"))
        rows = np.flatnonzero(chosen)
        seeds = self._seeds_by_row(seed, rows)
        self._options.reset(self._games, rows, seeds, options)
        self._remember(seeds)
        self._started = True
        form = self._options.form
        block = np.empty(self.num_envs * form.row_bytes, np.int8)
        form.observe(self._games, np.arange(self.num_envs), block)
        observations = form.unpack(block)
        outcomes = Outcomes._make(np.zeros(self.num_envs, dtype) for dtype in OUTCOME_DTYPES)
        self._describe_new_games(outcomes, rows)
        self._show_human()
        return observations, _info(form.masks(observations), outcomes, chosen)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observations, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]:
        """Play one action in every game."""
        form = self._options.form
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            step = self.step_and_deal(actions)
            observations, outcomes = step.observations, step.outcomes
            info = _info(form.masks(observations), outcomes) | self._final_info(step)
            self._describe_new_games(outcomes, step.finished_rows)
        else:
            block, outcomes = self._step_games(actions)
            observations = form.unpack(block)
            info = _info(form.masks(observations), outcomes)
            self._show_human()
        return observations, outcomes.reward, outcomes.terminated, outcomes.truncated, info

    def step_and_deal(self, actions: ArrayLike) -> DealtStep:
        """A same-step `step` without Gymnasium's info, for adapters to other libraries."""
        form = self._options.form
        block, outcomes = self._step_games(actions)
        observations, last = form.unpack(block), []
        rows = np.flatnonzero(outcomes.terminated | outcomes.truncated)
        if len(rows):
            last = [*form.split(observations, rows)]
            self._options.start_next_deals(self._games, rows)
            form.observe(self._games, rows, block)
        self._show_human()
        return DealtStep(observations, outcomes, rows, last)

    def set_deals(self, deals: Deals | None) -> None:
        """Choose the deals that later games draw from. None is the training deals."""
        self._options.draw_from([check_deals(deals)])

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each game, what a `PyramidEnv`'s method returns, or what its attribute holds."""
        return tuple(EachGame(self).call(name, *args, **kwargs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """`call` with no arguments, as in Gymnasium's own vector environments."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of every game. A list or a tuple holds one value for each."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(
                f"a list must have a value for each of {self.num_envs} games, not {len(values)}"
            )
        EachGame(self).set(name, values)

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions of every game, with shape `(num_envs, 46)`."""
        return self._masks(slice(None))

    def game(self, row: int) -> Game:
        """A copy of one game, hidden cards included."""
        self._require_reset()
        row = check_integer("a row", row, 0, self.num_envs - 1)
        return Game._from_records(copy_rows(self._games, slice(row, row + 1)), self.rules)

    def render(self) -> tuple[Any, ...] | None:
        """Each game as text or as an RGB array, by `render_mode`."""
        return None if self.render_mode is None else self.call("render")

    @functools.cached_property
    def _own_attributes(self) -> dict[str, dict[int, Any]]:
        """What single games have been given, by name and then by row."""
        return {"np_random": {}, "np_random_seed": {}}

    def _masks(self, rows: NDArray[np.int64] | slice) -> NDArray[np.bool_]:
        self._require_reset()
        legal = self._games["legal"][rows].copy()[:, None].view(np.uint8)
        return np.unpackbits(legal, axis=1, count=ACTIONS, bitorder="little").view(np.bool_)

    def _step_games(self, actions: ArrayLike) -> tuple[Block, Outcomes]:
        checked = self._check_actions(actions)
        block, outcomes = self._outputs.take()
        form = self._options.form
        games, settings, deals = self._games, self._options.settings, self._options.listed_deals

        def step_range(start: int, stop: int) -> None:
            arguments = games, checked, settings, deals, new_scratch_deck(), block, outcomes
            if isinstance(form, VectorForm):
                step_rows_to_vectors(form.layout, new_block(1), *arguments, start, stop)
            else:
                step_rows(*arguments, start, stop)

        run_over_rows(step_range, self.num_envs, self.threads)
        return block, outcomes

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
        chosen = as_array(mask)
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if not chosen.all():
            self._require_reset()
        return chosen

    def _seeds_by_row(
        self, seed: int | Sequence[int | None] | None, rows: NDArray[np.int64]
    ) -> dict[int, int]:
        if seed is None:
            return {}
        if not isinstance(seed, Sequence | np.ndarray) or getattr(seed, "ndim", 1) == 0:
            first = check_seed(seed)
            return {row: first + row for row in rows.tolist()}
        if len(seed) != self.num_envs:
            raise ValueError(f"give one seed, or one for each of {self.num_envs} games")
        seeds = {row: check_seed(each) for row, each in enumerate(seed) if each is not None}
        return {row: seeds[row] for row in rows.tolist() if row in seeds}

    def _remember(self, seeds: dict[int, int]) -> None:
        """Keep `np_random` and `np_random_seed` true, for the batch and for each game."""
        super().reset(seed=seeds.get(0))
        self._own_attributes["np_random"].update(dict.fromkeys(seeds))
        self._own_attributes["np_random_seed"].update(seeds)

    def _describe_new_games(self, outcomes: Outcomes, rows: NDArray[np.int64]) -> None:
        if len(rows):
            outcomes.is_success[rows] = outcomes.illegal_action[rows] = False
            outcomes.cards_cleared[rows] = self._games["cleared"][rows]
            outcomes.deal[rows] = self._games["deal"][rows]

    def _final_info(self, step: DealtStep) -> Info:
        """What the finished games ended with, under Gymnasium's names."""
        if not len(step.finished_rows):
            return {}
        finished = step.outcomes.terminated | step.outcomes.truncated
        final_obs = np.full(self.num_envs, None, object)
        final_obs[step.finished_rows] = np.fromiter(step.last_observations, object)
        masks = np.zeros((self.num_envs, ACTIONS), np.int8)
        masks[step.finished_rows] = [*map(self._options.form.masks, step.last_observations)]
        return {
            "final_obs": final_obs,
            "_final_obs": finished,
            "final_info": _info(masks, step.outcomes, finished),
            "_final_info": finished.copy(),
        }


def _as_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return _AUTORESET_MODES[check_choice("autoreset_mode", mode, _AUTORESET_MODES)]


def _info(
    masks: NDArray[np.int8], outcomes: Outcomes, rows: NDArray[np.bool_] | None = None
) -> Info:
    """Gymnasium's batched info. Given `rows`, it is a copy that is 0 in all others."""
    info: Info = {
        "action_mask": masks,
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
