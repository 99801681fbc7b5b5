"""AlphaZero with chance nodes, in batches, on the card network, from rewards alone.

    python examples/alphazero.py --rules mini --seed 0 --out az/0.pt
    pyramid evaluate --rules mini --regret --agents "az=examples/alphazero.py:Searcher@az/*.pt"

A search improves on the network's policy, and the network learns to foretell the search. The search
is guided as in Gumbel MuZero (Danihelka and others, 2022), which suits few simulations.
"""

import time
from dataclasses import dataclass
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
import tyro
from scipy.special import softmax
from torch.nn import functional

from pyramid_agents import CardPolicy, ChoosingAgent, Soap, evaluate, markdown
from pyramid_env import ACTIONS, Rules, observation_keys, select_rows, transitions

Observations = dict[str, np.ndarray]

TRUST = 30.0  # The logits that the search adds for a gain of 1 in value.
NEAR_WIN = 0.5  # What a lost game is worth at most, so that learning starts before the first win.


@dataclass
class Config:
    seed: int = 0
    steps: int = 100_000
    """Decisions of self-play, rounded up to whole rollouts."""
    out: Path | None = None
    """By default az/SEED.pt."""
    rules: str = "mini"
    deals: int = 1000
    """Validation deals for the final table."""
    simulations: int = 6
    """For each decision in training. `Searcher` plays with more."""
    games: int = 256
    rollout_steps: int = 8
    epochs: int = 2
    batch_size: int = 128
    learning_rate: float = 4e-3
    """It falls to 0 by the end."""
    td_lambda: float = 0.6
    value_weight: float = 4.0


