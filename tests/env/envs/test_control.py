"""Curricula, generators, reaching single games in a batch, and specs as JSON."""

import pickle
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence
from helpers import plain

from pyramid_env import DRAW, SPLITS, Game, GameBatch, PyramidEnv, PyramidVectorEnv, Rules, solve

ID = "PyramidSolitaire-v0"
FIRST = SPLITS["train"].start


def mid_play():
    game = Game(deal=0)
    for action in (9, 3, DRAW):
        game.play(action)
    return game


def native_and_looped(**options):
    return [gym.make_vec(ID, 3, mode, **options) for mode in ("vector_entry_point", "sync")]


def deals_met(envs, steps=40):
    return np.array([envs.step([DRAW] * envs.num_envs)[-1]["deal"] for _ in range(steps)]).T


def test_an_episode_goes_on_from_a_copy_of_a_game():
    env, game = PyramidEnv(), mid_play()
    observation, info = env.reset(seed=1, options={"game": game})
    assert plain(observation) == plain(game.observe())
    assert (info["deal"], info["cards_cleared"]) == (0, 3)
    earned = sum(env.step(action)[1] for action in solve(game).actions)
    assert earned == pytest.approx(1 + 25 / 28) and game.key() == mid_play().key()
    assert env.reset()[1]["deal"] == PyramidEnv().reset(seed=1)[1]["deal"]


def test_a_batch_starts_from_one_game_or_one_for_each_row():
    envs, drawn = PyramidVectorEnv(3), PyramidVectorEnv(3).reset(seed=4)[1]["deal"].tolist()
    for games, deals, cleared in [
        (mid_play(), [0, 0, 0], [3, 3, 3]),
        ([Game(deal=5), None, mid_play()], [5, drawn[1], 0], [0, 0, 3]),
        (GameBatch("standard", [7, 8, 9]), [7, 8, 9], [0, 0, 0]),
    ]:
        _, info = envs.reset(seed=4, options={"game": games})
        assert (info["deal"].tolist(), info["cards_cleared"].tolist()) == (deals, cleared)
    envs.reset(options={"game": mid_play(), "reset_mask": np.array([False, True, False])})
    assert [game.deal for game in envs.get_attr("game")] == [7, 0, 9]


def test_a_game_from_another_episode_brings_no_step_count_or_random_state():
    envs, twin = (PyramidVectorEnv(2, max_episode_steps=3) for _ in range(2))
    envs.reset(seed=9)
    deals_met(envs, 2)
    envs.reset(seed=1, options={"game": envs.game(0)})
    assert [envs.step([DRAW] * 2)[3].all() for _ in range(3)] == [False, False, True]
    assert envs.reset()[1]["deal"].tolist() == twin.reset(seed=1)[1]["deal"].tolist()


def test_bad_starts_are_refused_and_change_nothing():
    finished = Game("standard", deal=0)
    while not finished.over:
        finished.play(finished.legal_actions()[-1])
    envs = PyramidVectorEnv(2)
    envs.reset(seed=0)
    before = pickle.dumps(envs)
    for options, cause in [
        ({"game": [mid_play(), Game("one-pass")]}, "under one-pass"),
        ({"game": GameBatch("one-pass", [0, 1])}, "under one-pass"),
        ({"game": [mid_play(), finished]}, "over"),
        ({"game": [mid_play()] * 3}, "each of 2 games"),
        ({"game": 7}, "must be a Game"),
        ({"game": mid_play(), "deal": 7}, "not both"),
    ]:
        with pytest.raises(ValueError, match=cause):
            envs.reset(seed=5, options=options)
    assert pickle.dumps(envs) == before


@pytest.mark.parametrize("deals", [[FIRST + 3, FIRST + 8], range(FIRST, FIRST + 9, 4), None])
def test_set_deals_equals_the_argument_and_spares_the_game_in_play(deals):
    for kind in (PyramidEnv, PyramidVectorEnv):
        env, twin = kind(deals=[FIRST + 1]), kind(deals=deals)
        env.reset()
        env.set_deals(deals)
        with pytest.raises(ValueError, match="at least one"):
            env.set_deals([])
        assert env.step(DRAW if kind is PyramidEnv else [DRAW])[-1]["deal"] == FIRST + 1
        for seed in range(5):
            assert data_equivalence(env.reset(seed=seed), twin.reset(seed=seed))
        with pytest.warns(UserWarning, match="held out") as caught:
            env.set_deals(range(5))
        assert caught[0].filename == __file__


def test_each_game_draws_from_its_own_deals_as_in_a_loop():
    own = [[FIRST + 1, FIRST + 2], range(FIRST + 7, FIRST + 8), [FIRST + 5, FIRST + 6]]
    met = []
    for envs in native_and_looped(max_episode_steps=2):
        envs.reset(seed=[0, 1, 2])
        envs.set_attr("deals", own)
        assert [*map(list, envs.get_attr("deals"))] == [*map(list, own)]
        met.append(deals_met(envs)[:, 2:].tolist())
        envs.call("set_deals", [FIRST])
        assert envs.reset()[1]["deal"].tolist() == [FIRST] * 3
    assert met[0] == met[1] and [*map(set, met[0])] == [*map(set, own)]


