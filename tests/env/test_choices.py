"""`legal_moves` says what the engine then does."""

import numpy as np
import pytest
from helpers import any_deal, any_rules
from hypothesis import given, settings

from pyramid_env import DRAW, Game, as_batch, legal_moves, pairings
from pyramid_env.cards import rank_of
from pyramid_env.observation import FIELDS_WITHOUT_MEMORY


@settings(max_examples=40)
@given(any_rules, any_deal)
def test_each_field_is_what_playing_the_move_shows(rules, deal):
    game, rng = Game(rules, deal), np.random.default_rng(0)
    while not game.over:
        moves, before = legal_moves(game.observe(), rules), game.view()
        assert [move.action for move in moves] == game.legal_actions()
        for move in moves:
            game.play(move.action)
            after = game.view()
            assert move.is_draw == (move.action == DRAW)
            assert move.ranks == (
                () if move.is_draw else tuple(map(rank_of, after.last_move.cards))
            )
            assert {*move.positions} == {
                at for at in range(28) if before.pyramid[at] != after.pyramid[at]
            }
            assert {*move.uncovers} == after.exposed - before.exposed
            assert move.uses_waste == (not move.is_draw and after.waste_count < before.waste_count)
            assert move.strands == pairings(as_batch(game.observe()), rules).dead[0]
            game.undo()
        game.play(rng.choice(game.legal_actions()))
    assert legal_moves(game.observe(), rules) == []


def test_only_strands_needs_memory():
    seen = Game(deal=0).observe()
    moves = legal_moves({key: seen[key] for key in FIELDS_WITHOUT_MEMORY}, "standard")
    assert [str(moves[0]), str(moves[-1])] == ["remove 5 in lane 0 and 8 in lane 3", "draw"]
    with pytest.raises(ValueError, match="memory=False leaves out"):
        _ = moves[0].strands


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (as_batch, "not a batch"),
        (lambda seen: seen | {"pyramid": 0 * seen["pyramid"]}, "cards are not there"),
    ],
)
def test_what_is_no_observation_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        legal_moves(change(Game(deal=0).observe()), "standard")
