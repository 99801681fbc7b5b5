"""Whatever an argument's dtype, shape or length, a call gives the right answer or a ValueError.

Kernels check no bounds, so this covers every public way to one. Each call has an argument that is
known to be good. The same values in another form must give its answer, and spoiled ones no other.
"""

import dataclasses
import functools

import numpy as np
import pytest
import torch
from helpers import mixed_observations, random_legal
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import pyramid_env as pe
from pyramid_agents import (
    CardPolicy,
    Planner,
    PyramidVecEnv,
    features_of,
    load_agent,
    make_lessons,
    play_episode,
    solve_many,
)
from pyramid_agents.heuristics import GreedyAgent, GuideAgent, RandomAgent
from pyramid_agents.learning.networks import MlpActionNetwork
from pyramid_agents.learning.networks.players import PolicyAgent
from pyramid_env import Game, GameBatch, PyramidEnv, PyramidVectorEnv
from pyramid_env.layout import WASTE_SLOT
from pyramid_env.stops import stops

RULES, ROWS = pe.Rules(), 4
DEALS = np.array([0, 3, 100, 7])
INTEGERS = ["i1", "u1", "i2", "u2", "i4", ">i4", "u4", "i8", ">i8", "u8"]
REFUSED = object()

pytestmark = pytest.mark.filterwarnings("ignore:deal .* is held out")


def plain(value):
    """An answer as lists and numbers, which `==` can compare."""
    if isinstance(value, Game | GameBatch):
        return value._records.tobytes()
    if dataclasses.is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


def answer(call, argument):
    try:
        return plain(call(argument))
    except ValueError:
        return REFUSED


def usual_forms(values):
    """The same values, in forms that every function takes."""
    yield from (values.astype(dtype) for dtype in INTEGERS)
    yield from (values.tolist(), torch.tensor(values), np.asfortranarray(values))
    yield values.repeat(2, axis=-1)[..., ::2]
    yield values[::-1].copy()[::-1]


def odd_forms(values):
    """The same values, in forms that a function may refuse."""
    yield from (values.astype(dtype) for dtype in ["f2", "f4", "f8", "c8", "O", "U4"])
    yield torch.tensor(values, dtype=torch.bfloat16, requires_grad=True)
    yield from (values[None], values[..., None])


def wrong_values(values, rng):
    """With one entry that nothing takes, though some become good ones when cast to a byte."""
    for dtype, change in [
        ("i8", -256),
        ("f8", 0.5),
        ("f4", np.nan),
        ("f8", -np.inf),
        ("u8", 2**63),
    ]:
        spoiled = values.astype(dtype)
        spoiled.flat[rng.integers(values.size)] += change
        yield spoiled
    yield from (None, "3", {}, [[1], [1, 2]])


def wrong_lengths(values):
    for axis in range(values.ndim):
        length = values.shape[axis]
        for other in {0, 1, length - 1, length + 1} - {length}:
            yield values.take(np.arange(other) % length, axis)
    yield from (values[0], values.flat[0])


@functools.cache
def observations():
    return mixed_observations(RULES, ROWS)


def legal_actions(seen):
    return random_legal(seen["action_mask"], np.random.default_rng(0))


@functools.cache
def card_policy():
    torch.manual_seed(0)
    return CardPolicy(RULES, width=16, depth=1)


@functools.cache
def plain_policy():
    torch.manual_seed(0)
    return PolicyAgent(MlpActionNetwork(width=4, depth=0), pe.Rules())


shipped = functools.cache(lambda name: load_agent(name, RULES))

OF_OBSERVATIONS = {
    "afterstates": lambda seen: pe.afterstates(seen, RULES),
    "stops": lambda seen: stops(seen, RULES),
    "exposed_positions": pe.exposed_positions,
    # It reads only the masks, so their number is for its caller to check.
    "forced_actions": lambda seen: pe.forced_actions(seen).reshape(ROWS),
    "from_observations": lambda seen: GameBatch.from_observations(seen, RULES, 0),
    "observation_keys": pe.observation_keys,
    "transitions": lambda seen: pe.transitions(seen, legal_actions(observations()), RULES),
    "pairings": lambda seen: pe.pairings(seen, RULES),
    "sampled_wins": lambda seen: pe.sampled_wins(
        seen, RULES, legal_actions(observations()), 2, max_nodes=50
    ),
    "to_flat": pe.to_flat,
    "to_onehot": pe.to_onehot,
    "features_of": lambda seen: features_of(seen, RULES, with_slots=True),
    "CardPolicy": lambda seen: card_policy()(seen),
    "random": lambda seen: RandomAgent().act(seen, np.arange(ROWS, dtype="u8")),
    "greedy": lambda seen: GreedyAgent().act(seen),
    "guide": lambda seen: GuideAgent(RULES).act(seen),
    "planner": lambda seen: Planner(RULES, effort=1).act(seen),
    "value": lambda seen: shipped("value").act(seen),
    "mlp": lambda seen: plain_policy().act(seen),
    "dqn": lambda seen: shipped("dqn").act(seen),
}
TIED_TO_ROWS = {"forced_actions", "random", "sampled_wins", "transitions"}


