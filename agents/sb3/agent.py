"""A user's own Stable-Baselines3 model as an agent."""

import copy
import itertools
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
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy

from pyramid_env import ACTIONS, Rules
from pyramid_env._support.errors import InputError
from pyramid_env.obs_types import VECTOR_TYPES, vector_form
from pyramid_env.observation import FIELDS, Observation, field_of
from pyramid_env.rules import as_rules

from .._support.files import PathLike
from .._support.generators import BorrowedGenerators
from .._support.inference import in_blocks
from ..protocol import Actions, ChoosingAgent, one_or_many
from .normalizing import check_scaling, statistics_for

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
            Without it, the model gets what its observation space asks for: some keys of the dict,
            or the flat or one-hot vector.
        skip_forced: Play forced moves for the model. By default it does if the model's
            environment did.
        statistics: The `VecNormalize` that the model trained under, or the file that it saved,
            which is unpickled. They apply after `transform`. With neither argument, a model that
            still has its environment uses that one's.
    """

    def __init__(
        self,
        model: Any,
        transform: Callable[[Observation], Any] | None = None,
        skip_forced: bool | None = None,
        statistics: VecNormalize | PathLike | None = None,
    ) -> None:
        policy = getattr(model, "policy", None)
        if _loader_for(type(policy)) is None:
            raise InputError(
                f"SB3Agent takes MaskablePPO, PPO, A2C or DQN, not {type(model).__name__}"
            )
        if model.action_space != spaces.Discrete(ACTIONS):
            raise InputError(
                f"SB3Agent needs Discrete({ACTIONS}) actions, not {model.action_space}"
            )
        if transform is None and statistics is None:
            statistics = model.get_vec_normalize_env()
        self.statistics = statistics_for(model, statistics)
        if transform is None:
            if not _is_part_of_our_space(model.observation_space):
                transform = _transform_to(model.observation_space)
            check_scaling(model, self.statistics is not None)
        self.policy: Any = policy
        # A model keeps its first environment's space, though it may have gone on in another.
        space = (model.get_env() or model).action_space
        if skip_forced is None:
            skip_forced = getattr(space, "pyramid_skip_forced", False)
        self.transform, self.skip_forced = transform, skip_forced
        self.rules = as_rules(space.pyramid_rules) if hasattr(space, "pyramid_rules") else None

    def choose(self, observations: Observation) -> Actions:
        actions: Actions = self.scores(observations).argmax(axis=1)
        return actions

    @one_or_many
    def scores(self, observations: Observation) -> NDArray[np.float32]:
        """The model's logit or Q for each action; minus infinity for an illegal one."""
        return np.where(observations["action_mask"], in_blocks(self._scores, observations), -np.inf)

    def _scores(self, observations: Observation) -> NDArray[Any]:
        if self.transform:
            inputs = self.transform(copy.copy(observations))
        else:
            inputs = {key: field_of(observations, key) for key in self.policy.observation_space}
        if self.statistics:
            inputs = self.statistics(inputs)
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


def load_sb3_agent(
    path: Path, rules: Rules, skip_forced: bool, statistics: Path | None
) -> SB3Agent:
    """This unpickles, which can run code."""
    with BorrowedGenerators():
        agent = SB3Agent(_load_model(path), None, skip_forced or None, statistics)
    agent.rules = rules
    for module in agent.policy.modules():
        if isinstance(getattr(module, "rules", None), Rules):  # As the card network has.
            module.rules = rules
    return agent


def _load_model(path: Path) -> Any:
    try:
        data, _, _ = load_from_zip_file(path, device="cpu")
        policy_class = (data or {})["policy_class"]
        loader = _loader_for(policy_class)
        # Playing needs no buffers, which may be huge, and no seed, which would reach every GPU.
        unused = {"buffer_size": 1, "n_envs": 1, "clip_range": 0.2, "seed": None}
        model = loader and loader.load(path, device="cpu", custom_objects=unused)
    except Exception as error:  # Unpickling can raise anything.
        raise InputError(
            f"{path} did not load as an SB3 model ({error}); {_USE_SB3_AGENT}"
        ) from error
    if model is None:
        raise InputError(
            f"{path} holds a {policy_class.__name__}, another kind of model; {_USE_SB3_AGENT}"
        )
    return model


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


def _transform_to(space: spaces.Space[Any]) -> Callable[[Observation], Any]:
    """From dict observations to the vectors that have this space's bounds, of whatever dtype."""
    for obs_type, memory in itertools.product(VECTOR_TYPES, (True, False)):
        form = vector_form(obs_type, memory)
        if (
            isinstance(space, spaces.Box)
            and not space.low.any()
            and np.array_equal(space.high, form.space().high)
        ):
            return form.of_dict
    raise InputError(
        "the model was trained on changed observations; "
        "give the same change to pyramid_agents.SB3Agent(model, transform)"
    )
