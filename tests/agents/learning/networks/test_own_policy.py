import runpy
from pathlib import Path

import pytest
import safetensors.torch
import torch
from helpers import flags_of, tiny

from pyramid_agents import evaluate, load_agent, train
from pyramid_agents.cli import main
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_agents.loading.specs import RunSpec, UserSpec, read_spec, split_name

NET = """
from pathlib import Path
import numpy as np
import torch
from torch import nn

Path("ran").touch()

class Net(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(8), nn.BatchNorm1d(8), nn.Dropout(0.5))
        self.frozen = nn.Linear(8, 8).requires_grad_(False)
        self.unused = nn.Linear(2, 2)
        self.head = nn.Linear(8, 47)
        self.unstored = torch.randn(47)

    def forward(self, seen):
        from sizes import SCALE
        assert all(values.dtype == np.int8 for values in seen.values())
        inputs = torch.tensor(np.hstack(list(seen.values()))) / SCALE
        seen["action_mask"][:] = 0
        out = self.head(self.frozen(self.body(inputs))) + self.unstored
        return out[:, :46], out[:, 46]
"""
RETURN = "return out[:, :46], out[:, 46]"
OWN = "code/net.py:Net"


@pytest.fixture(autouse=True)
def code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("code").mkdir()
    Path("code/sizes.py").write_text("SCALE = 13\n")
    edit("", "")


def edit(old, new):
    Path("code/net.py").write_text(NET.replace(old, new))


def options(algo="ppo", **changes):
    settings = {k: v for k, v in tiny(algo).items() if k not in ("width", "depth")}
    return settings | {"rules": "mini", "policy": OWN} | changes


def weights(run):
    tensors = load_checkpoint(Path(run, "latest.safetensors")).tensors
    return {name.removeprefix("network.policy.net."): each for name, each in tensors.items()}


@pytest.mark.parametrize(
    ("algo", "more"),
    [("ppo", {}), ("taught", {"exact": False}), ("taught", {"optimizer": "soap", "memory": False})],
)
def test_it_trains_resumes_and_plays_as_it_validated(algo, more):
    settings = options(algo, **more)
    for run in "ab":
        train(algo, out=run, **settings)
        before = weights(run)
        torch.rand(1)
        train(out=run, resume=True, policy=f"./{OWN}", steps=2 * settings["steps"])
    after = weights("b")
    assert all(torch.equal(each, after[name]) for name, each in weights("a").items())
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert {"head.weight", "body.1.running_mean", "body.1.num_batches_tracked"} <= changed
    assert not changed & {"frozen.weight", "unused.weight"}
    memory = more.get("memory", True)
    assert after["body.0.weight"].shape[1] == (175 if memory else 114)

    best = load_checkpoint(Path("a/best.safetensors")).progress.best
    deals = settings["validation_deals"]
    result = evaluate({"a": f"a@{OWN}"}, "mini", deals, split="validation", memory=memory)
    assert result["a"].win_rate == best.win_rate


def test_a_run_never_chooses_code_to_run(capsys):
    assert main(["train", "--out", "run", *flags_of(options())]) == 0
    assert "ppo (this run)" in capsys.readouterr().out
    Path("ran").unlink()
    for command, advice in [
        ("evaluate --rules mini --agents run", f"write run@{OWN}"),
        ("train --resume --out run", f"add --policy {OWN}"),
        ("train --rules mini --start-from run --out next", f"add --policy {OWN}"),
    ]:
        assert main(command.split()) == 2
        assert advice in capsys.readouterr().err
    assert main(["plot", "run", "--out", "curves.png"]) == 0
    Path("code/moved.py").write_text(NET.replace('"ran"', '"moved"'))
    assert main(["train", "--resume", "--out", "run", "--policy", "code/moved.py:Net"]) == 0
    assert not Path("ran").exists() and not Path("next").exists()


def test_a_class_trains_and_another_learner_starts_from_it(monkeypatch):
    monkeypatch.syspath_prepend("code")
    net = runpy.run_path("code/net.py")["Net"]
    train(out="first", **options(policy=net, memory=False))
    train("taught", out="second", **options("taught", start_from="first", learning_rate=1e-9))
    first = load_checkpoint(Path("first/best.safetensors")).tensors
    assert torch.allclose(first["network.policy.net.head.weight"], weights("second")["head.weight"])
    with pytest.raises(ValueError, match="not an instance"):
        train(policy=net(None))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (RETURN, "return out", r"\(3, 46\) and \(3,\), not torch.float32 with shape \(3, 47\)"),
        (RETURN, "return out[:, :46], out[:, 46:]", r"not \(.* with shape \(3, 1\)\)"),
        (RETURN, "return out[:, :46].long(), out[:, 46]", "not .torch.int64"),
        (RETURN, "return out[:, :46].detach().numpy(), None", "ndarray, NoneType"),
        (RETURN, "return out[:, :46].detach(), out[:, 46]", "no gradient"),
        (RETURN, "return out[:, :46] / 0, out[:, 46]", "finite values"),
        ("self.unused = ", "self.register_buffer('x', torch.ones(1) / 0) #", "persistent=False"),
        ("(nn.Module)", "", "must make a torch.nn.Module"),
    ],
)
def test_a_wrong_network_is_refused_before_any_folder(old, new, message):
    edit(old, new)
    with pytest.raises(ValueError, match=message):
        train(**options())
    assert not Path("runs").exists()


