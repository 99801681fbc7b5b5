"""A user's own Stable-Baselines3 model as an agent."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn.policies import DQNPolicy

from pyramid_env import ACTIONS
from pyramid_env.observation import FIELDS, Observation, field_of

from .._support.inference import in_blocks
from ..protocol import Actions, ChoosingAgent

# A2C's models load as PPO's: they share a policy.
_LOADERS: dict[type, Any] = {
    MaskableActorCriticPolicy: MaskablePPO,
    ActorCriticPolicy: PPO,
    DQNPolicy: DQN,
}
_USE_SB3_AGENT = "wrap it in an agent of your own, with pyramid_agents.SB3Agent if it fits"


class SB3Agent(ChoosingAgent):
    """Plays a model's best legal action.

    Args:
        model: A MaskablePPO, PPO, A2C or DQN model over the 46 actions.
        transform: Turns a batch of observations into the batch that the model was trained on.
            Without it, the model gets the keys that its observation space has.
        skip_forced: Play forced moves for a model that trained with `skip_forced`.
    """

    def __init__(
        self,
        model: Any,
        transform: Callable[[Observation], Any] | None = None,
        skip_forced: bool = False,
    ) -> None:
        policy = getattr(model, "policy", None)
        if _loader_for(type(policy)) is None:
            raise ValueError(
                f"SB3Agent takes MaskablePPO, PPO, A2C or DQN, not {type(model).__name__}"
            )
        if model.action_space != spaces.Discrete(ACTIONS):
            raise ValueError(
                f"SB3Agent needs Discrete({ACTIONS}) actions, not {model.action_space}"
            )
        if transform is None and not _is_part_of_our_space(model.observation_space):
            raise ValueError(
                "the model was trained on changed observations; "
                "give the same change to pyramid_agents.SB3Agent(model, transform)"
            )
        self.policy: Any = policy
        self.transform, self.skip_forced = transform, skip_forced

    def choose(self, observations: Observation) -> Actions:
        scores = in_blocks(self._scores, observations)
        actions: Actions = np.where(observations["action_mask"], scores, -np.inf).argmax(axis=1)
        return actions

    def _scores(self, observations: Observation) -> NDArray[Any]:
        if self.transform:
            inputs = self.transform(copy.copy(observations))
        else:
            inputs = {key: field_of(observations, key) for key in self.policy.observation_space}
        self.policy.set_training_mode(False)
        tensors, _ = self.policy.obs_to_tensor(inputs)
        if isinstance(self.policy, DQNPolicy):
            scores = self.policy.q_net(tensors)
        else:
            scores = self.policy.get_distribution(tensors).distribution.logits
        return np.asarray(scores.cpu())

    def __getstate__(self) -> dict[str, Any]:
        # A policy keeps its last distribution, whose tensors may still be tied to a gradient.
        if hasattr(self.policy, "action_dist"):
            self.policy.action_dist.distribution = None
        return self.__dict__


def load_sb3_agent(path: Path, skip_forced: bool) -> SB3Agent:
    """This unpickles, which can run code."""
    if not path.is_file():
        raise ValueError(f"there is no model file {path}")
    try:
        data, _, _ = load_from_zip_file(path, device="cpu")
        policy_class = (data or {})["policy_class"]
        loader = _loader_for(policy_class)
        # Playing needs no buffers, and a model's own may be huge.
        small = {"buffer_size": 1, "n_envs": 1, "clip_range": 0.2}
        model = loader and loader.load(path, device="cpu", custom_objects=small)
    except Exception as error:  # Unpickling can raise anything.
        raise ValueError(
            f"{path} did not load as an SB3 model ({error}); {_USE_SB3_AGENT}"
        ) from error
    if model is None:
        raise ValueError(
            f"{path} holds a {policy_class.__name__}, another kind of model; {_USE_SB3_AGENT}"
        )
    return SB3Agent(model, skip_forced=skip_forced)


def _loader_for(policy_class: type) -> Any:
    if hasattr(policy_class, "_process_sequence"):  # A recurrent policy needs its hidden state.
        return None
    return next(
        (loader for kind, loader in _LOADERS.items() if issubclass(policy_class, kind)), None
    )


def _is_part_of_our_space(space: spaces.Space[Any]) -> bool:
    return isinstance(space, spaces.Dict) and all(
        key in FIELDS
        and isinstance(box, spaces.Box)
        and box.high.tolist() == [FIELDS[key].highest] * FIELDS[key].length
        for key, box in space.items()
    )
