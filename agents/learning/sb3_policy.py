"""Our networks as policies for sb3-contrib's MaskablePPO."""

from typing import Any

from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from pyramid_env import ACTIONS, Rules
from pyramid_env._support.errors import InputError
from pyramid_env.observation import MEMORY_KEYS
from pyramid_env.rules import as_rules

from .card_network import graph as cards
from .networks import ActionNetwork, CardNetwork, Tensors


class _WholeNetwork(BaseFeaturesExtractor):
    def __init__(self, observation_space: spaces.Space[Any], network: ActionNetwork) -> None:
        super().__init__(observation_space, ACTIONS + 1)
        self.network = network

    def forward(self, inputs: Tensors) -> Any:
        return self.network(inputs)


class _Columns(nn.Module):
    def __init__(self, columns: slice) -> None:
        super().__init__()
        self.columns = columns

    def forward(self, outputs: Tensor) -> Tensor:
        return outputs[:, self.columns]


class NetworkPolicy(MaskableActorCriticPolicy):
    """A policy with no layers of its own: the network's outputs are its logits and value."""

    def __init__(self, *args: Any, network: ActionNetwork, **kwargs: Any) -> None:
        kwargs["features_extractor_class"] = _WholeNetwork
        kwargs["features_extractor_kwargs"] = {"network": network}
        kwargs.setdefault("net_arch", [])
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        self._build_mlp_extractor()
        self.action_net = _Columns(slice(ACTIONS))
        self.value_net = _Columns(slice(ACTIONS, None))  # type: ignore[assignment]
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        return self.features_extractor(obs)  # The base class would make floats of it all.


class MaskableCardPolicy(NetworkPolicy):
    """`CardPolicy` for stock MaskablePPO: `MaskablePPO(MaskableCardPolicy, envs)`.

    `policy_kwargs` may hold `width` and `depth`, and SB3's own `optimizer_class`. It needs `rules`
    only where a wrapper has replaced the environment's action space, which names them.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        *args: Any,
        rules: Rules | str | None = None,
        width: int = 32,
        depth: int = 4,
        **kwargs: Any,
    ) -> None:
        keys = set(getattr(observation_space, "keys", set)())
        memory = not keys.isdisjoint(MEMORY_KEYS)
        if missing := set(cards.KEYS if memory else cards.KEYS_WITHOUT_MEMORY) - keys:
            raise InputError(
                f"the card network needs dict observations, with {', '.join(sorted(missing))}"
            )
        played = getattr(action_space, "pyramid_rules", None)
        rules = as_rules(rules or played or "standard")
        if played and rules != as_rules(played):
            raise InputError(f"the policy's rules are {rules.name}, and the environment's {played}")
        # `save` keeps the network among these options, and `load` hands them back.
        if saved := (kwargs.get("features_extractor_kwargs") or {}).get("network"):
            rules, width, depth = saved.policy.rules, saved.policy.width, saved.policy.depth
        network = CardNetwork(rules, width, depth, memory)
        super().__init__(observation_space, action_space, *args, network=network, **kwargs)
