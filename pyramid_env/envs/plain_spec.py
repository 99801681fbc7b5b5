"""An environment's arguments as plain JSON in its Gymnasium spec, and reading them back."""

import copy
import dataclasses
import enum
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from .._support.checks import check_integer
from .._support.errors import InputError
from ..notation import Deck, as_deck
from ..rules import Rules

_RANGE_KEYS = ("start", "stop", "step")
_RULES_KEYS = tuple(field.name for field in dataclasses.fields(Rules))


class HasPlainSpec:
    """Gymnasium assigns `spec` once it has built an environment, so this converts it then."""

    @property
    def spec(self) -> EnvSpec | None:
        """What `gym.make` was given, in a form that `to_json` can write."""
        spec: EnvSpec | None = vars(self).get("spec")
        return spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if isinstance(spec, EnvSpec):
            spec = copy.copy(spec)
            spec.kwargs = {name: _plain(value) for name, value in spec.kwargs.items()}
        vars(self)["spec"] = spec


def _plain(value: Any) -> Any:
    """`to_json` itself makes a dict of a dataclass, such as `Rules`."""
    if isinstance(value, range):
        return {key: getattr(value, key) for key in _RANGE_KEYS}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return value
    if value and isinstance(value[0], Deck):
        return {"decks": [str(deck) for deck in value]}
    return [_plain(each) for each in value]


def rules_from_json(rules: Mapping[str, Any]) -> Rules:
    if not rules.keys() <= set(_RULES_KEYS):
        raise InputError(f"rules in a dict have the keys {', '.join(_RULES_KEYS)}; not {rules!r}")
    return Rules(**rules)


def deals_from_json(deals: Mapping[str, Any]) -> range | list[Deck]:
    if deals.keys() == {"decks"} and isinstance(deals["decks"], list):
        return [as_deck(text) for text in deals["decks"]]
    if deals.keys() != set(_RANGE_KEYS) or deals["step"] == 0:
        raise InputError(f"deals in a dict are a range's {', '.join(_RANGE_KEYS)}; not {deals!r}")
    return range(*(check_integer(f"the deals' {key}", deals[key], -(2**63)) for key in _RANGE_KEYS))
