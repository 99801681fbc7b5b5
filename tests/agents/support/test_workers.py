import json
import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from distributed import LocalCluster
from helpers import PYRAMID

from pyramid_agents import evaluate, load_agent, solve_many
from pyramid_agents.evaluation.result_file import result_json

AGENT = """
import my_helper

class Mine:
    def __init__(self, rules):
        pass

    def act(self, observations):
        return my_helper.first_legal(observations)
"""


@pytest.fixture
def users_agent(tmp_path, monkeypatch):
    """An agent in two files, which vanish once it has loaded."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "mine.py").write_text(AGENT)
    (tmp_path / "my_helper.py").write_text(
        "def first_legal(seen):\n    return seen['action_mask'].argmax(1)"
    )
    agent = load_agent(f"{tmp_path}/mine.py:Mine")
    for path in tmp_path.glob("*.py"):
        path.unlink()
    yield agent
    del sys.modules["my_helper"]


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        yield local


def test_jobs_change_no_result(users_agent):
    agents = {name: name for name in ("random", "ppo", "value", "planner@4", "oracle")} | {
        "mine": users_agent
    }
    alone, shared = evaluate(agents, deals=90), evaluate(agents, deals=90, jobs=2, batch_size=13)
    assert not alone.errors and result_json(alone) == result_json(shared)
    assert list(solve_many(range(70), jobs=2)) == list(solve_many(range(70)))


def test_an_agent_that_cannot_be_sent_fails_alone():
    class Locked:
        lock, act = threading.Lock(), len

    result = evaluate([Locked(), "greedy"], deals=10, jobs=2)
    assert "cannot be sent" in result.errors["Locked"] and result["greedy"].wins > 0


def test_a_cluster_gives_the_same_result_though_a_worker_is_killed(cluster, users_agent):
    victim = cluster.workers[0].pid

    def kill_once(name, done, total):
        if done == 500:
            os.kill(victim, signal.SIGKILL)

    agents = {"mine": users_agent, "random": "random", "oracle": "oracle"}
    remote = evaluate(
        agents,
        deals=3000,
        batch_size=100,
        scheduler=cluster.scheduler_address,
        on_progress=kill_once,
    )
    assert not remote.errors and result_json(remote) == result_json(evaluate(agents, deals=3000))
    assert not psutil.pid_exists(victim)


def test_solve_runs_on_a_cluster(cluster, cli):
    arguments = ("solve", "--deals", 50, "--json", "-")
    assert cli(*arguments, "--scheduler", cluster.scheduler_address)[:2] == cli(*arguments)[:2]


@pytest.mark.parametrize("whole_group", [True, False])
def test_ctrl_c_leaves_no_worker_behind(whole_group):
    command = [*PYRAMID, "evaluate", "--agents", "greedy", "--deals", "100000000", "--jobs", "2"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            while "% greedy" not in process.stderr.readline():
                assert process.poll() is None
            workers = psutil.Process(process.pid).children(recursive=True)
            (os.killpg if whole_group else os.kill)(process.pid, signal.SIGINT)
            said = process.communicate(timeout=60)[1]
            deadline = time.monotonic() + 20
            while any(map(is_alive, workers)) and time.monotonic() < deadline:
                time.sleep(0.05)
            assert len(workers) >= 2 and not any(map(is_alive, workers))
        finally:
            process.kill()
    assert process.returncode == 130 and "Traceback" not in said


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_what_an_agent_prints_on_a_worker_stays_out_of_the_result(tmp_path):
    noisy = AGENT.replace("import my_helper", "").replace(
        "my_helper.first_legal(observations)", "print('x') or observations['action_mask'].argmax(1)"
    )
    (tmp_path / "noisy.py").write_text(noisy)
    arguments = ["--agents", "noisy.py:Mine", "--deals", "5", "--jobs", "2", "--json", "-"]
    done = subprocess.run([*PYRAMID, "evaluate", *arguments], cwd=tmp_path, capture_output=True)
    assert json.loads(done.stdout)["deals"] == 5 and b"x\n" in done.stderr
