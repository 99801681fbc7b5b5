import numpy as np
import pytest
from helpers import any_deal, any_rules, mixed_observations, position
from hypothesis import given, settings
from reference import Reference, deck_of, ranks_of

from pyramid_agents import Planner, evaluate, load_agent
from pyramid_agents.heuristics import GreedyAgent, GuideAgent, RandomAgent
from pyramid_agents.loading.registry import BUILT_IN
from pyramid_env import (
    DRAW,
    Game,
    PyramidVectorEnv,
    Rules,
    action_from_slots,
    as_batch,
    select_rows,
    winning_actions,
)

WASTE = 7


@settings(max_examples=60)
@given(any_rules, any_deal)
def test_greedy_follows_its_definition(rules, deal):
    reference = Reference(rules, ranks_of(deck_of(deal, rules.rows)))
    while reference.legal():
        seen = {
            key: values
            for key, values in reference.observe().items()
            if key not in ("stock", "waste", "unseen")
        }
        assert GreedyAgent().act(as_batch(seen)) == reference.greedy()
        reference.play(reference.greedy())


@pytest.mark.parametrize(
    ("preset", "wins"),
    [("standard", 3337), ("one-pass", 63), ("open-stock", 3055), ("clear-all", 13)],
)
def test_greedy_wins_on_the_test_deals(preset, wins):
    assert evaluate("greedy", preset)["greedy"].wins == wins


def guide_plays(game):
    assert len(game.legal_actions()) > 1
    return GuideAgent(game.rules).act(as_batch(game.observe()))[0]


def test_guide_takes_kings_first():
    game = position({0: 13, 1: 5, 2: 8}, waste=[13])
    assert guide_plays(game) == action_from_slots(WASTE)


def test_guide_clears_upper_rows_first():
    # Either 5 exposes one card. The one in lane 2 lies a row higher.
    game = position({0: 1, 1: 2, 2: 3, 3: 4, 5: 5, 6: 5}, waste=[8], stock=[8, 9, 10, 11, 12])
    assert guide_plays(game) == action_from_slots(2, WASTE)


def test_guide_looks_at_what_a_removal_exposes():
    # Both 5s are in one row, and only the one in lane 3 is alone on the card above it.
    pyramid = {0: 1, 1: 1, 2: 2, 3: 3, 4: 3, 5: 4, 6: 5, 7: 6, 9: 5}
    game = position(pyramid, waste=[8], stock=[8, 7, 9, 10, 10, 11, 12, 12])
    assert guide_plays(game) == action_from_slots(3, WASTE)


def test_guide_looks_at_what_a_removal_chains_into():
    # Lane 0 would expose a 2, and lane 2 a 3 for the 10 under the 8.
    game = position({0: 1, 1: 2, 2: 3, 3: 5, 5: 5}, waste=[8, 10], stock=[8, 11, 12])
    assert guide_plays(game) == action_from_slots(2, WASTE)


def test_guide_keeps_a_partner_that_a_buried_card_needs():
    # The apex 5 can pair only with the waste's 8, since the other 8 lies over it.
    game = position({0: 5, 1: 8, 2: 5, 3: 2}, waste=[8], stock=[11], redeals=1)
    assert action_from_slots(1, WASTE) in game.legal_actions()
    assert guide_plays(game) == DRAW


@pytest.mark.parametrize("with_state", [False, True])
def test_random_is_uniform_over_legal_actions(with_state):
    game, agent = Game(deal=0), RandomAgent()
    batch = select_rows(as_batch(game.observe()), np.zeros(6000, int))
    actions = (
        agent.act(batch, agent.initial_state(np.arange(6000)))[0]
        if with_state
        else agent.act(batch)
    )
    played, counts = np.unique(actions, return_counts=True)
    assert played.tolist() == game.legal_actions()
    assert counts == pytest.approx(1000, abs=120)


def rules_for(name):
    return "mini" if name == "optimal" else "standard"


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_agent_drives_a_vector_environment(name):
    rules = rules_for(name)
    agent, envs = load_agent(name, rules), PyramidVectorEnv(3, rules=rules, on_illegal="raise")
    observations, endings = envs.reset(seed=0)[0], 0
    for _ in range(110):
        observations, _, terminated, *_ = envs.step(agent.act(observations))
        endings += terminated.sum()
    assert endings >= 3


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "random"])
def test_a_move_does_not_depend_on_the_batch(name):
    agent, observations = (
        load_agent(name, rules_for(name)),
        mixed_observations(rules_for(name), 100),
    )
    alone = [agent.act(select_rows(observations, slice(row, row + 1)))[0] for row in range(100)]
    assert agent.act(observations).tolist() == alone


@pytest.mark.parametrize("adviser", ["taught", "value"])
def test_the_planner_is_exact_once_it_has_seen_the_stock(adviser):
    planner = Planner("standard", effort=1, adviser=load_agent(adviser))
    observations, tested = mixed_observations("standard", 600), 0
    observations = select_rows(observations, ~observations["unseen"].any(axis=1))
    for row, action in enumerate(planner.act(observations)):
        game = Game.from_observation(select_rows(observations, row), "standard")
        if winning := winning_actions(game):
            assert action in winning
            tested += winning != game.legal_actions()
    assert tested >= 5


def test_the_planner_wins_most_winnable_deals_under_rules_with_no_weights():
    rules = Rules(passes=4)
    result = evaluate(
        {"planner": Planner(rules, effort=8), "oracle": "oracle"}, rules, 100, split="validation"
    )
    assert result["planner"].share_of_winnable > 0.9


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("gredy", "no agent 'gredy'.*greedy"),
        ("oracle", "sees the stock"),
        ("planner@lots", "effort"),
        ("planner@0", "effort"),
        ("model.zip", "sb3:model.zip"),
        ("mine.py", "mine.py:Name"),
        ("mine.py:Agent", "no file"),
        ("no_such:Agent", "No module"),
        ("os:getcwd", "os:getcwd is not an agent"),
        ("builtins:str", "act method"),
        ("sb3:none.zip", "no model file"),
        (".", "not a run folder"),
        ("", "no agent"),
    ],
)
def test_a_bad_spec_names_its_cause(spec, cause):
    with pytest.raises(ValueError, match=cause):
        load_agent(spec)


def test_a_learner_with_no_weights_says_how_to_train_them():
    with pytest.raises(ValueError, match="pyramid train --algo dqn --rules clear-all"):
        load_agent("dqn", "clear-all")
