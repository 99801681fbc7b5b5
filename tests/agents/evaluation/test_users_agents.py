"""Users' own agents: in groups, without memory, and when they raise."""

import json
import shlex
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, stored_form

from pyramid_agents import ChoosingAgent, evaluate, load_agent, load_result, markdown, save_result
from pyramid_env import PyramidEnv

PLAYER = """
class Player:
    def __init__(self, rules, path):
        self.last = {"first": False, "last": True}[path.read_text().strip()]

    def act(self, observations):
        mask = observations["action_mask"]
        return 45 - mask[:, ::-1].argmax(1) if self.last else mask.argmax(1)
"""
RAISING = """
def look_up(observations):
    return observations["wasted"]  # \x1b[31m

class Player:
    def __init__(self, rules):
        pass

    def act(self, observations):
        return look_up(observations)
"""


@pytest.fixture
def weights(cli):
    Path("net.py").write_text(PLAYER)
    Path("weights").mkdir()
    for seed, text in enumerate(["first", "first\n", "last"]):
        Path(f"weights/{seed}.pt").write_text(text)


def test_one_class_over_many_files_is_a_group_and_can_be_the_baseline(cli, weights):
    agents = "mine=net.py:Player@weights/*.pt,two=net:Player@weights/[01].pt,greedy"
    status, out, _ = cli(
        "evaluate", "--agents", agents, "--baseline", "two", "--deals", 60, "--json", "r.json"
    )
    result = load_result("r.json")
    members = [f"net.py:Player@weights/{seed}.pt" for seed in range(3)]
    assert status == 0 and "The base is two" in out and result["mine"].members == members
    wins = [result[member].wins for member in members]
    assert wins[0] == wins[1] > wins[2]
    written = json.loads(Path("r.json").read_text())["groups"][0]["versus_baseline"]
    assert written["difference"] == pytest.approx((wins[2] - wins[0]) / 3 / 60)
    assert result["greedy"].versus_baseline.difference == pytest.approx(
        result["greedy"].win_rate - wins[0] / 60
    )
    assert cli("evaluate", "--load", "r.json")[1] == out


def test_a_pattern_as_the_baseline_is_added(weights):
    result = evaluate("greedy", deals=5, baseline="mine=net.py:Player@weights/*.pt")
    assert result.baseline == "mine" and len(result.baseline_runs) == 3


@pytest.mark.parametrize("file", ["lr=0.1.pt", "a:b@c.pt", "model.zip", "seed[0].pt", "w.py"])
@pytest.mark.parametrize("source", ["net.py", "x:y@z/net.py"])
def test_paths_may_hold_the_signs_of_a_spec(cli, source, file):
    if Path(source).drive or Path(file).drive:
        pytest.skip("Windows has no colon in a file's name")
    Path(source).parent.mkdir(exist_ok=True)
    Path(source).write_text(PLAYER)
    Path(file).write_text("last")
    spec = f"{source}:Player@{file}"
    assert load_agent(spec).last and list(evaluate([spec], deals=1).scores) == [spec]


def test_objects_and_specs_make_groups():
    greedy = load_agent("greedy")
    result = evaluate(
        {"a": [greedy, "random"], "b": {"x": greedy, "y": "random"}, "c": iter([greedy])},
        deals=30,
        baseline="b",
    )
    assert [group.members for group in result.groups] == [["a[0]", "a[1]"], ["x", "y"]]
    assert (result["a"].versus_baseline.difference, result["a"].versus_baseline.p) == (0, 1)
    assert result["a"].mean_cards_cleared == pytest.approx(
        np.mean([result.outcomes("x"), result.outcomes("y")])
    )
    assert result["c"].versus_baseline.difference > 0


