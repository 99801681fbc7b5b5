"""Torch tensors do wherever arrays do."""

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from helpers import mixed_observations

import pyramid_env
from pyramid_agents import PyramidVecEnv, evaluate, load_agent
from pyramid_env import DRAW, Game, GameBatch, PyramidEnv, PyramidVectorEnv, select_rows

KINDS = [
    torch.tensor,
    lambda values: torch.tensor(values, dtype=torch.float32, requires_grad=True),
    lambda values: torch.tensor(values, dtype=torch.bfloat16),
]


def test_actions_may_be_tensors():
    env, game = PyramidEnv(), Game(deal=0)
    envs, sb3, batch = PyramidVectorEnv(2), PyramidVecEnv(2), GameBatch("standard", [0, 1])
    env.reset(), envs.reset(), sb3.reset()
    one, two = torch.tensor(DRAW), torch.tensor([DRAW, DRAW], dtype=torch.int32)
    game.play(one), batch.play(two)
    stepped = [env.step(one)[0], envs.step(two)[0], sb3.step(two)[0]]
    for observations in (game.observe(), batch.observe(), *stepped):
        assert (observations["stock_count"] == 23).all()
    for bad in (torch.tensor(45.0), torch.tensor(True), torch.tensor(46), two):
        with pytest.raises(ValueError, match="an action"):
            env.step(bad)
    with pytest.raises(ValueError, match="integers"):
        envs.step(two.float().requires_grad_())
    assert batch.take(torch.tensor([1]))[0].deal == 1
    assert select_rows(batch.observe(), torch.tensor([1]))["pyramid"].shape == (1, 28)


@pytest.mark.parametrize("kind", KINDS)
def test_observations_may_be_tensors(kind):
    arrays = mixed_observations("standard", 8)
    tensors = {key: kind(values) for key, values in arrays.items()}
    for function in [
        pyramid_env.to_flat,
        pyramid_env.to_onehot,
        pyramid_env.forced_actions,
        pyramid_env.exposed_positions,
        lambda seen: tuple(pyramid_env.afterstates(seen, "standard")),
        lambda seen: GameBatch.from_observations(seen, "standard", 0)[3].key(),
        lambda seen: Game.from_observation(select_rows(seen, 3), "standard", 0).key(),
        lambda seen: load_agent("greedy").act(seen),
        lambda seen: load_agent("random").act(seen),
    ]:
        assert data_equivalence(function(tensors), function(arrays), exact=True)


@pytest.mark.parametrize("kind", KINDS)
def test_the_solvers_helpers_take_tensors(kind):
    arrays = mixed_observations("standard", 8)
    tensors = {key: kind(values) for key, values in arrays.items()}
    actions = arrays["action_mask"].argmax(axis=1)
    for function in [
        lambda seen: pyramid_env.pairings(seen, "standard").dead,
        lambda seen: pyramid_env.sampled_wins(seen, "standard", torch.tensor(actions), 2, 0, 200),
    ]:
        assert data_equivalence(function(tensors), function(arrays), exact=True)


class Counting:
    """Its moves depend on its state, so a state that fell out of step would show."""

    def __init__(self, convert, in_dict):
        self.convert, self.in_dict = convert, in_dict

    def initial_state(self, seeds):
        return {"count": self.convert(seeds)} if self.in_dict else self.convert(seeds)

    def act(self, observations, state):
        count = (state["count"] if self.in_dict else state) + 1
        order = (np.asarray(count)[:, None] * np.arange(1, 47)) % 47 + 1
        actions = (self.convert(order) * self.convert(observations["action_mask"])).argmax(1)
        return actions, {"count": count} if self.in_dict else count


@pytest.mark.parametrize("in_dict", [False, True])
def test_an_agents_state_may_be_tensors(in_dict):
    agents = {"torch": Counting(torch.tensor, in_dict), "numpy": Counting(np.array, in_dict)}
    result = evaluate(agents, deals=40)
    assert not result.errors
    assert result.outcomes("torch").tolist() == result.outcomes("numpy").tolist()
