"""`observation_keys` of afterstates."""

import numpy as np
from helpers import mixed_observations

from pyramid_env import afterstates, observation_keys, select_rows, transitions


def test_no_afterstate_has_its_parents_key(rules):
    seen = mixed_observations(rules, 300)
    after = afterstates(seen, rules)
    keys = observation_keys(after.observations)
    assert after.turns_card.any() and (keys != observation_keys(seen)[after.rows]).all()
    sliced = {key: values[after.turns_card] for key, values in after.observations.items()}
    assert np.array_equal(observation_keys(sliced), keys[after.turns_card])


def test_an_afterstate_that_turns_no_card_has_the_key_of_the_next_position(rules):
    seen = mixed_observations(rules, 300)
    after = afterstates(seen, rules)
    sure = ~after.turns_card
    reached = transitions(select_rows(seen, after.rows[sure]), after.actions[sure], rules)
    keys = observation_keys(after.observations)
    assert np.array_equal(keys[sure], observation_keys(reached.observations))
