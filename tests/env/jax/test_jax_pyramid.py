"""`JaxPyramid` beside the engine. `make test-jax` runs these."""

import functools

import numpy as np
import pytest
from helpers import ROOT, mixed_observations, plain
from hypothesis import given, settings
from hypothesis import strategies as st
from manual import examples_in, run_examples
from scipy.stats import chisquare

from pyramid_env import (
    DRAW,
    PRESETS,
    GameBatch,
    PyramidVectorEnv,
    Rules,
    observation_keys,
    select_rows,
    to_flat,
    transitions,
)

jax = pytest.importorskip("jax")
from pyramid_env.jax import JaxPyramid, Params  # noqa: E402

GAMES, STEPS = 64, 150
MIXED = ["rows=3,open-stock,clear-all,overlap", "rows=6,passes=2,overlap,open-stock"]


def keys_of(seed, *shape):
    return jax.random.split(jax.random.key(seed), shape)


@functools.cache
def player(rules):
    """Mostly greedy-like play, so that some games are won. One action in ten is any number."""
    env = JaxPyramid(rules)

    def step(carried, keys):
        (seen, state), (move, wild, which, card) = carried, keys
        action = jax.random.categorical(move, 99.0 * seen["action_mask"] - 3 * np.eye(46)[DRAW])
        wild = jax.random.bernoulli(wild, 0.1)
        action = jax.numpy.where(wild, jax.random.randint(which, (), 0, 46), action)
        after, _, *outcome = env.step_env(card, state, action)
        *carried, reward, done, info = env.step(card, state, action)
        of_step = reward, done, info["final_observation"], carried[0]
        return tuple(carried), (seen, action, after, *outcome, *of_step)

    def play(first, keys):
        return jax.lax.scan(step, env.reset(first), keys)[1]

    return jax.jit(jax.vmap(play))


@pytest.mark.parametrize("rules", [*PRESETS, *MIXED])
@settings(max_examples=3)
@given(seed=st.integers(0, 2**31 - 1))
def test_every_step_is_one_that_the_engine_makes(rules, seed):
    steps = player(rules)(keys_of(seed, GAMES), keys_of(seed + 1, GAMES, STEPS, 4))
    seen, actions, after, reward, done, info, *of_step, final, shown = jax.tree.map(
        lambda each: np.array(each).reshape(GAMES * STEPS, *each.shape[2:]), steps
    )
    # The engine refuses any observation that no game gives. It turns other cards, for one reward.
    envs = PyramidVectorEnv(len(actions), rules=rules)
    envs.reset(options={"game": GameBatch.from_observations(seen, rules, 0)})
    _, expected, _, _, facts = envs.step(actions)
    np.testing.assert_allclose(reward, expected, atol=1e-6)
    for name in ("is_success", "cards_cleared", "illegal_action"):
        assert np.array_equal(info[name], facts[name])
    assert np.array_equal(done, ~after["action_mask"].any(axis=1)) and done.any()
    assert info["is_success"].any() or rules not in ("mini", "standard", "overlap", MIXED[0])

    illegal, legal = info["illegal_action"], np.flatnonzero(~info["illegal_action"])
    assert illegal.any() and np.array_equal(to_flat(after)[illegal], to_flat(seen)[illegal])
    ways = transitions(select_rows(seen, legal), actions[legal], rules)
    is_taken = (to_flat(ways.observations) == to_flat(after)[legal[ways.rows]]).all(axis=1)
    assert np.array_equal(ways.rows[is_taken], np.arange(len(legal)))

    assert np.array_equal(of_step, [reward, done]) and plain(final) == plain(after)
    assert np.array_equal(to_flat(shown)[~done], to_flat(after)[~done])
    fresh = GameBatch(rules, [0]).observe()
    for key in ("coverage", "stock_count", "redeals_left", "waste"):
        assert (shown[key][done] == fresh[key]).all()


def test_cards_turn_up_by_the_engines_odds(rules):
    env, count, seen = JaxPyramid(rules), 20_000, mixed_observations(rules)
    row = (seen["unseen"] > 0).sum(axis=1).argmax()
    ways = transitions(select_rows(seen, [row]), [DRAW], rules)
    state = env.state_of(select_rows(seen, row))
    after = jax.jit(jax.vmap(lambda key: env.step_env(key, state, DRAW)[0]))(keys_of(0, count))
    counts = (observation_keys(after) == observation_keys(ways.observations)[:, None]).sum(axis=1)
    assert len(counts) > 2 and chisquare(counts, count * ways.chances).pvalue > 1e-4


