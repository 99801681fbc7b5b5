"""Agents that JAX compiles get batches of a few sizes. `make test-jax` runs these."""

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