def check_observations(call, good):
    rng, expected = np.random.default_rng(0), plain(call(good))
    for forms in zip(*map(usual_forms, good.values()), strict=True):
        assert plain(call(dict(zip(good, forms, strict=True)))) == expected, forms[0]
    read_only = {key: np.broadcast_to(values, values.shape) for key, values in good.items()}
    assert plain(call(read_only)) == expected
    for key, values in good.items():
        high = values.astype("i2") + 256 * (rng.random(values.shape) < 0.5)
        out_of_range = high, np.full_like(values, -1), np.full_like(values, 25)
        others = *odd_forms(values), *wrong_values(values, rng), *wrong_lengths(values)
        for other in (*others, *out_of_range):  # A call that has no use for a field may ignore it.
            assert answer(call, good | {key: other}) in (expected, REFUSED), (key, other)
        without = {name: good[name] for name in good.keys() - {key}}
        assert answer(call, without) in (expected, REFUSED), key
    for other in (None, pe.to_flat(good), [good], {}):
        assert answer(call, other) is REFUSED


@pytest.mark.parametrize("name", OF_OBSERVATIONS)
def test_a_batch_of_observations(name):
    check_observations(OF_OBSERVATIONS[name], observations())


@pytest.mark.parametrize(
    "call", [lambda seen: Game.from_observation(seen, RULES, 0), pe.to_flat, pe.to_onehot]
)
def test_one_observation(call):
    check_observations(call, pe.select_rows(observations(), 0))


def test_legal_moves():
    check_observations(
        lambda seen: repr(pe.legal_moves(seen, RULES)), pe.select_rows(observations(), 0)
    )


@pytest.mark.parametrize("name", sorted(OF_OBSERVATIONS.keys() - TIED_TO_ROWS))
def test_a_batch_of_no_observations(name):
    empty = plain(OF_OBSERVATIONS[name](pe.select_rows(observations(), slice(0))))
    assert not any(character.isdigit() for character in str(empty))


def test_observations_for_the_best_fair_play():
    seen = mixed_observations("mini", ROWS)
    check_observations(lambda seen: np.nan_to_num(pe.optimal_values(seen, "mini"), nan=-1), seen)


def test_the_card_network_refuses_a_mask_that_plays_from_an_empty_slot():
    seen = GameBatch(RULES, DEALS).observe()
    seen["action_mask"][2, pe.action_from_slots(0, WASTE_SLOT)] = 1
    with pytest.raises(ValueError, match="observation 2 is impossible"):
        card_policy()(seen)


def after(method, argument):
    games = GameBatch(RULES, DEALS)
    getattr(games, method)(argument)
    return games


def stepped(actions):
    envs = PyramidVectorEnv(ROWS)
    envs.reset(options={"deal": DEALS})
    return envs.step(actions)


def stepped_for_sb3(actions):
    envs = PyramidVecEnv(ROWS)
    envs.seed(0)
    envs.reset()
    return envs.step(actions)[:3]


DRAWS, FLAGS = np.full(ROWS, pe.DRAW), np.array([1, 0, 0, 1])
ONE_FOR_EACH_GAME = {
    "play": (lambda actions: after("play", actions), DRAWS),
    "step": (stepped, DRAWS),
    "sb3 step": (stepped_for_sb3, DRAWS),
    "sampled_wins": (
        lambda actions: pe.sampled_wins(
            GameBatch(RULES, DEALS).observe(), RULES, actions, 2, 0, 50
        ),
        DRAWS,
    ),
    "transitions": (
        lambda actions: pe.transitions(GameBatch(RULES, DEALS).observe(), actions, RULES, rng=0),
        DRAWS,
    ),
    "turns_card": (lambda flags: features_of(observations(), RULES, flags), FLAGS),
}
OF_ANY_LENGTH = {
    "GameBatch": (lambda deals: GameBatch(RULES, deals), DEALS),
    "decks_of_deals": (pe.decks_of_deals, DEALS),
    "make_lessons": (lambda deals: make_lessons(RULES, deals, 0, max_nodes=50), DEALS[:2]),
    "deals": (lambda deals: PyramidEnv(deals=deals).reset(seed=1), DEALS),
    "vector deals": (lambda deals: PyramidVectorEnv(2, deals=deals).reset(seed=1), DEALS),
    "reset": (lambda deals: PyramidVectorEnv(ROWS).reset(seed=1, options={"deal": deals}), DEALS),
    "take": (lambda rows: GameBatch(RULES, DEALS).take(rows), np.array([3, 0, 0])),
    "keep": (lambda rows: after("keep", rows), np.array([2, 1])),
}


