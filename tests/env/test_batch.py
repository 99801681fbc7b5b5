"""Searching with batches of guesses, and telling games apart."""

import copy
from collections import Counter

import numpy as np
import pytest
from helpers import DEAL_0, mixed_observations, plain, position, with_stock_unseen

from pyramid_env import DRAW, Game, GameBatch, IllegalActionError, as_batch, select_rows, solve


def deals_in(batch):
    return [game.deal for game in batch]


def test_guesses_fit_their_observations_and_follow_the_seed(rules):
    observations = mixed_observations(rules)
    first, again, other = (GameBatch.from_observations(observations, rules, s) for s in (1, 1, 2))
    assert plain(first.observe()) == plain(other.observe()) == plain(observations)
    keys = [[game.key() for game in batch] for batch in (first, again, other)]
    assert keys[0] == keys[1] != keys[2]


def test_repeated_rows_get_every_order_of_the_stock_equally_often():
    game = with_stock_unseen(position({0: 1}, stock=[12, 2, 11]))
    repeated = select_rows(as_batch(game.observe()), np.zeros(3000, int))
    guesses = GameBatch.from_observations(repeated, game.rules, 0)
    for _ in range(3):
        guesses.play(np.full(3000, DRAW))
    orders = Counter(map(bytes, guesses.observe()["waste"]))
    assert len(orders) == 6 and all(420 < count < 580 for count in orders.values())


def test_an_impossible_observation_or_move_names_its_row():
    observations = GameBatch("standard", [0, 1]).observe()
    with pytest.raises(IllegalActionError, match="row 1"):
        GameBatch.from_observations(observations, "standard").play([DRAW, 44])
    observations["pyramid"][1, -1] = 0
    with pytest.raises(ValueError, match="observation 1 is impossible"):
        GameBatch.from_observations(observations, "standard")


@pytest.mark.parametrize(
    ("rows", "deals"),
    [
        ([2, 0, 2, 2], [7, 5, 7, 7]),
        ([True, False, True], [5, 7]),
        (np.array([1, 0, 1]), [6, 5, 6]),
        (np.array([2, 1], np.uint8), [7, 6]),
        ([-1], [7]),
        (slice(1, None), [6, 7]),
        (range(2), [5, 6]),
        ([], []),
    ],
)
def test_take_and_keep_choose_the_same_rows(rows, deals):
    batch = GameBatch("standard", [5, 6, 7])
    assert deals_in(batch.take(rows)) == deals and deals_in(batch) == [5, 6, 7]
    batch.keep(rows)
    assert deals_in(batch) == deals


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (np.array([1, 0, 1], np.int8), "mask or row numbers"),
        ([True, False], "3 entries"),
        ([3], "no row 3"),
        ([-4], "no row -4"),
        (np.array([2**63], np.uint64), "no row"),
        ([0.0], "float64"),
        ([[0]], "shape"),
        (0, "shape"),
    ],
)
def test_bad_rows_are_refused_and_change_nothing(rows, cause):
    batch = GameBatch("standard", [5, 6, 7])
    for method in (batch.take, batch.keep):
        with pytest.raises(ValueError, match=cause):
            method(rows)
    assert deals_in(batch) == [5, 6, 7]


@pytest.mark.parametrize("copy_of", [GameBatch.copy, copy.copy, lambda b: b.take(slice(None))])
def test_a_copy_wins_alone(copy_of):
    batch = GameBatch("standard", [0])
    twin = copy_of(batch)
    for action in solve(batch[0]).actions:
        assert twin.won.tolist() == [False]
        twin.play([action])
    assert twin.won.tolist() == [True] and batch[0].key() == Game(deal=0).key()


def after(*actions, game=None):
    game = game or Game(deal=0)
    for action in actions:
        game.play(action)
    return game


def test_keys_ignore_suits_pasts_and_deal_numbers():
    assert Game(deck=DEAL_0.translate(str.maketrans("cdhs", "shdc"))).key() == after().key()
    assert len({after(9, 3, DRAW).key(), after(DRAW, 3, 9).key()}) == 1
    seen = after(*[DRAW] * 30)
    assert Game.from_observation(seen.observe(), seen.rules).key() == seen.key()


def test_keys_differ_with_anything_that_bears_on_play():
    guesses = [Game.from_observation(after().observe(), "standard", seed) for seed in range(3)]
    other_rules = [Game(rules, deal=0) for rules in ("one-pass", "open-stock", "clear-all")]
    games = [
        after(9),
        *(after(*[DRAW] * count) for count in (0, 1, 25, 50)),
        *guesses,
        *other_rules,
    ]
    assert len({game.key() for game in games}) == len(games)
