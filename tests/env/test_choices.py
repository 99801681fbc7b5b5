"""`legal_moves` says what the engine then does."""

import re

import numpy as np
import pytest
from helpers import any_deal, any_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from pyramid_env import DRAW, Game, afterstates, as_batch, forced_actions, legal_moves, pairings
from pyramid_env.cards import rank_of
from pyramid_env.observation import FIELDS, FIELDS_WITHOUT_MEMORY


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


def fields_of(moves):
    return [(move, move.strands, str(move)) for move in moves]


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        lambda values: values.astype(np.float32),
        lambda values: values.astype(np.int64),
        lambda values: values.astype(np.uint8),
        lambda values: values.repeat(2)[::2],
    ],
)
def test_any_form_of_the_numbers_gives_the_same_moves(form):
    seen = Game(deal=0).observe()
    other = {key: form(values) for key, values in seen.items()}
    assert fields_of(legal_moves(other, "standard")) == fields_of(legal_moves(seen, "standard"))


@settings(max_examples=300)
@given(any_deal, st.sampled_from(list(FIELDS)), st.integers(0, 45), st.integers(-1, 14))
def test_strands_refuses_just_what_afterstates_does(deal, key, index, value):
    seen = Game(deal=deal).observe()
    moves = legal_moves(seen, "standard")
    seen[key][index % len(seen[key])] = value
    try:
        afterstates(as_batch(seen), "standard")
    except ValueError as error:
        with pytest.raises(ValueError, match=re.escape(str(error))):
            _ = moves[0].strands
    else:
        assert moves[-1].strands == pairings(as_batch(seen), "standard").dead[0]


@pytest.mark.parametrize("helper", [afterstates, pairings, lambda seen, _: forced_actions(seen)])
def test_a_helper_for_batches_says_how_to_give_it_one_game(helper):
    with pytest.raises(ValueError, match=r"use as_batch\(observation\)"):
        helper(Game(deal=0).observe(), "standard")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (as_batch, "not a batch"),
        (lambda seen: seen | {"pyramid": 0 * seen["pyramid"]}, "cards are not there"),
        (lambda seen: seen | {"pyramid": 0 * seen["pyramid"] + 14}, "from 0 to 13"),
        (lambda seen: seen | {"playable": seen["playable"][1:], "pyramid": bytes(29)}, "shape"),
        (lambda seen: np.concatenate([*seen.values()]), "dict observations"),
    ],
)
def test_what_is_no_observation_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        legal_moves(change(Game(deal=0).observe()), "standard")
