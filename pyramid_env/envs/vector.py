"""The native Gymnasium vector environment: one kernel call steps every game."""

from collections.abc import Sequence
from typing import Any, Never

import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .._support.arrays import as_array
from .._support.checks import check_choice, check_flag, check_integer
from .._support.errors import InputError
from ..actions import as_actions
from ..engine.dealing import new_scratch_deck
from ..engine.playing import NO_ROW
from ..engine.state import new_games
from ..engine.step import StepResults, first_refused_row, step_rows
from ..notation.deck_lists import DealsOrDecks
from ..obs_types import Observations
from ..observation import new_block
from ..rules import Rules
from .each_game import EachGame
from .options import ILLEGAL_REWARD, Options, check_deals
from .plain_spec import HasPlainSpec
from .registration import MAX_EPISODE_STEPS
from .rendering import RENDER_FPS, RENDER_MODES, check_render_mode
from .seeding import UNKNOWN_SEED, seed_at_random, seeds_of_batch
from .starts import START_OPTIONS, check_reset_options
from .step_arrays import Info, OutputPool, Outputs
from .threads import run_over_rows

_NO_STEP_LIMIT = np.iinfo(np.int32).max
_AUTORESET_MODES = {
    spelling: mode
    for mode in AutoresetMode
    for spelling in (mode.name.lower().replace("_", "-"), mode.value)
}


