"""Programs and stored files from each release still work. Mend the code, and never this data."""

import importlib
import json
import pickle
import re
import shutil

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from helpers import DATA, DEAL_0, plain
from manual import PAGES, examples_in, run_examples
from sb3_contrib import MaskablePPO

from pyramid_agents import PyramidVecEnv, features_of, load_agent, load_result, train
from pyramid_agents.learning.checkpoints import load_checkpoint
from pyramid_env import (
    DRAW,
    Game,
    GameBatch,
    PyramidEnv,
    PyramidVectorEnv,
    Rules,
    as_batch,
    read_decks,
    solve,
)

RELEASES = FIRST, SECOND = "e67a9f1", "4774bef"
VALUES = json.loads((DATA / SECOND / "values.json").read_text())
FILE_NAME = re.compile(r"\w+\.(?:zip|json)|runs/\w+|my_\w+\.py")


def unpickled(name, release=FIRST):
    return pickle.loads((DATA / release / "pickles" / f"{name}.pickle").read_bytes())


def still_to_run(former, current):
    """The former examples that today's manual lacks, and the earlier ones that make their files."""
    chosen, needed = [], set()
    for example in reversed(former):
        files = set(FILE_NAME.findall(example[1]))
        if example not in current or files & needed:
            chosen.insert(0, example)
            needed |= files
    return chosen


@pytest.mark.parametrize(
    "page", sorted(DATA.glob("*/examples/*")), ids=lambda page: f"{page.parts[-3]}/{page.name}"
)
@pytest.mark.slow
def test_former_examples_run(page, cli):
    former = examples_in(page)
    assert former
    current = [example for each in PAGES for example in examples_in(each)]
    if not (examples := still_to_run(former, current)):
        pytest.skip("test_docs.py runs all of these")
    run_examples(examples, cli, fresh_processes=False)


@pytest.mark.parametrize("release", RELEASES)
def test_former_module_paths_import(release):
    paths = (DATA / release / "modules.txt").read_text().split()
    assert len(paths) > 80
    for path in paths:
        module = importlib.import_module(path)
        # A moved module is the present one, and not a second copy of it.
        assert module is importlib.import_module(module.__name__)


# The pickles were made by calling these functions under each release.


def rules():
    return Rules(passes=2, open_stock=True)


def deck():
    return read_decks(DEAL_0)[0]


def game():
    played = Game("standard", deal=0)
    for action in (9, 3, DRAW):
        played.play(action)
    return played


def single_env():
    env = PyramidEnv("one-pass", skip_forced=True, illegal_reward=-0.5)
    env.reset(seed=1)
    env.step(DRAW)
    return env


def vector_env():
    envs = PyramidVectorEnv(3, rules="open-stock", memory=False, deals=[2**32, 2**32 + 5])
    envs.reset(seed=1)
    envs.step([DRAW] * 3)
    return envs


def batch():
    games = GameBatch("open-stock,clear-all", range(4))
    games.play([DRAW] * 4)
    return games


def made_env():
    deals = range(2**32, 2**32 + 9)
    env = gym.make("PyramidSolitaire-v0", rules=Rules(passes=2), deals=deals, obs_type="flat")
    env.reset(seed=1)
    env.step(DRAW)
    return env


def made_vector_env():
    options = {"obs_type": "onehot", "autoreset_mode": "same-step"}
    envs = gym.make_vec("PyramidSolitaire-OpenStock-v0", 3, **options)
    envs.reset(seed=1)
    envs.set_attr("deals", [[2**32, 2**32 + 5], range(2**33, 2**33 + 7), None])
    envs.set_attr("colour", ["a", "b", "c"])
    envs.step([DRAW] * 3)
    return envs


def sb3_env():
    envs = PyramidVecEnv(3, reward="win", max_episode_steps=40)
    envs.seed(1)
    envs.reset()
    envs.step(np.full(3, DRAW))
    return envs


def encoder_inputs():
    features = features_of(as_batch(game().observe()), "standard")
    return torch.as_tensor(features.ranks), torch.as_tensor(features.board)


def test_pickled_rules_and_decks_load():
    assert (unpickled("rules"), unpickled("deck")) == (rules(), deck())
    assert (
        Game(unpickled("rules"), deck=unpickled("deck")).view() == Game(rules(), deck=DEAL_0).view()
    )


@pytest.mark.parametrize("release", RELEASES)
def test_a_pickled_game_undoes_and_plays_on(release):
    loaded = unpickled("game", release)
    assert (loaded.view(), plain(loaded.observe())) == (game().view(), plain(game().observe()))
    for _ in range(3):
        loaded.undo()
    assert loaded.view() == Game(deal=0).view()
    for action in solve(loaded).actions:
        loaded.play(action)
    assert loaded.won


def test_a_pickled_encoder_computes_the_same():
    encoder, summary = unpickled("encoder_and_summary")
    assert summary.any()
    torch.testing.assert_close(encoder(*encoder_inputs()).summary, summary)


@pytest.mark.parametrize(("release", "build"), [(FIRST, single_env), (SECOND, made_env)])
def test_a_pickled_environment_steps_on_and_keeps_its_deals(release, build):
    loaded, fresh, rng = unpickled(build.__name__, release), build(), np.random.default_rng(0)
    for action in rng.choice([0, DRAW], 80):
        assert data_equivalence(loaded.step(action), fresh.step(action), exact=True)
    assert data_equivalence(loaded.reset(), fresh.reset(), exact=True)


def test_pickled_positions_views_and_batches_load():
    assert unpickled("position_and_view", SECOND) == (game().position(), game().view())
    loaded = unpickled("batch", SECOND)
    assert [each.key() for each in loaded] == [each.key() for each in batch()]
    assert loaded.verdicts().tolist() == batch().verdicts().tolist()


def test_a_run_with_soaps_state_computes_the_same_and_resumes(tmp_path):
    for agent in (load_agent(DATA / SECOND / "taught"), unpickled("planner", SECOND).adviser):
        values = agent.network.policy(batch().observe())[1]
        assert values.tolist() == pytest.approx(VALUES["taught"], abs=1e-5)
    assert unpickled("planner", SECOND).act(as_batch(game().observe()))[0] in game().legal_actions()

    def updates(run):
        return load_checkpoint(run / "latest.safetensors").tensors["optimizer.0.step"]

    shutil.copytree(DATA / SECOND / "taught", tmp_path / "run")
    resumed = train(out=tmp_path / "run", resume=True, steps=400)
    assert updates(resumed) > updates(DATA / SECOND / "taught") > 3


def test_an_sb3_model_of_the_card_network_computes_the_same_and_learns_on():
    model = MaskablePPO.load(DATA / SECOND / "model.zip", PyramidVecEnv(4, dtype=np.int8))
    values = model.policy.predict_values(model.policy.obs_to_tensor(batch().observe())[0])
    assert values[:, 0].tolist() == pytest.approx(VALUES["model"], abs=1e-5)
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128


def test_a_result_with_groups_opens_whole():
    (written,) = json.loads((DATA / SECOND / "result.json").read_text())["groups"]
    for result in (load_result(DATA / SECOND / "result.json"), unpickled("result", SECOND)):
        assert result.baseline_runs == result["mine"].members == written["members"]
        assert result["mine"].win_rate == written["win_rate"]
        assert result["random"].versus_baseline.difference < 0
