"""How a new run starts: with fresh weights, or with another run's."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

from pyramid_env._support.errors import InputError

from ... import pretrained
from ..._support.files import expanded
from ..config import Config, make_config
from .folder import weights_at

# Torch loads only once weights are needed, which keeps `pyramid train --help` quick.
if TYPE_CHECKING:
    from ..networks import Network, OwnClass
    from .checkpoints import Checkpoint

_SIZES = ("width", "depth")


def new_config(algo: str, options: dict[str, Any]) -> Config:
    """A new run's config. With `start_from`, the rules and network default to those weights'."""
    config = make_config(algo, options)
    if config.own_class and any(
        getattr(config, key) != getattr(type(config), key) for key in _SIZES
    ):
        raise InputError(f"width and depth size our networks; {config.own_class} sets its own")
    if config.start_from is not None:
        config = _with_inherited_network(config, options)
    if not config.memory and config.algo == "value":
        raise InputError("value needs memory, to work out where moves lead; ppo and dqn do not")
    if not config.memory and config.network["policy"] == "symmetric":
        raise InputError(
            "the hand-made features need memory; without it, use --policy cards or mlp"
        )
    return config


def _with_inherited_network(config: Config, options: dict[str, Any]) -> Config:
    algo = config.algo
    source = _source(config).config
    theirs = source.network
    ours = {option.name for option in fields(config)}
    inherited = {name: theirs[name] for name in ours & theirs.keys()}
    if (algo == "value") != (source.algo == "value") and theirs["policy"] != "cards":
        raise InputError(
            f"start_from: the weights of {config.start_from} are {source.algo}'s, and only the "
            "card network's pass between value and another learner"
        )
    if source.own_class:
        inherited = {"policy": source.own_class, "memory": source.memory}
        theirs |= {"width": config.width, "depth": config.depth}
    config = make_config(algo, {"rules": source.rules} | inherited | options)
    for name, value in config.network.items():
        if value != theirs[name]:
            raise InputError(
                f"start_from: the weights of {config.start_from} have {name} {theirs[name]}, "
                f"and this {algo} run has {value}"
            )
    return config


def first_network(config: Config, own: "OwnClass | None") -> "Network":
    from ..._support.generators import seed_generators
    from ..networks import make_network

    if config.start_from is None:
        seed_generators(config.seed)
        return make_network(config, config.rules, own)
    source = _source(config)
    if config.network["policy"] == "cards":  # Learners share these weights, and use them otherwise.
        source = replace(source, config=config)
    return source.network(config.rules, own)


def _source(config: Config) -> "Checkpoint":
    from .checkpoints import load_checkpoint

    if config.start_from in pretrained.SHIPPED:
        return load_checkpoint(pretrained.required_weights(config.start_from, config.rules))
    return load_checkpoint(weights_at(expanded(str(config.start_from))))
