"""Seeded play gives the same bytes in every release."""

import hashlib
import json
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from helpers import DATA

from pyramid_agents import PyramidVecEnv, features_of, load_agent
from pyramid_env import Game, afterstates, pairings, solve

DIGESTS = json.loads((DATA / "streams.json").read_text())
GAMES = 150  # Two whole groups of rows, and part of a third.
OPTIONS = [
    {},
    {"skip_forced": True, "autoreset_mode": "SameStep"},
    {"on_illegal": "terminate", "max_episode_steps": 60, "reward": "win"},
    {"autoreset_mode": "Disabled", "max_episode_steps": 70, "memory": False},
]


def absorb(digest, value):
    if isinstance(value, dict):
        absorb(digest, [*value.items()])
    elif isinstance(value, tuple | list) or getattr(value, "dtype", None) == np.object_:
        for each in value:
            absorb(digest, each)
    elif value is not None:
        array = np.asarray(value)
        digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())


def single_steps(preset, rng):
    env = gym.make("PyramidSolitaire-v0", rules=preset)
    steps = [env.reset(seed=5)]
    for _ in range(500):
        steps.append(env.step((steps[-1][0]["action_mask"] * (1 + rng.rand(46))).argmax()))
        if steps[-1][2]:
            steps.append(env.reset())
    return steps


def sb3_steps(preset, rng):
    envs = PyramidVecEnv(8, rules=preset, max_episode_steps=70, dtype=np.int8)
    envs.seed(range(5, 13))
    steps = [envs.reset()]
    for _ in range(200):
        steps.append(envs.step((envs.action_masks() + rng.rand(8, 46) * 1.02).argmax(axis=1)))
        for info in steps[-1][3]:
            info.get("episode", {}).pop("t", None)  # The time.
    return steps


def digests(preset):
    found, rng = defaultdict(hashlib.sha256), np.random.RandomState(0)
    guide, greedy = load_agent("guide", preset), load_agent("greedy", preset)
    for options in OPTIONS:
        envs = gym.make_vec("PyramidSolitaire-v0", GAMES, rules=preset, **options)
        seen, info = envs.reset(seed=range(5, 5 + GAMES))
        absorb(found["steps"], (seen, info))
        for step in range(130):
            actions = (seen["action_mask"] * (1 + rng.rand(GAMES, 46))).argmax(axis=1)
            if not options:
                actions[::2] = guide.act(seen)[::2]
            actions = np.where(rng.rand(GAMES) < 0.01, rng.randint(46, size=GAMES), actions)
            seen, *outcomes = envs.step(actions)
            absorb(found["steps"], (seen, outcomes))
            if "stock" in seen and step % 5 == 0:
                after = afterstates(seen, preset)
                assert np.array_equal(after.observations.pop("turns_card")[:, 0], after.turns_card)
                absorb(found["afterstates"], after)
                absorb(found["pairings"], pairings(after.observations, preset))
                absorb(found["features"], features_of(seen, preset, with_slots=True))
                absorb(found["features"], features_of(after.observations, preset, after.turns_card))
                absorb(found["heuristics"], (guide.act(seen), greedy.act(seen)))
    absorb(found["single"], single_steps(preset, rng))
    absorb(found["sb3"], sb3_steps(preset, rng))
    for deal in range(10):
        absorb(found["solver"], solve(Game(preset, deal=deal), shortest=True).actions)
    return {name: digest.hexdigest()[:16] for name, digest in found.items()}


@pytest.mark.parametrize("preset", DIGESTS)
def test_every_output_is_as_it_was(preset):
    assert digests(preset) == DIGESTS[preset]
