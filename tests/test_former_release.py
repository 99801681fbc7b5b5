"""Programs and pickles from commit e67a9f1 still work. Mend the code, and never this data."""

import importlib
import pickle
import re

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from helpers import DATA, DEAL_0, plain, random_legal
from manual import PAGES, examples_in, run_examples

from pyramid_agents import PyramidVecEnv, features_of
from pyramid_env import DRAW, Game, PyramidEnv, PyramidVectorEnv, Rules, as_batch, read_decks, solve

FORMER = DATA / "e67a9f1"
FILE_NAME = re.compile(r"\w+\.(?:zip|json)|runs/\w+|my_\w+\.py")


def unpickled(name):
    return pickle.loads((FORMER / "pickles" / f"{name}.pickle").read_bytes())


def still_to_run(former, current):
    """The former examples that today's manual lacks, and the earlier ones that make their files."""
    chosen, needed = [], set()
    for example in reversed(former):
        files = set(FILE_NAME.findall(example[1]))
        if example not in current or files & needed:
            chosen.insert(0, example)
            needed |= files
    return chosen


def test_only_examples_that_left_the_manual_run_again_with_what_they_need():
    train, solve_, resume = former = [
        ("sh", "pyramid train --out runs/mine"),
        ("sh", "pyramid solve"),
        ("sh", "pyramid train --resume --out runs/mine"),
    ]
    assert still_to_run(former, former) == []
    assert still_to_run(former, [train, resume]) == [solve_]
    assert still_to_run(former, [train, solve_]) == [train, resume]


@pytest.mark.parametrize(
    "page", sorted((FORMER / "examples").iterdir()), ids=lambda page: page.name
)
def test_former_examples_run(page, cli):
    former = examples_in(page)
    assert former
    current = [example for each in PAGES for example in examples_in(each)]
    if not (examples := still_to_run(former, current)):
        pytest.skip("test_docs.py runs all of these")
    run_examples(examples, cli, fresh_processes=False)


def test_former_module_paths_import():
    paths = (FORMER / "modules.txt").read_text().split()
    assert len(paths) > 80
    for path in paths:
        module = importlib.import_module(path)
        # A moved module is the present one, and not a second copy of it.
        assert module is importlib.import_module(module.__name__)


# The pickles were made by calling these functions under that commit.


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


def test_a_pickled_game_undoes_and_plays_on():
    loaded = unpickled("game")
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


def test_a_pickled_environment_steps_on_and_keeps_its_deals():
    loaded, fresh, rng = unpickled("single_env"), single_env(), np.random.default_rng(0)
    for action in rng.choice([0, DRAW], 80):
        assert data_equivalence(loaded.step(action), fresh.step(action), exact=True)
    assert data_equivalence(loaded.reset(), fresh.reset(), exact=True)


@pytest.mark.parametrize("build", [vector_env, sb3_env])
def test_a_pickled_batch_steps_on_into_new_deals(build):
    loaded, fresh, rng = unpickled(build.__name__), build(), np.random.default_rng(0)
    endings = 0
    for _ in range(200):
        actions = random_legal(fresh.action_masks(), rng)
        # Observations, rewards and endings. SB3's infos hold the time.
        outputs = loaded.step(actions)[:3]
        assert data_equivalence(outputs, fresh.step(actions)[:3], exact=True)
        endings += outputs[2].sum()
    assert endings >= 3
