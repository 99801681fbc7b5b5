import contextlib

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

from pyramid_env import ENV_IDS, Game, IllegalActionError, TextPlay, solve, to_text


def text_env(preset="mini", **options):
    return TextPlay(gym.make(ENV_IDS[preset], **options))


@pytest.mark.filterwarnings("error::UserWarning", "ignore:.*is different from the unwrapped")
@pytest.mark.parametrize("options", [{}, {"preset": "overlap", "memory": False}])
def test_it_passes_gymnasiums_checker(options):
    check_env(text_env(**options))


def test_a_winning_line_in_words_wins():
    env, game = text_env(), Game("mini", deal=1)
    text, _ = env.reset(options={"deal": 1})
    total = 0
    for action in solve(game).actions:
        assert text == to_text(game.observe(), "mini")
        suitless = Game.from_observation(game.observe(), "mini", rng=0).view()
        text, reward, terminated, _, info = env.step(f"Move: {suitless.describe(action)}")
        game.play(action)
        total += reward
    assert terminated and info["is_success"] and total == pytest.approx(2)


def test_a_bad_answer_is_an_illegal_action_under_each_option():
    env = text_env(illegal_reward=-0.5, max_episode_steps=2)
    first, _ = env.reset(seed=0)
    text, *outcome, info = env.step("Move: café")
    assert outcome == [-0.5, False, False] and info["illegal_action"]
    assert text.startswith(first) and text in env.observation_space
    assert "is not a card" in info["refusal"] and info["refusal"] in text
    assert env.step("")[3]

    env = text_env(on_illegal="terminate")
    env.reset(seed=0)
    text, _, terminated, _, _ = env.step("pass")
    assert terminated and text.endswith("The game is over.")

    env = text_env(on_illegal="raise")
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="'pass' is not a card"):
        env.step("pass")


def test_it_runs_in_a_vector_environment():
    envs = gym.make_vec(ENV_IDS["mini"], 2, vectorization_mode="sync", wrappers=[TextPlay])
    envs.reset(seed=0)
    texts, *_, info = envs.step(("draw", "pass"))
    assert ["stock: 9" in text for text in texts] == [True, False]
    assert info["illegal_action"].tolist() == [False, True]


@pytest.mark.parametrize("options", [{}, {"copy": False}, {"shared_memory": False}])
def test_worker_processes_give_the_same_texts(options):
    def texts(envs):
        with contextlib.closing(envs):
            return [(*envs.reset(seed=0)[0],), (*envs.step(("draw", "pass"))[0],)]

    makers = [lambda: TextPlay(gym.make(ENV_IDS["mini"]))] * 2  # A new process lacks this module.
    assert texts(AsyncVectorEnv(makers, **options)) == texts(SyncVectorEnv(makers))


@pytest.mark.parametrize("options", [{"max_episode_steps": 2}, {"on_illegal": "terminate"}])
def test_the_deal_is_told_only_at_the_end(options):
    env = text_env(**options)
    assert "deal" not in env.reset(options={"deal": 8})[1]
    assert "deal" not in env.step("draw")[4]
    assert env.step("pass")[4]["deal"] == 8


def test_misuse_is_refused():
    for env in (gym.make(ENV_IDS["mini"], obs_type="flat"), gym.make_vec(ENV_IDS["mini"]), "mini"):
        with pytest.raises(ValueError, match="wraps a single"):
            TextPlay(env)
    env = text_env()
    with pytest.raises(gym.error.ResetNeeded):
        env.step("draw")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="must be text, not int"):
        env.step(45)
