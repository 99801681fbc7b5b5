"""A path means what it meant when it was typed, and `~` is the home folder."""

import shutil
from pathlib import Path

import pytest
from helpers import DATA, DEAL_0

from pyramid_agents import evaluate, load_agent, load_episode, load_result, save_result

WANDERER = """
import os

class A:
    def __init__(self, rules):
        os.chdir(os.path.dirname(os.path.abspath(__file__)) + "/elsewhere")

    def act(self, observations):
        return observations["action_mask"].argmax(1)
"""


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --agents me.py:A --deals 4 --json out --csv out.csv --markdown out.md",
        "evaluate --agents me.py:A,again=me.py:A --deals 4 --mistakes 1 --json out",
        "watch --agent me.py:A --deal 0 --save out",
        "watch --agent me.py:A --versus me.py:A --deal 0 --save out",
    ],
)
def test_an_agent_that_changes_folder_moves_no_path(cli, tmp_path, command):
    Path("me.py").write_text(WANDERER)
    Path("elsewhere").mkdir()
    Path("elsewhere/out").write_text("mine")
    assert cli(*command.split())[0] == 0
    assert [file.read_text() for file in (tmp_path / "elsewhere").iterdir()] == ["mine"]
    assert all((tmp_path / word).is_file() for word in command.split() if word.startswith("out"))


def test_commands_expand_the_home_folder(cli, home):
    (home / "deck").write_text(DEAL_0)
    for command in (
        "evaluate --agents greedy --deals 4 --json=~/r.json",
        "evaluate --load=~/r.json --csv=~/r.csv",
        "solve ~/deck --json=~/s.json",
        "watch --agent greedy --deck=~/deck --save=~/e.json",
    ):
        assert cli(*command.split())[0] == 0
    assert len(list(home.iterdir())) == 5 and not Path("~").exists()
    assert "is read by this command" in cli("solve", "~/deck", "--json", home / "deck")[2]


def test_so_do_functions(home):
    shutil.copytree(DATA / "format-1/ppo", home / "run[0]")
    save_result(evaluate(["~/run[0]", Path("~/run[0]/best.safetensors")], deals=4), "~/r.json")
    assert len(load_result(Path("~/r.json")).scores) == 2 and load_agent(Path("~/run[0]"))
    load_episode(DATA / "format-1/episode.json").save("~/e.json")
    assert load_episode("~/e.json").deal == 0 and not Path("~").exists()
