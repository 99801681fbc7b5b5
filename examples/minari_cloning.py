"""Record the planner's games with Minari, load them back, and clone them.

    python examples/minari_cloning.py --games 300

The data set is temporary. To keep it, give `--folder`.
"""

import os
import tempfile
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import torch
import tyro
from torch import Tensor

from pyramid_agents import CardPolicy, ChoosingAgent, Soap, evaluate, load_agent, markdown
from pyramid_env import SPLITS, Rules, as_batch, forced_actions, select_rows

DATASET_ID = "pyramid/planner-v0"
RULES = Rules(passes=3)
BATCH_SIZE, LEARNING_RATE = 128, 4e-3

Observations = dict[str, np.ndarray]


class Clone(ChoosingAgent):
    def __init__(self, rules: Rules) -> None:
        self.policy = CardPolicy(rules)

    @torch.no_grad()
    def choose(self, observations: Observations) -> Tensor:
        return self.policy(observations)[0].argmax(dim=1)


def record(games: int, seed: int) -> None:
    planner = load_agent("planner@20", RULES, seed)
    env = gym.make("PyramidSolitaire-v0", rules=RULES, deals=SPLITS["train"], skip_forced=True)
    collector = minari.DataCollector(env, record_infos=True)
    for game in range(games):
        observation, _ = collector.reset(seed=seed * games + game)
        ended = False
        while not ended:
            action = planner.act(as_batch(observation))[0]
            observation, _, ended, _, _ = collector.step(action)
    collector.create_dataset(
        DATASET_ID,
        eval_env=env,
        algorithm_name="planner@20",
        description="The fair planner on training deals, with forced moves skipped.",
    )
    collector.close()


def decisions_in(dataset: minari.MinariDataset) -> tuple[Observations, Tensor]:
    """Each position with a choice, and the move that was made there."""
    episodes = list(dataset.iterate_episodes())
    # An episode has one more observation than it has actions.
    observations = {
        key: np.concatenate([episode.observations[key][:-1] for episode in episodes])
        for key in dataset.observation_space
    }
    actions = np.concatenate([episode.actions for episode in episodes])
    choices = forced_actions(observations) < 0
    return select_rows(observations, choices), torch.from_numpy(actions[choices])


def imitate(policy: CardPolicy, observations: Observations, actions: Tensor, epochs: int) -> None:
    optimizer = Soap(policy.parameters())
    for epoch in range(epochs):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - epoch / epochs)
        for rows in torch.randperm(len(actions)).split(BATCH_SIZE):
            logits, _ = policy(select_rows(observations, rows))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, actions[rows]).backward()
            optimizer.step()


def main(
    seed: int = 0, games: int = 300, epochs: int = 4, deals: int = 2000, folder: Path | None = None
) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["MINARI_DATASETS_PATH"] = str(folder or temporary)
        record(games, seed)
        dataset = minari.load_dataset(DATASET_ID)
        rules = dataset.recover_environment().unwrapped.rules
        observations, actions = decisions_in(dataset)
        print(f"Loaded {dataset.total_episodes} games under {rules.name}: {len(actions)} choices.")

    clone = Clone(rules)
    imitate(clone.policy, observations, actions, epochs)
    result = evaluate({"greedy": "greedy", "clone": clone}, rules, deals)
    print(markdown(result))
    assert not result.errors


if __name__ == "__main__":
    tyro.cli(main)
