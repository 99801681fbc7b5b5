"""Calling an agent's function with the arguments that it asks for."""

import re
from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

from pyramid_env._support.errors import InputError

_OFFERED = {"rules", "rng"}
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


class Caller:
    """Arguments go by place where they can, since a decorator may pass on nothing else."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, parameters = function, list(signature(function).parameters.values())
        self._placed = _placed([each for each in parameters[1:] if each.kind in _POSITIONAL])
        keywords = (each.name for each in parameters if each.kind is Parameter.KEYWORD_ONLY)
        self._keywords = _OFFERED.intersection(keywords)
        self._may_hide_some = any(each.kind is Parameter.VAR_POSITIONAL for each in parameters)
        try:
            signature(function).bind(None, *self._placed, **dict.fromkeys(self._keywords))
        except TypeError as error:
            raise InputError(
                f"a function takes an observation, and perhaps rules and rng: {error}"
            ) from None

    def __call__(self, observation: Any, **offered: Any) -> Any:
        placed = [offered.get(name, default) for name, default in self._placed.items()]
        try:
            return self.function(observation, *placed, **{k: offered[k] for k in self._keywords})
        except TypeError as error:
            # Behind a bare `*args`, only Python's own complaint says what the function takes.
            missing = re.findall(r"'(\w+)'", str(error).partition("required positional")[2])
            if placed or not (self._may_hide_some and missing and _OFFERED.issuperset(missing)):
                raise
        self._placed = dict.fromkeys(missing)
        return self(observation, **offered)


def _placed(parameters: list[Parameter]) -> dict[str, Any]:
    """Their defaults, as far as the last that we fill. One with none takes the rules."""
    placed = {
        "rules" if each.default is each.empty and each.name != "rng" else each.name: each.default
        for each in parameters
    }
    while placed and [*placed][-1] not in _OFFERED:
        placed.popitem()
    return placed
