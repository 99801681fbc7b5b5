"""TorchRL's PPO with masks, on one-hot observations from a native batch.

python examples/torchrl_ppo.py --steps 200000
"""

import gymnasium as gym
import numpy as np
import torch
import tyro
from tensordict.nn import TensorDictModule, TensorDictSequential
from torch import Tensor, nn
from torchrl.collectors import Collector
from torchrl.envs import GymEnv, GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from pyramid_agents import ChoosingAgent, evaluate, markdown
from pyramid_env import ACTIONS, to_onehot

ENV_ID = "PyramidSolitaire-v0"
OPTIONS = {"obs_type": "onehot", "skip_forced": True}
GAMES, ROLLOUT_STEPS, BATCH_SIZE, EPOCHS = 128, 16, 256, 2


class Mlp(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layers = MLP(inputs, outputs, num_cells=[128, 128])

    def forward(self, observations: Tensor) -> Tensor:
        return self.layers(observations.float())


def mask_of(observations: Tensor) -> Tensor:
    """A one-hot observation starts with two entries for each action: illegal, and legal."""
    return observations[..., 1 : 2 * ACTIONS : 2].bool()


class Player(ChoosingAgent):
    def __init__(self, network: Mlp) -> None:
        self.network = network

    @torch.no_grad()
    def choose(self, observations: dict[str, np.ndarray]) -> Tensor:
        inputs = torch.from_numpy(to_onehot(observations))
        return self.network(inputs).masked_fill(~mask_of(inputs), -torch.inf).argmax(dim=1)


def main(seed: int = 0, steps: int = 200_000, deals: int = 2000) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    batch = gym.make_vec(ENV_ID, GAMES, autoreset_mode="same-step", **OPTIONS)
    # This tries one unmasked step to learn the shapes, which on_illegal="raise" would refuse.
    envs = GymWrapper(batch, categorical_action_encoding=True)
    envs.set_seed(seed)

    inputs = batch.single_observation_space.shape[0]
    network = Mlp(inputs, ACTIONS)
    actor = ProbabilisticActor(
        TensorDictSequential(
            TensorDictModule(network, ["observation"], ["logits"]),
            TensorDictModule(mask_of, ["observation"], ["mask"]),
        ),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(Mlp(inputs, 1), in_keys=["observation"])
    add_advantages = GAE(gamma=1.0, lmbda=0.9, value_network=critic, average_gae=True)
    losses_of = ClipPPOLoss(actor, critic, entropy_coeff=0.01)
    optimizer = torch.optim.Adam(losses_of.parameters(), 1e-3)

    size = GAMES * ROLLOUT_STEPS
    collector = Collector(
        envs,
        actor,
        frames_per_batch=size,
        total_frames=-(-steps // size) * size,
        auto_register_policy_transforms=False,
    )
    for rollout in collector:
        assert (rollout["next", "reward"] >= 0).all()  # Only an illegal move earns less.
        with torch.no_grad():
            decisions = add_advantages(rollout).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(size).split(BATCH_SIZE):
                losses = losses_of(decisions[rows])
                loss = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
    collector.shutdown()

    # One game at a time works too.
    env = GymEnv(ENV_ID, categorical_action_encoding=True, on_illegal="raise", **OPTIONS)
    env.set_seed(seed)
    game = env.rollout(500, actor)
    print(f"One game took {len(game)} decisions and earned {game['next', 'reward'].sum():.2f}.")

    result = evaluate({"greedy": "greedy", "torchrl": Player(network)}, deals=deals)
    print(markdown(result))
    assert not result.errors


if __name__ == "__main__":
    tyro.cli(main)
