"""Reaching the games of a native batch one by one, as if each were a `PyramidEnv`."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray

from .._support.checks import check_integer
from .._support.errors import InputError
from .._support.records import Records
from ..actions import ACTIONS
from ..game import Game
from ..notation.deck_lists import DealsOrDecks
from ..obs_types import Observations
from ..rules import Rules
from .options import NoGameYetError, Options, check_deals
from .rendering import check_render_mode, render_view
from .seeding import UNKNOWN_SEED, seed_from_generators
from .single import PyramidEnv
from .starts import game_for_row

_SHARED = ("metadata", "render_mode", "spec", "threads")


class EachGame(VectorEnv[Observations, Any, Any]):
    """The part of the vector environment that deals with single games.

    `_each_x(rows, ...)` is `PyramidEnv.x(...)` for those rows, with an answer for each.
    """

    rules: Rules
    _games: Records
    _options: Options
    _started = False

    def __init__(self, num_envs: int) -> None:
        self.num_envs = check_integer("num_envs", num_envs, 1)
        self._seeds = [UNKNOWN_SEED] * self.num_envs
        self._generators: dict[int, np.random.Generator] = {}
        self._own_attributes: dict[str, dict[int, Any]] = {}  # Users' own, by name and then by row.

    def game(self, row: int) -> Game:
        """A copy of one game, hidden cards included."""
        self._require_reset()
        row = check_integer("a row", row, 0, self.num_envs - 1)
        return Game._from_records(self._games[row : row + 1], self.rules)

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each game, what a `PyramidEnv`'s method returns, or what its attribute holds."""
        return tuple(self._call(range(self.num_envs), name, *args, **kwargs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """`call` with no arguments, as in Gymnasium's own vector environments."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of every game. A list or a tuple holds one value for each."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(
                f"a list must have a value for each of {self.num_envs} games, not {len(values)}"
            )
        self._set(name, dict(enumerate(values)))

    def _call(self, rows: Sequence[int], name: str, /, *args: Any, **kwargs: Any) -> list[Any]:
        if method := getattr(self, f"_each_{name}", None):
            return list(method(rows, *args, **kwargs))
        values = self._each_get_wrapper_attr(rows, name)
        return [value(*args, **kwargs) if callable(value) else value for value in values]

    def _each_get_wrapper_attr(self, rows: Sequence[int], name: str) -> list[Any]:
        return [self._attribute(row, name) for row in rows]

    def _each_set_wrapper_attr(
        self, rows: Sequence[int], name: str, value: Any, *, force: bool = True
    ) -> list[bool]:
        known = rows if force or self._is_built_in(name) else self._own_attributes.get(name, ())
        if by_row := dict.fromkeys(set(rows) & set(known), value):
            self._set(name, by_row)
        return [row in by_row for row in rows]

    def _each_action_masks(self, rows: Sequence[int]) -> list[Any]:
        return list(self._masks(np.array(rows, np.int64)))

    def _each_close(self, rows: Sequence[int]) -> list[None]:
        return [None] * len(rows)

    def _each_render(self, rows: Sequence[int]) -> list[Any]:
        return [render_view(self.game(row).view(), self.render_mode) for row in rows]

    def _each_reset(
        self, rows: Sequence[int], *, seed: int | None = None, options: Any = None
    ) -> list[tuple[Any, dict[str, Any]]]:
        self._reset_rows(dict.fromkeys(rows, (seed, options)))
        chosen = np.array(rows, np.int64)
        observations = self._options.form.observe_each(self._games, chosen)
        return list(zip(observations, self._reset_infos(chosen), strict=True))

    def _each_set_deals(self, rows: Sequence[int], deals: DealsOrDecks | None) -> list[None]:
        self._set("deals", dict.fromkeys(rows, deals))
        return [None] * len(rows)

    def _attribute(self, row: int, name: str) -> Any:
        if hasattr(self, f"_each_{name}"):
            return lambda *args, **kwargs: self._call([row], name, *args, **kwargs)[0]
        if name == "game":
            return self.game(row)
        if name == "deals":
            return self._options.deals_of(row)
        if name in ("action_space", "observation_space"):
            return getattr(self, f"single_{name}")
        if name in ("np_random", "np_random_seed"):
            generator = self._generator(row)
            return generator if name == "np_random" else self._seeds[row]
        if row in self._own_attributes.get(name, ()):
            return self._own_attributes[name][row]
        if inspect.ismethod(value := getattr(self, name)) or value is self:
            raise AttributeError(f"a native batch has no {name!r} for each game")
        return value

    def _set(self, name: str, by_row: Mapping[int, Any]) -> None:
        """Give some games a value each. What could have no effect is refused."""
        if name == "deals":
            self._set_deals_by_row(by_row)
        elif name in _SHARED:
            self._set_shared(name, list(by_row.values()))
        elif name == "np_random":
            seed_from_generators(self._games, by_row)
            self._remember_seeds(dict.fromkeys(by_row, UNKNOWN_SEED))
            self._generators.update(by_row)
        elif self._is_built_in(name):
            raise AttributeError(
                f"{name!r} cannot be set on a running game. You can set deals, np_random, "
                f"{', '.join(_SHARED)}, and names of your own"
            )
        else:
            self._own_attributes.setdefault(name, {}).update(by_row)

    def _set_deals_by_row(self, by_row: Mapping[int, DealsOrDecks | None]) -> None:
        # A list that many games are given is checked once, and stays one object.
        distinct = {id(deals): deals for deals in by_row.values()}
        checked = {key: check_deals(deals, self.rules) for key, deals in distinct.items()}
        of_all = [self._options.deals_of(row) for row in range(self.num_envs)]
        for row, deals in by_row.items():
            of_all[row] = checked[id(deals)]
        self._options.draw_from(of_all)

    def _set_shared(self, name: str, values: list[Any]) -> None:
        if values.count(values[0]) != self.num_envs:
            raise InputError(f"the games of a native batch share their {name}; set it for all")
        if name == "render_mode":
            check_render_mode(values[0])
        elif name == "threads":
            check_integer("threads", values[0], 1)
        setattr(self, name, values[0])

    def _is_built_in(self, name: str) -> bool:
        kind = type(self)
        names = *inspect.signature(kind).parameters, *vars(self), *dir(kind), *dir(PyramidEnv)
        return name in names

    def _remember_seeds(self, seeds: dict[int, int]) -> None:
        for row, seed in seeds.items():
            self._seeds[row] = seed
            self._generators.pop(row, None)

    def _generator(self, row: int) -> np.random.Generator:
        """As in Gymnasium, a game's generator is made from its seed when it is first wanted."""
        if self._generators.get(row) is None:
            seed = None if self._seeds[row] == UNKNOWN_SEED else self._seeds[row]
            self._generators[row], self._seeds[row] = seeding.np_random(seed)
        return self._generators[row]

    def _reset_rows(self, by_row: Mapping[int, tuple[int | None, Any]]) -> Observations:
        """One reset, with a seed and options for each of some games."""
        count = self.num_envs
        seeds: list[Any] = [None] * count
        games: list[Any] = [None] * count
        for row, (seed, options) in by_row.items():
            seeds[row], games[row] = seed, game_for_row(options, self.rules, row, count)
        chosen = np.isin(np.arange(count), list(by_row))
        return self.reset(seed=seeds, options={"reset_mask": chosen, "game": games})[0]  # type: ignore[arg-type]

    def _reset_infos(self, rows: NDArray[np.int64]) -> list[dict[str, Any]]:
        """The info that `PyramidEnv.reset` gives, for games that have just started."""
        masks = self._masks(rows).view(np.int8)
        cleared, deals = (self._games[name][rows].tolist() for name in ("cleared", "deal"))
        return [
            {
                "action_mask": mask,
                "is_success": False,
                "cards_cleared": count,
                "illegal_action": False,
                "deal": deal,
            }
            for mask, count, deal in zip(masks, cleared, deals, strict=True)
        ]

    def _masks(self, rows: NDArray[np.int64] | slice) -> NDArray[np.bool_]:
        self._require_reset()
        legal = self._games["legal"][rows].copy()[:, None].view(np.uint8)
        return np.unpackbits(legal, axis=1, count=ACTIONS, bitorder="little").view(np.bool_)

    def _require_reset(self) -> None:
        if not self._started:
            raise NoGameYetError("call reset() first, for every game")
