import json
import pickle
from pathlib import Path

import pytest
import torch
from helpers import TINY, flags_of, tiny
from PIL import Image

from pyramid_agents import StorageError, evaluate, load_agent, train
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_agents.learning.runs.folder import Run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def latest(folder):
    return load_checkpoint(folder / "latest.safetensors")


@pytest.fixture
def run(tmp_path):
    return train("value", out=tmp_path / "run", **TINY)


def test_a_run_folder_holds_its_config_weights_logs_and_curve(run, with_pictures):
    described = json.loads((run / "config.json").read_text())
    assert (described["format"], described["algo"], described["config"]["seed"]) == (3, "value", 0)
    assert described["versions"]["torch"] in (torch.__version__, torch.__version__.split("+")[0])
    validations = latest(run).progress.validations
    assert [point.steps for point in validations] == [0, 256, 512]
    best = max(reversed(validations), key=lambda point: point.win_rate)
    assert load_checkpoint(run / "best.safetensors").progress.steps == best.steps
    assert evaluate({"run": run}, deals=20, split="validation")["run"].win_rate == best.win_rate
    assert Image.open(run / "curve.png").format == "PNG"
    assert (run / "curve.csv").read_text().splitlines() == [
        "steps,seconds,win_rate",
        *(f"{point.steps},{point.seconds},{point.win_rate}" for point in validations),
    ]
    assert b"validation/win_rate" in next((run / "tensorboard").iterdir()).read_bytes()


def test_the_command_makes_a_new_folder_each_time_and_compares_with_greedy(cli, tmp_path):
    for _ in range(2):
        status, out, _ = cli("train", *flags_of(TINY))
        assert (
            status == 0 and "greedy" in out and "ppo (this run)" in out and "the first 20)" in out
        )
    assert len(list((tmp_path / "runs").iterdir())) == 2


@pytest.mark.parametrize("algo", ["ppo", "dqn", "value", "taught"])
def test_resuming_goes_on_with_the_optimiser_and_the_schedule(algo, tmp_path):
    options = tiny(algo) | {"steps": 2048, "checkpoint_seconds": 0}

    def interrupt(progress):
        if progress.steps >= 1536:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(algo, out=tmp_path, on_progress=interrupt, **options)
    stopped, steps = latest(tmp_path), []
    train(out=tmp_path, resume=True, on_progress=lambda progress: steps.append(progress.steps))
    resumed = latest(tmp_path)
    late = 63 * (algo == "taught")  # Its batches vary in size.
    assert 1536 <= stopped.progress.steps <= 1536 + late and steps[0] > stopped.progress.steps
    assert 2048 <= steps[-1] <= 2048 + late
    assert resumed.tensors["optimizer.0.step"] > stopped.tensors["optimizer.0.step"] > 0
    *earlier, last = resumed.progress.validations
    assert earlier == stopped.progress.validations and last.steps == steps[-1]
    updates = resumed.tensors["optimizer.0.step"] - stopped.tensors["optimizer.0.step"]
    name = "network.policy.bias" if algo == "taught" else "network.encoder.summary.bias"
    # Adam moves a weight by about the rate, which is down to a quarter by now.
    assert (
        resumed.tensors[name] - stopped.tensors[name]
    ).abs().max() < 0.5 * updates * resumed.config.learning_rate


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "add --resume"),
        ({"resume": True, "seed": 1}, "has seed 0"),
        ({"resume": True, "algo": "ppo"}, "value run"),
        ({"resume": True, "rules": "one-pass"}, "has rules"),
        ({"resume": True, "steps": 0}, "steps"),
    ],
)
def test_a_refused_run_leaves_the_folder_as_it_was(run, options, cause):
    before = contents(run)
    with pytest.raises(ValueError, match=cause):
        train(out=run, **options)
    assert contents(run) == before


@pytest.mark.parametrize(
    "options",
    [
        {"algo": "sac"},
        {"steps": 0},
        {"learning_rate": float("nan")},
        {"seed": -1},
        {"width": 1.5},
        {"rules": "easy"},
        {"td_lambda": 0.5},
        {"device": "abacus"},
    ],
)
def test_bad_options_are_named_and_nothing_is_written(options, tmp_path):
    with pytest.raises(ValueError, match=next(iter(options))):
        train(out=tmp_path / "run", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["notes.txt", "config.json", ".config.json.tmp", "curve.csv"])
def test_a_folder_of_other_things_is_refused(name, tmp_path):
    (tmp_path / name).write_text("{}")
    for resume, cause in ((False, "not empty"), (True, "not a (pyramid-env )?run")):
        with pytest.raises(StorageError, match=cause):
            train(out=tmp_path, resume=resume)
    assert contents(tmp_path) == {tmp_path / name: b"{}"}


