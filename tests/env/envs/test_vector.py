import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from helpers import DEAL_0, START_METHODS, needs_fork, plain, random_legal, run_python

from pyramid_env import DRAW, Game, IllegalActionError, PyramidVectorEnv, select_rows

ID = "pyramid_env:PyramidSolitaire-v0"


def assert_same_play(native, other, steps, illegal_share=0.2):
    rng, count = np.random.default_rng(0), native.num_envs
    seeds = list(range(7, 7 + count))
    ours, theirs = native.reset(seed=seeds), other.reset(seed=seeds)
    endings = 0
    for _ in range(steps):
        assert data_equivalence(ours, theirs, exact=True)
        actions = random_legal(ours[0]["action_mask"], rng)
        actions = np.where(rng.random(count) < illegal_share, rng.integers(46, size=count), actions)
        ours, theirs = native.step(actions), other.step(actions)
        done = ours[2] | ours[3]
        endings += done.sum()
        if done.any() and native.metadata["autoreset_mode"] == AutoresetMode.DISABLED:
            assert data_equivalence(ours, theirs, exact=True)
            ours, theirs = (env.reset(options={"reset_mask": done}) for env in (native, other))
    assert endings >= count


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_episode_steps": 20},
        {"rules": "open-stock", "skip_forced": True},
        {"memory": False},
        {"rules": "clear-all", "on_illegal": "terminate", "reward": "win", "deals": [2**32, 2**33]},
    ],
)
def test_it_equals_sync_vector_env(mode, options):
    native = gym.make_vec(ID, 5, autoreset_mode=mode, **options)
    looped = gym.vector.SyncVectorEnv([lambda: gym.make(ID, **options)] * 5, autoreset_mode=mode)
    assert isinstance(native, PyramidVectorEnv)
    assert (native.observation_space, native.action_space) == (
        looped.observation_space,
        looped.action_space,
    )
    assert_same_play(native, looped, 260)


@pytest.mark.parametrize("context", START_METHODS)
def test_it_equals_async_vector_env(context):
    remote = gym.make_vec(ID, 2, "async", vector_kwargs={"context": context})
    try:
        assert_same_play(gym.make_vec(ID, 2), remote, 150)
    finally:
        remote.close()


def test_threads_give_identical_results():
    options = {"num_envs": 3 * 4096 + 1, "rules": "one-pass", "skip_forced": True}
    assert_same_play(PyramidVectorEnv(threads=3, **options), PyramidVectorEnv(**options), 25)


@needs_fork
def test_threads_work_after_a_fork_and_leave_torch_alone():
    pytest.importorskip("torch")
    run_python("""
import multiprocessing, numpy, torch, pyramid_env
torch.set_num_threads(1)
envs = pyramid_env.PyramidVectorEnv(8192, threads=2)
envs.reset()
def step():
    return envs.step(numpy.full(8192, 45))[0]["stock_count"].max()
assert step() == 23 and torch.get_num_threads() == 1
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(step).get(60) == 22
""")


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("count", [4, 2**15])
def test_returned_arrays_are_never_overwritten(mode, count):
    envs = PyramidVectorEnv(count, autoreset_mode=mode, max_episode_steps=5)
    envs.reset(seed=0)
    held, copies = [], []
    for step in range(12):
        observations, reward, *_, info = envs.step(np.full(count, DRAW))
        # Holding any one part, however small, must protect it.
        held.append(
            [observations["waste"][:2], reward[:2], info["deal"][1:3].view(np.int8)][step % 3]
        )
        copies.append(held[-1].copy())
    assert data_equivalence(held, copies, exact=True)


