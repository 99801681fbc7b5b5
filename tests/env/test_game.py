import copy
import pickle
import random

import numpy as np
import pytest
from helpers import DEAL_0, any_deal, any_rules, mixed_observations, plain
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import PAIRS, Reference, deck_of, ranks_of

import pyramid_env as pe
from pyramid_env import (
    DRAW,
    Game,
    GameBatch,
    IllegalActionError,
    Rules,
    afterstates,
    as_batch,
    best_entries,
    card_text,
    decks_of_deals,
)


@settings(max_examples=30)
@given(any_rules, any_deal)
def test_undo_restores_each_observation_and_from_observation_repeats_it(rules, deal):
    game, rng, seen = Game(rules, deal), random.Random(deal), []
    while not game.over:
        seen.append(plain(game.observe()))
        guess = Game.from_observation(game.observe(), rules, np.random.default_rng(0))
        assert (plain(guess.observe()), guess.cards_cleared) == (seen[-1], game.cards_cleared)
        game.play(rng.choice(game.legal_actions()))
    for earlier in reversed(seen):
        game.undo()
        assert plain(game.observe()) == earlier
    with pytest.raises(ValueError, match="no move to undo"):
        game.undo()


def test_from_observation_shuffles_the_unseen_cards_evenly():
    start, rng, tops = Game(deal=0).observe(), np.random.default_rng(0), []
    for _ in range(2400):
        guess = Game.from_observation(start, "standard", rng)
        guess.play(DRAW)
        tops.append(guess.observe()["waste_top"][0])
    assert np.bincount(tops, minlength=14)[1:] == pytest.approx(
        100 * start["unseen"].astype(int), rel=0.3
    )


@pytest.mark.parametrize(
    "duplicate",
    [Game.copy, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))],
)
def test_a_copy_is_whole_and_independent(duplicate):
    game = Game(deal=0)
    game.play(DRAW)
    other = duplicate(game)
    assert other.view() == game.view()
    other.play(DRAW)
    other.undo()
    other.undo()
    assert (game.observe()["stock_count"], other.observe()["stock_count"]) == (23, 24)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (46, "0 to 45"),
        (-1, "0 to 45"),
        (1.0, "integer"),
        ("45", "integer"),
        (True, "integer"),
        (None, "integer"),
        (0, "5h is not a King"),
        (2, "make 11, not 13"),
        (7, "the waste has no playable card"),
    ],
)
def test_a_bad_action_names_its_cause_and_changes_nothing(action, cause):
    game = Game(deal=0)
    with pytest.raises(ValueError, match=cause):
        game.play(action)
    assert game.view() == Game(deal=0).view()


@pytest.mark.parametrize(
    "options",
    [{"deal": -1}, {"deal": 2**63}, {"deal": 1.5}, {"deal": "7"}, {"deal": 0, "deck": DEAL_0}],
)
def test_a_bad_deal_is_refused(options):
    with pytest.raises(ValueError, match="deal"):
        Game(**options)


def test_a_batch_moves_no_game_if_one_action_is_illegal():
    games = GameBatch("standard", [5, 0])
    with pytest.raises(IllegalActionError, match="deal 0: 5h is not a King"):
        games.play([DRAW, 0])
    assert games.observe()["stock_count"].tolist() == [[24], [24]]


@settings(max_examples=25)
@given(any_rules, any_deal)
def test_lookahead_agrees_with_the_naive_rules(rules, deal):
    reference, rng = Reference(rules, ranks_of(deck_of(deal, rules.rows))), random.Random(deal)
    while reference.legal():
        batch = as_batch(reference.observe())
        forced = reference.forced()
        assert pe.forced_actions(batch).tolist() == [-1 if forced is None else forced]
        after = afterstates(batch, rules)
        assert after.actions.tolist() == reference.legal()
        for entry, action in enumerate(reference.legal()):
            played, known = (
                reference.after(action),
                plain(pe.select_rows(after.observations, entry)),
            )
            turned = (played.seen - reference.seen) & set(reference.stock)
            assert after.turns_card[entry] == bool(turned) == known.pop("turns_card")[0]
            assert after.won[entry] == played.won
            assert after.lost[entry] == (not (turned or played.legal() or played.won))
            if not turned:
                assert known == played.observe()
            elif action == DRAW and not rules.open_stock:
                assert known == reference.observe()
            else:
                assert known["unseen"] == reference.observe()["unseen"]
                assert known["stock"][0] == known["playable"][8] == 0
                assert known["pyramid"] == played.observe()["pyramid"]
        reference.play(rng.choice(reference.legal()))
    assert pe.forced_actions(as_batch(reference.observe())) == -1
    assert len(afterstates(as_batch(reference.observe()), rules).rows) == 0


