"""Stable-Baselines3 on our environments, and users' own models as agents."""

import pickle

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from helpers import START_METHODS, mixed_observations, random_legal
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from pyramid_agents import PyramidVecEnv, SB3Agent, evaluate, load_agent
from pyramid_env import DRAW, SPLITS, Game, forced_actions, to_flat, to_onehot

ID = "pyramid_env:PyramidSolitaire-v0"


def as_plain_dict(observations):
    return dict(observations) if isinstance(observations, dict) else observations


def assert_same_play(native, other):
    rng, endings = np.random.default_rng(0), 0
    native.seed(range(3, 3 + native.num_envs))
    other.seed(3)
    assert data_equivalence(native.reset(), as_plain_dict(other.reset()))
    for _ in range(200):
        masks = get_action_masks(native)
        assert masks.dtype == bool and masks.tolist() == get_action_masks(other).tolist()
        actions = random_legal(masks, rng)
        ours, theirs = native.step(actions), other.step(actions)
        assert data_equivalence(ours[0], as_plain_dict(theirs[0]))
        assert ours[1] == pytest.approx(theirs[1]) and ours[2].tolist() == theirs[2].tolist()
        for row in np.flatnonzero(ours[2]):
            mine, wanted = ours[3][row], theirs[3][row]
            assert data_equivalence(mine["terminal_observation"], wanted["terminal_observation"])
            assert data_equivalence(native.reset_infos[row], other.reset_infos[row])
            for key in ("TimeLimit.truncated", "is_success", "deal", "cards_cleared"):
                assert mine[key] == wanted[key]
            for key in "rl":
                assert mine["episode"][key] == pytest.approx(wanted["episode"][key], abs=1e-5)
            endings += 1
    assert endings >= native.num_envs


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_episode_steps": 9},
        {"skip_forced": True},
        {"obs_type": "flat"},
        {"obs_type": "onehot", "memory": False},
    ],
)
def test_the_native_vec_env_equals_a_loop_of_monitored_envs(options):
    assert_same_play(
        PyramidVecEnv(3, dtype=np.int8, **options),
        DummyVecEnv([lambda: Monitor(gym.make(ID, **options))] * 3),
    )


def native_and_looped():
    return PyramidVecEnv(3, dtype=np.int8), DummyVecEnv([lambda: Monitor(gym.make(ID))] * 3)


@pytest.mark.parametrize(
    "options", [{"deal": 7}, [{"deal": 7}, {}, {"game": Game(deal=8)}], [{"deal": None}, {}, {}]]
)
def test_a_seed_and_options_apply_to_one_reset(options):
    native, looped = both = native_and_looped()
    native.seed([3, 4, 5]), looped.seed(3)
    for envs in both:
        envs.set_options(options)
    for _ in range(2):
        assert data_equivalence(native.reset(), dict(looped.reset()))
        assert data_equivalence(native.reset_infos, looped.reset_infos)


def test_attributes_and_methods_reach_only_the_chosen_games():
    native, looped = both = native_and_looped()
    own = SPLITS["train"][:2]
    for envs in both:
        envs.env_method("set_deals", own, indices=[2])
        envs.set_attr("level", 0)
        envs.set_attr("level", 5, indices=1)
        assert envs.get_attr("level") == [0, 5, 0] and envs.get_attr("deals", -1) == [own]
        assert envs.has_attr("action_masks") and not envs.has_attr("nonsense")
    assert_same_play(native, looped)
    assert [game.deal in own for game in native.get_attr("game")] == [False, False, True]
    ours, theirs = (envs.env_method("reset", seed=1, indices=[1]) for envs in both)
    assert data_equivalence(ours, theirs) and native.reset_infos[1]["deal"] == ours[0][1]["deal"]
    ours, theirs = ([game.key() for game in envs.get_attr("game", [2, 1])] for envs in both)
    assert ours == theirs
    assert native.get_attr("action_masks", 2)[0]().tolist() == native.action_masks()[2].tolist()


def test_models_with_nearby_seeds_share_no_games():
    deals = set()
    for seed in range(3):
        envs = PyramidVecEnv(16)
        PPO("MultiInputPolicy", envs, n_steps=4, seed=seed).env.reset()
        deals |= {info["deal"] for info in envs.reset_infos}
    assert len(deals) == 3 * 16


@pytest.mark.parametrize("obs_type", ["dict", "onehot"])
def test_every_observation_is_float32_and_equals_the_int8_one(obs_type):
    def observations(**dtype):
        envs = PyramidVecEnv(2, obs_type=obs_type, max_episode_steps=1, **dtype)
        envs.seed(0)
        first, (second, _, _, infos) = envs.reset(), envs.step(np.full(2, DRAW))
        last, (again, _) = infos[0]["terminal_observation"], envs.env_method("reset")[0]
        assert last in envs.observation_space and again in envs.get_attr("observation_space")[0]
        seen = first, second, last, again
        return [x for each in seen for x in (each.values() if obs_type == "dict" else [each])]

    floats, whole = observations(), observations(dtype=np.int8)
    assert {x.dtype.name for x in floats} == {"float32"} and all(map(np.array_equal, floats, whole))


def test_normalized_observations_reach_the_buffer_unrounded():
    envs = VecNormalize(PyramidVecEnv(4, obs_type="flat"))
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, n_epochs=1).learn(64)
    assert (model.rollout_buffer.observations % 1 != 0).mean() > 0.5


