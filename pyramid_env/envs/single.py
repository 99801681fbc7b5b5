"""The Gymnasium environment for one game."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from .._support.checks import check_integer
from ..actions import ACTIONS, check_action
from ..engine.observe import observe_all
from ..engine.state import new_games
from ..engine.step import step_single
from ..game import Game
from ..observation import OBSERVATION_BYTES, Block, Observation
from .options import Options, check_reset_options, seed_at_random
from .rendering import RENDER_FPS, RENDER_MODES, check_render_mode, render_view


class PyramidEnv(gym.Env[Observation, int | np.integer]):
    """Pyramid Solitaire. docs/environment.md describes the arguments, which `Options` checks."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self, rules: Any = "standard", *, render_mode: str | None = None, **options: Any
    ) -> None:
        self._options = Options(rules, **options)
        self.rules = self._options.rules
        self.render_mode = check_render_mode(render_mode)
        self.observation_space = self._options.observation_space()
        self.action_space = gym.spaces.Discrete(ACTIONS)
        self._slices = [
            (key, slice(start, start + length))
            for key, (start, length, _) in self._options.fields.items()
        ]
        self._games = new_games(1, self.rules)
        self._deal: int | None = None
        seed_at_random(self._games)

    @property
    def game(self) -> Game:
        """A copy of the game, hidden cards included."""
        if self._deal is None:
            raise gym.error.ResetNeeded("call reset() first")
        return Game._from_records(self._games, self.rules)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        seed = None if seed is None else check_integer("a seed", seed, 0)
        options = check_reset_options(options, ("deal", "deck"))
        self._options.reset(self._games, np.zeros(1, np.int64), [seed], options)
        super().reset(seed=seed)
        self._deal = int(self._games["deal"][0])
        return self._report(observe_all(self._games), False, 0, False)

    def step(
        self, action: int | np.integer
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < ACTIONS:
            action = check_action(action)
        if self._deal is None or self._options.raises_on_illegal:
            self._rehearse(action)
        block = np.empty(OBSERVATION_BYTES, np.int8)
        reward, terminated, won, cleared, illegal = step_single(
            self._games, action, self._options.settings, block
        )
        observation, info = self._report(block, won, cleared, illegal)
        return observation, reward, terminated, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, under the name that sb3-contrib looks for."""
        return self.game.observe()["action_mask"].astype(np.bool_)

    def render(self) -> Any:
        return render_view(self.game.view(), self.render_mode)

    def _rehearse(self, action: int) -> None:
        """Play on a copy, so that an illegal action raises before anything changes."""
        game = self.game
        if not game.over:
            game.play(action)

    def _report(
        self, block: Block, won: bool, cleared: int, illegal: bool
    ) -> tuple[Observation, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation = {key: block[where] for key, where in self._slices}
        return observation, {
            "action_mask": observation["action_mask"],
            "is_success": won,
            "cards_cleared": cleared,
            "illegal_action": illegal,
            "deal": self._deal,
        }
