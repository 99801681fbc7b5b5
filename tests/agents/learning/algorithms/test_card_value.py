"""The value learner on the card network, and its player."""

import numpy as np
import pytest
import torch
from helpers import TINY, mixed_observations, position

from pyramid_agents import Planner, evaluate, load_agent, train
from pyramid_agents._support.inference import infer
from pyramid_agents.learning.algorithms.value import make_learner
from pyramid_agents.learning.config import make_config
from pyramid_agents.learning.networks.players import CardValueAgent, StopValues
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_agents.learning.runs.starting import first_network
from pyramid_env import DRAW, Rules, observation_keys, select_rows
from pyramid_env.stops import stops

CARDS = TINY | {"policy": "cards", "depth": 1}


def untrained(rules):
    return first_network(make_config("value", CARDS | {"rules": rules}), None)


def test_it_trains_and_plays_under_every_preset(rules, tmp_path):
    folder = train("value", out=tmp_path, rules=rules, **CARDS | {"validation_deals": 1})
    trained = load_checkpoint(folder / "latest.safetensors").network(rules)
    assert not torch.equal(trained.policy.tags, untrained(rules).policy.tags)
    assert evaluate({"run": folder}, deals=10, split="validation")["run"].mean_cards_cleared > 0


@pytest.mark.parametrize("skip_forced", [True, False])
def test_a_stop_is_learned_only_when_its_card_has_turned(rules, skip_forced):
    config = make_config("value", CARDS | {"rules": rules, "skip_forced": skip_forced})
    learner, learned = make_learner(config, untrained(rules)), 0
    learner.observations, _ = learner.games.reset(seed=0)
    learner.rng = np.random.default_rng(0)
    for _ in range(60):
        step = learner._step(0)
        keys, going_on = observation_keys(step.inputs), ~step.ended
        still_open = observation_keys(stops(learner.observations, rules).observations)
        assert not np.isin(keys[step.learnable], still_open).any()
        if skip_forced:  # Otherwise the next move may be a King that the stop had taken.
            assert np.isin(keys[going_on & ~step.learnable], still_open).all()
        learned += step.learnable.sum()
    assert learned > 100


@pytest.mark.parametrize("policy", ["cards", "symmetric"])
def test_it_gives_up_about_half_of_the_games_below_the_bound_at_their_own_value(policy):
    def first_step(give_up):
        options = TINY | {"policy": policy, "envs": 400, "give_up": give_up}
        config = make_config("value", options)
        learner = make_learner(config, first_network(config, None))
        learner.observations, _ = learner.games.reset(seed=0)
        learner.rng = np.random.default_rng(0)
        return learner._step(0)

    plain = first_step(0.0)
    bound = np.median(plain.value[~plain.ended])
    step, low = first_step(bound), ~plain.ended & (plain.value < bound)
    left = step.ended & ~plain.ended
    assert not (left & ~low).any() and 0.35 < left[low].mean() < 0.65
    assert np.array_equal(step.outcome[left], plain.value[left])
    assert np.array_equal(step.learnable, plain.learnable & ~left)


def test_a_move_scores_as_its_best_stop_and_the_best_move_is_played(rules):
    network, observations = untrained(rules), mixed_observations(rules)
    agent, found = CardValueAgent(network, rules), stops(observations, rules)
    chances = torch.tensor(infer(network, found.observations)).sigmoid().numpy()
    chances[found.over] = rules.is_won(found.cards_cleared[found.over])
    expected = np.zeros(observations["action_mask"].shape)
    np.maximum.at(expected, (found.rows, found.actions), chances)
    np.testing.assert_allclose(np.exp(agent.scores(observations)), expected, atol=1e-6)
    played = expected[np.arange(len(expected)), agent.choose(observations)]
    np.testing.assert_allclose(played, expected.max(axis=1), atol=1e-6)


def test_it_takes_a_win_that_is_two_removals_away_whatever_its_weights():
    game = position({0: 4, 1: 6, 2: 7}, waste=[9], stock=[2, 11])
    scores = CardValueAgent(untrained(Rules()), Rules()).scores(game.observe())
    assert scores.max() == 0 > scores[DRAW]


def test_a_finished_game_has_no_score_and_a_lost_one_clears_what_it_can():
    rules = Rules(passes=1)
    agent = CardValueAgent(untrained(rules), rules)
    game = position({0: 1, 1: 6, 2: 7}, waste=[2, 12, 11], rules=rules)
    while not game.over:
        game.play(agent.act(game.observe()))
    assert game.cards_cleared == 27 and np.isneginf(agent.scores(game.observe())).all()


def test_remembered_values_are_those_of_a_fresh_call():
    network, observations = untrained(Rules()), mixed_observations("standard", 600)
    first, second = (
        stops(select_rows(observations, rows), Rules()) for rows in (slice(400), slice(300, None))
    )
    values = StopValues(network, Rules())
    values(first)
    assert np.array_equal(values(second), StopValues(network, Rules())(second))


def test_training_rates_positions_by_its_latest_weights():
    config = make_config("value", CARDS | {"rules": "mini", "train_deals": 1, "envs": 64})
    learner = make_learner(config, first_network(config, None))

    def check(steps_done, _):
        step = learner._step(steps_done)
        chances = torch.tensor(infer(learner.network, step.inputs)).sigmoid().numpy()
        np.testing.assert_allclose(step.value[step.learnable], chances[step.learnable], atol=1e-6)
        checked.append(step.learnable.sum())

    checked = []
    learner.learn(0, check)
    assert sum(checked) > 10


def test_a_win_beyond_the_listed_stops_is_not_ruled_out_for_the_planner():
    rules = Rules(passes=1)
    ranks = [5, 4, 9, 6, 5, 8, 9, 7, 7, 5, 6, 5, 6, 4, 9, 7, 8, 4, 9, 8, 4, 8, 7, 6]
    game = position(dict(enumerate(ranks[:15])), waste=ranks[15:], rules=rules)
    adviser = CardValueAgent(untrained(rules), rules)
    assert adviser.scores(game.observe()).max() < -100  # No listed stop wins.
    while not game.over:
        game.play(Planner(rules, adviser=adviser).act(game.observe()))
    assert game.won


def test_noise_is_refused_where_it_would_do_nothing(tmp_path):
    with pytest.raises(ValueError, match="noise is for the card network"):
        train("value", out=tmp_path, noise=0.1)


def test_a_run_resumes_advises_the_planner_and_shares_weights_with_other_learners(tmp_path):
    run = train("value", out=tmp_path / "run", rules="mini", **CARDS)
    train(out=run, resume=True, steps=1024)
    assert load_checkpoint(run / "latest.safetensors").progress.steps == 1024
    planner = Planner("mini", effort=4, adviser=load_agent(run))
    result = evaluate({"run": run, "planner": planner}, deals=100, split="validation")
    assert result["planner"].wins > result["run"].wins

    for algo in ("ppo", "value", "value"):
        source = load_checkpoint(run / "best.safetensors")
        options = TINY | {"learning_rate": 1e-9, "start_from": run}
        run = train(algo, out=tmp_path / f"{run.name}-{algo}", **options)
        started = load_checkpoint(run / "best.safetensors")
        assert started.config.network == source.config.network
        torch.testing.assert_close(started.weights(), source.weights())
