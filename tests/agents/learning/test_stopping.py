"""Runs that are interrupted, killed or diverge, and what a run leaves of its caller's state."""

import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from helpers import KILL, PYRAMID, TINY, flags_of, generator_states, tiny

from pyramid_agents import Soap, StorageError, evaluate, load_agent, train
from pyramid_agents.learning import trainer
from pyramid_agents.learning.runs import checkpoints
from pyramid_agents.learning.runs.checkpoints import load_checkpoint


def latest(folder):
    return load_checkpoint(folder / "latest.safetensors")


def tensors(path):
    return {name: values.tolist() for name, values in load_checkpoint(path).tensors.items()}


def on_call(monkeypatch, owner, name, number, action):
    """Run `action` just after a function's call of that number, with its arguments."""
    original, calls = getattr(owner, name), []

    def watched(*arguments):
        result = original(*arguments)
        calls.append(None)
        if len(calls) == number:
            action(*arguments)
        return result

    monkeypatch.setattr(owner, name, watched)


def press_ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, KILL])
@pytest.mark.slow
def test_a_stopped_command_keeps_its_work_and_resumes(stop, tmp_path, cli):
    folder, seconds = tmp_path / "run", 0 if stop == KILL else 60
    flags = flags_of(TINY | {"steps": 10**8, "checkpoint_seconds": seconds, "out": folder})
    with subprocess.Popen(
        [*PYRAMID, "train", *flags], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            # A second log of the loss shows that the first one's update is done with.
            while (
                sum(log.read_bytes().count(b"train/loss") for log in folder.glob("*/events*")) < 2
            ):
                assert process.poll() is None
                time.sleep(0.05)
            with pytest.raises(StorageError, match="another process"):
                train(out=folder, resume=True)
            process.send_signal(stop)
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert "Traceback" not in said
    assert (f"pyramid train --resume --out {folder}" in said) == (stop != KILL)
    assert latest(folder).progress.steps > 0 and not evaluate([folder], deals=5).errors
    goal = latest(folder).progress.steps + 256
    assert cli("train", "--resume", "--out", "run", "--steps", goal)[0] == 0
    assert latest(folder).progress.steps == goal


def test_ctrl_c_within_an_update_saves_the_one_before(tmp_path, monkeypatch):
    options, whole = TINY | {"steps": 10**6, "optimizer": "soap"}, []

    def note(progress):
        whole.append(tensors(tmp_path / "unbroken/latest.safetensors"))
        if len(whole) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(out=tmp_path / "unbroken", on_progress=note, checkpoint_seconds=0, **options)
    # Four gradient steps make an update. This is part of the way through the tenth.
    parameters = sum(name.endswith(".step") for name in whole[0])
    on_call(monkeypatch, Soap, "_direction", 9 * parameters + 3, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        train(out=tmp_path / "cut", **options)
    assert latest(tmp_path / "cut").progress.steps == 512
    assert tensors(tmp_path / "cut/latest.safetensors") == whole[1] != whole[0]


@pytest.mark.parametrize(
    ("owner", "name", "number"),
    [
        (trainer, "win_rate", 4),  # Greedy's, and then the validations at 0, 256 and 512.
        (checkpoints, "write_atomically", 2),
        (checkpoints, "write_atomically", 4),
    ],
)
def test_ctrl_c_around_a_validation_neither_loses_nor_repeats_it(
    owner, name, number, tmp_path, monkeypatch
):
    on_call(monkeypatch, owner, name, number, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        train("value", out=tmp_path, **TINY)
    best = load_checkpoint(tmp_path / "best.safetensors").progress
    assert best.validations[-1] == latest(tmp_path).progress.best
    train(out=tmp_path, resume=True)
    assert [point.steps for point in latest(tmp_path).progress.validations] == [0, 256, 512]


def killed_while_writing(path):
    code = (
        "import os, sys; from pyramid_agents._support.files import write_atomically\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "write_atomically(sys.argv[1], 'half')"
    )
    assert abs(subprocess.run([sys.executable, "-c", code, path]).returncode) == KILL
    assert list(path.parent.glob("*.tmp"))


def test_a_run_killed_in_its_first_write_leaves_the_folder_free(tmp_path):
    killed_while_writing(tmp_path / "config.json")
    assert latest(train("value", out=tmp_path, **TINY)).progress.steps == 512
    assert not list(tmp_path.glob("*.tmp"))


@pytest.mark.parametrize("then", [{"resume": True}, TINY | {"seed": 1}], ids=["resume", "new"])
def test_a_run_that_dies_before_its_first_checkpoint_blocks_nothing(then, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(out=tmp_path, screened_deals=50, on_screening=press_ctrl_c, **TINY)
    killed_while_writing(tmp_path / "latest.safetensors")
    done = latest(train(out=tmp_path, **then))
    assert (done.progress.steps, done.config.seed) == (512, then.get("seed", 0))
    assert not list(tmp_path.glob("*.tmp"))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"algo": "value", "rules": "one-pass", "screened_deals": 1}, "raise screened_deals"),
        ({"envs": 2**12, "rollout_steps": 2**20}, "Unable to allocate"),
    ],
)
def test_settings_that_cannot_start_do_not_claim_the_folder(options, error, tmp_path):
    with pytest.raises((ValueError, MemoryError), match=error):
        train(out=tmp_path, **TINY | options)
    assert latest(train("value", out=tmp_path, **TINY)).progress.steps == 512


