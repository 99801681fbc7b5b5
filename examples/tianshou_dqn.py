"""Tianshou's DQN with masks, on one-hot observations.

python examples/tianshou_dqn.py --steps 100000
"""

import gymnasium as gym
import numpy as np
import torch
import tyro
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from pyramid_agents import ChoosingAgent, evaluate, markdown
from pyramid_env import ACTIONS, to_onehot

GAMES, BUFFER_SIZE = 16, 50_000


def with_mask(onehot: np.ndarray) -> dict[str, np.ndarray]:
    """Tianshou masks only if it finds these two keys. Otherwise it plays illegal moves."""
    return {"obs": onehot, "mask": onehot[..., 1 : 2 * ACTIONS : 2].astype(bool)}


def make_env() -> gym.Env:
    # With "raise", a single illegal move would end the program.
    env = gym.make("PyramidSolitaire-v0", obs_type="onehot", skip_forced=True, on_illegal="raise")
    space = gym.spaces.Dict(obs=env.observation_space, mask=gym.spaces.Box(0, 1, (ACTIONS,), bool))
    return gym.wrappers.TransformObservation(env, with_mask, space)


class Player(ChoosingAgent):
    def __init__(self, policy: DiscreteQLearningPolicy) -> None:
        self.policy = policy

    @torch.no_grad()
    def choose(self, observations: dict[str, np.ndarray]) -> np.ndarray:
        return self.policy(Batch(obs=with_mask(to_onehot(observations)), info={})).act


def main(seed: int = 0, steps: int = 100_000, deals: int = 2000) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - Tianshou explores with the global generator.
    env, envs = make_env(), DummyVectorEnv([make_env] * GAMES)
    envs.seed(seed * GAMES)  # Tianshou gives game i this seed plus i, so runs must not overlap.

    shape = env.observation_space["obs"].shape
    network = Net(state_shape=shape, action_shape=ACTIONS, hidden_sizes=[128, 128])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
    algorithm = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=3e-4),
        gamma=0.99,
        n_step_return_horizon=3,
        target_update_freq=200,
        is_double=True,  # Otherwise the target takes its maximum over illegal actions too.
    )
    # Do not warm up with `collect(random=True)`, which ignores the mask.
    buffer = VectorReplayBuffer(BUFFER_SIZE, GAMES)
    algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(algorithm, envs, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=16 * GAMES,
            update_step_num_gradient_steps_per_sample=1 / 32,
            batch_size=128,
            show_progress=False,
        )
    )

    result = evaluate({"greedy": "greedy", "tianshou": Player(policy)}, deals=deals)
    print(markdown(result))
    assert not result.errors


if __name__ == "__main__":
    tyro.cli(main)
