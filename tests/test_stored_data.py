"""What users stored with any release opens whole. If one fails, mend the code, not the data."""

import json
import pickle
import shutil

import numpy as np
import pytest
from helpers import DATA, plain
from sb3_contrib import MaskablePPO

import pyramid_agents
from pyramid_agents import PyramidVecEnv, load_agent, load_episode, load_result, play_episode, train
from pyramid_agents._support.inference import infer
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_env import DRAW, Game, GameBatch, as_batch, solve

STORED = DATA / "format-1"
PINNED = json.loads((DATA / "pinned.json").read_text())
VALUES = json.loads((STORED / "values.json").read_text())


def batch():
    games = GameBatch("open-stock,clear-all", range(4))
    games.play([DRAW] * 4)
    return games


def scores_along_a_game(algo):
    """A stored network's outputs, summed for each position of a fixed game."""
    agent, game, scores = load_agent(STORED / algo), Game(deal=0), []
    for action in PINNED["playthroughs"]["standard"]["actions"]:
        observations = as_batch(game.observe())
        if algo == "value":
            scores.append(float(agent.appraise(observations).log_odds.clip(-20, 20).sum()))
        else:
            scores.append(float(infer(agent.network, agent.network.encode(observations)).sum()))
        game.play(action)
    return scores


@pytest.mark.parametrize("algo", ["ppo", "dqn", "value"])
def test_stored_runs_compute_the_same_and_resume(algo, tmp_path):
    assert scores_along_a_game(algo) == pytest.approx(PINNED["scores"][algo], abs=1e-4)
    assert play_episode(load_agent(STORED / algo), deal=0).end().over
    shutil.copytree(STORED / algo, tmp_path / "run")
    train(out=tmp_path / "run", resume=True, steps=17_408)
    progress = load_checkpoint(tmp_path / "run/latest.safetensors").progress
    assert [point.steps for point in progress.validations] == [8192, 16_384, 17_408]


@pytest.mark.parametrize(
    "path",
    sorted(STORED.glob("*/*.safetensors")),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_every_stored_checkpoint_plays(path):
    assert play_episode(load_agent(path), deal=0).end().over


def test_a_stored_dqn_run_keeps_its_free_draws():
    assert load_checkpoint(STORED / "dqn/latest.safetensors").config.draw_cost == 0


def test_a_stored_result_opens_whole():
    result, written = (
        load_result(STORED / "result.json"),
        json.loads((STORED / "result.json").read_text()),
    )
    assert (result.deals, result.seed, result.baseline, result.versions) == (
        range(40),
        1,
        "greedy",
        written["versions"],
    )
    for agent in written["agents"]:
        score = result[agent["name"]]
        assert (score.wins, score.win_rate) == (agent["wins"], agent["win_rate"])
    again = pyramid_agents.evaluate("greedy,random,oracle", deals=40, seed=1)
    assert all((result.outcomes(name) == again.outcomes(name)).all() for name in result.scores)


def test_a_stored_episode_replays():
    episode = load_episode(STORED / "episode.json")
    assert (episode.rules.name, episode.deal, episode.agent) == ("open-stock", 0, "greedy")
    assert episode.end().won


def test_files_of_format_2_open_whole(tmp_path):
    stored = DATA / "format-2"
    result = load_result(stored / "result.json")
    assert (result.rules.name, len(result.deals), result.memory) == ("mini", 12, False)
    for agent in json.loads((stored / "result.json").read_text())["agents"]:
        score = result[agent["name"]]
        assert (score.wins, score.forfeits) == (agent["wins"], agent["forfeits"])
        assert score.regret == pytest.approx(agent["regret"])
    again = pyramid_agents.evaluate({"run": stored / "ppo"}, "mini", result.deals, memory=False)
    assert (again.outcomes("run") == result.outcomes("run")).all()

    episode = load_episode(stored / "episode.json")
    assert (episode.rules.rows, episode.rules.overlap, episode.end().won) == (5, True, True)

    shutil.copytree(stored / "ppo", tmp_path / "run")
    train(out=tmp_path / "run", resume=True, steps=1024)
    first, *_, last = load_checkpoint(tmp_path / "run/latest.safetensors").progress.validations
    assert last.steps >= 1024 and first.regret > 0 and first.train_win_rate > 0


@pytest.mark.parametrize("path", sorted(DATA.glob("pickles/game-*")), ids=lambda path: path.stem)
def test_a_pickled_game_undoes_and_plays_on(path):
    loaded, game = pickle.loads(path.read_bytes()), Game("standard", deal=0)
    for action in (9, 3, DRAW):
        game.play(action)
    assert (loaded.view(), plain(loaded.observe())) == (game.view(), plain(game.observe()))
    for _ in range(3):
        loaded.undo()
    assert loaded.view() == Game(deal=0).view()
    for action in solve(loaded).actions:
        loaded.play(action)
    assert loaded.won


@pytest.mark.parametrize("path", sorted(DATA.glob("pickles/batch-*")), ids=lambda path: path.stem)
def test_a_pickled_batch_loads(path):
    loaded = pickle.loads(path.read_bytes())
    assert [each.key() for each in loaded] == [each.key() for each in batch()]
    assert loaded.verdicts().tolist() == batch().verdicts().tolist()


def test_a_run_with_soaps_state_computes_the_same_and_resumes(tmp_path):
    values = load_agent(STORED / "taught").network.policy(batch().observe())[1]
    assert values.tolist() == pytest.approx(VALUES["taught"], abs=1e-5)

    def updates(run):
        return load_checkpoint(run / "latest.safetensors").tensors["optimizer.0.step"]

    shutil.copytree(STORED / "taught", tmp_path / "run")
    resumed = train(out=tmp_path / "run", resume=True, steps=400)
    assert updates(resumed) > updates(STORED / "taught") > 3


def test_an_sb3_model_with_int8_spaces_computes_the_same_plays_and_learns_on():
    model = MaskablePPO.load(STORED / "cards-model.zip", PyramidVecEnv(4, dtype=np.int8))
    values = model.policy.predict_values(model.policy.obs_to_tensor(batch().observe())[0])
    assert values[:, 0].tolist() == pytest.approx(VALUES["model"], abs=1e-5)
    assert play_episode(load_agent(f"sb3:{STORED}/cards-model.zip"), deal=0).end().over
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128


def test_an_sb3_policy_that_was_saved_alone_loads():
    policy = pyramid_agents.MaskableCardPolicy.load(DATA / "format-2/cards-policy.pt", "cpu")
    assert policy.predict_values(policy.obs_to_tensor(batch().observe())[0]).isfinite().all()


def test_a_result_with_groups_opens_whole():
    (written,) = json.loads((STORED / "groups.json").read_text())["groups"]
    result = load_result(STORED / "groups.json")
    assert result.baseline_runs == result["mine"].members == written["members"]
    assert result["mine"].win_rate == written["win_rate"]
    assert result["random"].versus_baseline.difference < 0


def test_a_stopped_result_of_format_3_opens_whole_and_goes_on():
    result = load_result(DATA / "format-3/result.json")
    assert result.episode("greedy", 1) == play_episode(
        load_agent("greedy"), "mini", 1, name="greedy"
    )
    assert result["greedy"].regret > 0 and len(result.entry("random").games.outcomes) == 6
    done = []
    ended = pyramid_agents.add_agents(result, "random", on_progress=lambda *told: done.append(told))
    assert not ended.partial and [words for words, *_ in done] == ["random", "regret"]


def test_an_own_networks_stored_outputs_still_match():
    assert play_episode(load_agent(f"{DATA}/format-3/own@{DATA}/format-3/net.py:Net")).end().over
