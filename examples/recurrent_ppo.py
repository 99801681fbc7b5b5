"""Masked recurrent PPO in plain torch, for observations without the memory keys.

    python examples/recurrent_ppo.py --seed 0 --out weights/recurrent/0.pt
    pyramid evaluate --no-memory --rules mini \
        --agents "greedy,mine=examples/recurrent_ppo.py:Player@weights/recurrent/*.pt"

The card network never learns a rank's name, so one memory for the whole game could not tell it
which cards are meant. Each rank has a GRU state of its own, with shared weights, and the network
adds that to the rank's face-up cards.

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
from torch import Tensor, nn
from torch.distributions import Categorical

from pyramid_agents import CardPolicy, Soap, evaluate, markdown
from pyramid_env import (
    ACTIONS,
    DRAW,
    Deck,
    Rules,
    decks_of_deals,
    forced_actions,
    select_rows,
    slots_of_action,
)

Observations = dict[str, np.ndarray]

MEMORY, KING, WASTE_SLOT = 24, 13, 7
TAKES_TOP = torch.tensor([a != DRAW and WASTE_SLOT in slots_of_action(a) for a in range(ACTIONS)])


@dataclass
class Config:
    seed: int = 0
    steps: int = 1_000_000
    """Decisions to train for, rounded up to whole rollouts. Forced moves do not count."""
    out: Path | None = None
    """By default weights/recurrent/SEED.pt. The curve goes beside it."""
    rules: str = "mini"
    deals: int = 2000
    """Validation deals for each point of the curve, and for the final table."""
    validations: int = 5
    games: int = 512
    """Whole games in each rollout."""
    batch_games: int = 32
    learning_rate: float = 4e-3
    """It falls to 0 by the end."""
    gae_lambda: float = 0.6
    clip_range: float = 0.2
    value_weight: float = 4.0
    entropy_weight: float = 0.02
    forecast_weight: float = 1.0
    """For foretelling the next waste top, which teaches the memory sooner than wins do."""
    max_grad_norm: float = 1.0


class RecurrentPolicy(nn.Module):
    def __init__(self, rules: Rules | str) -> None:
        super().__init__()
        self.cards = CardPolicy(rules, memory=False)
        ranks = sorted(set(Deck(decks_of_deals([0], rules)[0].tolist()).ranks))
        self.ranks = torch.tensor(ranks)
        self.partners = torch.tensor([ranks.index(KING - rank or KING) for rank in ranks])
        self.gru = nn.GRU(10, MEMORY)
        self.forecast = nn.Linear(MEMORY, 2)
        self.read = nn.Linear(MEMORY + 4, self.cards.width)

    def is_rank(self, cards: np.ndarray) -> Tensor:
        """One-hot over the deck's ranks, in a new last dimension."""
        return (torch.tensor(cards)[..., None] == self.ranks).float()

    def news(self, observations: Observations, last_actions: Tensor) -> Tensor:
        """What each rank is told of one step, as `(n, ranks, 10)`. None of it is older."""
        on_top = self.is_rank(observations["waste_top"][:, 0])
        drew, took_top = (last_actions == DRAW)[:, None], TAKES_TOP[last_actions, None]
        in_pyramid = self.is_rank(observations["pyramid"]).sum(dim=1)
        own = torch.stack([on_top * drew, on_top, in_pyramid / 2], dim=2)
        stock = torch.tensor(observations["stock_count"]) / 10
        rest = torch.broadcast_tensors(drew, took_top, stock, self.ranks == KING)
        return torch.cat([own, own[:, self.partners], torch.stack(rest, dim=2)], dim=2)

    def remember(self, news: Tensor, memory: Tensor | None = None) -> Tensor:
        """The memory after each step, from news of shape `(steps, n, ranks, 10)`."""
        start = None if memory is None else memory.reshape(1, -1, MEMORY)
        return self.gru(news.flatten(1, 2), start)[0].unflatten(1, news.shape[1:3])

    def forward(self, observations: Observations, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Masked logits and values, given a memory that has had the news of these observations."""
        forecasts = 4 * self.forecast(memory).softmax(dim=1).detach() - 1
        vectors = torch.zeros(len(memory), KING, self.cards.width)
        known = torch.cat([memory, forecasts, forecasts[:, self.partners]], dim=2)
        vectors[:, self.ranks - 1] = self.read(known)
        return self.cards(observations, rank_vectors=vectors)


def has_choice(observations: Observations) -> np.ndarray:
    return (forced_actions(observations) < 0) & observations["action_mask"].any(axis=1)


class Player:
    """Plays the best-scored move. It watches forced moves too, since they show and hide cards."""

    def __init__(self, rules: Rules | str, path: Path | str | None = None) -> None:
        self.policy = RecurrentPolicy(rules)
        if path is not None:
            self.policy.load_state_dict(torch.load(path, weights_only=True))

    def initial_state(self, seeds: np.ndarray) -> dict[str, Tensor]:
        return {
            "memory": torch.zeros(len(seeds), len(self.policy.ranks), MEMORY),
            "actions": torch.full([len(seeds)], DRAW),
        }

    @torch.no_grad()
    def act(
        self, observations: Observations, state: dict[str, Tensor]
    ) -> tuple[Tensor, dict[str, Tensor]]:
        news = self.policy.news(observations, state["actions"])
        memory = self.policy.remember(news[None], state["memory"])[0]
        actions = torch.tensor(forced_actions(observations)).clamp(min=0)
        if (rows := has_choice(observations)).any():
            logits, _ = self.policy(select_rows(observations, rows), memory[rows])
            actions[rows] = logits.argmax(dim=1)
        return actions, {"memory": memory, "actions": actions}


@dataclass
class Rollout:
    """Whole games. Everything has shape `(steps, games, ...)`, and short games are padded."""

    observations: Observations
    news: Tensor
    playing: Tensor
    choices: Tensor
    actions: Tensor
    log_chances: Tensor
    advantages: Tensor
    returns: Tensor


@torch.no_grad()
def collect(envs: gym.vector.VectorEnv, policy: RecurrentPolicy, config: Config) -> Rollout:
    """Play one game in each row, to its end."""
    observations, _ = envs.reset()
    memory, action, wins = None, torch.full([config.games], DRAW), torch.zeros(config.games)
    seen, steps = [], []
    while (playing := torch.tensor(observations["action_mask"].any(axis=1))).any():
        news = policy.news(observations, action)
        memory = policy.remember(news[None], memory)[0]
        action = torch.tensor(forced_actions(observations)).clamp(min=0)
        log_chance, value = torch.zeros(2, config.games)
        if (rows := torch.tensor(has_choice(observations))).any():
            logits, value[rows] = policy(select_rows(observations, rows), memory[rows])
            chances = Categorical(logits=logits)
            action[rows] = chances.sample()
            log_chance[rows] = chances.log_prob(action[rows])
        seen.append(observations)
        steps.append((news, playing, rows, action, log_chance, value))
        observations, earned, *_ = envs.step(action)  # A finished game ignores its action.
        wins += torch.tensor(earned)

    news, playing, choices, actions, log_chances, values = map(
        torch.stack, zip(*steps, strict=True)
    )
    # The win is the only reward. It passes back from choice to choice, over the forced moves.
    returns, ahead = torch.empty_like(values), wins
    for step in reversed(range(len(steps))):
        returns[step] = ahead
        ahead = torch.where(choices[step], values[step].lerp(ahead, config.gae_lambda), ahead)

    stacked = {key: np.stack([each[key] for each in seen]) for key in observations}
    return Rollout(stacked, news, playing, choices, actions, log_chances, returns - values, returns)


def forecast_loss(
    policy: RecurrentPolicy, memory: Tensor, rollout: Rollout, games: Tensor
) -> Tensor:
    """How ill the memory foretold the card that a draw turned, or that a removal uncovered."""
    actions = rollout.actions[:-1, games]
    tops = policy.is_rank(rollout.observations["waste_top"][1:, games.numpy(), 0])
    if_drawn, if_taken = policy.forecast(memory[:-1]).unbind(dim=3)
    logits = torch.where(actions[..., None] == DRAW, if_drawn, if_taken)
    changed = rollout.playing[1:, games] & ((actions == DRAW) | TAKES_TOP[actions])
    return -(logits.log_softmax(dim=2) * tops).sum(dim=2)[changed].mean()


def update(policy: RecurrentPolicy, optimizer: Soap, rollout: Rollout, config: Config) -> None:
    """One pass over the rollout. The memory learns through every step, and the rest at choices."""
    for games in torch.randperm(config.games).split(config.batch_games):
        memory = policy.remember(rollout.news[:, games])
        steps, columns = rollout.choices[:, games].nonzero(as_tuple=True)
        rows = steps.numpy(), games[columns].numpy()
        logits, values = policy(select_rows(rollout.observations, rows), memory[steps, columns])
        chances = Categorical(logits=logits)
        ratio = (chances.log_prob(rollout.actions[rows]) - rollout.log_chances[rows]).exp()
        clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
        advantages = rollout.advantages[rows]
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        loss = (
            -torch.min(ratio * advantages, clipped * advantages).mean()
            + config.value_weight * (values - rollout.returns[rows]).square().mean()
            - config.entropy_weight * chances.entropy().mean()
            + config.forecast_weight * forecast_loss(policy, memory, rollout, games)
        )
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), config.max_grad_norm)
        optimizer.step()


def train(policy: RecurrentPolicy, config: Config) -> Iterator[int]:
    """Yields the decisions so far, whenever it is time for a point on the curve."""
    envs = gym.make_vec(
        "PyramidSolitaire-v0",
        config.games,
        rules=config.rules,
        memory=False,
        reward="win",
        autoreset_mode="disabled",
    )
    envs.reset(seed=config.seed)
    optimizer = Soap(policy.parameters())
    done = 0
    yield 0
    while done < config.steps:
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - done / config.steps)
        rollout = collect(envs, policy, config)
        update(policy, optimizer, rollout, config)
        before, done = done, done + int(rollout.choices.sum())
        if done * config.validations // config.steps > before * config.validations // config.steps:
            yield done


def main(config: Config) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(config.seed)
    player, started = Player(config.rules), time.monotonic()
    out = config.out or Path(f"weights/recurrent/{config.seed}.pt")
    out.parent.mkdir(parents=True, exist_ok=True)
    blind = {"rules": config.rules, "deals": config.deals, "split": "validation", "memory": False}
    with out.with_suffix(".csv").open("w", newline="", buffering=1) as file:
        curve = csv.writer(file)
        curve.writerow(["steps", "seconds", "win_rate", "rules"])
        for steps in train(player.policy, config):
            win_rate = evaluate({"recurrent": player}, **blind)["recurrent"].win_rate
            seconds = time.monotonic() - started
            curve.writerow([steps, round(seconds, 1), win_rate, config.rules])
            print(f"{steps:>9,} decisions  {seconds:4.0f} s  {win_rate:.1%} of validation deals")
    torch.save(player.policy.state_dict(), out)

    result = evaluate({"greedy": "greedy", "recurrent": Player(config.rules, out)}, **blind)
    print(markdown(result))
    assert not result.errors


if __name__ == "__main__":
    main(tyro.cli(Config))
