"""A wrapper with text in and out."""

import string
from typing import Any, SupportsFloat

import gymnasium as gym

from .._support.errors import InputError
from ..actions import IllegalActionError
from ..text.space import TextSpace
from ..text.turn import Turn
from .options import NoGameYetError
from .single import PyramidEnv

_SPACE_LENGTH = 4096  # Room for any observation. Longer answers are read too.


class TextPlay(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Observations are `to_text`'s, and actions are answers, read as `TextAgent` reads them.

    An answer that names no legal move is an illegal action, so the environment's `on_illegal` and
    `illegal_reward` apply. The next observation gives the reason, as does `info["refusal"]`.
    `info` has the `deal` only once the episode has ended, since that number gives the stock away.

    Args:
        env: One of this package's single environments, with dict observations.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        inner = getattr(env, "unwrapped", None)
        if not (
            isinstance(inner, PyramidEnv) and isinstance(env.observation_space, gym.spaces.Dict)
        ):
            raise InputError('TextPlay wraps a single Pyramid environment with obs_type="dict"')
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.rules = inner.rules
        self.observation_space = TextSpace(_SPACE_LENGTH, charset=string.printable)
        self.action_space = gym.spaces.Text(_SPACE_LENGTH, min_length=0, charset=string.printable)
        self._turn: Turn | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Deal a game, as the environment does."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._turn = Turn(observation, self.rules)
        return self._turn.text(), _told(info, None, ended=False)

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        """Play the move that an answer names."""
        if self._turn is None:
            raise NoGameYetError("call reset() first")
        number, refusal, _ = self._turn.read(action)
        try:
            observation, reward, terminated, truncated, info = self.env.step(number)
        except IllegalActionError:
            raise IllegalActionError(f"the answer names no legal move: {refusal}") from None
        self._turn = Turn(observation, self.rules)
        info = _told(info, refusal, ended=terminated or truncated)
        return self._turn.text(refusal), reward, terminated, truncated, info


def _told(info: dict[str, Any], refusal: str | None, ended: bool) -> dict[str, Any]:
    told = {key: value for key, value in info.items() if ended or key != "deal"}
    return told | {"refusal": refusal or ""}
