"""However a command is stopped, what it finished is written, and nothing is left running."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import PYRAMID, is_alive, wait_until

from pyramid_agents import evaluate, load_result
from pyramid_agents.heuristics import GreedyAgent

AGENT = """
import atexit, ctypes, os, pathlib, signal, subprocess, time

class A:
    calls = 0

    def __init__(self, rules):
        pass

    def act(self, observations):
        self.calls += 1
        {}
        return observations["action_mask"].argmax(1)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def agent_that(does):
    Path("me.py").write_text(AGENT.format(does))
    return "me=me.py:A"


@contextlib.contextmanager
def running(command, **streams):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    with subprocess.Popen(
        [*PYRAMID, *command.split()], text=True, start_new_session=True, **pipes
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def stop(process, number, senders):
    """Signal it, see that its workers end too, and return its standard error."""
    children = psutil.Process(process.pid).children(recursive=True)
    for send in senders:
        getattr(os, send)(process.pid, number)
    said = process.communicate(timeout=100)[1]
    wait_until(lambda: not any(map(is_alive, children)))
    assert len(children) >= 2 and process.returncode == 128 + number and "Traceback" not in said
    return said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "senders"),
    [(signal.SIGINT, ["killpg"]), (signal.SIGTERM, ["kill", "killpg"])],
    ids=["Ctrl-C", "timeout"],
)
def test_a_signal_keeps_the_finished_agents_and_the_rest_can_be_added(cli, number, senders):
    me = agent_that("pathlib.Path(f'{os.getpid()}.busy').touch(); time.sleep(600)")
    command = f"evaluate --agents greedy,{me},random --deals 40 --batch-size 20 --jobs 2"
    with running(f"{command} --json r.json --markdown r.md") as process:
        wait_until(lambda: len(list(Path().glob("*.busy"))) == 2)
        time.sleep(0.3)  # For greedy's last batch to arrive.
        said = stop(process, number, senders)
    assert "failed" not in said
    assert number != signal.SIGINT or "me was stopped in deals 0 to 19 (me.py, line 12)" in said
    assert load_result("r.json").errors == {"me": "not played", "random": "not played"}
    assert json.loads(Path("r.json").read_text())["partial"] is True
    assert "partial: 1 of 3 agents finished" in Path("r.md").read_text()

    agents = f"{agent_that('pass')},random"
    assert cli("evaluate", "--load", "r.json", "--agents", agents, "--json", "r.json")[0] == 0
    assert json.loads(Path("r.json").read_text())["partial"] is False
    assert load_result("r.json")["greedy"].wins == evaluate("greedy", deals=40)["greedy"].wins


@pytest.mark.slow
def test_sigterm_keeps_the_solutions_so_far():
    with running("solve --deals 100000000 --jobs 2 --json s.json") as process:
        process.stdout.readline()
        said = stop(process, signal.SIGTERM, ["kill"])
    document = json.loads(Path("s.json").read_text())
    deals = [result["deal"] for result in document["results"]]
    assert document["partial"] and deals == list(range(len(deals))) != [] and "partial" in said


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_with_no_agent_finished_nothing_earlier_is_lost(cli, name):
    number = getattr(signal, name)
    usual = signal.signal(number, signal.SIG_DFL)
    for file in ("r.json", "r.md"):
        Path(file).write_text("earlier")
    me = agent_that(f"self.calls == 300 and signal.raise_signal(signal.{name})")
    status, _, err = cli(
        "evaluate", "--agents", me, "--batch-size=8", "--json=r.json", "--markdown=r.md"
    )
    assert signal.signal(number, usual) == signal.SIG_DFL and status == 128 + number
    assert Path("r.json.earlier-1").read_text() == Path("r.md").read_text() == "earlier"
    assert "wins in the first" in err and "--load r.json" in err and "r.md is left as it was" in err
    assert load_result("r.json").entry("me").games.count


def test_ctrl_c_says_where_the_agent_was_and_that_none_failed(cli):
    Path("me.py").write_text(
        "import signal\nfrom pyramid_env import Game\nSTUCK = Game(deal=70).observe()['pyramid']\n"
        "def f(seen):\n"
        "    while (seen['pyramid'] == STUCK).all():\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "    return seen['action_mask'].argmax()"
    )
    status, out, err = cli("evaluate", "--agents", "greedy,me=me.py:f,guide", "--deals", 99)
    assert status == 130 and "me was stopped in deal 70 (me.py, line 6)" in err
    rows = [line.split() for line in out.splitlines()]
    assert ["me", "stopped"] in rows and ["guide", "not", "played"] in rows
    assert "failed" not in out + err and "error" not in err


def test_so_it_does_while_an_agent_loads(cli):
    Path("me.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)")
    status, _, err = cli("evaluate", "--agents", "me.py:f", "--json", "r.json")
    assert status == 130 and "stopped in its loading (me.py, line 2)" in err
    assert [path.name for path in Path().iterdir()] == ["me.py"]


