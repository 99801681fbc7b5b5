"""The same weights count once in a group, and different weights never do."""

import json
import os
import shutil
import warnings
import zipfile
from pathlib import Path

import pytest
import safetensors.torch
from helpers import DATA, link, stored_form

from pyramid_agents import add_agents, evaluate, load_result, merge_results
from pyramid_agents.loading.fingerprints import fingerprint
from pyramid_agents.loading.registry import spec_of
from pyramid_env import Rules

pytestmark = pytest.mark.filterwarnings("ignore:.*counts them once")

# Whatever its weights, it plays alike.
PLAYER = """
class P:
    def __init__(self, rules, path):
        pass

    def act(self, observations):
        return observations["action_mask"].argmax(1)
"""


def write_seeds(folder, mark=""):
    Path(folder, "s").mkdir(parents=True)
    Path(folder, "net.py").write_text(PLAYER)
    for seed in "012":
        Path(folder, "s", seed).write_text(mark + seed)


@pytest.fixture(autouse=True)
def seeds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    write_seeds(".")
    shutil.copytree("s", "copy")


def playing(*patterns):
    return evaluate([f"m=net.py:P@{pattern}" for pattern in patterns], deals=5)


def reopened(result, is_former):
    """The first release stored no fingerprints."""
    document = stored_form(result)
    for agent in document["agents"] if is_former else ():
        agent.pop("fingerprint", None)
        document["versions"]["pyramid-env"] = "0.1.0"
    Path("r.json").write_text(json.dumps(document))
    return load_result("r.json")


@pytest.mark.parametrize("again", ["{}/s/*", "~/s/*", "link/*", "copy/*", "s/../s/*"])
def test_another_spelling_adds_no_run(again):
    if again == "link/*":
        link("link", "s")
    again, first = again.format(Path.cwd()), playing("s/*")
    for repeat in (
        lambda: playing("s/*", again),
        lambda: add_agents(reopened(first, False), f"m=net.py:P@{again}"),
        lambda: merge_results(first, reopened(playing(again), False)),
    ):
        with pytest.warns(UserWarning, match="so m counts them once"):
            assert repeat()["m"] == first["m"]


def test_patterns_may_overlap():
    assert len(playing("s/[01]", "./s/[12]", "s/[12]")["m"].members) == 3


def test_the_command_adds_only_the_runs_that_are_new(cli):
    cli("evaluate", "--agents", "greedy,m=net.py:P@s/*", "--deals", 5, "--json", "r.json")
    Path("s/3").write_text("3")
    status, out, _ = cli("evaluate", "--load", "r.json", "--agents", "m=net:P@~/s/*")
    assert status == 0 and "m (mean of 4)" in out


def test_a_run_is_its_network_whichever_file_holds_it():
    shutil.copytree(DATA / "format-1/ppo", "run")
    with safetensors.safe_open("run/best.safetensors", "pt") as file:
        header = file.metadata() | {"note": "other bytes"}
    tensors = safetensors.torch.load_file("run/best.safetensors")
    safetensors.torch.save_file(tensors, "again.safetensors", header)
    runs = ["run", Path("run"), "run/best.safetensors", "again.safetensors", DATA / "format-1/dqn"]
    result = evaluate({"m": runs, "other": ["run"]}, deals=5, baseline="m[2]")
    assert list(result.scores) == ["m[0]", "m[4]", "other[0]"] and result.baseline == "m[0]"


def test_an_sb3_model_is_its_weights_whenever_it_was_saved():
    for name, weights in [("a.zip", b"1"), ("b.zip", b"1"), ("c.zip", b"2")]:
        with zipfile.ZipFile(name, "w") as model:
            model.writestr("policy.pth", weights)
            model.writestr("data", name)
    a, b, c = (fingerprint(spec_of(f"sb3:{name}.zip"), Rules()) for name in "abc")
    assert a == b != c


def test_the_same_path_in_another_folder_is_not_the_same_run():
    stored = playing("s/*")
    write_seeds("other", "other")
    os.chdir("other")
    with pytest.raises(ValueError, match="s/0, and this may be another: its weights have"):
        add_agents(stored, "m=net.py:P@s/*")
    with pytest.raises(ValueError, match="s/0 have different weights"):
        merge_results(stored, playing("s/*"))
    with warnings.catch_warnings(action="error"):
        assert len(add_agents(stored, "m=net.py:P@~/other/s/*")["m"].members) == 6


def test_a_group_with_no_fingerprints_takes_no_further_run_but_all_else():
    former, again = reopened(playing("s/*"), is_former=True), "m=net.py:P@copy/*"
    for joining in (
        lambda: add_agents(former, again),
        lambda: merge_results(former, playing("copy/*")),
        lambda: merge_results(playing("copy/*"), former),
    ):
        with pytest.raises(ValueError, match=r"m was stored by release 0\.1\.0"):
            joining()
    assert merge_results(former, former)["m"] == former["m"]
    assert len(add_agents(former, f"other{again}")["otherm"].members) == 3


def test_the_first_group_is_the_base_unless_greedy_plays():
    groups = {"a": ["greedy", "guide"], "b": ["random", "guide"]}
    result = evaluate(groups, deals=5)
    assert result.baseline == "a" and result["b"].versus_baseline is not None
    assert add_agents(evaluate("oracle", deals=5), groups).baseline == "a"
    assert evaluate(groups | {"greedy": "greedy"}, deals=5).baseline == "greedy"
