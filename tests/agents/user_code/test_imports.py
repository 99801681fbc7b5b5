"""Users' agents import their own modules, whoever else plays, and wherever."""

import importlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import PYRAMID, ROOT, mixed_observations

from pyramid_agents import evaluate, load_agent, play_episode
from pyramid_agents.user_code.imports import Imports
from pyramid_agents.user_code.libraries import is_users

JOBS = [1, pytest.param(2, marks=pytest.mark.slow)]
FIRST = "def choose(mask): return mask.argmax(1)\n"
LAST = "def choose(mask): return 45 - mask[:, ::-1].argmax(1)\n"
# What goes at the top of an agent, what goes inside its `act`, and where its helper lies.
STYLES = {
    "top": ("import helper", "pass", "helper.py"),
    "act": ("", "import helper", "helper.py"),
    "by name": ("import importlib", "helper = importlib.import_module('helper')", "helper.py"),
    "package": ("", "from parts import helper", "parts/helper.py"),
    "own path": (
        "import os, sys; sys.path.append(os.path.dirname(__file__) + '/src')",
        "import helper",
        "src/helper.py",
    ),
}


def write_agent(folder, helper, top="import helper", inside="pass", helpers_path="helper.py"):
    Path(folder, helpers_path).parent.mkdir(parents=True, exist_ok=True)
    Path(folder, helpers_path).write_text(helper)
    Path(folder, "me.py").write_text(
        f"{top}\nclass A:\n def __init__(self, rules, *path): pass\n"
        f" def act(self, seen):\n  {inside}\n  return helper.choose(seen['action_mask'])"
    )
    return f"{folder}/me.py:A"


def wins(agents, **options):
    result = evaluate(agents, deals=50, batch_size=20, **options)
    assert not result.errors
    return [score.wins for score in result.scores.values()]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    for name in ("helper", "me"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("jobs", JOBS)
@pytest.mark.parametrize("style", STYLES)
def test_each_agent_scores_as_it_does_alone(style, jobs):
    good, bad = write_agent("a", FIRST, *STYLES[style]), write_agent("a/b", LAST, *STYLES[style])
    path = sys.path.copy()
    assert wins([good, bad], jobs=jobs) == wins([bad, good], jobs=jobs)[::-1] == [16, 0]
    assert sys.path == path


@pytest.mark.parametrize("jobs", JOBS)
@pytest.mark.parametrize("style", ["top", "act"])
def test_so_do_agents_that_were_loaded_earlier(style, jobs):
    specs = write_agent("a", FIRST, *STYLES[style]), write_agent("b", LAST, *STYLES[style])
    good, bad = map(load_agent, specs)
    assert wins({"good": good, "bad": bad}, jobs=jobs) == [16, 0]
    assert play_episode(good, deal=0).actions != play_episode(bad, deal=0).actions


@pytest.mark.parametrize("jobs", JOBS)
def test_a_module_that_agents_share_gives_each_its_own_helper(monkeypatch, jobs):
    Path("shared").mkdir()
    Path("shared/base.py").write_text("from helper import choose")
    monkeypatch.syspath_prepend(Path("shared").absolute())
    good, bad = (
        write_agent(*each, "import base as helper") for each in (("a", FIRST), ("b", LAST))
    )
    assert wins([good, bad], jobs=jobs) == wins([bad, good], jobs=jobs)[::-1] == [16, 0]


@pytest.mark.parametrize(("adds", "expected"), [("append(", 16), ("insert(0, ", 0)])
def test_a_folder_that_an_agent_adds_keeps_its_place_on_the_path(adds, expected):
    write_agent("a/src", LAST)
    top = f"import os, sys; sys.path.{adds}os.path.dirname(__file__) + '/src')"
    assert wins(write_agent("a", FIRST, top, "import helper")) == [expected]


def test_an_agent_does_not_see_anothers_folder():
    has, lacks = write_agent("a", FIRST), write_agent("a/b", "", "", "import helper", "other.py")
    for agents in ([has, lacks], [lacks, has]):
        assert "No module named 'helper'" in evaluate(agents, deals=1).errors[lacks]


def test_the_runs_of_a_group_share_no_helpers_state():
    write_agent("a", "")
    source = Path("a/me.py").read_text()
    Path("a/me.py").write_text(
        source.replace("): pass", "): exec(path[0].read_text(), vars(helper))")
    )
    Path("1.txt").write_text(FIRST)
    Path("2.txt").write_text(LAST)
    assert wins("mine=a/me.py:A@*.txt") == [16, 0]


@pytest.mark.parametrize("imported", [False, True])
def test_the_agents_folder_comes_first_and_the_caller_keeps_its_own(monkeypatch, imported):
    write_agent("caller", LAST + "WHOSE = 'caller'")
    monkeypatch.syspath_prepend(Path("caller").absolute())
    if imported:
        importlib.import_module("helper")
    assert wins(write_agent("a", FIRST)) == [16]
    assert importlib.import_module("helper").WHOSE == "caller"


def test_a_helper_named_like_a_loaded_library_is_named():
    spec = write_agent("a", FIRST, "import json as helper", "pass", "json.py")
    with pytest.warns(UserWarning, match=r"`import json` gives a library.*a.json\.py"):
        load_agent(spec)


def test_a_caller_that_acts_by_itself_never_gets_anothers_helper():
    seen = mixed_observations("standard", 8)
    first, _ = (load_agent(write_agent(*each)) for each in (("a", FIRST), ("b", LAST)))
    assert (first.act(seen) == seen["action_mask"].argmax(1)).all()
    lazy = load_agent(write_agent("c", FIRST, "", "import helper"))
    with pytest.raises(ImportError, match="No module named 'helper'"):
        lazy.act(seen)


ENSEMBLE = """
import concurrent.futures, helper
from pyramid_agents import load_agent, play_episode

def parts():
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        agents = list(pool.map(load_agent, ["a/me.py:A", "b/me.py:A"] * 4))
        games = list(pool.map(lambda agent: play_episode(agent, deal=0).actions, agents))
    assert games[0] != games[1] and games == games[:2] * 4

{}
class A:
    def __init__(self, rules):
        {}

    def act(self, seen):
        {}
        import helper
        return helper.choose(seen["action_mask"])
"""


@pytest.mark.timeout(100)
@pytest.mark.parametrize("jobs", [*JOBS, "a thread"])
@pytest.mark.parametrize("when", range(3), ids=["import", "constructor", "act"])
def test_an_agent_may_load_and_play_others_from_a_pool_of_threads(when, jobs):
    write_agent("a", LAST)
    write_agent("b", FIRST, "", "import helper")
    spec, places = write_agent("c", FIRST), ["pass"] * 3
    places[when] = "parts()" if when < 2 else "self.__dict__ or setattr(self, 'done', parts())"
    Path("c/me.py").write_text(ENSEMBLE.format(*places))
    if jobs == "a thread":  # As on a cluster's worker.
        assert ThreadPoolExecutor(1).submit(wins, spec).result() == [16]
    else:
        assert wins(spec, jobs=jobs) == [16]


@pytest.mark.slow
@pytest.mark.parametrize("workers", [{"jobs": 2}, {"timeout": 600}], ids=str)
def test_an_import_inside_act_sees_on_a_worker_what_loading_did(workers):
    top = "import helper as h; h.choose = lambda mask: mask.argmax(1)"
    assert wins(write_agent("a", LAST, top, "import helper"), **workers) == [16]


@pytest.mark.slow
def test_a_timeout_changes_nothing_for_cached_kernels_or_an_agents_own_generator():
    Path("me.py").write_text(
        "import numba, numpy\nRNG = numpy.random.default_rng(0)\n"
        "@numba.njit(cache=True)\ndef pick(mask, at): return mask.nonzero()[0][at % mask.sum()]\n"
        "def f(seen): return pick(seen['action_mask'], RNG.integers(99))"
    )
    timed, plain = (evaluate("me.py:f", "mini", 300, timeout=each) for each in (600, None))
    assert timed.entries[0].games.moves == plain.finished[0].games.moves


def test_a_search_of_the_path_in_another_thread_misses_no_folder():
    with Imports(["mine"], {}).entered():
        search = iter(sys.path)
        assert next(search) == "mine"
    assert set(search) == set(sys.path)


def test_evaluations_in_threads_keep_their_helpers_apart():
    specs = [write_agent(*each, "", "import helper") for each in (("a", FIRST), ("b", LAST))]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(wins, specs * 4)) == [[16], [0]] * 4


