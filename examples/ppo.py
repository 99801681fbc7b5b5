"""Masked PPO in plain torch, on the card network.

    python examples/ppo.py --seed 0 --out weights/0.pt
    pyramid evaluate --agents "greedy,mine=examples/ppo.py:Player@weights/*.pt"

It writes the weights, and beside them a learning curve as CSV.
"""

import csv
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
import tyro
from torch import Tensor
from torch.distributions import Categorical

from pyramid_agents import CardPolicy, ChoosingAgent, Soap, evaluate, markdown
from pyramid_env import Rules, select_rows

Observations = dict[str, np.ndarray]


@dataclass
class Config:
    seed: int = 0
    steps: int = 200_000
    """Decisions to train for, rounded up to whole rollouts."""
    out: Path | None = None
    """By default weights/SEED.pt. The curve goes beside it."""
    rules: str = "standard"
    deals: int = 2000
    """Validation deals for each point of the curve, and for the final table."""
    validations: int = 5
    games: int = 512
    rollout_steps: int = 16
    batch_size: int = 256
    learning_rate: float = 4e-3
    """It falls to 0 by the end."""
    progress_reward: float = 0.5
    """What clearing every card is worth, beside the win. It fades to 0 by half way."""
    gae_lambda: float = 0.7
    clip_range: float = 0.2
    value_weight: float = 4.0
    entropy_weight: float = 0.02
    max_grad_norm: float = 1.0


class Player(ChoosingAgent):
    """Plays the best-scored move. Forced moves play themselves, as they did in training."""

    def __init__(self, rules: Rules | str, path: Path | str | None = None) -> None:
        self.policy = CardPolicy(rules)
        if path is not None:
            self.policy.load_state_dict(torch.load(path, weights_only=True))

    @torch.no_grad()
    def choose(self, observations: Observations) -> Tensor:
        logits, _ = self.policy(observations)
        return logits.argmax(dim=1)


@dataclass
class Rollout:
    """One row for each decision."""

    observations: Observations
    actions: Tensor
    log_chances: Tensor
    advantages: Tensor
    returns: Tensor


@torch.no_grad()
def collect(
    envs: gym.vector.VectorEnv,
    observations: Observations,
    policy: CardPolicy,
    progress_weight: float,
    config: Config,
) -> tuple[Rollout, Observations]:
    """Play on from some observations. Also returns those that play stopped at."""
    seen, steps = [], []
    for _ in range(config.rollout_steps):
        logits, value = policy(observations)  # Illegal actions are already masked.
        chances = Categorical(logits=logits)
        action = chances.sample()
        seen.append(observations)
        observations, earned, ended, _, info = envs.step(action)
        won = earned > 1  # The win earns 1, on top of its cards' shares.
        reward = torch.tensor(won + progress_weight * (earned - won), dtype=torch.float32)
        steps.append((action, chances.log_prob(action), value, reward, torch.tensor(~ended)))
        assert not info["illegal_action"].any()

    actions, log_chances, values, rewards, going_on = map(torch.stack, zip(*steps, strict=True))
    # Legal play is never truncated and games are short, so nothing is discounted.
    advantages, ahead = torch.empty_like(values), policy(observations)[1]
    for step in reversed(range(config.rollout_steps)):
        advantages[step] = rewards[step] + going_on[step] * ahead - values[step]
        ahead = values[step] + config.gae_lambda * advantages[step]

    stacked = {key: np.concatenate([each[key] for each in seen]) for key in observations}
    columns = (actions, log_chances, advantages, advantages + values)
    return Rollout(stacked, *map(torch.flatten, columns)), observations


def update(policy: CardPolicy, optimizer: Soap, rollout: Rollout, config: Config) -> None:
    """One pass over the rollout."""
    for rows in torch.randperm(len(rollout.actions)).split(config.batch_size):
        logits, values = policy(select_rows(rollout.observations, rows))
        chances = Categorical(logits=logits)
        ratio = (chances.log_prob(rollout.actions[rows]) - rollout.log_chances[rows]).exp()
        clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
        advantages = rollout.advantages[rows]
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        loss = (
            -torch.min(ratio * advantages, clipped * advantages).mean()
            + config.value_weight * (values - rollout.returns[rows]).square().mean()
            - config.entropy_weight * chances.entropy().mean()
        )
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), config.max_grad_norm)
        optimizer.step()


def train(policy: CardPolicy, config: Config) -> Iterator[int]:
    """Yields the decisions so far, whenever it is time for a point on the curve."""
    envs = gym.make_vec(
        "PyramidSolitaire-v0",
        config.games,
        rules=config.rules,
        skip_forced=True,
        autoreset_mode="same-step",
    )
    observations, _ = envs.reset(seed=config.seed)
    optimizer = Soap(policy.parameters())
    rollout_size = config.games * config.rollout_steps
    rounds = -(-config.steps // rollout_size)
    yield 0
    for done in range(rounds):
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - done / rounds)
        progress_weight = config.progress_reward * max(0.0, 1 - 2 * done / rounds)
        rollout, observations = collect(envs, observations, policy, progress_weight, config)
        update(policy, optimizer, rollout, config)
        if (done + 1) * config.validations // rounds > done * config.validations // rounds:
            yield (done + 1) * rollout_size


def main(config: Config) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(config.seed)
    player, started = Player(config.rules), time.monotonic()
    out = config.out or Path(f"weights/{config.seed}.pt")
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.with_suffix(".csv").open("w", newline="", buffering=1) as file:
        curve = csv.writer(file)
        curve.writerow(["steps", "seconds", "win_rate", "rules"])
        for steps in train(player.policy, config):
            result = evaluate({"ppo": player}, config.rules, config.deals, split="validation")
            seconds, win_rate = time.monotonic() - started, result["ppo"].win_rate
            curve.writerow([steps, round(seconds, 1), win_rate, config.rules])
            print(f"{steps:>9,} decisions  {seconds:4.0f} s  {win_rate:.1%} of validation deals")
    torch.save(player.policy.state_dict(), out)

    agents = {"greedy": "greedy", "ppo": Player(config.rules, out)}
    result = evaluate(agents, config.rules, config.deals, split="validation")
    print(markdown(result))
    assert not result.errors


if __name__ == "__main__":
    main(tyro.cli(Config))
