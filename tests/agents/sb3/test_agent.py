import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import generator_states, mixed_observations
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecNormalize

from pyramid_agents import (
    MaskableCardPolicy,
    Planner,
    PyramidVecEnv,
    SB3Agent,
    evaluate,
    load_agent,
)
from pyramid_env import PRESETS, Game, as_batch, forced_actions, to_flat


def trained(folder, obs_type="dict", kind=MaskablePPO, **normalizing):
    envs = VecNormalize(PyramidVecEnv(4, obs_type=obs_type), **normalizing)
    policy = "MultiInputPolicy" if obs_type == "dict" else "MlpPolicy"
    options = {"buffer_size": 100} if kind is DQN else {"n_steps": 16, "n_epochs": 1}
    model = kind(policy, envs, seed=0, **options).learn(64)
    folder.mkdir(exist_ok=True)
    model.save(folder / "model.zip")
    envs.save(folder / "stats.pkl")
    return model, envs


@pytest.mark.parametrize(
    ("obs_type", "normalizing"),
    [("dict", {}), ("dict", {"norm_obs_keys": ["pyramid"]}), ("flat", {"clip_obs": 1.0})],
)
def test_a_normalized_model_plays_with_its_statistics(obs_type, normalizing, tmp_path):
    folder = tmp_path / "me@home"
    model, envs = trained(folder, obs_type, **normalizing)
    seen = mixed_observations("standard")
    scaled = envs.normalize_obs(seen if obs_type == "dict" else to_flat(seen))
    wanted = model.predict(scaled, action_masks=seen["action_mask"], deterministic=True)[0]
    from_files = load_agent(f"sb3:{folder}/model.zip@{folder}/stats.pkl")
    for agent in (
        pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(from_files)))),
        SB3Agent(model),
        SB3Agent(MaskablePPO.load(folder / "model.zip"), statistics=envs),
    ):
        assert agent.act(seen).tolist() == wanted.tolist()
    with pytest.raises(ValueError, match=r"scaled observations.*model.zip@vecnormalize.pkl"):
        load_agent(f"sb3:{folder}/model.zip")


def test_a_transform_that_normalizes_is_not_normalized_again(tmp_path):
    model, envs = trained(tmp_path)
    seen = mixed_observations("standard")
    wanted = SB3Agent(model).act(seen)
    assert np.array_equal(SB3Agent(model, envs.normalize_obs).act(seen), wanted)
    assert np.array_equal(SB3Agent(model, dict, statistics=envs).act(seen), wanted)


@pytest.mark.parametrize("kind", [MaskablePPO, DQN])
def test_only_a_mismatch_of_scaling_is_refused(kind, tmp_path):
    scaled, plain = tmp_path / "scaled", tmp_path / "plain"
    trained(scaled, kind=kind), trained(plain, kind=kind, norm_obs=False)
    load_agent(f"sb3:{plain}/model.zip"), load_agent(f"sb3:{plain}/model.zip@{plain}/stats.pkl")
    with pytest.raises(ValueError, match="trained on scaled"):
        load_agent(f"sb3:{scaled}/model.zip@{plain}/stats.pkl")
    with pytest.raises(ValueError, match="trained on plain"):
        load_agent(f"sb3:{plain}/model.zip@{scaled}/stats.pkl")


def test_wrong_statistics_are_refused(tmp_path):
    trained(tmp_path)
    VecNormalize(PyramidVecEnv(1, obs_type="flat")).save(tmp_path / "flat.pkl")
    (tmp_path / "space.pkl").write_bytes(pickle.dumps(spaces.Discrete(2)))
    for name, cause in {
        "none.pkl": "no statistics file",
        "model.zip": "did not load as a saved VecNormalize",
        "space.pkl": "not Discrete",
        "flat.pkl": "other observations",
    }.items():
        with pytest.raises(ValueError, match=cause):
            load_agent(f"sb3:{tmp_path}/model.zip@{tmp_path}/{name}")


def test_loading_and_playing_leave_the_global_generators_alone(tmp_path):
    trained(tmp_path, norm_obs=False)
    before = generator_states()
    load_agent(f"sb3:{tmp_path}/model.zip").act(mixed_observations("standard"))
    assert generator_states() == before


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: PyramidVecEnv(2, obs_type="flat", **options),
        lambda **options: gym.wrappers.FlattenObservation(
            gym.make("PyramidSolitaire-v0", **options)
        ),
    ],
)
@pytest.mark.parametrize("skip_forced", [False, True])
def test_a_saved_model_brings_its_rules_and_its_forced_moves(make, skip_forced, tmp_path):
    envs = make(rules="mini", skip_forced=skip_forced)
    MaskablePPO("MlpPolicy", envs, seed=0).save(tmp_path / "model.zip")
    spec, seen = f"sb3:{tmp_path}/model.zip", mixed_observations("mini")
    forced = forced_actions(seen)
    assert (load_agent(spec).act(seen) == forced)[forced >= 0].all() == skip_forced
    assert evaluate(spec, deals=5).rules == PRESETS["mini"]
    with pytest.warns(UserWarning, match="trained under mini, and is playing under small"):
        assert not evaluate(spec, "small", 5).errors


def test_the_card_policy_takes_the_environments_rules():
    envs = PyramidVecEnv(2, rules="overlap")
    network = MaskablePPO(MaskableCardPolicy, envs).policy.features_extractor.network
    assert network.policy.rules == PRESETS["overlap"]
    with pytest.raises(ValueError, match="rules are standard, and the environment's overlap"):
        MaskablePPO(MaskableCardPolicy, envs, policy_kwargs={"rules": "standard"})


def test_a_model_can_advise_the_planner():
    adviser = SB3Agent(MaskablePPO("MultiInputPolicy", PyramidVecEnv(2, rules="mini"), seed=0))
    agents = {"advised": Planner("mini", 20, adviser=adviser), "alone": adviser}
    result = evaluate(agents, deals=40, split="validation")
    assert result["advised"].wins > result["alone"].wins
    seen = Game("mini", deal=0).observe()
    assert np.array_equal(adviser.scores(seen), adviser.scores(as_batch(seen))[0])
    with pytest.raises(ValueError, match="needs a scores method"):
        Planner("mini", adviser=load_agent("greedy"))


def test_a_model_that_goes_on_in_another_game_can_record_that(tmp_path):
    MaskablePPO("MultiInputPolicy", PyramidVecEnv(2, rules="mini", skip_forced=True)).save(
        tmp_path / "model.zip"
    )
    envs = PyramidVecEnv(2, rules="small")
    live = SB3Agent(MaskablePPO.load(tmp_path / "model.zip", envs))
    space = {"action_space": envs.action_space}
    MaskablePPO.load(tmp_path / "model.zip", envs, custom_objects=space).save(tmp_path / "on.zip")
    for agent in (live, load_agent(f"sb3:{tmp_path}/on.zip")):
        assert (agent.rules, agent.skip_forced) == (PRESETS["small"], False)
