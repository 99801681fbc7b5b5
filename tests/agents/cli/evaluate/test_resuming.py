"""A result is saved as it grows, and goes on from there to what an unbroken run gives."""

import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, PYRAMID, stored_form

from pyramid_agents import add_agents, evaluate, load_result, merge_results, save_result

AGENT = """
import os, pathlib, random, signal, time
import numpy as np
from helper import choose

class A:
    def __init__(self, rules):
        self.liking = {liking}

    def act(self, seen):
        {does}
        return choose(seen["action_mask"] * self.liking)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    Path("helper.py").write_text("def choose(scores): return scores.argmax(1)")


def write_agent(does="pass", liking="1.0"):
    Path("me.py").write_text(AGENT.format(does=does, liking=liking))
    return "me=me.py:A"


def stopping_at(call):
    calls = []

    def on_progress(words, done, total):
        calls.append(words)
        if len(calls) == call:
            raise KeyboardInterrupt

    return on_progress


def stopped(agents, call=1, **options):
    with pytest.raises(KeyboardInterrupt):
        evaluate(
            agents,
            "mini",
            40,
            batch_size=10,
            out="r.json",
            on_progress=stopping_at(call),
            **options,
        )
    return load_result("r.json")


@pytest.mark.filterwarnings("ignore:the result has", "error:.*starts again")
def test_a_stop_after_every_batch_changes_nothing_and_repeats_nothing():
    agents, options = f"random,{write_agent()},oracle", {"regret": True, "on_illegal": "lose"}
    result, stops = stopped(agents, **options), 1
    while result.partial:
        with pytest.raises(KeyboardInterrupt):
            add_agents(result, agents, batch_size=15, out="r.json", on_progress=stopping_at(1))
        result, stops = load_result("r.json"), stops + 1
    assert stops == 1 + 2 + 3 + 3 + 3  # The first batch, the rest of each agent, and the regret.
    assert stored_form(result) == stored_form(evaluate(agents, "mini", 40, **options))
    assert all(entry.games.seconds > 0 for entry in result.entries[:2])


def test_agents_whose_regret_stopped_at_different_deals_all_get_it():
    first = stopped("greedy", 6, regret=True)
    assert len(first.entry("greedy").games.regrets) == 20
    together = evaluate("greedy,random", "mini", 40, regret=True)
    assert stored_form(add_agents(first, "random")) == stored_form(together)


ACT = "def act(self, seen): return (seen['action_mask'] * {}).argmax(1)"
BUILT = "import numpy as np\nclass A:\n def __init__(self, rules): pass\n "
# Each reads w.npy, and keeps what it read where no hash of its code or weights would see it.
READERS = {
    "closure": "import numpy as np\ndef A(rules):\n w = np.load('w.npy')\n"
    " return lambda seen: (seen['action_mask'] * w).argmax()",
    "class attribute": f"{BUILT}w = np.load('w.npy')\n {ACT.format('self.w')}",
    "text": f"{BUILT}text = repr(np.load('w.npy').tolist())\n {ACT.format('eval(self.text)')}",
    "at each move": BUILT + ACT.format("np.load('w.npy')"),
}
RISING = np.arange(1.0, 47)


@pytest.mark.filterwarnings("ignore:the result has")
@pytest.mark.parametrize("how", ["stopped", "finished"])
@pytest.mark.parametrize("reader", READERS)
def test_an_agent_is_judged_by_its_moves(reader, how):
    Path("me.py").write_text(READERS[reader])
    np.save("w.npy", RISING)
    before = evaluate("me.py:A", "mini", 40)
    stored, done = stopped("me.py:A", 2) if how == "stopped" else before, []
    same = add_agents(stored, "me.py:A", batch_size=10, on_progress=lambda *at: done.append(at[1]))
    assert stored_form(same) == stored_form(before) and done == [30, 40] * (how == "stopped")
    np.save("w.npy", RISING[::-1])
    if how == "finished":
        with pytest.raises(ValueError, match="plays its first 40 deals otherwise"):
            add_agents(stored, "me.py:A")
    else:
        with pytest.warns(UserWarning, match="starts again.*first 20 deals otherwise"):
            again = add_agents(stored, "me.py:A")
        assert stored_form(again) == stored_form(evaluate("me.py:A", "mini", 40))


@pytest.mark.parametrize(
    ("liking", "does", "options", "cause"),
    [
        ("1.0", "seen.pop('waste')", {}, "its code has changed"),
        ("1.0", "pass", {"seed": 1}, "it played with the seed 0"),
        ("1 + np.random.default_rng().random(46)", "pass", {}, "deals otherwise"),
    ],
)
def test_another_agent_does_not_go_on_from_the_first_ones_games(liking, does, options, cause):
    result, done = stopped(me := write_agent(liking=liking), 2), []
    write_agent(does, liking)
    with pytest.warns(UserWarning, match=f"starts again.*{cause}"):
        add_agents(result, me, batch_size=10, on_progress=lambda *at: done.append(at[1]), **options)
    assert done == [10, 20, 30, 40]


@pytest.mark.filterwarnings("error")
def test_an_object_goes_on_and_so_does_an_agent_with_a_seed_of_its_own():
    def sampler(seen, rng):
        return rng.choice(seen["action_mask"].nonzero()[0])

    stored = merge_results(evaluate("greedy", "mini", 40), stopped(sampler, seed=7))
    unbroken = evaluate(sampler, "mini", 40, seed=7)
    assert (
        add_agents(stored, sampler).entry("sampler").games.moves == unbroken.entries[0].games.moves
    )


def test_a_seed_that_is_typed_is_not_ignored_for_a_finished_agent(cli):
    command = ("evaluate", "--agents=random", "--deals=9", "--json=r.json")
    cli(*command)
    before = Path("r.json").read_bytes()
    status, _, err = cli(*command, "--load=r.json", "--seed=1")
    assert status == 2 and "played with the seed 0" in err and Path("r.json").read_bytes() == before
    assert cli(*command, "--load=r.json", "--seed=0")[0] == 0


def test_an_agent_that_fails_as_it_is_checked_keeps_its_games():
    result = stopped(me := write_agent("assert not os.path.exists('down')"), 2)
    Path("down").touch()
    failed = add_agents(result, me, out="r.json")
    assert "AssertionError" in failed.errors["me"] and failed.entry("me").games.count == 20
    Path("down").unlink()
    ended = add_agents(load_result("r.json"), me)
    assert stored_form(ended) == stored_form(evaluate(me, "mini", 40))


def test_a_result_has_one_limit_for_its_oracle():
    with pytest.warns(UserWarning, match="oracle starts again"):
        ended = add_agents(stopped("oracle", max_nodes=1), "oracle", max_nodes=5)
    assert stored_form(ended) == stored_form(evaluate("oracle", "mini", 40, max_nodes=5))
    with pytest.raises(ValueError, match="oracle had another limit"):
        add_agents(ended, "oracle", max_nodes=6)


@pytest.mark.parametrize("spec", ["me.py:A", "me:A"])
@pytest.mark.parametrize("file", ["me.py", "helper.py"])
def test_an_edited_agent_is_refused_its_old_score_but_a_comment_is_no_edit(cli, spec, file):
    write_agent()
    command = ("evaluate", "--agents", spec, "--deals", 5, "--json", "r.json")
    assert cli(*command)[0] == 0
    Path(file).write_text(Path(file).read_text() + "\n# A note.")
    assert cli(*command, "--load", "r.json")[0] == 0
    Path(file).write_text(Path(file).read_text() + "\nLIMIT = 1")
    status, out, err = cli(*command, "--load", "r.json")
    assert (status, out) == (2, "") and "its code has changed" in err


def test_an_agent_that_samples_gets_the_regret_of_the_games_that_it_played(cli):
    me = write_agent("self.liking = 1 + np.random.default_rng().random(46)")
    result = evaluate(me, "mini", 30, regret=True)
    save_result(result, "r.json")
    document = json.loads(Path("r.json").read_text())
    del document["agents"][0]["regrets"]
    Path("r.json").write_text(json.dumps(document))
    Path("me.py").unlink()
    assert cli("evaluate", "--load", "r.json", "--regret", "--json", "r.json")[0] == 0
    assert load_result("r.json").regrets("me").tolist() == result.regrets("me").tolist()


def test_with_no_agents_named_only_ours_go_on_and_only_in_place(cli):
    stopped(f"greedy,{write_agent()},oracle")
    Path("me.py").write_text("open('ran', 'w')")
    assert cli("evaluate", "--load", "r.json", "--json", "other.json")[0] == 1
    assert not load_result("other.json").finished
    assert (
        cli("evaluate", "--rules", "mini", "--deals", 40, "--load", "r.json", "--json", "r.json")[0]
        == 1
    )
    assert list(load_result("r.json")) == ["greedy", "oracle"] and not Path("ran").exists()


@pytest.mark.parametrize("option", ["--why", "--regret", "--mistakes=1"])
def test_a_report_that_needs_moves_names_the_agents_that_have_none(cli, option):
    document = json.loads((DATA / "format-2/result.json").read_text())
    for agent in document["agents"]:
        agent.pop("regrets", None)
    Path("old.json").write_text(json.dumps(document))
    first = document["agents"][0]["name"]
    status, _, err = cli("evaluate", "--load", "old.json", option)
    assert status == 2 and f"no moves of {first}" in err
    status, out, _ = cli("evaluate", "--load", "old.json", "--agents", "new=random", option)
    assert status == 0 and f"no moves of {first}" in out


@pytest.mark.slow
def test_an_agent_that_kills_the_process_takes_no_others_result_with_it():
    me = write_agent("os.kill(os.getpid(), signal.SIGKILL)")
    command = [
        *PYRAMID,
        "evaluate",
        "--agents",
        f"greedy,guide,{me}",
        "--deals=50",
        "--json=r.json",
    ]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    result = load_result("r.json")
    assert list(result) == ["greedy", "guide"] and result.errors == {"me": "not played"}


@pytest.mark.slow
def test_killing_it_in_the_play_and_in_the_regret_changes_nothing():
    agents = f"random,{write_agent('time.sleep(0.03)')},oracle"
    command = [*PYRAMID, "evaluate", f"--agents={agents}", "--rules=small", "--deals=120"]
    command += ["--regret", "--batch-size=8", "--json=r.json"]
    moments = [
        (1, signal.SIGKILL, lambda me: 0 < len(me.games.outcomes) < 60),
        (2, signal.SIGKILL, lambda me: len(me.games.regrets) > 0),
        (1, signal.SIGINT, lambda me: len(me.games.regrets) > 60),
    ]
    for jobs, number, is_time in moments:
        load = ["--load=r.json"] if Path("r.json").exists() else []
        with subprocess.Popen([*command, *load, f"--jobs={jobs}"]) as process:
            while not (Path("r.json").exists() and is_time(load_result("r.json").entry("me"))):
                assert process.poll() is None
                time.sleep(0.05)
            process.send_signal(number)
        assert json.loads(Path("r.json").read_text())["partial"] is True
    subprocess.run([*command, "--load=r.json"], check=True)
    unbroken = evaluate(agents, "small", 120, regret=True)
    assert stored_form(Path("r.json").read_text()) == stored_form(unbroken)


def test_a_result_that_is_updated_in_place_finishes_its_regret(cli):
    stopped("greedy", 6, regret=True)
    assert cli("evaluate", "--load=r.json", "--json=r.json")[0] == 0
    assert load_result("r.json")["greedy"].regret > 0


def test_merging_keeps_a_stopped_oracles_limit_and_the_moves_that_an_old_result_lacks():
    new, measured = (evaluate("greedy", "mini", 40, regret=regret) for regret in (False, True))
    assert merge_results(new, stopped("oracle", max_nodes=5)).max_nodes == 5
    document = stored_form(measured)
    del document["agents"][0]["moves"]
    Path("old.json").write_text(json.dumps(document))
    old = load_result("old.json")
    for merged in (merge_results(old, new), merge_results(new, old)):
        assert merged.scores == measured.scores and merged.losses("greedy") == new.losses("greedy")
