"""Stable-Baselines3 on our environments, and users' own models as agents."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import mixed_observations, plain, random_legal
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from pyramid_agents import PyramidVecEnv, SB3Agent, evaluate, load_agent
from pyramid_env import DRAW, forced_actions

ID = "pyramid_env:PyramidSolitaire-v0"


def assert_same_play(native, other):
    rng, endings = np.random.default_rng(0), 0
    native.seed(3)
    other.seed(3)
    assert plain(native.reset()) == plain(other.reset())
    for _ in range(200):
        masks = get_action_masks(native)
        assert masks.dtype == bool and masks.tolist() == get_action_masks(other).tolist()
        actions = random_legal(masks, rng)
        ours, theirs = native.step(actions), other.step(actions)
        assert plain(ours[0]) == plain(theirs[0])
        assert ours[1] == pytest.approx(theirs[1]) and ours[2].tolist() == theirs[2].tolist()
        for row in np.flatnonzero(ours[2]):
            mine, wanted = ours[3][row], theirs[3][row]
            assert plain(mine["terminal_observation"]) == plain(wanted["terminal_observation"])
            for key in ("TimeLimit.truncated", "is_success", "deal", "cards_cleared"):
                assert mine[key] == wanted[key]
            for key in "rl":
                assert mine["episode"][key] == pytest.approx(wanted["episode"][key], abs=1e-5)
            endings += 1
    assert endings >= native.num_envs


@pytest.mark.parametrize("options", [{}, {"max_episode_steps": 9}, {"skip_forced": True}])
def test_the_native_vec_env_equals_a_loop_of_monitored_envs(options):
    assert_same_play(
        PyramidVecEnv(3, **options), DummyVecEnv([lambda: Monitor(gym.make(ID, **options))] * 3)
    )


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_masks_work_under_subproc_vec_env(method):
    remote = SubprocVecEnv(
        [lambda: Monitor(gym.make("pyramid_env:PyramidSolitaire-v0"))] * 2, method
    )
    try:
        assert_same_play(PyramidVecEnv(2), remote)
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
    model = MaskablePPO(
        "MlpPolicy", gym.wrappers.FlattenObservation(gym.make(ID)), n_steps=64, n_epochs=1
    ).learn(64)
    model.save(tmp_path / "flat.zip")
    with pytest.raises(ValueError, match="SB3Agent"):
        load_agent(f"sb3:{tmp_path}/flat.zip")
    agent = SB3Agent(model, lambda observations: np.hstack(list(observations.values())))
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
