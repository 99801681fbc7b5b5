import os
import sys
import threading
import time

import joblib
import psutil
import pytest
from distributed import LocalCluster
from helpers import KILL, stored_form

from pyramid_agents import evaluate, load_agent, solve_many
from pyramid_agents._support import workers

pytestmark = pytest.mark.slow

AGENT = """
import my_helper

class Mine:
    def __init__(self, rules):
        pass

    def act(self, observations):
        return my_helper.first_legal(observations)
"""


@pytest.fixture
def users_agent(tmp_path):
    """An agent in two files, which vanish once it has loaded."""
    (tmp_path / "mine.py").write_text(AGENT)
    (tmp_path / "my_helper.py").write_text(
        "def first_legal(seen):\n    return seen['action_mask'].argmax(1)"
    )
    agent = load_agent(f"{tmp_path}/mine.py:Mine")
    for path in tmp_path.glob("*.py"):
        path.unlink()
    return agent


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
    assert not alone.errors and stored_form(alone) == stored_form(shared)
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
            os.kill(victim, KILL)

    agents = {"mine": users_agent, "random": "random", "oracle": "oracle"}
    remote = evaluate(
        agents,
        deals=3000,
        batch_size=100,
        scheduler=cluster.scheduler_address,
        on_progress=kill_once,
    )
    assert not remote.errors and stored_form(remote) == stored_form(evaluate(agents, deals=3000))
    assert not psutil.pid_exists(victim)


def test_solve_runs_on_a_cluster(cluster, cli):
    arguments = ("solve", "--deals", 50, "--json", "-")
    assert cli(*arguments, "--scheduler", cluster.scheduler_address)[:2] == cli(*arguments)[:2]


def test_cached_functions_travel_to_a_cluster(cluster, tmp_path):
    (tmp_path / "mine.py").write_text(AGENT)
    (tmp_path / "my_helper.py").write_text(
        "import functools\n"
        "@functools.cache\ndef axis(n): return axis(n - 1) if n else 1\n"
        "def first_legal(seen): return seen['action_mask'].argmax(axis(3))"
    )
    spec = f"{tmp_path}/mine.py:Mine"
    remote = evaluate(spec, deals=20, scheduler=cluster.scheduler_address)
    assert not remote.errors and stored_form(remote) == stored_form(evaluate(spec, deals=20))


class Slow:
    def act(self, observations):
        time.sleep(0.001)  # So that the threads' batches overlap.
        return observations["action_mask"].argmax(1)


@pytest.mark.parametrize("library", ["joblib", "dask"])
def test_workers_that_are_threads_leave_standard_output_alone(library):
    stdout, seen = sys.stdout, set()
    options = {"deals": 24, "batch_size": 2, "on_progress": lambda *_: seen.add(sys.stdout)}
    if library == "joblib":
        with joblib.parallel_config("threading"):
            result = evaluate([Slow()], jobs=3, **options)
    else:
        place = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
        with LocalCluster(n_workers=1, threads_per_worker=3, processes=False, **place) as local:
            result = evaluate([Slow()], scheduler=local.scheduler_address, **options)
    assert not result.errors and seen | {sys.stdout} == {stdout}


class Fatal:
    def act(self, observations):
        os.kill(os.getpid(), KILL)


def test_an_agent_that_kills_its_worker_fails_alone():
    agents = {"before": "greedy", "fatal": Fatal(), "after": "random"}
    result = evaluate(agents, deals=40, batch_size=10, jobs=2)
    assert list(result.errors) == ["fatal"] and "worker process died" in result.errors["fatal"]
    alone = evaluate({"before": "greedy", "after": "random"}, deals=40)
    assert all((result.outcomes(name) == alone.outcomes(name)).all() for name in alone)


@pytest.mark.parametrize(("lost", "cause"), [("workers", "no workers"), ("all", "was lost")])
def test_a_lost_cluster_ends_the_wait_and_keeps_what_was_finished(monkeypatch, lost, cause):
    monkeypatch.setattr(workers, "_SECONDS_WITHOUT_WORKERS", 1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as local:

        def lose(name, done, total):
            if done == 200:
                local.close() if lost == "all" else local.sync(local.workers[0].close)

        address = local.scheduler_address
        result = evaluate(
            "greedy,random,oracle", deals=200, batch_size=10, scheduler=address, on_progress=lose
        )
    assert list(result) == ["greedy"] and all(cause in each for each in result.errors.values())


@pytest.mark.parametrize(("scheme", "hint"), [("tls", "certificates"), ("http", "dashboard")])
def test_an_address_of_another_kind_is_refused(cluster, cli, scheme, hint):
    status, _, err = cli("solve", "--scheduler", cluster.scheduler_address.replace("tcp", scheme))
    assert status == 2 and "no Dask scheduler answers" in err and hint in err