class PyramidVectorEnv(HasPlainSpec, EachGame):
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
        illegal_reward: float = ILLEGAL_REWARD,
        skip_forced: bool = False,
        memory: bool = True,
        deals: DealsOrDecks | None = None,
        obs_type: str = "dict",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = MAX_EPISODE_STEPS,
        threads: int = 1,
        copy: bool = True,
        render_mode: str | None = None,
        **unknown: Never,
    ) -> None:
        self._options = Options(locals())
        super().__init__(num_envs)
        self.autoreset_mode = _as_autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.threads = check_integer("threads", threads, 1)
        self.copy = check_flag("copy", copy)
        self.render_mode = check_render_mode(render_mode)
        if max_episode_steps in (None, -1):
            max_episode_steps = _NO_STEP_LIMIT

        settings = self._options.settings
        settings["max_steps"] = check_integer(
            "max_episode_steps", max_episode_steps, 1, _NO_STEP_LIMIT
        )
        settings["restart_finished"] = self.autoreset_mode == AutoresetMode.NEXT_STEP
        self.rules = self._options.rules
        self.single_observation_space = self._options.form.space()
        self.single_action_space = self._options.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._games = new_games(self.num_envs, self.rules)
        self._outputs = OutputPool(self.num_envs, not self.copy)
        seed_at_random(self._games)

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator seeds each row's later deals with a draw from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self.set_attr("np_random", generator)
        self._np_random, self._np_random_seed = generator, UNKNOWN_SEED

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observations, Info]:
        """Deal new games. One seed gives each row a stream of its own; a list seeds each row.

        `options` may hold a `reset_mask`, and a `deal`, a `deck` or a `game`, for all rows or for
        each. The games may be a `GameBatch`, or a list in which None draws a deal as usual.
        """
        options = check_reset_options(options, (*START_OPTIONS, "reset_mask"))
        rows = np.flatnonzero(self._rows_to_reset(options.get("reset_mask")))
        given = seeds_of_batch(seed, self.num_envs)
        seeds = {row: own for row in rows.tolist() if (own := given[row]) is not None}
        self._options.reset(self._games, rows, seeds, options)
        super().reset(seed=seeds.get(0))
        self._remember_seeds(seeds)
        self._started = True
        outputs = Outputs(self.num_envs, self._options.form)
        self._options.form.observe(self._games, np.arange(self.num_envs), outputs.block)
        self._describe_new_games(outputs.outcomes, rows)
        self._show_human()
        info = outputs.info() if len(rows) == self.num_envs else outputs.info_of(rows)
        return outputs.observations(), info

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observations, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]:
        """Play one action in every game."""
        outputs = self._step_games(actions)
        info, outcomes = outputs.info(), outputs.outcomes
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            info |= self._restart_finished(outputs)
        self._show_human()
        flags = outcomes.terminated.view(), outcomes.truncated.view()
        return outputs.observations(), outcomes.reward.view(), *flags, info

    def step_and_deal(
        self, actions: ArrayLike
    ) -> tuple[Observations, StepResults, NDArray[np.int64], Sequence[Observations]]:
        """A same-step `step` without Gymnasium's info, for adapters to other libraries.

        Returns the observations, the step's results, the finished rows, and what they ended with.
        """
        outputs = self._step_games(actions)
        rows = _finished_rows(outputs.outcomes)
        last = self._deal_anew(rows, outputs) if len(rows) else []
        self._show_human()
        outcomes = StepResults._make(map(np.ndarray.view, outputs.outcomes))
        return outputs.observations(), outcomes, rows, last

    def set_deals(self, deals: DealsOrDecks | None) -> None:
        """Choose the deals that later games draw from. None is the training deals."""
        self._options.draw_from([check_deals(deals, self.rules)])

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions of every game, with shape `(num_envs, 46)`."""
        return self._masks(slice(None))

    def render(self) -> tuple[Any, ...] | None:
        """Each game as text or as an RGB array, by `render_mode`."""
        return None if self.render_mode is None else self.call("render")

    def _step_games(self, actions: ArrayLike) -> Outputs:
        checked, form = self._check_actions(actions), self._options.form
        outputs = self._outputs.take(form)
        options = self._options
        inputs = self._games, checked, options.settings, options.listed_deals, options.listed_decks

        def step_range(start: int, stop: int) -> None:
            writing = form.record, new_block(1), outputs.block, outputs.outcomes
            step_rows(*inputs, new_scratch_deck(), *writing, start, stop)

        run_over_rows(step_range, self.num_envs, self.threads)
        return outputs

    def _deal_anew(self, rows: NDArray[np.int64], outputs: Outputs) -> Sequence[Observations]:
        """Start new games in these rows. Returns what each old one ended with."""
        form = self._options.form
        last_observations = form.observe_each(self._games, rows)
        self._options.start_next_deals(self._games, rows)
        form.observe(self._games, rows, outputs.block)
        return last_observations

    def _show_human(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _check_actions(self, actions: ArrayLike) -> NDArray[np.int64]:
        self._require_reset()
        checked = as_actions(actions, self.num_envs)
        row = first_refused_row(self._games, checked, self._options.settings)
        if row != NO_ROW:
            try:
                self.game(row).play(int(checked[row]))
            except InputError as error:
                raise type(error)(f"row {row}: {error}") from None
        return checked

    def _rows_to_reset(self, mask: object) -> NDArray[np.bool_]:
        if mask is None:
            return np.ones(self.num_envs, np.bool_)
        chosen = as_array(mask)
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if not chosen.all():
            self._require_reset()
        return chosen

    def _describe_new_games(self, outcomes: StepResults, rows: NDArray[np.int64]) -> None:
        if len(rows):
            outcomes.is_success[rows] = outcomes.illegal_action[rows] = False
            outcomes.cards_cleared[rows] = self._games["cleared"][rows]
            outcomes.deal[rows] = self._games["deal"][rows]

    def _restart_finished(self, outputs: Outputs) -> Info:
        """Returns what the finished games ended with, under Gymnasium's names."""
        rows = _finished_rows(outputs.outcomes)
        if not len(rows):
            return {}
        final_info, final_obs = outputs.info_of(rows), np.empty(self.num_envs, object)
        final_obs[rows] = np.fromiter(self._deal_anew(rows, outputs), object)
        self._describe_new_games(outputs.outcomes, rows)
        return {
            "final_obs": final_obs,
            "_final_obs": final_info["_deal"].copy(),
            "final_info": final_info,
            "_final_info": final_info["_deal"].copy(),
        }


def _finished_rows(outcomes: StepResults) -> NDArray[np.int64]:
    return (outcomes.terminated | outcomes.truncated).nonzero()[0]


def _as_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return _AUTORESET_MODES[check_choice("autoreset_mode", mode, _AUTORESET_MODES)]