def test_every_rank_is_dealt_as_often_at_every_position():
    seen, _ = jax.jit(jax.vmap(JaxPyramid("open-stock").reset))(keys_of(0, 13_000))
    cards = np.hstack([seen["pyramid"], seen["stock"][:, :1]])
    assert chisquare((cards[..., None] == np.arange(1, 14)).sum(axis=0).ravel()).pvalue > 1e-4


def test_a_batch_deals_again_as_single_games_do_when_all_end_at_once():
    env, keys = JaxPyramid("mini", "flat"), keys_of(0, 2, 300)
    _, state = env.reset(keys[0, 0])
    step = jax.jit(lambda key: env.step(key, state, DRAW, Params(1)))
    seen, _, _, done, info = jax.jit(jax.vmap(jax.vmap(step)))(keys)
    assert done.all() and info["truncated"].all() and len(np.unique(seen[1], axis=0)) > 290
    assert all(np.array_equal(seen[1, row], step(keys[1, row])[0]) for row in (0, 150, 299))


@pytest.mark.parametrize("action", [-1, 46, 44])
def test_an_illegal_action_moves_nothing_and_a_finished_game_earns_nothing(action):
    env, key = JaxPyramid(), jax.random.key(0)
    before, state = env.reset(key)
    step = jax.jit(env.step_env)
    seen, _, reward, done, info = step(key, state, action)
    assert plain(seen) == plain(before) and info["illegal_action"] and not done
    assert reward == pytest.approx(-0.01)
    _, _, reward, done, info = step(key, state._replace(legal=state.legal & False), DRAW)
    assert reward == 0 and done and not info["illegal_action"]


def test_state_of_takes_a_batch_in_either_form_and_needs_the_memory_keys():
    env, seen = JaxPyramid(), mixed_observations(Rules())
    for form in (seen, to_flat(seen)):
        assert plain(jax.vmap(env.get_obs)(env.state_of(form))) == plain(seen)
    for form in ({"pyramid": seen["pyramid"]}, to_flat(seen, memory=False)):
        with pytest.raises(ValueError, match="memory keys"):
            env.state_of(form)


def test_gymnaxs_wrappers_fit():
    from gymnax.wrappers import FlattenObservationWrapper, LogWrapper

    env = LogWrapper(FlattenObservationWrapper(JaxPyramid("mini", obs_type="flat").as_gymnax()))
    params, keys = env.default_params, keys_of(0, 41, 8)
    seen, state = jax.vmap(env.reset, (0, None))(keys[0], params)
    assert env.observation_space(params).contains(seen[0]) and env.action_space(params).n == 46
    for key in keys[1:]:
        actions = seen[:, :46].argmax(axis=1)
        seen, state, *_, info = jax.vmap(env.step, (0, 0, 0, None))(key, state, actions, params)
    assert 1.99 < info["returned_episode_returns"].max() < 2.01


@pytest.mark.parametrize("obs_type", ["dict", "flat"])
def test_gymnaxs_gym_wrapper_fits(obs_type):
    from gymnax.wrappers import GymnaxToGymWrapper

    env = GymnaxToGymWrapper(JaxPyramid("mini", obs_type).as_gymnax())
    env.reset(seed=0)
    seen, _, terminated, truncated, _ = env.step(DRAW)
    assert jax.tree.map(np.array, seen) in env.observation_space and not (terminated or truncated)


def test_as_gymnax_tells_an_end_from_a_cut_as_gymnaxs_own_step_does():
    from gymnax.environments.environment import Environment

    env, key = JaxPyramid("mini", "flat").as_gymnax(), jax.random.key(0)
    params, (_, fresh) = env.default_params.replace(max_steps_in_episode=1), env.reset(key)
    over = fresh._replace(legal=fresh.legal & False, steps=fresh.steps - 1)
    for state, ends in [(fresh, [False, True]), (over, [True, False])]:
        for step in (type(env).step, Environment.step):
            seen, _, _, *flags, info = step(env, key, state, DRAW, params)
            assert flags == ends and seen[:46].any()
            assert info["final_observation"][:46].any() != ends[0]


def test_the_manuals_examples_run(cli):
    run_examples(examples_in(ROOT / "docs/jax.md"), cli)
