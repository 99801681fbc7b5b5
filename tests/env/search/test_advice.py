import random
from dataclasses import replace
from itertools import permutations

import pytest

from pyramid_env import DRAW, Game, Rules, advise, solve, winning_actions


def position_with(unseen, rules, deal):
    """A game with so many cards unseen, reached by moves that keep it winnable where they can."""
    game, rng = Game(rules, deal), random.Random(deal)
    while len(game.position().unseen) > unseen and not game.over:
        game.play(rng.choice(winning_actions(game) or game.legal_actions()))
    return game.position()


def share_by_trying_every_order(position, action):
    wins = []
    for order in permutations(position.unseen):
        game = Game.from_position(replace(position, stock=position.stock + order))
        game.play(action)
        wins.append(solve(game).status == "winnable")
    return sum(wins) / len(wins)


def test_odds_agree_with_trying_every_order_of_the_stock():
    shares = set()
    for rules in ("standard", "one-pass", "passes=1,open-stock", "open-stock,clear-all"):
        for deal in range(12):
            position = position_with(4, rules, deal)
            advice = advise(position)
            assert (advice.stocks, advice.margin) == (advice.possible_stocks, 0)
            for move in advice.moves:
                assert move.winnable == share_by_trying_every_order(position, move.action)
                shares.add(move.winnable)
            listed = [move.winnable for move in advice.moves]
            assert listed == sorted(listed, reverse=True)
    assert len(shares - {0, 1}) >= 3


def test_sampled_odds_lie_within_their_margin_of_the_true_ones():
    positions = (position_with(7, "passes=1,open-stock", deal) for deal in range(100))
    position = next(p for p in positions if 0.1 < advise(p, 50).moves[0].winnable < 0.9)
    sampled, true = advise(position, samples=300), advise(position, samples=5040)
    assert sampled.margin > true.margin == 0
    for move in sampled.moves:
        assert abs(move.winnable - true.odds_of(move.action).winnable) < sampled.margin


def test_with_no_card_unseen_the_odds_are_the_verdicts():
    for deal in range(10):
        position = position_with(0, "standard", deal)
        advice = advise(position)
        assert advice.exact and {move.winnable for move in advice.moves} <= {0, 1}
        winning = sorted(move.action for move in advice.moves if move.winnable)
        assert winning == winning_actions(Game.from_position(position))


def test_advice_repeats_and_never_sees_the_order_of_the_stock():
    position = Game(deal=0).position()
    first, second = (Game.from_position(position, rng) for rng in (1, 2))
    assert advise(first, 50) == advise(second, 50) == advise(position, 50)


def test_among_equals_a_king_comes_first_and_the_draw_last():
    moves = advise(Game(deal=0), max_nodes=0).moves
    assert {move.unknown for move in moves if move.action in (9, DRAW)} == {1}
    assert moves[0].action == 9
    assert [move.action for move in moves if move.unknown == 1][-1] == DRAW


def test_the_limit_on_nodes_holds_and_what_it_cut_short_is_counted_apart():
    advice = advise(Game(Rules(open_stock=True, clear_all=True), 0), max_nodes=50_000)
    assert 0 < advice.nodes <= 50_000 and 20 <= advice.stocks < 1000
    assert any(move.unknown for move in advice.moves)
    assert all(move.winnable + move.unknown <= 1 for move in advice.moves)


def test_a_finished_game_has_no_moves():
    game = Game(deal=0)
    for action in solve(game).actions:
        game.play(action)
    assert advise(game).moves == ()


@pytest.mark.parametrize("bad", [{"samples": 0}, {"max_nodes": -1}, {"seed": -1}])
def test_bad_limits_are_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        advise(Game(deal=0), **bad)