def test_call_and_get_attr_answer_as_a_loop_does():
    native, looped = native_and_looped(render_mode="ansi", obs_type="flat")
    for envs in (native, looped):
        envs.reset(seed=[3, 4, 5])
        envs.set_attr("level", [1, 2, 3])
    for name in ("action_masks", "render", "level", "rules", "np_random_seed", "action_space"):
        ours, theirs = native.get_attr(name), looped.get_attr(name)
        assert type(ours) is tuple and all(map(np.array_equal, ours, theirs)) and len(ours) == 3
    assert native.get_attr("observation_space") == looped.get_attr("observation_space")
    ours, theirs = ([rng.random() for rng in e.get_attr("np_random")] for e in (native, looped))
    assert ours == theirs
    assert data_equivalence(native.call("reset", seed=5), looped.call("reset", seed=5))


def test_each_game_knows_its_latest_seed():
    envs = PyramidVectorEnv(3)
    for seed, options, seeds in [
        ([7, 2, 9], None, (7, 2, 9)),
        (range(3, 6), None, (3, 4, 5)),
        ([20, 21, 22], {"reset_mask": np.array([False, True, False])}, (3, 21, 5)),
        (None, None, (3, 21, 5)),
    ]:
        envs.reset(seed=seed, options=options)
        assert envs.get_attr("np_random_seed") == seeds


def test_a_seeded_batch_peaks_near_1300_bytes_a_game():
    def play(count):
        envs = PyramidVectorEnv(count)
        held = envs.reset(seed=0)
        for _ in range(3):
            held = envs.step(np.full(count, DRAW))
        return held

    play(1)  # Loads the kernels.
    tracemalloc.start()
    play(16_384)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / 16_384 <= 1350


def test_what_cannot_take_effect_is_refused():
    envs = PyramidVectorEnv(2)
    for name in ("rules", "illegal_reward", "obs_type", "game", "num_envs", "step"):
        with pytest.raises(AttributeError, match="cannot be set"):
            envs.set_attr(name, 1)
    for name in ("step", "nonsense"):
        with pytest.raises(AttributeError, match=name):
            envs.call(name)
    for name, values, cause in [
        ("render_mode", ["ansi", None], "share"),
        ("render_mode", "nonsense", "one of"),
        ("level", [1], "each of 2"),
        ("np_random", 5, "Generator"),
        ("deals", [[FIRST], [-1]], "deal number"),
    ]:
        with pytest.raises(ValueError, match=cause):
            envs.set_attr(name, values)
    assert envs.get_attr("deals") == (SPLITS["train"],) * 2


@pytest.mark.parametrize("make", [lambda: gym.make(ID), lambda: gym.make_vec(ID, 3)])
def test_an_assigned_generator_picks_the_deals_until_a_seed_does(make):
    def deals_after(seed):
        env = make()
        env.np_random = generator = np.random.default_rng(seed)
        assert env.np_random is generator and env.np_random_seed == -1
        deals = np.array([env.reset()[1]["deal"] for _ in range(2)])
        assert data_equivalence(env.reset(seed=1), make().reset(seed=1))
        return deals.ravel().tolist()

    first = deals_after(0)
    assert first == deals_after(0) and len({*first, *deals_after(1)}) == 2 * len(first)


def test_generators_for_each_game_equal_a_loops():
    met = []
    for envs in native_and_looped(max_episode_steps=2):
        envs.reset(seed=[0, 1, 2])
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in range(3)])
        met.append(deals_met(envs).tolist())
    assert met[0] == met[1]


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_unknown_keyword_is_both_errors_in_pythons_words(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        make(ID, from_pixels=False, frameskip=1)
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize("deals", [SPLITS["train"], range(FIRST + 9, FIRST, -3), np.array([FIRST])])
def test_a_spec_survives_json(make, deals):
    rules = Rules(passes=2, open_stock=True)
    env = make(ID, rules=rules, deals=deals, illegal_reward=np.float32(-1), obs_type="flat")
    assert env.spec.kwargs["rules"] == rules and type(env.spec) is EnvSpec
    rebuilt = make(EnvSpec.from_json(env.spec.to_json()))
    assert rebuilt.unwrapped.rules == rules and rebuilt.spec.to_json() == env.spec.to_json()
    assert data_equivalence(rebuilt.reset(seed=1), env.reset(seed=1))


@pytest.mark.parametrize("arguments", [{"rules": {"pases": 1}}, {"deals": {"start": FIRST}}])
def test_damaged_json_arguments_are_refused(arguments):
    with pytest.raises(ValueError, match="in a dict"):
        PyramidEnv(**arguments)


def test_minaris_own_reset_option_is_let_through():
    assert PyramidEnv().reset(options={"minari_autoseed": False, "deal": 3})[1]["deal"] == 3


def test_an_attribute_that_is_not_forced_is_set_only_where_it_exists():
    envs = gym.make_vec("PyramidSolitaire-v0", 2)
    assert envs.call("set_wrapper_attr", "level", 1, force=False) == (False, False)
    envs.set_attr("level", 1)
    assert envs.call("set_wrapper_attr", "level", 2, force=False) == (True, True)
    assert envs.get_attr("level") == (2, 2)
    with pytest.raises(AttributeError, match="no 'unwrapped' for each game"):
        envs.get_attr("unwrapped")


def test_an_environments_spec_is_the_registered_one():
    assert gym.make(ID).spec == gym.spec(ID)