@pytest.mark.parametrize(
    ("agents", "cause"),
    [
        ({"a": []}, "the group a is empty"),
        ({"a": ["greedy", "oracle"]}, "cannot be in the group a"),
        ({"a": ["greedy", 3]}, r"a\[1\] is not an agent"),
        ([["greedy", "guide"]], "a group needs a name"),
        ("a=net.py:Player@none/*.pt", "nothing matches net.py:Player@none"),
        ("net.py:Player@none.pt", "no file 'none.pt'"),
        ("net.py:Player@", "no file ''"),
        ("net.py:Player", "missing 1 required positional argument"),
    ],
)
def test_a_bad_group_names_its_cause(weights, agents, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(agents, deals=1)


class Counting:
    """Has state, and notes the keys that it is given."""

    def initial_state(self, seeds):
        return np.zeros(len(seeds))

    def act(self, observations, state):
        self.keys = set(observations)
        assert "stock" in self.keys or all(each.base is None for each in observations.values())
        return observations["action_mask"].argmax(axis=1), state + 1


def test_without_memory_agents_see_what_that_environment_shows(tmp_path):
    agent = Counting()
    with warnings.catch_warnings(action="error"):
        result = evaluate([agent, "greedy", "guide"], deals=20, memory=False)
    assert agent.keys == set(PyramidEnv(memory=False).observation_space)
    assert list(result.errors) == ["guide"] and "memory=False leaves out" in result.errors["guide"]
    assert result["greedy"].wins == evaluate("greedy", deals=20)["greedy"].wins
    save_result(result, tmp_path / "r.json")
    assert "without memory" in markdown(load_result(tmp_path / "r.json"))


def test_without_memory_a_functions_arrays_hold_nothing_more():
    def peek(seen):
        assert all(values.base is None for values in seen.values())
        return seen["action_mask"].argmax()

    assert not evaluate(peek, deals=2, memory=False).errors


def test_without_memory_only_agents_that_need_none_play_by_default(cli):
    status, out, _ = cli("evaluate", "--no-memory", "--deals", 9, "--json", "-")
    document = json.loads(out)
    assert (status, document["memory"]) == (0, False)
    assert [agent["name"] for agent in document["agents"]] == ["random", "greedy", "oracle"]


def test_without_memory_only_an_agent_that_cannot_remember_may_skip_forced_moves():
    class Skipping(ChoosingAgent):
        def choose(self, observations):
            return observations["action_mask"].argmax(axis=1)

    class Remembering(Skipping):
        def initial_state(self, seeds):
            return seeds

        def act(self, observations, state):
            return super().act(observations), state

    with pytest.raises(ValueError, match="Remembering has a state and skip_forced"):
        evaluate([Remembering()], deals=2, memory=False)
    with warnings.catch_warnings(action="error"):
        assert not evaluate([Remembering()], deals=2).errors
        assert not evaluate([Skipping()], deals=2, memory=False).errors


@pytest.mark.slow
def test_workers_play_groups_without_memory_and_send_tracebacks_back(weights, capsys):
    Path("bad.py").write_text(RAISING)
    agents = {"mine": "net.py:Player@weights/*.pt", "state": Counting(), "bad": "bad.py:Player"}
    alone, shared = (evaluate(agents, deals=9, memory=False, jobs=jobs) for jobs in (1, 2))
    assert stored_form(alone) == stored_form(shared) and list(alone.errors) == ["bad"]
    assert capsys.readouterr().err.count('bad.py", line 3, in look_up\n    return') == 2


@pytest.mark.parametrize(
    "command", ["evaluate --deals 40 --batch-size 8 --agents", "watch --deal 0 --agent"]
)
def test_the_traceback_shows_the_users_code_once_and_none_of_ours(cli, command):
    Path("bad.py").write_text(RAISING)
    status, _, err = cli(*command.split(), "bad.py:Player")
    assert (status, err.count("Traceback"), err.count('File "')) == (1, 1, 2)
    assert 'bad.py", line 3, in look_up\n    return observations["wasted"]' in err
    assert "\x1b" not in err


def test_an_agent_that_raises_as_it_loads_shows_where(cli, weights):
    Path("weights/1.pt").write_text("damaged")
    status, _, err = cli("evaluate", "--agents", "mine=net.py:Player@weights/*.pt")
    assert (status, err.count('File "')) == (2, 1) and "line 4, in __init__" in err
    assert "net.py:Player@weights/1.pt did not load: KeyError" in err


@pytest.mark.parametrize(("spec", "status"), [("no_such:Player", 2), ("bad.py:Player", 1)])
def test_there_is_no_traceback_where_the_users_code_did_not_raise(cli, spec, status):
    Path("bad.py").write_text(RAISING.replace('observations["wasted"]', "[44]"))
    ended, _, err = cli("evaluate", "--agents", spec, "--deals", 1)
    assert ended == status and "Traceback" not in err


BUILT = "class A:\n    def __init__(self, rules=None): self.rules = rules\n"
ORDINARY = {
    "numba": "import numba\n@numba.njit\ndef first(mask): return mask.argmax()\n"
    "def agent(seen): return first(seen['action_mask'])",
    "an object": f"{BUILT}    def act(self, seen): return seen['action_mask'].argmax(1)\n"
    "agent = A()",
    "a module": "import torch\nclass A(torch.nn.Module):\n"
    "    def act(self, seen): return seen['action_mask'].argmax(1)\nagent = A()",
    "moves": f"from pyramid_env import legal_moves, select_rows\n{BUILT}"
    "    def act(self, seen):\n        rows = range(len(seen['action_mask']))\n"
    "        return [legal_moves(select_rows(seen, row), self.rules)[0] for row in rows]\n"
    "agent = A",
}


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_agents_play(cli, kind, jobs):
    Path("me.py").write_text(ORDINARY[kind])
    agents = {"me": "me.py:agent", "first": lambda seen: seen["action_mask"].argmax()}
    result = evaluate(agents, "mini", 9, jobs=jobs)
    assert not result.errors and len({entry.games.moves for entry in result.entries}) == 1


def test_each_file_of_a_pattern_has_a_row_and_one_that_does_not_load_says_why(cli):
    Path("subs").mkdir()
    good = "def agent(seen): return seen['action_mask'].argmax()"
    files = {"a": good, "b": "def agent(:", "c": "", "d": "agent = 3", "e": "exit()", "f": good}
    for name, source in files.items():
        Path(f"subs/{name}.py").write_text(source)
    command = ("evaluate", "--agents", "greedy,subs/*.py:agent", "--deals=9", "--json=r.json")
    assert cli(*command)[0] == 1
    result = load_result("r.json")
    assert list(result) == ["greedy", "subs/a.py:agent", "subs/f.py:agent"] and not result.groups
    causes = ["SyntaxError", "no attribute 'agent'", "is not an agent", "SystemExit"]
    assert all(cause in error for cause, error in zip(causes, result.errors.values(), strict=True))

    for name in "abcde":
        Path(f"subs/{name}.py").write_text(good.replace("seen", "view"))
    status, _, err = cli(*command, "--load=r.json")
    assert status == 0 and err.count("starts again") == 1 and "subs/a.py:agent starts" in err
    assert len(evaluate("all=subs/*.py:agent", deals=1)["all"].members) == 6
    assert "nothing matches none/*.py:agent" in cli("evaluate", "--agents=none/*.py:agent")[2]


@pytest.mark.parametrize("spec", ["runs", "m=runs/*", "m=runs/*/best.safetensors"])
def test_a_group_with_an_unfinished_run_is_refused_and_told_how_to_finish_it(cli, spec):
    for name in ("dqn", "ppo"):
        shutil.copytree(DATA / "format-1" / name, f"runs/{name}")
    config = Path("runs/ppo/config.json")
    config.write_text(config.read_text().replace('"steps": 16384', '"steps": 17408'))
    status, _, err = cli("evaluate", "--agents", spec, "--deals=5")
    assert status == 2 and "has 1,024 steps left" in err
    assert cli("evaluate", "--agents=runs/ppo", "--deals=5")[0] == 0
    assert cli("plot", "runs", "--deals=5", "--out=curves.png")[0] == 0
    assert cli(*shlex.split(err.partition("to finish it: pyramid")[2]))[0] == 0
    assert cli("evaluate", "--agents", spec, "--deals=5")[0] == 0


def test_a_shipped_baseline_is_a_group():
    result = evaluate("ppo-baseline", "mini", 20)
    assert result["ppo-baseline"].members == [f"ppo-baseline/seed{seed}" for seed in range(3)]
    with pytest.raises(ValueError, match="only for the suite's games"):
        evaluate("ppo-baseline", "overlap")
    with pytest.raises(ValueError, match="name one of its runs, such as ppo-baseline/seed0"):
        load_agent("ppo-baseline")
