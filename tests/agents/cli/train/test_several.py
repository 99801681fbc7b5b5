"""`train --seeds` and `--suite`, and a folder of runs as a group."""

import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch
from helpers import PYRAMID, flags_of, tiny

from pyramid_agents import evaluate, load_agent, plot_curves, train
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_agents.learning.runs.folder import Run
from pyramid_agents.learning.sweep import progress_of

BRIEF = ["--rules=mini", *flags_of(tiny("ppo")), "--out=runs"]
NET = """
import os, signal, torch
from pyramid_env import to_flat

class Net(torch.nn.Linear):
    def __init__(self, rules):
        super().__init__(175, 47)
        if torch.initial_seed() == 1:
            {}

    def forward(self, seen):
        outputs = super().forward(torch.tensor(to_flat(seen)) / 13)
        return outputs[:, :46], outputs[:, 46]
"""


@pytest.fixture(autouse=True)
def briefly(cli, monkeypatch):
    monkeypatch.setattr("pyramid_agents.learning.trainer.curves_png", lambda _: b"")
    monkeypatch.setattr("pyramid_agents.cli.train.summary._FINAL_DEALS", 50)


def assert_same_weights(first, second):
    one, other = (load_checkpoint(Run(run).latest).weights() for run in (first, second))
    assert all(torch.equal(one[name], other[name]) for name in one)


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_seeds_side_by_side_equal_seeds_alone_and_their_folder_is_a_group(cli, jobs):
    status, out, _ = cli("train", *BRIEF, "--seeds=2", "--seed=9", f"--jobs={jobs}")
    assert status == 0 and "ppo (mean of 2)" in out
    assert_same_weights("runs/seed10", train(rules="mini", seed=10, out="alone", **tiny("ppo")))
    for source in ("runs", Path("runs")):
        assert evaluate({"g": source}, deals=5)["g"].members == ["runs/seed9", "runs/seed10"]
    assert "range of 2" in plot_curves("runs", deals=5).legends[0].get_texts()[0].get_text()
    with pytest.raises(ValueError, match="holds 2 runs; name one"):
        load_agent("runs")
    assert "add --resume" in cli("train", *BRIEF, "--seeds=3")[2]
    assert "the 2 runs in runs, and no others" in cli("train", *BRIEF, "--seeds=3", "--resume")[2]
    assert "must resume with it" in cli("train", "--out=runs", "--resume", "--rules=small")[2]


@pytest.mark.slow
def test_a_cluster_of_threads_gives_the_same_weights(cli):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert cli("train", *BRIEF, "--seeds=2", "--scheduler", cluster.scheduler_address)[0] == 0
    assert_same_weights("runs/seed1", train(rules="mini", seed=1, out="alone", **tiny("ppo")))


@pytest.mark.slow
def test_the_suite_has_a_folder_for_each_game_with_that_games_defaults(cli):
    options = flags_of(tiny("taught") | {"steps": 64, "deals_at_once": 8})
    assert cli("train", "--algo=taught", "--suite", *options, "--out=all")[0] == 0
    configs = {game: Run(f"all/{game}/seed0").read_config() for game in ("mini", "one-pass")}
    assert [(each.rules.name, each.exact, each.width) for each in configs.values()] == [
        ("mini", True, 8),
        ("one-pass", False, 8),
    ]


@pytest.mark.parametrize(
    ("fault", "jobs", "cause"),
    [
        ("1 / 0", 1, "ZeroDivisionError"),
        pytest.param(
            "os.kill(os.getpid(), signal.SIGKILL)", 2, "worker process died", marks=pytest.mark.slow
        ),
    ],
)
def test_a_run_that_fails_stops_no_other_and_resumes_once_mended(cli, fault, jobs, cause):
    Path("net.py").write_text(NET.format(fault))
    options = [flag for flag in BRIEF if "width" not in flag]
    status, _, err = cli("train", *options, "--policy=net.py:Net", "--seeds=3", f"--jobs={jobs}")
    assert status == 1 and "seed1 failed" in err and cause in err
    assert [progress_of(Path(f"runs/seed{seed}")).steps for seed in range(3)] == [512, 0, 512]
    Path("net.py").write_text(NET.format("pass"))
    status, out, _ = cli("train", "--resume", "--out=runs", "--policy=net.py:Net")
    assert status == 0 and "mean of 3" in out


@pytest.mark.slow
def test_after_a_stop_the_unfinished_runs_resume(cli):
    command = [
        *PYRAMID,
        "train",
        *BRIEF,
        "--seeds=3",
        "--jobs=2",
        "--steps=9999999",
        "--checkpoint-seconds=0",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not progress_of(Path("runs/seed1")).steps:
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGTERM)
        assert "to go on: pyramid train --resume --out runs" in process.communicate()[1]
    steps = 256 + max(progress_of(Path(f"runs/seed{seed}")).steps for seed in range(3))
    assert cli("train", "--resume", "--out=runs", f"--steps={steps}")[0] == 0
    assert [progress_of(Path(f"runs/seed{seed}")).steps for seed in range(3)] == [steps] * 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--jobs=2", "add --seeds"),
        ("--suite --rules=mini", "its own rules"),
        ("--seeds=0", "from 1 to"),
        ("--seeds=2 --policy=nett.py:Net", "nett.py"),
    ],
)
def test_options_that_cannot_apply_are_refused_and_leave_no_folder(cli, arguments, cause):
    status, _, err = cli("train", *arguments.split())
    assert status == 2 and cause in err and not Path("runs").exists()