@pytest.mark.parametrize("when", ["True", "len(out) > 3", "self.training"])
def test_an_error_shows_the_users_line(when, capsys):
    edit(RETURN, f"assert not ({when}), 'oops'\n        {RETURN}")
    assert main(["train", *flags_of(options())]) == 2
    shown = capsys.readouterr().err
    assert f"assert not ({when})" in shown and f"{OWN} raised AssertionError: oops" in shown


def test_an_edit_that_changes_the_outputs_is_refused_and_a_comment_is_not():
    train(out="run", **options())
    edit("/ SCALE", "/ SCALE  # From 0 to about 1.")
    assert not evaluate(f"run@{OWN}", deals=5).errors
    edit("/ SCALE", "- 6.5")
    for use in (
        lambda: load_agent(f"run@{OWN}"),
        lambda: train(out="run", resume=True, policy=OWN, steps=1024),
        lambda: train(**options(start_from="run", rules="small")),
    ):
        with pytest.raises(ValueError, match="no longer computes what it did"):
            use()


def test_a_run_with_no_stored_outputs_loads_and_so_does_a_noisy_one():
    edit("self.unstored\n", "torch.tensor(np.random.default_rng().random(47))\n")
    path = train(out="run", **options()) / "best.safetensors"
    assert not evaluate(f"run@{OWN}", deals=5).errors
    with safetensors.safe_open(path, "pt") as file:
        tensors, metadata = load_checkpoint(path).tensors, file.metadata()
    del tensors["probe"]
    safetensors.torch.save_file(tensors, path, metadata)
    edit("", "")
    assert not evaluate(f"run@{OWN}", deals=5).errors


def test_a_changed_class_is_refused():
    train(out="run", **options())
    for new, cause in [("nn.Linear(2, 3)", r"torch.float32 \[3, 2\]"), ("None", "absent")]:
        edit("nn.Linear(2, 2)", new)
        with pytest.raises(ValueError, match=rf"does not fit .* unused.\w+ is {cause} in the"):
            load_agent(f"run@{OWN}", "mini")


@pytest.mark.parametrize(
    ("algo", "given", "message"),
    [
        ("dqn", {}, "dqn cannot train your own network"),
        ("value", {}, "value cannot train your own network"),
        ("ppo", {"width": 7}, "sets its own"),
        ("ppo", {"start_from": "ppo"}, "policy symmetric"),
        ("ppo", {"policy": "net.py"}, "as net.py:Net"),
        ("taught", {"policy": "mlp"}, "taught has no policy mlp"),
    ],
)
def test_settings_that_cannot_apply_are_refused(algo, given, message):
    with pytest.raises(ValueError, match=message):
        train(algo, **{"policy": OWN} | given)
    assert not Path("ran").exists()


def test_paths_may_hold_the_grammars_signs():
    for folder in ("lr=1@a", "v@2"):
        Path(folder).mkdir()
    Path("v@2/net.py").touch()
    spec = "lr=1@a@v@2/net.py:Net"
    assert split_name(spec) == (spec, spec)
    named = UserSpec("v@2/net.py", "Net")
    assert read_spec(spec, ()) == RunSpec(Path("lr=1@a").absolute(), "lr=1@a", named)
    assert read_spec("v@2/net.py:Net", ()) == named


@pytest.mark.parametrize("run", ["run/", "run/latest.safetensors"])
def test_a_file_in_a_run_cannot_pass_for_the_class(run):
    Path("run").mkdir()
    for name in ("run/latest.safetensors", f"{run}@net.py"):
        Path(name).touch()
    assert read_spec(f"{run}@net.py:Net", ()).network == UserSpec("net.py", "Net")


@pytest.mark.slow
def test_a_group_plays_the_same_on_workers():
    for seed in (0, 1):
        train(out=f"runs/mine-{seed}", **options(seed=seed))
    here, there = (evaluate(f"mine=runs/mine-*@{OWN}", "mini", 200, jobs=n) for n in (1, 2))
    assert not there.errors and [entry.group for entry in there.entries] == ["mine", "mine"]
    for ours, theirs in zip(here.entries, there.entries, strict=True):
        assert (ours.games.outcomes == theirs.games.outcomes).all()
