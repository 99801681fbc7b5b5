"""`transitions` and `observation_keys`."""

from collections import Counter

import numpy as np
import pytest
from helpers import any_deal, any_rules, mixed_observations, plain, random_legal
from hypothesis import given, settings
from hypothesis import strategies as st

from pyramid_env import (
    DRAW,
    Game,
    GameBatch,
    IllegalActionError,
    PyramidEnv,
    as_batch,
    forced_actions,
    observation_keys,
    select_rows,
    to_flat,
    transitions,
)
from pyramid_env.observation import join_rows


def entries(found):
    seen = [plain(select_rows(found.observations, at)) for at in range(len(found.rows))]
    return list(zip(found.rows, found.chances, seen, found.won, found.over, strict=True))


def check_a_whole_game(rules, deal, seed):
    game, rng, seen, actions, expected = Game(rules, deal), np.random.default_rng(seed), [], [], []
    while not game.over:
        seen.append(as_batch(game.observe()))
        actions.append(rng.choice(game.legal_actions()[: rng.choice([1, 9])]))
        expected += [
            (len(seen) - 1, chance, plain(child.observe()), child.won, child.over)
            for chance, child in game.outcomes(actions[-1])
        ]
        game.play(actions[-1])
    assert entries(transitions(join_rows(seen), actions, rules)) == expected
    sampled = entries(transitions(join_rows(seen), actions, rules, rng=seed))
    assert len(sampled) == len(actions) and all(entry in expected for entry in sampled)


def test_they_equal_a_games_outcomes_under_every_preset(rules):
    check_a_whole_game(rules, deal=0, seed=0)


@settings(max_examples=25)
@given(any_rules, any_deal, st.integers(0, 99))
def test_they_equal_a_games_outcomes_under_any_rules(rules, deal, seed):
    check_a_whole_game(rules, deal, seed)


@pytest.mark.parametrize("skip_forced", [False, True])
def test_samples_come_as_often_as_their_chances_say(skip_forced):
    count, game = 20_000, Game("mini", deal=8)
    many = select_rows(as_batch(game.observe()), np.zeros(count, np.int64))
    after = transitions(many, np.full(count, DRAW), "mini", rng=0, skip_forced=skip_forced)
    assert not skip_forced or (forced_actions(after.observations) < 0).all()
    # A King that is drawn and removed leaves no mark of when it came.
    no_king = after.observations["unseen"][:, -1] == game.observe()["unseen"][-1]
    outcomes = zip(observation_keys(after.observations), after.chances, strict=True)
    counts = Counter(each for each, kept in zip(outcomes, no_king, strict=True) if kept)
    assert len(counts) >= 4
    for (_, chance), seen in counts.items():
        assert abs(seen - count * chance) < 4.5 * (count * chance) ** 0.5 + 1


def test_skip_forced_stops_where_the_environment_does(rules):
    env, rng = PyramidEnv(rules, skip_forced=True), np.random.default_rng(0)
    compared = 0
    for seed in range(8):
        (before, _), over = env.reset(seed=seed), False
        while not over:
            action = random_legal(before["action_mask"], rng)
            seen, _, over, _, _ = env.step(action)
            if np.array_equal(before["unseen"], seen["unseen"]):
                after = transitions(as_batch(before), [action], rules, rng=0, skip_forced=True)
                assert plain(after.observations) == plain(as_batch(seen))
                assert after.chances.item() == 1
                compared += 1
            before = seen
    assert compared > 5


def test_with_a_seed_for_each_row_an_outcome_does_not_depend_on_the_batch():
    seen = GameBatch("standard", range(64)).observe()
    seeds, draws = observation_keys(seen), np.full(64, DRAW)
    whole = transitions(seen, draws, "standard", rng=seeds).observations
    part = transitions(select_rows(seen, slice(9, 64)), draws[9:], "standard", rng=seeds[9:])
    assert plain(part.observations) == plain(select_rows(whole, slice(9, 64)))
    listed = transitions(seen, draws, "standard", rng=[7] * 64).observations
    assert plain(listed) == plain(transitions(seen, draws, "standard", rng=np.full(64, 7))[2])
    assert len(np.unique(whole["waste_top"])) > 8


def test_keys_are_equal_just_when_observations_are(rules):
    seen = mixed_observations(rules, 500)
    rows, actions = seen["action_mask"].nonzero()
    after = transitions(select_rows(seen, rows), actions, rules).observations
    every = join_rows([after, seen, after])
    keys, flat = observation_keys(every), to_flat(every)
    assert keys.dtype == np.uint64
    pairs = {(key, row.tobytes()) for key, row in zip(keys, flat, strict=True)}
    assert len(pairs) == len(set(keys)) == len(np.unique(flat, axis=0)) < len(keys)


def test_bad_input_is_refused_with_its_row():
    seen, draws = GameBatch("standard", range(3)).observe(), [DRAW] * 3
    for action in (44, 46, DRAW + 64, DRAW - 64, -1):
        with pytest.raises(IllegalActionError, match=f"action {action} is illegal in row 2"):
            transitions(seen, [DRAW, DRAW, action], "standard")
    with pytest.raises(ValueError, match="needs an rng"):
        transitions(seen, draws, "standard", skip_forced=True)
    with pytest.raises(ValueError, match="3 integers, one for each row"):
        transitions(seen, draws, "standard", rng=np.arange(2))
    forgetful = {key: values for key, values in seen.items() if key != "unseen"}
    for call in (observation_keys, lambda rows: transitions(rows, draws, "standard")):
        with pytest.raises(ValueError, match="'unseen', which memory=False leaves out"):
            call(forgetful)
    seen["waste_top"][1] = 5
    with pytest.raises(ValueError, match="in observation 1, 'waste_top' does not fit"):
        transitions(seen, draws, "standard")
