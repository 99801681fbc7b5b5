"""A result grows in the file that was named, which has one writer, and nothing earlier is lost."""

import signal
import subprocess
from pathlib import Path

import pytest
from helpers import PYRAMID, link, stored_form

from pyramid_agents import add_agents, evaluate, load_result
from pyramid_agents.evaluation import saving

AGENT = """
import os, signal, subprocess

class A:
    def __init__(self, rules):
        pass

    def act(self, seen):
        if os.path.exists("now"):
            os.remove("now")
            {}
        return seen["action_mask"].argmax(1)
"""
COMMAND = ["evaluate", "--agents=greedy,me=me.py:A", "--deals=9", "--json=r.json"]


def agent_that_once(does):
    Path("me.py").write_text(AGENT.format(does))
    Path("now").touch()


def files():
    return {path.name: path.read_text() for path in Path().glob("*r.json*")}


def test_earlier_files_are_kept_aside_until_the_result_is_whole(cli):
    Path("r.json").write_text("earlier")
    agent_that_once("1 / 0")
    status, _, err = cli(*COMMAND)
    failed = Path("r.json").read_text()
    assert status == 1 and "an earlier r.json is kept as r.json.earlier-1" in err
    agent_that_once("raise KeyboardInterrupt")
    assert cli(*COMMAND)[0] == 130
    assert {**files(), "r.json": None} == {
        "r.json": None,
        "r.json.earlier-1": "earlier",
        "r.json.earlier-2": failed,
    }
    assert cli(*COMMAND, "--load=r.json")[0] == 0
    assert [*files()] == ["r.json"] and not load_result("r.json").partial


@pytest.mark.slow
def test_after_a_kill_the_named_file_goes_on(cli):
    Path("r.json").write_text("earlier")
    agent_that_once("os.kill(os.getpid(), signal.SIGKILL)")
    assert subprocess.run([*PYRAMID, *COMMAND]).returncode == -signal.SIGKILL
    assert list(load_result("r.json")) == ["greedy"] and files()["r.json.earlier-1"] == "earlier"
    assert cli(*COMMAND, "--load=r.json")[0] == 0 and [*files()] == ["r.json"]
    assert stored_form(files()["r.json"]) == stored_form(evaluate("greedy,me=me.py:A", deals=9))


@pytest.mark.parametrize("other", ["evaluate --load=r.json", "evaluate --deals=9", "suite --quick"])
@pytest.mark.parametrize("name", ["r.json", "link.json"])
def test_a_second_command_is_refused_the_file(cli, other, name):
    if name == "link.json":
        link(name, "r.json")
    said = []
    evaluate(
        "greedy",
        deals=9,
        out="r.json",
        on_progress=lambda *_: said.append(cli(*other.split(), "--agents=guide", f"--json={name}")),
    )
    assert said == [(2, "", f"error: another evaluation is writing {name}\n")]
    assert list(load_result("r.json")) == ["greedy"]


def test_in_python_no_game_is_written_over(cli):
    stale = evaluate("greedy", deals=9, out="r.json")
    add_agents(stale, "guide", out="r.json")
    with pytest.raises(ValueError, match=r"r\.json exists"):
        evaluate("random", out="r.json")
    with pytest.raises(ValueError, match=r"r\.json has games that this result lacks"):
        add_agents(stale, "random", out="r.json")
    assert list(load_result("r.json")) == ["greedy", "guide"]


@pytest.mark.parametrize(
    "mistake", ["--agents=gide", "--differ=greedy,gide", "--regret", "--seed=-1"]
)
def test_a_refusal_changes_no_file(cli, mistake):
    Path("r.json").write_text("earlier")
    assert cli("evaluate", "--agents=greedy", "--json=r.json", mistake)[0] == 2
    assert files() == {"r.json": "earlier"}


def test_saves_come_now_and_then(cli, monkeypatch):
    saves = []
    monkeypatch.setattr(saving, "write_atomically", lambda _, text, *more: saves.append(text))
    monkeypatch.setattr(saving, "_LEAST_SECONDS_BETWEEN", 1000)
    evaluate("greedy,random", deals=40, batch_size=10, out="r.json")
    assert [text.count('"outcomes"') for text in saves] == [0, 1, 2]


def test_a_users_copy_is_no_earlier_file_and_a_refusal_leaves_no_folder(cli):
    Path("r.json.earlier-1.keep").write_text("mine")
    assert cli("evaluate", "--agents=greedy", "--deals=2", "--json=r.json")[0] == 0
    assert cli("evaluate", "--agents=nobody", "--json=made/up/r.json")[0] == 2
    assert sorted(path.name for path in Path().iterdir()) == ["r.json", "r.json.earlier-1.keep"]