def test_a_tilde_is_the_home_folder_for_a_new_run_and_a_resumed_one(cli, tmp_path, home):
    assert train("value", out="~/r", **TINY) == tmp_path / "home/r"
    train(out="~/r", resume=True, steps=768)
    assert cli("train", "--resume", "--out=~/r", "--steps", 1024)[0] == 0
    assert latest(tmp_path / "home/r").progress.steps == 1024
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


@pytest.mark.parametrize("out", ["second", None])
@pytest.mark.parametrize("callback", ["on_start", "on_progress"])
def test_a_run_stays_in_its_folder_when_a_callback_leaves(callback, out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert train("value", out="first", **TINY) == Path("first")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    leaves = {callback: lambda _: monkeypatch.chdir(elsewhere)}
    folder = train("value", out=out, start_from="first", **leaves, **TINY)
    assert latest(folder).progress.steps == 512 and not list(elsewhere.iterdir())


def test_resuming_without_the_latest_weights_keeps_the_best(run):
    Run(run).latest.unlink()
    before = contents(run)
    with pytest.raises(StorageError, match=r"latest\.safetensors is missing"):
        train(out=run, resume=True)
    assert contents(run) == before


def test_loading_never_unpickles(run, monkeypatch):
    load_agent(run)
    for owner, name in (
        (pickle, "load"),
        (pickle, "loads"),
        (pickle, "Unpickler"),
        (torch, "load"),
    ):
        monkeypatch.setattr(owner, name, None)
    assert load_agent(run).network.output.weight.shape == (1, TINY["width"])


def test_weights_play_under_other_rules_with_a_warning(run):
    with pytest.warns(UserWarning, match="trained under standard.*open-stock"):
        assert not evaluate([run], "open-stock", 20).errors


def test_a_built_in_name_comes_before_a_folder(run, monkeypatch):
    monkeypatch.chdir(run.parent)
    run.rename("greedy")
    assert [type(load_agent(spec)).__name__ for spec in ("greedy", "./greedy")] == [
        "GreedyAgent",
        "ValueAgent",
    ]


def test_screening_shows_progress(cli, monkeypatch):
    monkeypatch.setattr("pyramid_agents.cli.console._SECONDS_BETWEEN_LINES", 0)
    status, _, said = cli("train", *flags_of(TINY), "--rules", "one-pass", "--screened-deals", 5000)
    assert status == 0 and said.index(" 82% screening: 4,096") < said.index("100% screening: 5,000")


def test_curves_start_at_step_0_and_are_dense_early(tmp_path):
    options = TINY | {"steps": 1024, "rollout_steps": 1, "validation_deals": 2}
    points = latest(train("value", out=tmp_path, **options)).progress.validations
    assert [point.steps for point in points] == [0, 32, 64, 128, 256, 512, 1024]


def test_ppo_goes_on_from_taught_weights_with_their_network(cli, tmp_path):
    taught = train("taught", out=tmp_path / "taught", **tiny("taught") | {"depth": 0})
    flags = ["--steps", 256, "--envs", 16, "--validation-deals", 20, "--learning-rate", 1e-9]
    assert cli("train", "--start-from", "taught/", "--out", "ppo", *flags)[0] == 0
    first, second = load_checkpoint(taught / "best.safetensors"), latest(tmp_path / "ppo")
    assert second.config.network == {"policy": "cards", "width": 8, "depth": 0, "memory": True}
    assert (second.config.algo, second.config.optimizer) == ("ppo", "soap")
    for name, values in first.tensors.items():
        torch.testing.assert_close(second.tensors[name], values)
    assert second.progress.validations[0].win_rate == first.progress.validations[-1].win_rate


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algo": "taught", "start_from": "ppo"}, "policy symmetric"),
        ({"algo": "value", "start_from": "ppo"}, "are ppo's, and only the card network's pass"),
        ({"algo": "dqn", "start_from": "value"}, "are value's"),
        ({"algo": "value", "policy": "cards", "start_from": "value"}, "this value run has cards"),
        ({"start_from": "ppo", "width": 8}, "width 48"),
        ({"start_from": "dqn", "rules": "clear-all"}, "no dqn weights"),
        ({"start_from": "nowhere"}, "nowhere is missing"),
    ],
)
def test_weights_that_do_not_fit_are_refused_and_nothing_is_written(options, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train(out=tmp_path / "run", **options)
    assert not list(tmp_path.iterdir())
