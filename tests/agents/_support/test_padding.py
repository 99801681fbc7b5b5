"""Agents that JAX compiles get batches of a few sizes. `make test-jax` runs these."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

from pyramid_agents import ChoosingAgent, evaluate

jax = pytest.importorskip("jax")


def first_legal(sizes, wrap):
    def policy(masks):
        sizes.append(len(masks))  # Under `jit`, once for each compilation.
        return masks.argmax(axis=1)

    return wrap(policy)


class Plain:
    def __init__(self, policy):
        self.policy = policy

    def act(self, seen):
        return np.asarray(self.policy(seen["action_mask"]))


class Choosing(ChoosingAgent, Plain):
    def choose(self, seen):
        return self.policy(seen["action_mask"])


class Remembering(Plain):
    def initial_state(self, seeds):
        return {"moves": jax.device_put(seeds % 2)}

    def act(self, seen, state):
        wants_draw = (state["moves"] % 5 == 0) * seen["action_mask"][:, -1]
        actions = np.where(wants_draw, 45, self.policy(seen["action_mask"]))
        return actions, {"moves": jax.device_put(state["moves"] + 1)}


@pytest.mark.parametrize(("kind", "most"), [(Plain, 3), (Choosing, 10), (Remembering, 3)])
def test_a_jitted_policy_compiles_a_few_times_and_plays_the_same_games(kind, most):
    compiled, called = [], []
    jitted, plain = kind(first_legal(compiled, jax.jit)), kind(first_legal(called, lambda f: f))
    result = evaluate({"jitted": jitted, "plain": plain}, deals=600, batch_size=600)
    assert np.array_equal(result.outcomes("jitted"), result.outcomes("plain"))
    assert len(compiled) <= most and max(compiled) <= 600 and len(set(called)) > 20


@dataclass(frozen=True)
class Frozen:
    """Like an Equinox module, it hashes its arrays, and so does its bound method."""

    liking: Any

    @property
    def act(self):
        return Bound(self.liking)


@dataclass(frozen=True)
class Bound:
    liking: Any

    def __call__(self, seen):
        return jax.jit(lambda masks: (masks * self.liking).argmax(axis=1))(seen["action_mask"])


def test_an_agent_with_no_hash_plays():
    agents = {"frozen": Frozen(jax.numpy.ones(46)), "plain": Plain(lambda masks: masks.argmax(1))}
    result = evaluate(agents, "mini", 3)
    assert np.array_equal(result.outcomes("frozen"), result.outcomes("plain"))


@jax.jit
@jax.vmap
def sample(key, mask):
    key, now = jax.random.split(key)
    return jax.random.categorical(now, jax.numpy.log(mask)), key


class Keyed:
    def initial_state(self, seeds):
        return {"keys": jax.vmap(jax.random.key)(seeds.astype(np.uint32))}

    def act(self, seen, state):
        actions, keys = sample(state["keys"], seen["action_mask"])
        return actions, {"keys": keys}


def test_a_state_of_keys_stays_with_its_games():
    whole, halves = (evaluate(Keyed(), "mini", 16, batch_size=size) for size in (16, 8))
    assert not whole.errors and whole.entries[0].games.moves == halves.entries[0].games.moves
