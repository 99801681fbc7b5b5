"""A checkpoint is one safetensors file: weights, perhaps an optimiser, and a JSON header.

Nothing here unpickles.
"""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from pyramid_env import Rules
from pyramid_env._support.errors import InputError

from ..._support.files import StorageError, write_atomically
from ..._support.generators import BorrowedGenerators, seed_generators
from ..._support.storage import from_json, installed_versions, to_json
from ...user_code import share_imports
from ..config import Config, stored_config
from ..networks import Network, OwnClass, OwnNetwork, make_network
from ..networks.divergence import check_finite
from ..networks.players import Player, make_player
from ..optimizers import state_shapes
from .folder import spare_of
from .progress import Progress

_KIND = "checkpoint"
_HEADER_KEY = "pyramid-env"
_NETWORK, _OPTIMIZER = "network.", "optimizer."
_PROBE = "probe"
_PROBE_TOLERANCE = 1e-3  # Another processor or device rounds otherwise.


@dataclass(frozen=True)
class _Header:
    algo: str
    config: dict[str, Any]
    progress: Progress
    versions: dict[str, str]


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    config: Config
    progress: Progress
    tensors: dict[str, torch.Tensor]

    def agent(self, rules: Rules, own: OwnClass | None = None) -> Player:
        network = self.network(rules, own)
        player = make_player(network, rules, self.config.skips_forced)
        if isinstance(network, OwnNetwork):
            share_imports(network.policy.net, player)
        return player

    def network(self, rules: Rules, own: OwnClass | None = None) -> Network:
        with BorrowedGenerators():
            seed_generators(self.config.seed)  # A user's network may draw what it does not store.
            network = make_network(self.config, rules, own)
        if isinstance(network, OwnNetwork):
            self._check_fit(network)
        weights = {
            name: self._tensor(_NETWORK + name, values.shape, values.dtype)
            for name, values in network.state_dict().items()
        }
        network.load_state_dict(weights)
        if isinstance(network, OwnNetwork) and _PROBE in self.tensors:
            if rules == self.config.rules:
                self._check_outputs(network)
            else:
                self.network(self.config.rules, own)  # The probe is of its own rules.
        return network

    def weights(self) -> dict[str, torch.Tensor]:
        return {name: each for name, each in self.tensors.items() if name.startswith(_NETWORK)}

    def restore(self, optimizer: torch.optim.Optimizer) -> None:
        state = {
            index: {
                key: self._tensor(f"{_OPTIMIZER}{index}.{key}", shape)
                for key, shape in state_shapes(optimizer, values).items()
            }
            for index, values in enumerate(optimizer.param_groups[0]["params"])
            if f"{_OPTIMIZER}{index}.step" in self.tensors  # Absent until the first update.
        }
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})

    def _check_fit(self, network: OwnNetwork) -> None:
        """A user's class may have changed since, or be another one."""
        prefix = f"{_NETWORK}policy.net."
        stored, wanted = (
            {name: f"{x.dtype} {list(x.shape)}" for name, x in tensors if name.startswith(prefix)}
            for tensors in (self.tensors.items(), network.state_dict(prefix=_NETWORK).items())
        )
        for name in wanted | stored:
            if stored.get(name) != wanted.get(name):
                raise InputError(
                    f"{network.policy.name} does not fit the weights in {self.path}: "
                    f"{name.removeprefix(prefix)} is {wanted.get(name, 'absent')} in the class, "
                    f"and {stored.get(name, 'absent')} in the file"
                )

    def _check_outputs(self, network: OwnNetwork) -> None:
        """An edit to a user's code may change what the weights mean, and leave their shapes."""
        stored, found = self.tensors[_PROBE], network.policy.probe()
        leeway = _PROBE_TOLERANCE * stored.abs().max()
        is_same = stored.shape == found.shape and (stored - found).abs().max() <= leeway
        # A network with noise of its own cannot be told from an edited one.
        if not is_same and torch.equal(found, network.policy.probe()):
            raise InputError(
                f"{network.policy.name} no longer computes what it did when {self.path} was "
                "saved; give the code that trained it"
            )

    def _tensor(
        self, name: str, shape: tuple[int, ...], dtype: torch.dtype = torch.float32
    ) -> torch.Tensor:
        tensor = self.tensors.get(name)
        if tensor is None or tensor.shape != shape or tensor.dtype != dtype:
            raise StorageError(
                f"{self.path} is damaged: {name} is missing or does not fit its config"
            )
        if not tensor.isfinite().all():
            raise StorageError(f"{self.path} is damaged: {name} holds values that are not finite")
        return tensor


class Snapshot:
    """A copy of a run between two updates. It stays whole when the next update is cut short."""

    def __init__(
        self,
        config: Config,
        progress: Progress,
        network: torch.nn.Module,
        optimizer: torch.optim.Optimizer,
    ) -> None:
        self.config = config
        self.progress = replace(progress, validations=[*progress.validations])
        self._weights = {
            _NETWORK + name: values.clone() for name, values in network.state_dict().items()
        }
        if isinstance(network, OwnNetwork):
            self._weights[_PROBE] = network.policy.probe()
        self._optimizer = {
            f"{_OPTIMIZER}{index}.{key}": values.clone()
            for index, state in optimizer.state_dict()["state"].items()
            for key, values in state.items()
        }

    def save(self, path: Path, with_optimizer: bool = True) -> None:
        tensors = self._weights | (self._optimizer if with_optimizer else {})
        check_finite(tensors.values())
        header = _Header(self.config.algo, asdict(self.config), self.progress, installed_versions())
        on_cpu = {name: values.cpu().contiguous() for name, values in tensors.items()}
        metadata = {_HEADER_KEY: to_json(_KIND, header)}
        write_atomically(path, safetensors.torch.save(on_cpu, metadata), spare_of)


def load_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        raise StorageError(f"{path} is missing")
    try:
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(_HEADER_KEY, "{}")
            header = from_json(_KIND, _Header, text, path)
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, RuntimeError) as error:
        raise StorageError(f"{path} is truncated or is not a checkpoint: {error}") from None
    try:
        config = stored_config(header.algo, header.config)
    except InputError as error:
        raise StorageError(f"{path} is damaged: {error}") from None
    return Checkpoint(path, config, header.progress, tensors)