@pytest.mark.parametrize("name", ONE_FOR_EACH_GAME | OF_ANY_LENGTH)
def test_a_column_of_integers(name):
    call, good = (ONE_FOR_EACH_GAME | OF_ANY_LENGTH)[name]
    expected = plain(call(good))
    for form in usual_forms(good):
        assert plain(call(form)) == expected, form
    for form in odd_forms(good):
        assert answer(call, form) in (expected, REFUSED), form
    lengths = wrong_lengths(good) if name in ONE_FOR_EACH_GAME else ()
    for other in (*wrong_values(good, np.random.default_rng(0)), *lengths):
        assert other is None or answer(call, other) is REFUSED, other  # None may be the default.


def played(action):
    game = Game(deal=0)
    game.play(action)
    return game


def stepped_alone(action):
    env = PyramidEnv()
    env.reset(seed=0)
    return env.step(action)


def sampled(**options):
    defaults = {"samples": 2, "max_nodes": 50}
    return pe.sampled_wins(
        observations(), RULES, legal_actions(observations()), **defaults | options
    )


OF_A_NUMBER = {
    "deal": lambda deal: Game(deal=deal),
    "play": played,
    "step": stepped_alone,
    "seed": lambda seed: PyramidEnv().reset(seed=seed),
    "vector seed": lambda seed: PyramidVectorEnv(100).reset(seed=seed)[1]["deal"],
    "num_envs": lambda count: PyramidVectorEnv(count).reset(seed=0)[1]["deal"],
    "row": lambda row: GameBatch(RULES, range(50))[row],
    "rng": lambda rng: GameBatch.from_observations(observations(), RULES, rng),
    "verdicts": lambda nodes: GameBatch(RULES, DEALS).verdicts(nodes),
    "action_verdicts": lambda nodes: GameBatch(RULES, DEALS).action_verdicts(nodes),
    "solve": lambda nodes: pe.solve(Game(deal=0), max_nodes=nodes),
    "solve_many": lambda deal: list(solve_many([deal], max_nodes=50)),
    "samples": lambda samples: sampled(samples=samples),
    "samples' seed": lambda seed: sampled(seed=seed),
    "advise": lambda number: pe.advise(Game(deal=0), number, number, number),
    "lessons' rng": lambda rng: make_lessons(RULES, [0], rng, max_nodes=50),
    "play_episode": lambda deal: play_episode(GreedyAgent(), RULES, deal).actions,
    "card_text": pe.card_text,
}


@pytest.mark.parametrize("name", OF_A_NUMBER)
def test_one_integer(name):
    call, good = OF_A_NUMBER[name], pe.DRAW
    expected = plain(call(good))
    for dtype in INTEGERS:
        assert plain(call(np.dtype(dtype).type(good))) == expected, dtype
    for form in (np.array(good), torch.tensor(good), float(good), str(good), np.array([good])):
        assert answer(call, form) in (expected, REFUSED), form
    for other in (good + 0.5, np.nan, slice(2), np.full((2, 2), good + 0.5)):
        assert answer(call, other) is REFUSED, other


def test_large_deal_numbers_of_mixed_types_are_not_rounded():
    assert GameBatch(RULES, [np.uint64(2**60 + 1), np.int8(5)])[0].deal == 2**60 + 1
    with pytest.raises(ValueError, match="a deal number"):
        GameBatch(RULES, range(2**70))


def test_rows_may_come_straight_from_nonzero():
    assert [game.deal for game in after("keep", np.nonzero(FLAGS))] == [0, 7]


def test_only_cards_have_a_text():
    texts = [answer(pe.card_text, card) for card in range(-128, 256)]
    cards = [text for text in texts if text is not REFUSED]
    assert cards == [rank + suit for suit in ["", *"cdhs"] for rank in "A23456789TJQK"]


@given(st.data(), st.integers(0, 12))
def test_best_entries_picks_as_python_would(data, count):
    rows = data.draw(
        arrays.arrays(st.sampled_from(["i1", "i8"]), count, elements=st.integers(-1, 2))
    )
    dtypes = st.sampled_from([*INTEGERS, "?", "f2", "f8"])
    scores = data.draw(st.lists(arrays.arrays(dtypes, count), max_size=3))

    def worth(entry):
        values = (score[entry].item() for score in scores)
        return [(False, 0) if np.isnan(value) else (True, value) for value in values]

    best = [max(np.flatnonzero(rows == row), key=worth) for row in sorted(set(rows))]
    assert pe.best_entries(rows, *scores).tolist() == best


def test_best_entries_takes_one_score_for_each_entry():
    rows, scores = np.array([0, 0, 1, 1]), np.array([0, 2, 3, 0])
    for form in usual_forms(scores):
        assert pe.best_entries(rows, form).tolist() == [1, 2]
    for other in (*odd_forms(scores), *wrong_lengths(scores), None):
        assert answer(lambda each: pe.best_entries(rows, each), other) in ([1, 2], REFUSED), other
