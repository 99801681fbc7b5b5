"""A script that uses the environment where none of the agents' packages is installed."""

from importlib.util import find_spec

import gymnasium as gym

import pyramid_env

assert not any(map(find_spec, ["torch", "stable_baselines3", "scipy", "matplotlib", "PIL"]))

env = gym.make("PyramidSolitaire-v0", render_mode="ansi")
env.reset(options={"deal": 0})
assert env.step(pyramid_env.DRAW)[0]["stock_count"] == 23
assert "Stock 23" in env.render()
assert pyramid_env.solve(pyramid_env.Game(deal=0)).status == "winnable"

envs = gym.make_vec("PyramidSolitaire-v0", 2)
envs.reset(seed=0)
assert (envs.step([pyramid_env.DRAW] * 2)[0]["stock_count"] == 23).all()
