import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence
from helpers import as_decks, plain, random_legal

from pyramid_env import DeckError, GameBatch, PyramidEnv, PyramidVectorEnv

NUMBERS = [2**32 + 3, 2**32 + 1, 2**40, 2**32 + 9]


def sb3_env(*arguments, **options):
    pytest.importorskip("stable_baselines3")
    from pyramid_agents import PyramidVecEnv

    return PyramidVecEnv(*arguments, **options)


def assert_play_alike(envs, others, steps=250):
    """Observations, rewards and endings, through several autoresets. Gives the last info."""
    rng, endings = np.random.default_rng(0), 0
    for _ in range(steps):
        actions = random_legal(envs.action_masks(), rng)
        outputs = envs.step(actions)
        assert data_equivalence(outputs[:3], others.step(actions)[:3], exact=True)
        endings += outputs[2]
    assert endings.min() >= 2
    return outputs[-1]


def test_a_batch_of_decks_is_that_of_their_deals_without_the_numbers(rules):
    games = GameBatch(rules, as_decks(NUMBERS, rules))
    assert [game.key() for game in games] == [game.key() for game in GameBatch(rules, NUMBERS)]
    assert {game.deal for game in games} == {-1}


def test_one_environment_draws_decks_as_it_would_their_numbers(rules):
    decks = as_decks(NUMBERS, rules)
    env, numbered = PyramidEnv(rules, deals=decks), PyramidEnv(rules, deals=NUMBERS)
    assert env.deals == tuple(decks)
    for seed in range(12):
        observation, info = env.reset(seed=seed)
        assert (plain(observation), info["deal"]) == (plain(numbered.reset(seed=seed)[0]), -1)
    env.set_deals(NUMBERS[:1])
    assert env.reset()[1]["deal"] == NUMBERS[0]
    env.deals = np.array(decks)[2:3]
    env.reset()
    assert env.game.key() == GameBatch(rules, NUMBERS)[2].key()


@pytest.mark.parametrize("mode", ["next-step", "same-step"])
def test_each_game_keeps_its_own_decks_through_autoresets_and_a_pickle(rules, mode):
    decks, span = as_decks(NUMBERS, rules), range(2**33, 2**33 + 5)
    envs, numbered = (PyramidVectorEnv(4, rules=rules, autoreset_mode=mode) for _ in range(2))
    envs.set_attr("deals", [decks[:1], NUMBERS[::-1], decks[1:], span])
    numbered.set_attr("deals", [NUMBERS[:1], NUMBERS[::-1], NUMBERS[1:], span])
    envs.reset(seed=5)
    numbered.reset(seed=5)
    assert envs.get_attr("deals")[2] == tuple(decks[1:])
    info = assert_play_alike(pickle.loads(pickle.dumps(envs)), numbered, steps=300)
    assert (info["deal"] == -1).tolist() == [True, False, True, False]


def test_the_sb3_environment_takes_decks():
    decks = as_decks(NUMBERS, "mini")
    pair = [sb3_env(3, rules="mini", deals=deals) for deals in (decks, NUMBERS)]
    for envs, deals in zip(pair, (decks, NUMBERS), strict=True):
        envs.env_method("set_deals", deals[2:], indices=1)
        envs.seed(1)
        envs.reset()
    assert_play_alike(*pair)


def test_decks_come_back_from_a_specs_json(rules):
    decks = as_decks(NUMBERS, rules)
    text = gym.make("PyramidSolitaire-v0", rules=rules, deals=decks).spec.to_json()
    assert gym.make(EnvSpec.from_json(text)).unwrapped.deals == tuple(decks)
    text = gym.make_vec("PyramidSolitaire-v0", 2, rules=rules, deals=decks).spec.to_json()
    assert gym.make_vec(EnvSpec.from_json(text)).get_attr("deals") == (tuple(decks),) * 2


@pytest.mark.parametrize(
    "use",
    [
        lambda deals: GameBatch("mini", deals),
        lambda deals: PyramidEnv("mini", deals=deals),
        lambda deals: PyramidEnv("mini").set_deals(deals),
        lambda deals: PyramidVectorEnv(2, rules="mini").set_attr("deals", [None, deals]),
        lambda deals: sb3_env(2, rules="mini").set_deals(deals),
    ],
)
def test_wrong_sizes_and_mixed_lists_are_refused(use):
    (short,), (full,) = as_decks([0], "mini"), as_decks([0])
    with pytest.raises(DeckError, match=r"deck 2: .* 52 cards, and mini takes 20"):
        use([short, full])
    for deals, cause in [([short, 7], "all Decks"), ([7, short], "deal number"), (short, "a list")]:
        with pytest.raises(ValueError, match=cause):
            use(deals)
