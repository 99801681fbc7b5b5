"""Masked PPO on `JaxPyramid`. The games and the learning are all one call under `jit`.

python examples/jax_ppo.py --seed 0 --out jax/0.npz
pyramid evaluate --rules mini --agents "greedy,mine=examples/jax_ppo.py:Player@jax/*.npz"
"""

import time
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import tyro
from jax import Array

from pyramid_agents import evaluate, markdown
from pyramid_env import ACTIONS, Rules
from pyramid_env.jax import JaxPyramid

Weights = dict[str, Array]
LAYERS = 3


@dataclass(frozen=True)
class Config:
    seed: int = 0
    steps: int = 6_000_000
    """Moves to train for, forced ones included."""
    out: Path | None = None
    """By default jax/SEED.npz."""
    rules: str = "mini"
    deals: int = 5000
    """Validation deals for the final table."""
    games: int = 512
    rollout_steps: int = 16
    minibatches: int = 8
    width: int = 128
    learning_rate: float = 3e-3
    """It falls to 0 by the end."""
    gae_lambda: float = 0.8
    clip_range: float = 0.2
    entropy_weight: float = 0.01


class Decision(NamedTuple):
    inputs: Array
    legal: Array
    action: Array
    log_chance: Array
    value: Array
    reward: Array
    done: Array


def encode(seen: dict[str, Array], rules: Rules) -> Array:
    """Which cards total 13 with which, since that is all that their ranks mean."""
    pyramid = seen["pyramid"][:, : rules.rows * (rules.rows + 1) // 2]
    cards = jnp.concatenate([pyramid, seen["waste"][:, :4]], axis=1)
    first, second = np.triu_indices(cards.shape[1], 1)
    pairs = (cards[:, first] + cards[:, second] == 13) & (cards[:, first] % 13 > 0)
    unseen_partners = jnp.take_along_axis(seen["unseen"], 12 - cards, 1) * (cards % 13 > 0)
    counts = [unseen_partners / 2, seen["stock_count"] / 8, seen["redeals_left"]]
    return jnp.concatenate([cards > 0, cards == 13, pairs, seen["action_mask"], *counts], axis=1)


def new_weights(key: Array, inputs: int, width: int) -> Weights:
    weights = {}
    for layer, shape in enumerate(pairwise([inputs, *[width] * (LAYERS - 1), ACTIONS + 1])):
        gain = 0.01 if layer == LAYERS - 1 else (2 / shape[0]) ** 0.5
        weights[f"matrix{layer}"] = gain * jax.random.normal(jax.random.fold_in(key, layer), shape)
        weights[f"bias{layer}"] = jnp.zeros(shape[1])
    return weights


def network(weights: Weights, inputs: Array, legal: Array) -> tuple[Array, Array]:
    """The log-probability of each action, and the value."""
    for layer in range(LAYERS):
        outputs = inputs @ weights[f"matrix{layer}"] + weights[f"bias{layer}"]
        inputs = jax.nn.relu(outputs)
    return jax.nn.log_softmax(jnp.where(legal, outputs[:, :ACTIONS], -1e9)), outputs[:, ACTIONS]


@partial(jax.jit, static_argnums=0)
def train(config: Config, key: Array) -> Weights:
    env, size = JaxPyramid(config.rules), config.games * config.rollout_steps
    rounds = -(-config.steps // size)
    rates = optax.linear_schedule(config.learning_rate, 0, rounds * config.minibatches)
    optimizer = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(rates))

    def act(weights: Weights, games: Any, key: Array) -> tuple[Any, Decision]:
        (seen, states), keys = games, jax.random.split(key, config.games + 1)
        inputs, legal = encode(seen, env.rules), seen["action_mask"]
        log_chances, value = network(weights, inputs, legal)
        action = jax.random.categorical(keys[0], log_chances)
        seen, states, _, done, info = jax.vmap(env.step)(keys[1:], states, action)
        log_chance, reward = chosen(log_chances, action), jnp.float32(info["is_success"])
        return (seen, states), Decision(inputs, legal, action, log_chance, value, reward, done)

    def look_back(ahead: Array, step: Decision) -> tuple[Array, Array]:
        advantage = step.reward + ~step.done * ahead - step.value
        return step.value + config.gae_lambda * advantage, advantage

    def loss(weights: Weights, batch: Decision, advantages: Array) -> Array:
        log_chances, values = network(weights, batch.inputs, batch.legal)
        value_loss = jnp.square(values - batch.value - advantages).mean()
        ratio = jnp.exp(chosen(log_chances, batch.action) - batch.log_chance)
        clipped = ratio.clip(1 - config.clip_range, 1 + config.clip_range)
        scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        entropy = -(jnp.exp(log_chances) * log_chances).sum(axis=1).mean()
        gain = jnp.minimum(ratio * scaled, clipped * scaled).mean()
        return value_loss - gain - config.entropy_weight * entropy

    def descend(learner: Any, minibatch: Any) -> tuple[Any, None]:
        weights, moments = learner
        changes, moments = optimizer.update(jax.grad(loss)(weights, *minibatch), moments)
        return (optax.apply_updates(weights, changes), moments), None

    def one_round(carried: Any, key: Array) -> tuple[Any, None]:
        (learner, games), keys = carried, jax.random.split(key, config.rollout_steps + 1)
        games, steps = jax.lax.scan(partial(act, learner[0]), games, keys[1:])
        _, last = network(learner[0], encode(games[0], env.rules), games[0]["action_mask"])
        _, advantages = jax.lax.scan(look_back, last, steps, reverse=True)
        order = jax.random.permutation(keys[0], size).reshape(config.minibatches, -1)
        shuffled = jax.tree.map(lambda x: x.reshape(size, *x.shape[2:])[order], (steps, advantages))
        return (jax.lax.scan(descend, learner, shuffled)[0], games), None

    deal_key, weights_key, key = jax.random.split(key, 3)
    games = jax.vmap(env.reset)(jax.random.split(deal_key, config.games))
    weights = new_weights(weights_key, encode(games[0], env.rules).shape[1], config.width)
    start = (weights, optimizer.init(weights)), games
    ((weights, _), _), _ = jax.lax.scan(one_round, start, jax.random.split(key, rounds))
    return weights


def chosen(log_chances: Array, actions: Array) -> Array:
    return jnp.take_along_axis(log_chances, actions[:, None], axis=1)[:, 0]


@partial(jax.jit, static_argnums=2)
def best_actions(weights: Weights, seen: dict[str, Array], rules: Rules) -> Array:
    return network(weights, encode(seen, rules), seen["action_mask"])[0].argmax(axis=1)


class Player:
    def __init__(self, rules: Rules, path: Path) -> None:
        self.rules, self.weights = rules, dict(np.load(path))

    def act(self, observations: dict[str, np.ndarray]) -> Array:
        return best_actions(self.weights, observations, self.rules)


def main(config: Config) -> None:
    out, started = config.out or Path(f"jax/{config.seed}.npz"), time.monotonic()
    out.parent.mkdir(parents=True, exist_ok=True)
    weights = train(config, jax.random.key(config.seed))
    with out.open("wb") as file:
        np.savez(file, **weights)
    print(f"Trained for {time.monotonic() - started:.0f} seconds.\n")

    agents = {"greedy": "greedy", "ppo": Player(Rules.preset(config.rules), out)}
    result = evaluate(agents, config.rules, config.deals, split="validation")
    print(markdown(result))
    assert not result.errors


if __name__ == "__main__":
    main(tyro.cli(Config))