def test_what_needs_memory_raises_without_it():
    observation = {key: values for key, values in Game(deal=0).observe().items() if key != "unseen"}
    with pytest.raises(ValueError, match="memory=False"):
        afterstates(as_batch(observation), "standard")
    with pytest.raises(ValueError, match="memory=False"):
        Game.from_observation(observation, "standard")


@pytest.mark.parametrize(
    ("played", "claimed"),
    [("standard", "open-stock"), ("open-stock", "standard"), ("standard", "one-pass")],
)
def test_an_observation_under_the_wrong_rules_is_refused(played, claimed):
    with pytest.raises(ValueError, match=claimed):
        Game.from_observation(Game(played, 0).observe(), claimed)


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_observation_is_refused_or_is_a_real_position(data):
    observation = pe.select_rows(mixed_observations("standard", 8), data.draw(st.integers(0, 7)))
    values = observation[data.draw(st.sampled_from(sorted(observation)))]
    values[data.draw(st.integers(0, len(values) - 1))] = data.draw(st.integers(-1, 25))
    try:
        game = Game.from_observation(observation, "standard", 0)
    except ValueError:
        return
    assert plain(game.observe()) == plain(observation)


def test_actions_and_slots_convert_both_ways():
    for action, (first, second) in enumerate(PAIRS):
        assert pe.slots_of_action(action) == tuple(sorted({first, second}))
        assert pe.action_from_slots(second, first) == action
    assert pe.slots_of_action(DRAW) == ()


@settings(max_examples=20)
@given(any_rules, any_deal, st.booleans())
def test_every_move_in_words_reads_back_as_its_action(rules, deal, suits):
    game = Game(
        rules, deck=" ".join(card if suits else card[0] for card in deck_of(deal, rules.rows))
    )
    rng = random.Random(deal)
    while not game.over:
        view = game.view()
        for action in game.legal_actions():
            assert pe.action_from_text(view, view.describe(action)) == action
        game.play(rng.choice(game.legal_actions()))


def test_split_deals():
    assert pe.split_deals("validation", range(2, 4)) == range(2**31 + 2, 2**31 + 4)
    for offsets in (0, range(3, 3), range(-1, 2), range(2**31 + 1), range(0, 4, 2)):
        with pytest.raises(ValueError, match="deals"):
            pe.split_deals("test", offsets)


def test_a_mask_that_is_only_nearly_zero_is_refused():
    batch = as_batch(Game(deal=0).observe())
    with pytest.raises(ValueError, match="whole numbers"):
        afterstates(batch | {"action_mask": batch["action_mask"].clip(1e-6)}, "standard")


def test_later_scores_break_ties_and_then_the_order_does():
    rows = np.array([0, 0, 0, 2, 2, 5])
    first, second = np.array([1, 3, 3, 4, 4, -9]), np.array([9, 0, 1, 2, 2, 0])
    assert best_entries(rows, first).tolist() == [1, 3, 5]
    assert best_entries(rows, first, second).tolist() == [2, 3, 5]


def test_deal_numbers_give_their_decks():
    assert " ".join(map(card_text, decks_of_deals([5, 0])[1].tolist())) == DEAL_0
    with pytest.raises(ValueError, match="deal number"):
        decks_of_deals([-1])


def test_a_win_takes_the_pyramid_or_the_whole_deck():
    cleared = np.array([27, 28, 51, 52])
    assert Rules().is_won(cleared[:2]).tolist() == [False, True]
    assert Rules(clear_all=True).is_won(cleared).tolist() == [False, False, False, True]
