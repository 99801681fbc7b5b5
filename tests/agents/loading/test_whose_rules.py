"""Agents play the rules that they were made for, unless others are named."""

import pytest
from helpers import DATA, tiny

from pyramid_agents import (
    Planner,
    TextAgent,
    add_agents,
    evaluate,
    load_agent,
    play_episode,
    train,
)
from pyramid_agents.learning.runs.folder import Run
from pyramid_env import PRESETS

MINI_RUN, STANDARD_RUN = str(DATA / "format-2/ppo"), str(DATA / "format-1/ppo")
pytestmark = pytest.mark.filterwarnings("error:.*was trained under")


@pytest.mark.parametrize("spec", ["taught", "value", "ppo", "guide", "planner", "optimal"])
def test_an_agent_that_was_built_for_other_rules_is_refused(spec):
    agent = load_agent(spec, "standard")
    for use in (evaluate, play_episode):
        with pytest.raises(ValueError, match="built for standard; build it for clear-all"):
            use(agent, "clear-all")


def test_so_are_a_language_model_and_an_adviser():
    with pytest.raises(ValueError, match="TextAgent was built for mini"):
        evaluate(TextAgent(pytest.fail, "mini"), "small")
    with pytest.raises(ValueError, match="adviser was built for mini"):
        Planner("small", adviser=load_agent("value", "mini"))


def test_a_run_and_an_object_bring_their_rules(tmp_path):
    mini, agent = PRESETS["mini"], load_agent(MINI_RUN)
    assert agent.rules == play_episode(agent).rules == mini
    for agents in (["guide", MINI_RUN], [agent]):
        assert evaluate(agents, deals=5).rules == mini
    assert evaluate("guide", deals=5, baseline=MINI_RUN).rules == mini
    options = {name: value for name, value in tiny("ppo").items() if name != "width"}
    assert Run(train(out=tmp_path, start_from=MINI_RUN, **options)).read_config().rules == mini


def test_the_commands_take_a_runs_rules(cli):
    assert "mini rules" in cli("evaluate", "--agents", f"greedy,{MINI_RUN}", "--deals", 5)[1]
    assert "/10" in cli("watch", "--agent", MINI_RUN, "--deal", 0)[1]
    assert "/10" in cli("play", "--adviser", MINI_RUN)[1]
    status, _, err = cli("watch", "--agent", MINI_RUN, "--deal", "pysol:617")
    assert status == 2 and "is for open-stock,clear-all and" in err


def test_runs_of_two_games_play_together_only_under_named_rules():
    both, stored = [MINI_RUN, STANDARD_RUN], evaluate("greedy", deals=5)
    for use in (lambda: evaluate(both, deals=5), lambda: add_agents(stored, [MINI_RUN])):
        with pytest.raises(ValueError, match=r"is for mini.*name the rules"):
            use()
    with pytest.warns(UserWarning, match="trained under mini, and is playing under standard"):
        assert not evaluate(both, "standard", 5).errors
        assert not add_agents(stored, [MINI_RUN], rules="standard").errors
