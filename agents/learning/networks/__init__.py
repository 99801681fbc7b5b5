"""The networks. Each turns observations into arrays with `encode`, and reads them as tensors."""

from pyramid_env import Rules
from pyramid_env._support.errors import InputError

from ..config import Config
from .action_networks import (
    ActionNetwork,
    CardNetwork,
    CardValueNetwork,
    Inputs,
    MlpActionNetwork,
    OwnNetwork,
    Tensors,
)
from .own_policy import OwnClass, OwnPolicy
from .symmetric import SymmetricActionNetwork, ValueNetwork

# Saved SB3 policies name CardNetwork here.
__all__ = [
    "ActionNetwork",
    "CardNetwork",
    "CardValueNetwork",
    "Inputs",
    "MlpActionNetwork",
    "Network",
    "OwnClass",
    "OwnNetwork",
    "Tensors",
    "ValueNetwork",
    "make_network",
]

Network = ValueNetwork | CardValueNetwork | ActionNetwork


def make_network(config: Config, rules: Rules, own: OwnClass | None = None) -> Network:
    """In float32, as checkpoints are, whatever torch's default dtype."""
    return _new_network(config, rules, own).float()


def _new_network(config: Config, rules: Rules, own: OwnClass | None) -> Network:
    match config.network["policy"]:
        case "own":
            if own is None:
                raise InputError(
                    "a run with your own network never runs code by itself; "
                    f"if you trust it, add --policy {config.own_class}"
                )
            return OwnNetwork(OwnPolicy(own, rules, config.memory))
        case "cards" if config.algo == "value":
            return CardValueNetwork(rules, config.width, config.depth)
        case "cards":
            return CardNetwork(rules, config.width, config.depth, config.memory)
        case "mlp":
            return MlpActionNetwork(config.width, config.depth, config.memory)
        case "symmetric" if config.algo == "value":
            return ValueNetwork(config.width, config.depth)
    return SymmetricActionNetwork(rules, config.width, config.depth)