class Tree:
    """A search tree for each game of a batch. Arrays are indexed by game, node and action."""

    def __init__(self, policy: CardPolicy, roots: Observations, simulations: int) -> None:
        self.policy, self.games = policy, np.arange(len(roots["action_mask"]))
        shape = len(self.games), simulations + 1
        self.nodes = {key: np.zeros((*shape, v.shape[1]), np.int8) for key, v in roots.items()}
        self.keys, self.values = np.zeros(shape, np.uint64), np.zeros(shape)
        self.logits, self.visits, self.returns = np.zeros((3, *shape, ACTIONS), np.float32)
        self.add_nodes(self.games, 0, roots)
        for new_node in range(1, simulations + 1):
            self.simulate(new_node)

    @torch.no_grad()
    def add_nodes(self, games: np.ndarray, node: int, observations: Observations) -> None:
        logits, values = self.policy(observations)
        self.logits[games, node], self.values[games, node] = logits, values.sigmoid()
        self.keys[games, node] = observation_keys(observations)
        for key, fields in observations.items():
            self.nodes[key][games, node] = fields

    def improved(self, games: np.ndarray, nodes: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """The policy softmax(logits + TRUST * Q), and Q. The node's value counts as one return."""
        at = games, nodes
        q = (self.returns[at] + self.values[at][:, None]) / (self.visits[at] + 1)
        return softmax(self.logits[at] + TRUST * q, axis=1), q

    def simulate(self, new_node: int) -> None:
        """Walk down each tree to a new position or a game's end, and back up its value."""
        games, nodes, path = self.games, np.zeros_like(self.games), []
        leaf_values = np.zeros(len(games))
        # The root tries its moves in turn, and in one turn they all meet the same cards.
        visits = np.where(self.nodes["action_mask"][:, 0], self.visits[:, 0], np.inf)
        actions = (visits - 0.5 * self.improved(games, 0)[0]).argmin(axis=1)
        seeds = self.keys[:, 0] + 32 * visits[games, actions].astype(np.uint64)
        while len(games):
            path.append((games, nodes, actions))
            seen = {key: fields[games, nodes] for key, fields in self.nodes.items()}
            # A chance node: the next cards are sampled, and each outcome is a child of its own.
            rng = seeds[games] + seen["unseen"].sum(axis=1, dtype=np.uint64)
            after = transitions(seen, actions, self.policy.rules, rng=rng, skip_forced=True)
            leaf_values[games] = final_worth(after.observations, after.won, self.policy.rules)
            is_node = self.keys[games] == observation_keys(after.observations)[:, None]
            is_new = ~after.over & ~is_node.any(axis=1)
            if is_new.any():
                self.add_nodes(games[is_new], new_node, select_rows(after.observations, is_new))
                leaf_values[games[is_new]] = self.values[games[is_new], new_node]
            games, nodes = games[is_node.any(axis=1)], is_node.nonzero()[1]
            # Further down, visits follow the improved policy.
            shares = self.visits[games, nodes] / (self.visits[games, nodes].sum(1)[:, None] + 1)
            behind = self.improved(games, nodes)[0] - shares
            actions = np.where(self.nodes["action_mask"][games, nodes], behind, -1).argmax(axis=1)
        for edges in path:
            self.visits[edges] += 1
            self.returns[edges] += leaf_values[edges[0]]


def final_worth(observations: Observations, won: np.ndarray, rules: Rules) -> np.ndarray:
    size = rules.rows * (rules.rows + 1) / 2
    cleared = 1 - np.count_nonzero(observations["pyramid"], axis=1) / size
    return np.where(won, 1, NEAR_WIN * cleared**6)


class Player(ChoosingAgent):
    """The network alone."""

    def __init__(self, rules: Rules | str, path: Path | str) -> None:
        self.rules, self.policy = rules, CardPolicy(rules)
        self.policy.load_state_dict(torch.load(path, weights_only=True))

    @torch.no_grad()
    def choose(self, observations: Observations) -> np.ndarray:
        return self.policy(observations)[0].argmax(dim=1).numpy()


class Searcher(Player):
    """The network with its search."""

    simulations, games_at_once = 16, 1024

    def choose(self, observations: Observations) -> np.ndarray:
        tree = Tree(self.policy, observations, self.simulations)
        return tree.improved(tree.games, 0)[0].argmax(axis=1)


def self_play(
    envs: gym.vector.VectorEnv, observations: Observations, policy: CardPolicy, config: Config
) -> tuple[Observations, np.ndarray, np.ndarray, Observations]:
    """Positions, their targets for the policy and the value, and where play stopped."""
    seen, steps = [], []
    for _ in range(config.rollout_steps):
        tree = Tree(policy, observations, config.simulations)
        chances, q = tree.improved(tree.games, 0)
        seen.append(observations)
        observations, _, ended, _, _ = envs.step(torch.tensor(chances).multinomial(1)[:, 0])
        steps.append((chances, (chances * q).sum(axis=1), ended))

    # A value's target is a λ-return over the search's own values, which have met the game's end.
    chances, values, ended = map(np.stack, zip(*steps, strict=True))
    for step in reversed(range(config.rollout_steps - 1)):
        values[step] += config.td_lambda * ~ended[step] * (values[step + 1] - values[step])
    positions = {key: np.concatenate([each[key] for each in seen]) for key in observations}
    return positions, chances.reshape(-1, ACTIONS), values.ravel(), observations


def train(policy: CardPolicy, config: Config) -> None:
    options = {"rules": config.rules, "skip_forced": True, "autoreset_mode": "same-step"}
    envs = gym.make_vec("PyramidSolitaire-v0", config.games, **options)
    observations, _ = envs.reset(seed=config.seed)
    optimizer = Soap(policy.parameters())
    rounds = -(-config.steps // (config.games * config.rollout_steps))
    for done in range(rounds):
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - done / rounds)
        positions, *targets, observations = self_play(envs, observations, policy, config)
        chances, worths = (torch.tensor(each, dtype=torch.float32) for each in targets)
        for _ in range(config.epochs):
            for rows in torch.randperm(len(worths)).split(config.batch_size):
                logits, values = policy(select_rows(positions, rows))
                value_loss = functional.binary_cross_entropy_with_logits(values, worths[rows])
                optimizer.zero_grad()
                policy_loss = functional.cross_entropy(logits, chances[rows])
                (policy_loss + config.value_weight * value_loss).backward()
                optimizer.step()


def main(config: Config) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(config.seed)
    out = config.out or Path(f"az/{config.seed}.pt")
    out.parent.mkdir(parents=True, exist_ok=True)
    policy, started = CardPolicy(config.rules), time.monotonic()
    train(policy, config)
    torch.save(policy.state_dict(), out)
    print(f"Trained for {time.monotonic() - started:.0f} seconds.\n")

    agents = {"network": Player(config.rules, out), "search": Searcher(config.rules, out)}
    regret = policy.rules.rows <= 4
    result = evaluate(agents, config.rules, config.deals, split="validation", regret=regret)
    print(markdown(result))
    assert not result.errors


if __name__ == "__main__":
    main(tyro.cli(Config))
