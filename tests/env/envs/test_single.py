import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import DEAL_0, plain

from pyramid_env import DRAW, ENV_IDS, Game, IllegalActionError, solve

ILLEGAL = 0  # In deal 0.


def started(**options):
    env = gym.make("pyramid_env:PyramidSolitaire-v0", **options)
    return env, env.reset(options={"deal": 0})[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", ENV_IDS.values())
@pytest.mark.parametrize(
    "options", [{"memory": False}, {"skip_forced": True, "on_illegal": "terminate"}]
)
class TestCheckersPassWithNoWarning:
    def test_gymnasiums(self, env_id, options):
        check_env(gym.make(env_id, **options).unwrapped)

    def test_sb3s(self, env_id, options):
        checker = pytest.importorskip("stable_baselines3.common.env_checker")
        checker.check_env(gym.make(env_id, **options))


def test_the_mask_is_the_same_in_all_three_places():
    env, _ = started()
    observation, *_, info = env.step(DRAW)
    masks = env.get_wrapper_attr("action_masks")()
    assert (masks.dtype, info["action_mask"].dtype) == (np.bool_, np.int8)
    assert masks.tolist() == info["action_mask"].tolist() == observation["action_mask"].tolist()
    assert list(observation) == sorted(observation)


def test_an_ignored_illegal_action_leaves_the_board_and_mask_as_they_were():
    env, before = started(illegal_reward=-0.5)
    after, reward, terminated, _, info = env.step(ILLEGAL)
    assert (plain(after), reward, terminated, info["illegal_action"]) == (
        plain(before),
        -0.5,
        False,
        True,
    )


def test_illegal_actions_end_in_truncation_with_the_mask_kept():
    env, before = started()
    flags = [env.step(ILLEGAL)[2:4] for _ in range(499)]
    observation, _, *last, _ = env.step(ILLEGAL)
    assert set(flags) == {(False, False)} and last == [False, True]
    assert plain(observation) == plain(before)


def test_terminate_ends_the_game_lost():
    env, _ = started(on_illegal="terminate")
    observation, reward, terminated, _, info = env.step(ILLEGAL)
    assert (reward, terminated, info["is_success"]) == (-0.01, True, False)
    assert not observation["action_mask"].any()
    assert solve(env.unwrapped.game).status == "unwinnable"
    assert Game.from_observation(observation, "standard").over


def test_raise_changes_nothing():
    env, before = started(on_illegal="raise")
    with pytest.raises(IllegalActionError, match="not a King"):
        env.step(ILLEGAL)
    assert plain(env.unwrapped.game.observe()) == plain(before)


@pytest.mark.parametrize("on_illegal", ["ignore", "terminate", "raise"])
def test_a_step_after_the_end_changes_nothing(on_illegal):
    env, _ = started(on_illegal=on_illegal)
    steps = [env.step(action) for action in solve(Game(deal=0)).actions]
    assert sum(step[1] for step in steps) == pytest.approx(2)
    observation, reward, terminated, _, info = env.step(ILLEGAL)
    assert (plain(observation), reward, terminated) == (plain(steps[-1][0]), 0, True)
    assert info["is_success"] and not info["illegal_action"]
    with pytest.raises(ValueError, match="0 to 45"):
        env.step(46)


@pytest.mark.parametrize("action", [np.int8(45), np.int64(45), np.array(45), np.uint64(45)])
def test_numpy_actions_work(action):
    assert started()[0].step(action)[0]["stock_count"] == 23


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_game_keeps_the_game_and_its_next_deals(duplicate):
    env, _ = started()
    env.step(DRAW)
    other = duplicate(env)
    assert plain(other.step(DRAW)[0]) == plain(env.step(DRAW)[0])
    assert other.reset()[1]["deal"] == env.reset()[1]["deal"]


def test_the_game_attribute_is_a_copy():
    env, _ = started()
    env.unwrapped.game.play(DRAW)
    assert env.unwrapped.game.observe()["stock_count"] == 24


def test_resets_use_training_deals_that_follow_from_the_seed():
    env = gym.make("PyramidSolitaire-v0")

    def deals(seed):
        return [env.reset(seed=seed)[1]["deal"]] + [env.reset()[1]["deal"] for _ in range(200)]

    assert deals(1) == deals(1)
    assert min(deals(1)) >= 2**32 and len({*deals(1), *deals(2), *deals(2**70 + 3)}) == 603


@pytest.mark.parametrize(
    "deals",
    [
        [2**32, 2**40],
        range(2**40, 2**40 - 9, -3),
        range(2**33, 2**33 + 1),
        np.array([2**63 - 1], np.uint64),
    ],
)
def test_deals_are_drawn_from_those_given(deals):
    env = gym.make("PyramidSolitaire-v0", deals=deals)
    assert {env.reset(seed=seed)[1]["deal"] for seed in range(60)} == set(deals)


@pytest.mark.parametrize("deals", [[2**32, 5], range(2**63)])
def test_held_out_deals_warn(deals):
    with pytest.warns(UserWarning, match="held out"):
        gym.make("PyramidSolitaire-v0", deals=deals).reset()


def test_a_typed_deck_has_no_deal_number():
    env, dealt = started(memory=False)
    observation, info = env.reset(options={"deck": DEAL_0})
    assert plain(observation) == plain(dealt) and info["deal"] == -1
    assert not {"stock", "waste", "unseen"} & observation.keys()


@pytest.mark.parametrize(
    "options",
    [
        {"rules": "easy"},
        {"reward": "cards"},
        {"on_illegal": "skip"},
        {"illegal_reward": float("nan")},
        {"skip_forced": "yes"},
        {"memory": None},
        {"deals": []},
        {"deals": range(0)},
        {"deals": 5},
        {"pases": 2},
    ],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gym.make("PyramidSolitaire-v0", **options)


@pytest.mark.parametrize(
    "options",
    [
        {"deal": -1},
        {"deal": 2**63},
        {"deal": 0.5},
        {"deck": "Kc"},
        {"deal": 1, "deck": DEAL_0},
        {"dael": 1},
    ],
)
def test_a_bad_reset_leaves_the_game_and_its_stream(options):
    env, _ = started()
    env.step(DRAW)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=r"deal|deck"):
        env.reset(seed=3, options=options)
    assert plain(env.step(DRAW)[0]) == plain(twin.step(DRAW)[0])
    assert env.reset()[1]["deal"] == twin.reset()[1]["deal"]