@pytest.mark.slow
def test_workers_play_a_module_as_the_caller_changed_it(monkeypatch):
    write_agent(".", LAST)
    monkeypatch.syspath_prepend(Path.cwd())
    importlib.import_module("me").helper.choose = lambda mask: mask.argmax(1)
    assert wins("me:A", jobs=2) == [16]


@pytest.mark.slow
def test_workers_see_edits_and_need_only_what_the_agent_uses():
    locked = "import functools, threading\nLOCK = threading.Lock()\nf = functools.cache(abs)\n"
    top = "import types; from helper import choose; helper = types.SimpleNamespace(choose=choose)"
    assert wins(write_agent("a", locked + FIRST, top), jobs=2) == [16]
    assert wins(write_agent("a", locked + LAST, top), jobs=2) == [0]


@pytest.mark.slow
def test_an_agent_with_unseeded_weights_is_one_agent_on_every_worker():
    Path("me.py").write_text(
        "import numpy as np\nclass A:\n def __init__(self, rules):\n"
        "  self.liking = 1 + np.random.random(46); np.save('liking', self.liking)\n"
        " def act(self, seen): return (seen['action_mask'] * self.liking).argmax(1)"
    )
    shared = evaluate({"me": "me.py:A"}, deals=200, batch_size=10, jobs=2)
    liking = np.load("liking.npy")
    twin = SimpleNamespace(act=lambda seen: (seen["action_mask"] * liking).argmax(1))
    assert np.array_equal(shared.outcomes("me"), evaluate({"me": twin}, deals=200).outcomes("me"))


@pytest.mark.slow
def test_jobs_work_with_libraries_outside_site():
    Path("ours").mkdir()
    Path("ours/pyramid_env").symlink_to(ROOT / "pyramid_env")
    Path("ours/pyramid_agents").symlink_to(ROOT / "agents")
    libraries = os.pathsep.join(str(Path(path).absolute()) for path in ["ours", *sys.path] if path)
    arguments = ["evaluate", "--agents", f"guide,{write_agent('a', FIRST)}", "--deals", "9"]
    bare = Path(sys.base_prefix, "bin", "python3")
    done = subprocess.run(
        [bare, "-S", *PYRAMID[1:], *arguments, "--jobs", "2"],
        env=os.environ | {"PYTHONPATH": libraries},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("installed", [False, True])
def test_a_library_is_known_by_its_installers_record(monkeypatch, installed):
    write_agent("lib", FIRST)
    Path("lib/some-1.0.dist-info").mkdir()
    Path("lib/some-1.0.dist-info/RECORD").write_text("other/a.py,,\n" + "helper.py,," * installed)
    monkeypatch.syspath_prepend(Path("lib").absolute())
    importlib.import_module("helper")
    assert is_users("helper") != installed
