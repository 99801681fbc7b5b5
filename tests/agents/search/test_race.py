"""The planner spends few guesses, and chooses nearly as well as it would with all of them."""

from unittest import mock

import pytest
from helpers import mixed_observations

from pyramid_agents import Planner
from pyramid_agents.search import race
from pyramid_env import afterstates, pairings, sampled_wins, select_rows

EFFORT = 60


def guessed(rules, count):
    """Positions with cards unseen, their moves, and the wins of each with every guess spent."""
    seen = mixed_observations(rules, count)
    seen = select_rows(seen, (seen["unseen"].sum(axis=1) > 1) & (seen["playable"] < 13).all(axis=1))
    after = afterstates(seen, rules)
    wins, unknown = sampled_wins(
        select_rows(seen, after.rows), rules, after.actions, EFFORT, 0, 3000
    )
    return seen, after, (wins + 0.2 * unknown) * ~pairings(after.observations, rules).dead, wins


def test_on_the_last_pass_it_plays_the_move_that_wins_most_guesses():
    seen, after, scores, _ = guessed("small", 150)
    chosen = after.actions == Planner("small", EFFORT).act(seen)[after.rows]
    assert scores[chosen] == pytest.approx(scores[after.best_entries(scores)])
    assert (scores[chosen] > scores[after.best_entries(-scores)]).sum() > 20


def test_heats_save_most_guesses_and_lose_few_wins():
    seen, after, _, wins = guessed("standard", 400)
    with mock.patch.object(race, "sampled_wins", wraps=sampled_wins) as solving:
        chosen = after.actions == Planner("standard", EFFORT).act(seen)[after.rows]
    calls = [
        (len(call.args[2]), call.args[3], call.kwargs.get("skip", 0)) for call in solving.mock_calls
    ]
    assert max(skip + count for _, count, skip in calls) == EFFORT
    assert sum(moves * count for moves, count, _ in calls) < 0.4 * EFFORT * len(wins)
    best, worst = (wins[after.best_entries(sign * wins)].sum() for sign in (1, -1))
    assert best - wins[chosen].sum() < 0.05 * (best - worst)


def test_no_move_gets_more_guesses_than_the_effort():
    with mock.patch.object(race, "sampled_wins", wraps=sampled_wins) as solving:
        Planner("standard", 1).act(mixed_observations("standard", 20))
    assert {call.kwargs["skip"] + call.args[3] for call in solving.mock_calls} == {1}
