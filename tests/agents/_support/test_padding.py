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


def plain_agent(policy):
    class Plain:
        def act(self, seen):
            return np.asarray(policy(seen["action_mask"]))

    return Plain()


def choosing_agent(policy):
    class Choosing(ChoosingAgent):
        def choose(self, seen):
            return policy(seen["action_mask"])

    return Choosing()


def remembering_agent(policy):
    class Remembering:
        def initial_state(self, seeds):
            return {"moves": jax.device_put(seeds % 2)}

        def act(self, seen, state):
            wants_draw = (state["moves"] % 5 == 0) * seen["action_mask"][:, -1]
            actions = np.where(wants_draw, 45, policy(seen["action_mask"]))
            return actions, {"moves": jax.device_put(state["moves"] + 1)}

    return Remembering()


@pytest.mark.parametrize("build", [plain_agent, choosing_agent, remembering_agent])
def test_a_jitted_policy_compiles_a_few_times_and_plays_the_same_games(build):
    compiled, called = [], []
    jitted, plain = build(first_legal(compiled, jax.jit)), build(first_legal(called, lambda f: f))
    result = evaluate({"jitted": jitted, "plain": plain}, deals=600)
    assert np.array_equal(result.outcomes("jitted"), result.outcomes("plain"))
    assert len(compiled) <= 4 and len(set(called)) > 40
