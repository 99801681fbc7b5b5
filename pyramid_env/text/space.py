"""A space of texts that works in `AsyncVectorEnv`, where Gymnasium's own gives only zeros."""

from collections.abc import Sequence
from typing import Any, cast

import gymnasium as gym
from gymnasium.vector.utils import read_from_shared_memory


class TextSpace(gym.spaces.Text):
    """A `Text` of our own, so that reading it from shared memory can differ from Gymnasium's."""


class _SharedTexts(Sequence[str]):
    """`AsyncVectorEnv` reads its memory once, and copies that at each step: so it needs a view."""

    def __init__(self, space: TextSpace, memory: Any, n: int = 1) -> None:
        self._space, self._memory, self._count = space, memory, n

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self.__deepcopy__({})[index]

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        read = read_from_shared_memory.dispatch(gym.spaces.Text)
        return read(self._space, self._memory, self._count)


read_from_shared_memory.register(TextSpace, cast(Any, _SharedTexts))