@pytest.mark.parametrize(
    ("algo", "options", "spoiled", "value"),
    [
        ("ppo", {}, "weights", np.nan),
        ("ppo", {"policy": "cards", "optimizer": "adam"}, "weights", 1e30),
        ("dqn", {}, "weights", np.nan),
        ("value", {}, "weights", np.inf),
        ("value", {}, "exp_avg_sq", np.inf),
        ("value", {"policy": "cards"}, "weights", np.nan),
        ("taught", {"optimizer": "adam"}, "weights", 1e30),
        ("taught", {}, "left", np.nan),
    ],
)
def test_a_diverging_run_says_so_and_keeps_its_best_weights(
    algo, options, spoiled, value, tmp_path, monkeypatch
):
    def spoil(trainer, *_):
        for weights, state in trainer.learner.optimizer.state.items():
            (state | {"weights": weights.data}).get(spoiled, torch.empty(0)).fill_(value)

    on_call(monkeypatch, trainer.Trainer, "_on_update", 1 + 5 * (algo == "dqn"), spoil)
    with pytest.raises(ValueError, match=r"diverged after .*kept in .*best.safetensors.*lower"):
        train(algo, out=tmp_path, **tiny(algo) | {"steps": 10**4, "validations": 1} | options)
    for name in ("best", "latest"):
        saved = load_checkpoint(tmp_path / f"{name}.safetensors").tensors
        assert all(values.abs().max() < 1e6 for values in saved.values())


def test_so_does_one_whose_divergence_first_shows_in_a_validation(tmp_path, monkeypatch):
    def spoil(trainer, *_):
        for weights in trainer.network.parameters():
            weights.data.fill_(np.nan)

    on_call(monkeypatch, trainer.Trainer, "_stage", 1, spoil)
    with pytest.raises(ValueError, match=r"diverged after .*kept in .*best.safetensors"):
        train("value", out=tmp_path, **TINY)


@pytest.mark.parametrize("algo", ["ppo", "dqn", "value", "taught"])
def test_a_run_and_its_callbacks_do_not_share_random_numbers(algo, tmp_path):
    def draw(*_):
        drawn.append((random.random(), np.random.randn(), torch.rand(()).item()))  # noqa: NPY002

    def seed_all():
        random.seed(7), np.random.seed(7), torch.manual_seed(7)  # noqa: NPY002

    before, drawn = generator_states(), []
    load_agent(train(algo, out=tmp_path / "quiet", **tiny(algo)))
    assert generator_states() == before
    seed_all()
    train(algo, out=tmp_path / "drawing", on_start=draw, on_progress=draw, **tiny(algo))
    draw()
    during, drawn = drawn, []
    seed_all()
    for _ in during:
        draw()
    assert during == drawn and len(drawn) > 3
    quiet, drawing = (tmp_path / name / "latest.safetensors" for name in ("quiet", "drawing"))
    assert tensors(quiet) == tensors(drawing)
