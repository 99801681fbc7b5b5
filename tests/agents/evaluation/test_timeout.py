"""An agent that takes too long has failed, whatever it is doing, and the others play on."""

import time
from pathlib import Path

import pytest
from helpers import stored_form

from pyramid_agents import evaluate, load_result

FIRST = "def agent(seen):\n    {}\n    return seen['action_mask'].argmax()\n"
ENDLESS = {
    "loading": "while True: pass",
    "stubborn": FIRST.format("while True:\n        try: time.sleep(99)\n        except: pass"),
    "compiled": FIRST.format("sum(range(10**18))"),  # It holds the GIL, and heeds no signal.
}


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_endless_agents_fail_alone(cli, jobs):
    Path("subs").mkdir()
    others = {"broken": "1 / 0", "crash": "os._exit(1)", "well": FIRST.format("pass")}
    for name, source in (ENDLESS | others).items():
        Path(f"subs/{name}.py").write_text(f"import os, time\n{source}")
    options = ("--deals=70", "--rules=mini", "--timeout=3", f"--jobs={jobs}", "--json=r.json")
    status, _, err = cli("evaluate", "--agents=greedy,subs/*.py:agent,oracle", *options)
    result = load_result("r.json")
    late = {name for name, error in result.errors.items() if "its timeout of 3 s" in error}
    assert status == 1 and late == {f"subs/{name}.py:agent" for name in ENDLESS}
    assert 'broken.py", line 2' in err and "died" in result.errors["subs/crash.py:agent"]
    assert result.scores == evaluate("greedy,subs/well.py:agent,oracle", "mini", 70).scores


class Dozing:
    def initial_state(self, seeds):
        time.sleep(0.4)
        return seeds

    def act(self, seen, state):
        return seen["action_mask"].argmax(1), state


@pytest.mark.slow
def test_the_time_is_summed_over_the_workers():
    result = evaluate(Dozing(), "mini", 8, batch_size=1, jobs=2, timeout=2)
    assert "timeout of 2 s, after" in result.errors["Dozing"]
    assert result.entry("Dozing").games.count <= 4


@pytest.mark.slow
def test_a_timeout_that_is_not_reached_changes_nothing():
    agents, options = "random,value,oracle", {"rules": "mini", "deals": 30, "regret": True}
    assert stored_form(evaluate(agents, timeout=99, **options)) == stored_form(
        evaluate(agents, **options)
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"timeout": 0}, "above 0"),
        ({"timeout": float("nan")}, "above 0"),
        ({"timeout": "9"}, "above 0"),
        ({"timeout": 9, "scheduler": "unused"}, "use jobs with a timeout"),
    ],
)
def test_a_timeout_that_cannot_hold_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate("greedy", **options)
