import json
from pathlib import Path

import numpy as np
import pytest
from helpers import as_decks

from pyramid_agents import (
    TextAgent,
    add_agents,
    evaluate,
    load_agent,
    load_result,
    markdown,
    save_result,
)
from pyramid_agents.play.stored_moves import FORFEIT, UNNAMED, UNRECORDED
from pyramid_env import GameBatch, optimal_values

CLUMSY = """
from pyramid_agents import load_agent

class Clumsy:
    def __init__(self, rules):
        self.greedy = load_agent("greedy", rules)

    def act(self, seen):
        actions = self.greedy.act(seen)
        actions[(seen["pyramid"][:, 0] == 1) & (seen["stock_count"][:, 0] == 9)] = -1
        return actions
"""


class Slips:
    """Plays as another agent, except for one move in one game of every `odds`."""

    def __init__(self, move, action=44, agent="optimal", odds=2):
        self.move, self.action, self.odds = move, action, odds
        self.agent = load_agent(agent, "mini")

    def initial_state(self, seeds):
        return {"slips": seeds % self.odds == 0, "move": np.zeros(len(seeds), int)}

    def act(self, observations, state):
        slips = state["slips"] & (state["move"] == self.move)
        actions = np.where(slips, self.action, self.agent.act(observations))
        observations["action_mask"][:] = 1
        return actions, state | {"move": state["move"] + 1}


def played(agents, deals=40, **options):
    return evaluate(agents, "mini", deals, on_illegal="lose", **options)


@pytest.mark.parametrize("action", [44, -1, 46, 2**40])
def test_an_illegal_move_loses_that_game_alone(action):
    result = played([Slips(3, action, "greedy"), "greedy", "oracle"])
    slipped = result.outcomes("Slips") != result.outcomes("greedy")
    assert 10 < slipped.sum() <= result["Slips"].forfeits < 30
    assert not result.won("Slips")[slipped].any() and result.outcomes("Slips")[slipped].any()
    assert (result["greedy"].forfeits, result["oracle"].forfeits) == (0, None)


def test_by_default_it_fails_the_agent_and_so_does_any_other_fault():
    result = evaluate([Slips(3), "greedy"], "mini", 40)
    assert "action 44 is illegal" in result.errors["Slips"] and "forfeits" not in markdown(result)
    assert "must be integers" in played([Slips(3, 0.5)]).errors["Slips"]
    with pytest.raises(ValueError, match="on_illegal must be one of fail, lose"):
        evaluate("greedy", on_illegal="ignore")


def test_regret_charges_all_the_chance_that_was_left():
    result = played({"first": Slips(0, odds=1), "third": Slips(2, odds=1)}, regret=True)
    games = GameBatch("mini", range(40))
    for name in ("first", "third"):
        left = np.nanmax(optimal_values(games.observe(), "mini"), axis=1)
        assert result.regrets(name) == pytest.approx(left) and result[name].forfeits == 40
        for _ in range(2):
            games.play(load_agent("optimal", "mini").act(games.observe()))


def test_the_count_is_the_same_in_any_batches_and_with_decks():
    def figures(**options):
        result = played([Slips(4)], regret=True, **options)
        return result["Slips"], result.regrets("Slips").tolist()

    assert figures() == figures(batch_size=3) == figures(deals=as_decks(range(40), "mini"))


def test_a_group_has_the_mean_of_its_runs():
    result = played({"runs": [Slips(0, odds=1), "greedy"]}, deals=5)
    assert result["runs"].forfeits == 2.5 and "| 2.5 |" in markdown(result)


def test_forfeits_are_stored_and_added_agents_may_forfeit_too(tmp_path):
    path = tmp_path / "result.json"
    save_result(result := played([Slips(1)]), path)
    added = add_agents(load_result(path), {"again": Slips(1)})
    assert added["again"].forfeits == added["Slips"].forfeits == result["Slips"].forfeits > 0
    document = json.loads(path.read_text())
    document["agents"][0]["forfeits"] = 40
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="more forfeits than losses"):
        load_result(path)


def test_the_command_counts_forfeits_and_replays_them(cli):
    Path("clumsy.py").write_text(CLUMSY)
    command = ["evaluate", "--rules=mini", "--deals=40", "--agents=clumsy.py:Clumsy"]
    assert cli(*command)[0] == 1
    status, out, _ = cli(*command, "--on-illegal=lose", "--mistakes=40", "--json=r.json")
    assert status == 0 and "forfeits" in out and "In hindsight" in out
    status, out, _ = cli(*command, "--on-illegal=lose", "--mistakes=40", "--regret")
    assert status == 0 and "an illegal one, gave away" in out
    assert cli("evaluate", "--load=r.json", "--agents=again=clumsy.py:Clumsy")[0] == 0
    assert "takes no --on-illegal" in cli("evaluate", "--load=r.json", "--on-illegal=fail")[2]


def test_the_action_that_forfeited_is_kept_through_batches_and_a_file(tmp_path):
    def says(answer):
        return TextAgent(lambda prompts: [answer] * len(prompts), "mini")

    agents = {"class": Slips(3), "huge": Slips(3, 2**40), "function": lambda seen: 44}
    save_result(played(agents | {"mumbles": says("Hm.")}, batch_size=7), tmp_path / "r.json")
    result = load_result(tmp_path / "r.json")
    for name, action in {"class": 44, "huge": UNNAMED, "function": 44, "mumbles": UNNAMED}.items():
        games = result.entry(name).games
        ended_so = [games.moves.of_game(place)[-1] == FORFEIT for place in range(40)]
        assert any(ended_so) and [*games.illegal] == np.where(ended_so, action, UNRECORDED).tolist()
