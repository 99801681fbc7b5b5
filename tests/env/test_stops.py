"""The positions at which a player can stop removing cards."""

import numpy as np
from helpers import any_deal, any_rules, deck_with, mixed_observations
from hypothesis import given, settings

from pyramid_env import DRAW, Game, Rules, as_batch, forced_actions
from pyramid_env.stops import MOST_FOR_AN_ACTION, stops


def summary(pyramid, waste, stock_count):
    return tuple(pyramid.tolist()), tuple(waste.tolist()), int(stock_count[0])


def by_playing(game, action):
    """Every stop after an action, from a game that knows its cards."""
    unseen = game.observe()["unseen"].sum()
    if action != DRAW:
        game = game.copy()
        game.play(action)
    seen = game.observe()
    here = {summary(seen["pyramid"], seen["waste"], seen["stock_count"])}
    if action == DRAW or seen["unseen"].sum() < unseen:
        return here
    if 13 in seen["playable"] and not game.over:
        return by_playing(game, forced_actions(as_batch(seen))[0])
    return here.union(*(by_playing(game, each) for each in game.legal_actions() if each != DRAW))


def check_a_whole_game(rules, deal):
    game, rng = Game(rules, deal), np.random.default_rng(0)
    while not game.over:
        found = stops(as_batch(game.observe()), rules)
        fields = (found.observations[key] for key in ("pyramid", "waste", "stock_count"))
        listed = list(zip(found.actions, map(summary, *fields), strict=True))
        assert len(set(listed)) == len(listed) and {*found.actions} == {*game.legal_actions()}
        for action in game.legal_actions():
            own, every = {stop for each, stop in listed if each == action}, by_playing(game, action)
            assert own <= every and len(own) == min(len(every), MOST_FOR_AN_ACTION)
        game.play(rng.choice(game.legal_actions()))


def test_they_are_what_removals_reach_under_every_preset(rules):
    check_a_whole_game(rules, deal=0)


@settings(max_examples=15)
@given(any_rules, any_deal)
def test_they_are_what_removals_reach_under_any_rules(rules, deal):
    check_a_whole_game(rules, deal)


def test_no_stop_shows_a_card_that_was_unseen(rules):
    before = mixed_observations(rules, 300)
    found = stops(before, rules)
    after, unseen = found.observations, before["unseen"][found.rows]
    assert np.array_equal(after["unseen"], unseen)
    is_hidden = after["stock_count"][:, 0] == unseen.sum(axis=1)
    assert is_hidden.any() and not after["playable"][is_hidden, -1].any()
    assert not after["stock"][is_hidden].any()


def test_a_game_is_over_at_a_stop_where_no_card_can_turn():
    found = stops(mixed_observations("mini", 500), Rules.preset("mini"))
    won = found.cards_cleared == 10
    assert won.any() and (found.over & ~won).any()
    assert np.array_equal(found.over, won | (found.observations["stock_count"][:, 0] == 0))


def test_a_hand_full_of_pairs_lists_a_bounded_number():
    ranks = [rank for low in (6, 5, 4, 3) for rank in (low, 13 - low) * 4]
    game = Game(deck=deck_with(dict(zip(range(27, -1, -1), ranks, strict=False))))
    counts = np.bincount(stops(as_batch(game.observe()), game.rules).actions)
    assert counts.max() == MOST_FOR_AN_ACTION and np.count_nonzero(counts) == 13
