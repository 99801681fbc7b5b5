"""The Gymnasium environment for one game."""

import functools
from collections.abc import Callable
from typing import Any, Never

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from .._support.jit import specialised
from ..actions import ACTIONS, DRAW, check_action
from ..engine.observe import observe_all
from ..engine.settings import SETTINGS
from ..engine.state import new_games
from ..engine.step import step_single
from ..game import Game
from ..notation.deck_lists import DealsOrDecks
from ..obs_types import Observations
from ..observation import OBSERVATION_BYTES, Block, new_block
from ..rules import Rules
from .options import ILLEGAL_REWARD, NoGameYetError, Options, check_deals
from .plain_spec import HasPlainSpec
from .rendering import RENDER_FPS, RENDER_MODES, check_render_mode, render_view
from .seeding import UNKNOWN_SEED, check_seed, seed_at_random, seed_from_generators
from .starts import START_OPTIONS, check_reset_options


class PyramidEnv(HasPlainSpec, gym.Env[Observations, int | np.integer]):
    """One game of Pyramid Solitaire: remove Kings, and pairs that total 13, to clear the pyramid.

    **Observation.** A `Dict` of `int8` vectors, which is what a player with perfect memory knows.
    Ranks run from 1 to 13, and 0 is no card. The nine *slots* are the exposed card of each of the
    seven lanes, the top of the waste, and the top of an open stock.

    - `action_mask` (46): 1 for each legal action.
    - `pyramid` (28): the rank at each position, row by row from the apex.
    - `coverage` (28): how many cards still overlap each position.
    - `playable` (9): the rank in each slot.
    - `waste_top`, `stock_count`, `redeals_left` (1 each): what their names say.
    - `waste`, `stock` (24 each): each pile from its top, as far as it has been seen.
    - `unseen` (13): for each rank, how many of its cards have never been face up.

    **Action.** `Discrete(46)`. 0 to 44 are the slot pairs `(i, j)` with `i <= j`, in order, and
    remove those two cards, or a King where `i == j`. Under `overlap`, a slot may also mean the card
    that the other slot's card alone covers. 45 draws, or turns the waste over.

    **Reward.** Each card that the win needs earns an equal share of 1, and the win earns 1 more.

    **End.** An episode terminates when the game is won or no move is legal. `gym.make` adds
    truncation at 500 steps, which only illegal actions can reach.

    **Info.** `action_mask`, `is_success`, `cards_cleared`, `illegal_action` and `deal`. The deal
    number gives the stock away, so keep it from agents.

    Args:
        rules: A `Rules` or a preset's name, or several joined by commas.
        reward: `"progress"` as above, or `"win"` for the 1 alone.
        on_illegal: `"ignore"` moves nothing, `"terminate"` loses the game, and `"raise"` raises
            `IllegalActionError`.
        illegal_reward: What an illegal action earns.
        skip_forced: After a legal action, forced moves (a King, or a sole legal move) play
            themselves within the same step. It needs `memory`.
        memory: If false, the observation has no `waste`, `stock` or `unseen`.
        deals: The deal numbers or `Deck`s that resets draw from; by default the training deals.
        obs_type: `"dict"`; `"flat"` for one vector with the dict's values, in the order of its
            sorted keys; or `"onehot"` for one vector in which each of those values is one-hot.
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`.
        **unknown: Any other keyword raises an error that is both a TypeError and a ValueError.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        rules: Rules | str = "standard",
        *,
        reward: str = "progress",
        on_illegal: str = "ignore",
        illegal_reward: float = ILLEGAL_REWARD,
        skip_forced: bool = False,
        memory: bool = True,
        deals: DealsOrDecks | None = None,
        obs_type: str = "dict",
        render_mode: str | None = None,
        **unknown: Never,
    ) -> None:
        self._options = Options(locals())
        self.rules = self._options.rules
        self.render_mode = check_render_mode(render_mode)
        self.observation_space = self._options.form.space()
        self.action_space = self._options.action_space()
        self._games = new_games(1, self.rules)
        self._deal: int | None = None
        seed_at_random(self._games)

    @property
    def game(self) -> Game:
        """A copy of the game, hidden cards included."""
        if self._deal is None:
            raise NoGameYetError("call reset() first")
        return Game._from_records(self._games, self.rules)

    @property
    def deals(self) -> DealsOrDecks:
        """The deal numbers or `Deck`s that resets draw from."""
        return self._options.deals[0]

    @deals.setter
    def deals(self, deals: DealsOrDecks | None) -> None:
        self._options.draw_from([check_deals(deals, self.rules)])

    def set_deals(self, deals: DealsOrDecks | None) -> None:
        """Choose the deals that later resets draw from. None is the training deals."""
        self._options.draw_from([check_deals(deals, self.rules)])

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator seeds the later deals with a draw from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        seed_from_generators(self._games, {0: generator})
        self._np_random, self._np_random_seed = generator, UNKNOWN_SEED

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Deal a game. `options` may pick a `deal` number, a `deck`'s text, or a `game` to copy."""
        seed = None if seed is None else check_seed(seed)
        options = check_reset_options(options, START_OPTIONS)
        seeds = {} if seed is None else {0: seed}
        self._options.reset(self._games, np.zeros(1, np.int64), seeds, options)
        super().reset(seed=seed)
        self._deal = int(self._games["deal"][0])
        return self._report(observe_all(self._games), False, int(self._games["cleared"][0]), False)

    def step(
        self, action: int | np.integer
    ) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        """Play an action. After the end, it changes nothing and earns 0."""
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < ACTIONS:
            action = check_action(action)
        if self._deal is None or self._options.raises_on_illegal:
            self._rehearse(action)
        block = np.empty(OBSERVATION_BYTES, np.int8)
        reward, terminated, won, cleared, illegal = _step_kernel()(
            self._games, action, self._options.settings, block
        )
        observation, info = self._report(block, won, cleared, illegal)
        return observation, reward, terminated, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, under the name that sb3-contrib looks for."""
        return self.game.observe()["action_mask"].astype(np.bool_)

    def render(self) -> Any:
        """The table as text or as an RGB array, by `render_mode`."""
        return render_view(self.game.view(), self.render_mode)

    def _rehearse(self, action: int) -> None:
        """Play on a copy, so that an illegal action raises before anything changes."""
        game = self.game
        if not game.over:
            game.play(action)

    def _report(
        self, block: Block, won: bool, cleared: int, illegal: bool
    ) -> tuple[Observations, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation = self._options.form.of_block(block)
        mask = observation["action_mask"] if type(observation) is dict else block[:ACTIONS]
        return observation, {
            "action_mask": mask,
            "is_success": won,
            "cards_cleared": cleared,
            "illegal_action": illegal,
            "deal": self._deal,
        }


@functools.cache
def _step_kernel() -> Callable[..., tuple[float, bool, bool, int, bool]]:
    """Made at the first step, so that importing compiles nothing."""
    return specialised(
        step_single, new_games(1, Rules()), DRAW, np.zeros(1, SETTINGS), new_block(1)
    )
