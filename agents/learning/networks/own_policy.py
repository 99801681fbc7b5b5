"""A user's own network, given the manners of `CardPolicy`."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pyramid_env import ACTIONS, SPLITS, GameBatch, Rules, select_rows
from pyramid_env._support.errors import InputError
from pyramid_env.observation import (
    FIELDS,
    FIELDS_WITHOUT_MEMORY,
    Observation,
    checked_fields,
    join_rows,
)

from ..._support.generators import BorrowedGenerators, seed_generators
from ...user_code import UserCodeError, UserSpec, build_agent, own_imports
from ..card_network.policy import ILLEGAL

# What the user named or passed in this very call. It never comes from a stored config.
OwnClass = UserSpec | Callable[[Rules], Any]

_TRIAL_DEALS = range(3)
_PROBE_DEALS, _PROBE_ROWS = SPLITS["train"][:4], 32  # Checkpoints depend on these.


class OwnPolicy(nn.Module):
    """Builds the network and tries it. Its outputs are checked, and its logits masked."""

    def __init__(self, own: OwnClass, rules: Rules, memory: bool) -> None:
        super().__init__()
        self.rules, self.keys = rules, tuple(FIELDS if memory else FIELDS_WITHOUT_MEMORY)
        if isinstance(own, UserSpec):
            self.name, net = str(own), build_agent(own, rules)
        else:
            self.name = getattr(own, "__name__", "the network")
            net = self._call(own, rules)
        if not isinstance(net, nn.Module):
            raise InputError(f"{self.name} must make a torch.nn.Module, not {_described(net)}")
        self.net = net.float().eval()
        self._try_out(rules)

    def forward(self, observations: Mapping[str, Any]) -> tuple[Tensor, Tensor]:
        # Dropout and batch norm follow the gradient, so that no learner or player can forget them.
        self.net.train(torch.is_grad_enabled())
        return self._outputs(observations)

    def probe(self) -> Tensor:
        """Its legal logits and its values on a few fixed observations, as one vector."""
        observations = _probe_observations(self.rules)
        with torch.no_grad(), torch.autocast("cpu", enabled=False), BorrowedGenerators():
            seed_generators(0)
            logits, values = self.forward(observations)
        return torch.cat([logits.cpu()[observations["action_mask"] != 0], values.cpu()])

    def _outputs(self, observations: Mapping[str, Any]) -> tuple[Tensor, Tensor]:
        fields = checked_fields(observations, self.keys)
        outputs = self._call(self.net, {key: values.copy() for key, values in fields.items()})
        count = len(fields["action_mask"])
        parts = outputs if isinstance(outputs, tuple | list) else ()
        shapes = [isinstance(x, Tensor) and x.is_floating_point() and x.shape for x in parts]
        if shapes != [(count, ACTIONS), (count,)]:
            raise InputError(
                f"for {count} observations, {self.name} must return (logits, values), float "
                f"tensors with shapes ({count}, {ACTIONS}) and ({count},), "
                f"not {_described(outputs)}"
            )
        logits, values = (part.float() for part in parts)
        illegal = torch.as_tensor(fields["action_mask"] == 0, device=logits.device)
        return logits.masked_fill(illegal, ILLEGAL), values

    def _call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        try:
            with own_imports(function):
                return function(argument)
        except (Exception, SystemExit) as error:
            raise UserCodeError(f"{self.name} raised {type(error).__name__}: {error}") from error

    def _try_out(self, rules: Rules) -> None:
        """This also gives any lazy layers their sizes."""
        with torch.enable_grad():
            logits, values = self._outputs(GameBatch(rules, _TRIAL_DEALS).observe())
        if not (logits.requires_grad or torch.is_inference_mode_enabled()):
            raise InputError(f"the logits of {self.name} have no gradient, so it cannot learn")
        if not (logits.isfinite().all() and values.isfinite().all()):
            raise InputError(f"{self.name} must return finite values, and logits for legal moves")
        for name, stored in self.net.state_dict().items():
            if not (isinstance(stored, Tensor) and stored.isfinite().all()):
                raise InputError(
                    f"a checkpoint holds only finite tensors, and {name} of {self.name} is not "
                    "one; register a constant with persistent=False"
                )


@functools.cache
def _probe_observations(rules: Rules) -> Observation:
    """Evenly from all stages of games in which the lowest legal action is played."""
    games, seen = GameBatch(rules, _PROBE_DEALS), []
    while len(games):
        seen.append(games.observe())
        games.play(seen[-1]["action_mask"].argmax(axis=1))
        games.keep(~games.over)
    every = join_rows(seen)
    count = len(every["action_mask"])
    return select_rows(every, np.arange(_PROBE_ROWS) * count // _PROBE_ROWS)


def _described(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_described, value))})"
    if isinstance(value, Tensor):
        return f"{value.dtype} with shape {tuple(value.shape)}"
    return type(value).__name__