def test_set_attr_takes_effect_or_raises():
    envs = PyramidVecEnv(2)
    envs.set_attr("deals", [2**32], indices=[1])
    envs.set_attr("render_mode", "ansi")
    envs.reset()
    assert [info["deal"] == 2**32 for info in envs.reset_infos] == [False, True]
    assert envs.render_mode == "ansi" and "Stock" in envs.env_method("render", indices=0)[0].title()
    with pytest.raises(AttributeError, match="cannot be set"):
        envs.set_attr("rules", "one-pass")
    with pytest.raises(ValueError, match="no row 2"):
        envs.set_attr("level", 1, indices=[0, 2])
    assert not envs.has_attr("level")


@pytest.mark.parametrize("memory", [True, False])
@pytest.mark.parametrize(("obs_type", "convert"), [("flat", to_flat), ("onehot", to_onehot)])
def test_a_model_trained_on_vectors_plays_from_its_file(obs_type, convert, memory, tmp_path):
    envs = PyramidVecEnv(2, obs_type=obs_type, memory=memory, on_illegal="raise")
    model = MaskablePPO("MlpPolicy", envs, n_steps=32, n_epochs=1, seed=0).learn(64)
    model.save(tmp_path / "model.zip")
    seen = mixed_observations("standard")
    wanted, _ = model.predict(
        convert(seen, memory), action_masks=seen["action_mask"], deterministic=True
    )
    agent = pickle.loads(cloudpickle.dumps(load_agent(f"sb3:{tmp_path}/model.zip")))
    assert agent.act(seen).tolist() == wanted.tolist()


@pytest.mark.parametrize("method", START_METHODS)
@pytest.mark.slow
def test_masks_work_under_subproc_vec_env(method):
    remote = SubprocVecEnv(
        [lambda: Monitor(gym.make("pyramid_env:PyramidSolitaire-v0"))] * 2, method
    )
    try:
        assert_same_play(PyramidVecEnv(2, dtype=np.int8), remote)
    finally:
        remote.close()


def test_observations_are_not_reused_and_options_reach_their_rows():
    envs = PyramidVecEnv(2)
    envs.set_options([{"deal": 0}, {}])
    first = envs.reset()
    envs.step(np.array([DRAW, DRAW]))
    assert first["stock_count"].tolist() == [[24], [24]] and envs.games.game(0).deal == 0
    with pytest.raises(ValueError, match="copy=False"):
        PyramidVecEnv(2, copy=False)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Monitor(gym.make(ID, on_illegal="raise")),
        lambda: PyramidVecEnv(2, on_illegal="raise"),
    ],
)
def test_stock_maskable_ppo_trains_and_is_evaluated_with_masks(make):
    model = MaskablePPO("MultiInputPolicy", make(), n_steps=64, n_epochs=1, seed=0).learn(128)
    assert evaluate_policy(model, make(), n_eval_episodes=2)[0] > 0


@pytest.mark.parametrize("kind", [MaskablePPO, PPO, A2C, DQN])
def test_a_saved_model_plays_legal_moves_with_only_its_own_keys(kind, tmp_path):
    model = kind(
        "MultiInputPolicy",
        gym.make(ID, memory=False),
        seed=0,
        **({"buffer_size": 10} if kind is DQN else {}),
    )
    model.save(tmp_path / "model.zip")
    observations = mixed_observations("standard")
    plain_play, skipping = (
        load_agent(f"{prefix}:{tmp_path}/model.zip").act(observations)
        for prefix in ("sb3", "sb3+skip")
    )
    assert observations["action_mask"][np.arange(64), plain_play].all()
    forced = forced_actions(observations)
    assert (forced >= 0).any() and skipping.tolist() == np.where(
        forced >= 0, forced, plain_play
    ).tolist()
    if kind is MaskablePPO:
        own = {key: observations[key] for key in model.observation_space}
        assert (
            plain_play.tolist()
            == model.predict(own, action_masks=own["action_mask"], deterministic=True)[0].tolist()
        )


def test_a_model_on_changed_observations_needs_its_transform(tmp_path):
    pyramid_only = gym.wrappers.FilterObservation(gym.make(ID), ["pyramid"])
    model = MaskablePPO(
        "MlpPolicy", gym.wrappers.FlattenObservation(pyramid_only), n_steps=64, n_epochs=1
    ).learn(64)
    model.save(tmp_path / "flat.zip")
    with pytest.raises(ValueError, match="SB3Agent"):
        load_agent(f"sb3:{tmp_path}/flat.zip")
    agent = SB3Agent(model, lambda observations: observations["pyramid"])
    here, remote = (
        evaluate({"flat": agent}, deals=20, jobs=jobs).outcomes("flat") for jobs in (1, 2)
    )
    assert here.tolist() == remote.tolist()


def test_other_models_are_refused(tmp_path):
    RecurrentPPO("MultiInputLstmPolicy", gym.make(ID)).save(tmp_path / "lstm.zip")
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "cart.zip")
    (tmp_path / "text.zip").write_text("no zip")
    for name in ("lstm", "cart", "text"):
        with pytest.raises(ValueError, match="SB3Agent"):
            load_agent(f"sb3:{tmp_path}/{name}.zip")


def test_asking_whether_there_is_a_game_works_before_a_reset():
    env, envs = gym.make("PyramidSolitaire-v0"), PyramidVecEnv(2)
    assert (env.has_wrapper_attr("game"), envs.has_attr("game")) == (False, False)
    with pytest.raises(gym.error.ResetNeeded):
        env.unwrapped.step(45)
    env.reset(), envs.reset()
    assert (env.has_wrapper_attr("game"), envs.has_attr("game")) == (True, True)
