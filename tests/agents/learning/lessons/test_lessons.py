import math

import numpy as np
import pytest
import torch
from helpers import plain

from pyramid_agents import Lessons, load_agent, make_lessons
from pyramid_agents.learning.algorithms.taught import ranking_loss
from pyramid_agents.learning.lessons.rollout_labels import played_lessons
from pyramid_env import (
    DRAW,
    Game,
    GameBatch,
    as_batch,
    forced_actions,
    select_rows,
    split_deals,
    winning_actions,
)

DEALS = split_deals("train", 600)


def with_its_true_stock(observation, rules, deals):
    """The game behind an observation, found by its pyramid and rebuilt with that deal's stock."""
    decks = GameBatch(rules, deals)
    pyramids = decks.observe()["pyramid"]
    present = observation["pyramid"] > 0
    (row,) = np.flatnonzero((pyramids[:, present] == observation["pyramid"][present]).all(axis=1))
    game, unseen = Game.from_observation(observation, rules), observation["unseen"].sum()
    game._records["stock"][0, 24 - unseen :] = decks[row]._records["stock"][0, 24 - unseen :] & 15
    return game


def test_labels_agree_with_winning_actions(rules):
    lessons = make_lessons(rules, DEALS, 0, max_nodes=None)
    rows = np.flatnonzero((lessons.observations["pyramid"] > 0).sum(axis=1) > 8)[:25]
    assert len(rows) == 25
    for row in rows:
        game = with_its_true_stock(select_rows(lessons.observations, row), rules, DEALS)
        keeps, throws = (np.flatnonzero(each[row]).tolist() for each in lessons[1:])
        assert keeps and throws and keeps == winning_actions(game)
        assert sorted(keeps + throws) == game.legal_actions()


def test_action_verdicts_mark_illegal_and_undecided_actions():
    games = GameBatch("standard", [0, 1])
    verdicts = games.action_verdicts()
    for row in range(2):
        assert np.flatnonzero(verdicts[row] >= 0).tolist() == games[row].legal_actions()
        assert np.flatnonzero(verdicts[row] == 1).tolist() == winning_actions(games[row])
    assert set(games.action_verdicts(max_nodes=1)[0].tolist()) == {-1, 2}


def test_hurry_adds_only_lessons_against_harmless_draws():
    calm, hurried = (make_lessons("standard", DEALS[:100], 0, hurry=share) for share in (0, 0.5))
    added = len(hurried.keeps) - len(calm.keeps)
    assert added > len(calm.keeps)
    assert (hurried.throws.sum(axis=0) - calm.throws.sum(axis=0)).tolist() == [0] * DRAW + [added]


def test_a_seed_gives_the_same_lessons_and_no_deals_give_none():
    first, again, other = (make_lessons("standard", DEALS[:50], seed) for seed in (1, 1, 2))
    assert plain(first.observations) == plain(again.observations) != plain(other.observations)
    assert make_lessons("standard", []).keeps.shape == (0, 46)
    with pytest.raises(ValueError, match="noise"):
        make_lessons("standard", DEALS, noise=2)


def test_the_loss_is_the_mean_over_pairs_of_a_keeping_and_a_losing_move():
    keeps, throws = np.zeros((2, 2, 46), bool)
    keeps[0, [0, 1]] = throws[0, 2] = keeps[1, 3] = throws[1, DRAW] = True
    logits = torch.zeros(2, 46)
    logits[0, 0], logits[1, DRAW], logits[1, 7] = 1, 2, 99
    wanted = sum(math.log1p(math.exp(gap)) for gap in (-1, 0, 2)) / 3
    assert ranking_loss(logits, Lessons({}, keeps, throws)).item() == pytest.approx(wanted)


@pytest.mark.parametrize("rules", ["mini", "small,open-stock", "rows=4,overlap,clear-all"])
def test_played_lessons_say_whether_the_player_goes_on_to_win(rules):
    player, wanted = load_agent("guide", rules), []

    def act(game):
        return int(player.act(as_batch(game.observe()))[0])

    def wins_after(game, action):
        (game := game.copy()).play(action)
        return game.won if game.over else wins_after(game, act(game))

    for game in GameBatch(rules, DEALS[:16]):
        while not game.over:
            if forced_actions(as_batch(game.observe()))[0] < 0:
                keeps = [action for action in game.legal_actions() if wins_after(game, action)]
                if 0 < len(keeps) < len(game.legal_actions()):
                    wanted.append(repr((plain(game.observe()), keeps)))
            game.play(act(game))

    seen, keeps, throws = played_lessons(rules, DEALS[:16], player, np.random.default_rng(0))
    found = [
        repr((plain(select_rows(seen, n)), row.nonzero()[0].tolist()))
        for n, row in enumerate(keeps)
    ]
    assert sorted(found) == sorted(wanted) and len(wanted) > 5
    assert ((keeps ^ throws) == seen["action_mask"]).all()
