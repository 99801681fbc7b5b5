"""`JaxPyramid` with a key that is used again, and under JAX's other transformations."""

import os
import subprocess
import sys

import numpy as np
import pytest

from pyramid_env import DRAW

jax = pytest.importorskip("jax")
from jax.experimental import checkify  # noqa: E402

from pyramid_env.jax import JaxPyramid, Params  # noqa: E402

KEYS = jax.random.split(jax.random.key(0), 4000)


@pytest.mark.parametrize("through_observations", [False, True])
def test_one_key_turns_up_independent_cards(through_observations):
    env = JaxPyramid()

    def two_draws(key):
        seen, state, *_ = env.step_env(key, env.reset(KEYS[0])[1], DRAW)
        state = env.state_of(seen) if through_observations else state
        return env.step_env(key, state, DRAW)[0]["waste"][:2]

    waste = np.array(jax.jit(jax.vmap(two_draws))(KEYS))
    # Without replacement it is about -1/23. With one random number for both, it is nearly 1.
    assert -0.12 < np.corrcoef(waste.T)[0, 1] < 0.03


def test_one_key_gives_each_game_of_a_batch_its_own_cards_and_its_own_next_deals():
    env = JaxPyramid()
    _, states = jax.vmap(env.reset)(KEYS[:300])
    step = jax.jit(jax.vmap(lambda state: env.step(KEYS[0], state, DRAW, Params(1))))
    deals = []
    for _ in range(3):
        seen, states, _, _, info = step(states)
        deals += seen["pyramid"].tolist()
        assert len(np.unique(info["final_observation"]["waste_top"])) == 13
    assert len(np.unique(deals, axis=0)) == 900


@pytest.mark.parametrize("rules", ["mini", "rows=3,open-stock,overlap"])
def test_checkify_finds_nothing_whatever_the_action(rules):
    env, actions = JaxPyramid(rules), np.resize([DRAW, DRAW, -99, 99, *range(46)], 200)
    _, states = jax.vmap(env.reset)(KEYS[:200])
    states = states._replace(steps=states.steps.at[:3].set(499))
    step = jax.jit(checkify.checkify(jax.vmap(env.step), checkify.all_checks))
    for _ in range(30):
        error, (_, states, *_) = step(KEYS[:200], states, actions)
        error.throw()
    first = jax.tree.map(lambda each: each[0], states)
    jax.jit(checkify.checkify(env.step, checkify.all_checks))(KEYS[0], first, DRAW)[0].throw()


def play_on_two_devices():
    env, split = JaxPyramid("mini", "flat"), jax.P("games")
    mesh = jax.make_mesh((2,), ("games",), (jax.sharding.AxisType.Auto,))
    _, same = env.reset(KEYS[0])

    def step(game, _):
        return env.step(KEYS[1], game[1], game[0][:46].argmax())[:2], None

    def play(key):
        game = env.reset(key)
        return [
            jax.lax.scan(step, game, length=40)[0][0],
            jax.lax.scan(step, (game[0], env.state_of(game[0])), length=40)[0][0],
            env.step(key, same, DRAW, Params(1))[0],
        ]

    sharded = jax.shard_map(jax.vmap(play), mesh=mesh, in_specs=split, out_specs=split)
    assert np.array_equal(jax.jit(sharded)(KEYS[:16]), jax.jit(jax.vmap(play))(KEYS[:16]))


def test_shard_map_plays_the_same_games():
    two_devices = os.environ | {"JAX_NUM_CPU_DEVICES": "2"}
    subprocess.run([sys.executable, __file__], env=two_devices, check=True)


if __name__ == "__main__":
    play_on_two_devices()
