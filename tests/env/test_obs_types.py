"""Flat and one-hot observations, against Gymnasium's own flattening."""

import copy
import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import mixed_observations, random_legal

from pyramid_env import PyramidEnv, PyramidVectorEnv, select_rows, to_flat, to_onehot

FORMS = list(itertools.product(["flat", "onehot"], [True, False]))
CONVERT = {"flat": to_flat, "onehot": to_onehot}


@pytest.mark.parametrize("memory", [True, False])
def test_vectors_equal_gymnasiums_flattening(rules, memory):
    space = PyramidEnv(memory=memory).observation_space
    one_hot_space = spaces.MultiDiscrete(spaces.flatten_space(space).high + 1)
    observations = mixed_observations(rules, 16)
    flat, one_hot = to_flat(observations, memory), to_onehot(observations, memory)
    assert flat.dtype == one_hot.dtype == np.int8
    for row in range(16):
        single = {key: observations[key][row] for key in space}
        assert flat[row].tolist() == spaces.flatten(space, single).tolist()
        assert one_hot[row].tolist() == spaces.flatten(one_hot_space, flat[row]).tolist()
        assert to_flat(single).tolist() == flat[row].tolist()
        assert to_onehot(single).tolist() == one_hot[row].tolist()
    flat_env = PyramidEnv(obs_type="flat", memory=memory)
    assert flat_env.observation_space == spaces.flatten_space(space)


@pytest.mark.parametrize(("obs_type", "memory"), FORMS)
def test_a_single_environment_gives_the_dicts_vector(obs_type, memory):
    check_env(PyramidEnv(obs_type=obs_type, memory=memory), skip_render_check=True)
    env, twin = PyramidEnv(obs_type=obs_type, memory=memory), PyramidEnv(memory=memory)
    ours, theirs, rng = env.reset(seed=2), twin.reset(seed=2), np.random.default_rng(0)
    while True:
        assert data_equivalence(ours, (CONVERT[obs_type](theirs[0]), *theirs[1:]), exact=True)
        assert ours[0] in env.observation_space
        if twin.game.over:
            break
        action, env = random_legal(ours[-1]["action_mask"], rng), copy.deepcopy(env)
        ours, theirs = env.step(action), twin.step(action)


@pytest.mark.parametrize("mode", ["next-step", "same-step"])
@pytest.mark.parametrize(("obs_type", "memory"), FORMS)
def test_a_batch_gives_the_dicts_vectors(obs_type, memory, mode):
    options = {"memory": memory, "autoreset_mode": mode, "max_episode_steps": 20}
    envs, twin = PyramidVectorEnv(70, obs_type=obs_type, **options), PyramidVectorEnv(70, **options)
    steps, rng = [(envs.reset(seed=2), twin.reset(seed=2))], np.random.default_rng(0)
    for step in range(45):
        envs = copy.deepcopy(envs) if step == 5 else envs
        actions = random_legal(twin.action_masks(), rng)
        steps.append((envs.step(actions), twin.step(actions)))
    endings = 0
    for ours, theirs in steps:  # Only now, so that reused memory would show.
        assert ours[0] in envs.observation_space
        for mine, wanted in zip(
            *(each[-1].pop("final_obs", []) for each in (ours, theirs)), strict=True
        ):
            assert mine is wanted is None or mine.tolist() == CONVERT[obs_type](wanted).tolist()
            endings += mine is not None
        assert data_equivalence(ours, (CONVERT[obs_type](theirs[0]), *theirs[1:]), exact=True)
    assert bool(endings) == (mode == "same-step")


def test_threads_do_not_change_the_vectors():
    outputs = []
    for threads in (1, 2):
        envs = gym.make_vec("PyramidSolitaire-v0", 8200, obs_type="onehot", threads=threads)
        envs.reset(seed=0)
        outputs.append(envs.step(np.full(8200, 45))[0])
    assert np.array_equal(*outputs)


@pytest.mark.parametrize("convert", CONVERT.values())
def test_bad_observations_are_refused(convert):
    good = mixed_observations("standard", 4)
    for bad, cause in [
        (good | {"pyramid": good["pyramid"] + 14}, "from 0 to 13"),
        (good | {"waste": -good["waste"] - 1}, "from 0 to 13"),
        (good | {"stock": good["stock"][:2]}, "2 rows"),
        (good | {"unseen": good["unseen"] / 3}, "whole numbers"),
        ({key: good[key] for key in good if key != "waste"}, "'waste'"),
        ({}, "'action_mask'"),
        (to_flat(good), "dict observations"),
    ]:
        with pytest.raises(ValueError, match=cause):
            convert(bad)
    assert len(convert(select_rows(good, slice(0)))) == 0