@pytest.mark.parametrize("stopped_in", ["play", "search"])
def test_ctrl_c_starts_no_search_for_the_page(cli, monkeypatch, stopped_in):
    searches = []

    def search(*_):
        searches.append(signal.SIGINT)
        raise KeyboardInterrupt

    monkeypatch.setattr("pyramid_agents.evaluation.results.find_losses", search)
    me = agent_that("raise KeyboardInterrupt" if stopped_in == "play" else "pass")
    outputs = ["--html=r.html", "--why", "--json=r.json", "--csv=r.csv"]
    status, _, err = cli("evaluate", "--agents", f"greedy,{me}", "--deals", 9, *outputs)
    assert (status, len(searches)) == (
        130,
        stopped_in == "search",
    ) and "r.html is not written" in err
    assert "greedy" in load_result("r.json") and Path("r.csv").exists()


def test_any_error_hands_over_the_result_so_far():
    def fail(name, done, total):
        assert done < 30

    kept = []
    with pytest.raises(AssertionError):
        evaluate("greedy,guide", deals=20, batch_size=10, on_progress=fail, on_partial=kept.append)
    wins = evaluate("guide", deals=10)["guide"].wins
    assert list(kept[0]) == ["greedy"]
    assert kept[0].errors == {"guide": f"stopped, after {wins} wins in the first 10 deals"}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["evaluate --agents greedy,{} --deals 9", "solve --deals 9999"])
def test_closed_pipes_lose_no_file(command):
    reader, writer = os.pipe()
    os.close(reader)
    command = command.format(agent_that("1 / 0"))
    with running(f"{command} --json r.json", stdout=writer, stderr=writer) as process:
        os.close(writer)
        assert process.wait() == 141
    document = json.loads(Path("r.json").read_text())
    assert document["partial"] and (document.get("results") or document["agents"][0]["wins"])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file names of raw bytes")
def test_text_that_is_not_valid_loses_nothing(cli):
    me = agent_that(r"raise OSError('no \udcff')")
    odd = os.fsdecode(b"\xff.py")
    Path(odd).write_text(AGENT.format("pass"))
    outputs = ["--json", "r.json", "--csv", "r.csv", "--markdown", "r.md", "--chart", "r.svg"]
    status = cli("evaluate", "--agents", f"{me},{odd}:A", "--deals", 9, *outputs)[0]
    result = load_result("r.json")
    assert (status, list(result), result.errors) == (
        1,
        ["?.py:A"],
        {"me": "deals 0 to 8: OSError: no ? (me.py, line 12)"},
    )


def test_outputs_that_cannot_be_written_skip_no_others(cli):
    me = agent_that("[os.makedirs(name, exist_ok=True) for name in ('r.svg', 'r.csv')]")
    outputs = ["--chart", "r.svg", "--csv", "r.csv", "--markdown", "r.md"]
    status, out, err = cli("evaluate", "--agents", me, "--deals", 9, *outputs)
    assert status == 2 and "cannot write r.svg" in err and "cannot write r.csv" in err
    assert "9 test deals" in out and "9 test deals" in Path("r.md").read_text()


def test_an_output_does_not_replace_an_input(cli):
    cli("evaluate", "--agents", "greedy", "--deals", 9, "--json", "r.json")
    for command in ("evaluate --load r.json --csv", "solve r.json --json", "advise r.json --json"):
        status, _, err = cli(*command.split(), "./r.json")
        assert status == 2 and "is read by this command" in err
    assert list(load_result("r.json")) == ["greedy"]


def test_differ_with_an_agent_that_failed_is_that_agents_failure(cli):
    agents = f"greedy,{agent_that('1 / 0')}"
    status, _, err = cli("evaluate", "--agents", agents, "--deals", 4, "--differ", "me,greedy")
    assert status == 1 and "me failed" in err


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_nothing_that_an_agent_prints_reaches_the_result(jobs):
    me = agent_that(
        "self.calls == 1 and (print('python'), subprocess.run(['echo', 'child']), "
        "ctypes.CDLL(None).puts(b'from C'), atexit.register(print, 'at exit'))"
    )
    with running(f"evaluate --agents {me} --deals 5 --jobs {jobs} --json -") as process:
        out, err = process.communicate()
    assert json.loads(out)["deals"] == 5 and "python\n" in err and "child\n" in err


def unequal_shapes(*_, **__):
    return np.zeros(2) + np.zeros(3)


@pytest.mark.parametrize(
    ("command", "name", "fault"),
    [
        ("evaluate --deals 5", "pyramid_agents.cli.evaluate.flags.parse_deals", unequal_shapes),
        ("evaluate --deals x", "pyramid_agents.cli.evaluate.flags.parse_deals", int),
        (
            "play --adviser greedy",
            "pyramid_agents.cli.interactive.human_game.action_from_text",
            unequal_shapes,
        ),
    ],
)
def test_a_fault_of_ours_keeps_its_traceback(cli, monkeypatch, command, name, fault):
    monkeypatch.setattr(name, fault)
    with pytest.raises(ValueError, match=r"broadcast|invalid literal"):
        cli(*command.split(), stdin="k\n")


def test_so_does_one_in_an_agent_of_ours(cli, monkeypatch):
    # This raises a ValueError with no frame of its own.
    monkeypatch.setattr(GreedyAgent, "act", functools.partial(np.array, dtype=np.int8, ndmin=99))
    status, _, err = cli("evaluate", "--agents", "greedy", "--deals", 1)
    assert status == 1 and "Traceback" in err
