"""Whose rules a figure has, and SB3's files."""

from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, ROOT
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecMonitor

from pyramid_agents import PyramidVecEnv, StorageError, plot_curves, pretrained
from pyramid_agents.evaluation.curves.sources import load_curves
from pyramid_env import PRESETS, Rules

MINI = PRESETS["mini"]


@pytest.mark.parametrize("others", [[], ["ppo-cards"], [DATA / "format-1/value"]])
def test_a_file_that_names_no_rules_needs_them_given(cli, others):
    Path("mine.csv").write_text("steps,win_rate\n0,0.7\n")
    status, _, err = cli("plot", "mine.csv", *others)
    assert status == 2 and "mine.csv does not say which rules" in err and "--rules" in err


def test_the_rules_that_an_example_recorded_pick_the_shipped_weights():
    runs = {"mine": f"{ROOT}/benchmarks/seeds/mini-recurrent/*.csv", "ours": "ppo-cards"}
    groups, rules = load_curves(runs, None)
    assert rules == MINI and groups["ours"][0].path == pretrained.weights_for("ppo-cards", MINI)
    with pytest.raises(ValueError, match=r"the figure has standard, and .*seed0\.csv has mini"):
        plot_curves(runs, rules="standard")


def test_recorded_rules_may_be_combined_ones(tmp_path):
    (tmp_path / "a.csv").write_text('Rules,steps,win_rate\n"rows=5,overlap",0,0.5\n')
    assert load_curves([tmp_path / "a.csv"], None)[1] == Rules(rows=5, overlap=True)


def test_the_files_that_sb3_writes(tmp_path):
    envs = VecMonitor(PyramidVecEnv(4, rules="mini"), str(tmp_path / "monitor.csv"))
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=32, n_epochs=1, seed=0)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    held_out = PyramidVecEnv(4, rules="mini")
    model.learn(128, MaskableEvalCallback(held_out, None, None, 20, 16, str(tmp_path), verbose=0))
    groups, _ = load_curves(
        {"both": [tmp_path / "evaluations.npz", tmp_path / "progress.csv"]}, MINI
    )
    saved, logged = groups["both"]
    assert saved.steps.tolist() == logged.steps.tolist() == [64, 128]
    assert saved.win_rates.tolist() == logged.win_rates.tolist() and saved.win_rates.any()
    with pytest.raises(StorageError, match=r"give the evaluations\.npz"):
        load_curves([tmp_path / "monitor.csv"], MINI)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"weights": [1.5]}, "has no timesteps"),
        ({"timesteps": [5], "results": [[0.5]]}, "is_success"),
        ({"timesteps": [5, 9], "successes": [[True]]}, "is_success"),
        ({"timesteps": [5, 5], "successes": [[True], [False]]}, "a second time"),
        ({"timesteps": [5], "successes": [[None]]}, "cannot read"),
    ],
)
def test_another_npz_is_refused_with_the_cause(tmp_path, arrays, cause):
    np.savez(path := tmp_path / "a.npz", **arrays)
    with pytest.raises(StorageError, match=cause):
        load_curves([path], MINI)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(StorageError, match="cannot read"):
        load_curves([path], MINI)