def test_copy_false_reuses_arrays_and_gives_the_same_values():
    reusing = PyramidVectorEnv(4, copy=False)
    assert_same_play(reusing, PyramidVectorEnv(4), 150)
    first, second = (reusing.step([DRAW] * 4)[0]["waste"] for _ in range(2))
    assert np.shares_memory(first, second)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([45, 46], "row 1.*0 to 45"),
        ([45, -1], "row 1"),
        ([45], "shape"),
        ([[45], [45]], "shape"),
        ([45.0, 45.0], "integers"),
        ([45, 0], "row 1.*not a King"),
    ],
)
def test_every_action_is_checked_before_any_game_moves(actions, cause):
    envs = PyramidVectorEnv(2, on_illegal="raise")
    envs.reset(options={"deal": 0})
    with pytest.raises(ValueError, match=cause):
        envs.step(actions)
    assert envs.game(0).view() == Game(deal=0).view()


def test_a_finished_row_ignores_its_next_action():
    envs = PyramidVectorEnv(1, on_illegal="raise", max_episode_steps=1)
    envs.reset(options={"deal": 0})
    assert envs.step([DRAW])[3].all()
    observations, reward, *_, info = envs.step([44])
    assert (observations["stock_count"], reward, info["illegal_action"]) == (24, 0, False)
    with pytest.raises(IllegalActionError):
        envs.step([44])


def test_deals_and_decks_take_one_value_or_one_a_row():
    envs = gym.make_vec(ID, 2, render_mode="ansi")
    assert envs.reset(options={"deal": 3})[1]["deal"].tolist() == [3, 3]
    dealt, info = envs.reset(options={"deal": [4, 0]})
    assert info["deal"].tolist() == [4, 0]
    for deck in (DEAL_0, [DEAL_0, DEAL_0]):
        typed, info = envs.reset(options={"deck": deck})
        assert plain(select_rows(typed, 0)) == plain(select_rows(dealt, 1))
    assert info["deal"].tolist() == [-1, -1] and len(envs.render()) == 2
    assert envs.action_masks().tolist() == typed["action_mask"].astype(bool).tolist()
    with pytest.raises(ValueError, match="each of 2"):
        envs.reset(options={"deal": [1, 2, 3]})


def test_nearby_seeds_share_no_games():
    def deals(seed, count=64):
        envs = PyramidVectorEnv(count)
        return np.array([envs.reset(seed=seed)[1]["deal"], envs.reset()[1]["deal"]])

    assert len(np.unique([deals(seed) for seed in range(5)])) == 5 * 2 * 64
    assert np.array_equal(deals(1, 8), deals(1)[:, :8])


def test_skipping_forced_moves_needs_memory():
    for make in (gym.make, gym.make_vec):
        with pytest.raises(ValueError, match="would hide the cards that forced draws turn"):
            make(ID, skip_forced=True, memory=False)


def test_a_seed_list_may_hold_none():
    envs = PyramidVectorEnv(2)
    first = envs.reset(seed=[5, 6])[1]["deal"]
    again = envs.reset(seed=[5, None])[1]["deal"]
    assert (first == again).tolist() == [True, False]


def test_episode_statistics_work_with_a_reset_mask():
    envs = gym.wrappers.vector.RecordEpisodeStatistics(
        PyramidVectorEnv(2, autoreset_mode="Disabled", max_episode_steps=2)
    )
    envs.reset(seed=0)
    envs.step([DRAW, DRAW])
    envs.reset(options={"reset_mask": np.array([True, False])})
    assert envs.step([DRAW, DRAW])[4]["episode"]["l"].tolist() == [0, 2]


@pytest.mark.parametrize("reuses", [False, True])
def test_a_deep_copy_keeps_the_games(reuses):
    envs = PyramidVectorEnv(3, copy=not reuses)
    envs.reset(seed=0)
    envs.step([DRAW] * 3)
    assert data_equivalence(copy.deepcopy(envs).step([DRAW] * 3), envs.step([DRAW] * 3))


def test_a_step_before_reset_is_refused():
    with pytest.raises(gym.error.ResetNeeded):
        PyramidVectorEnv(2).step([DRAW, DRAW])
