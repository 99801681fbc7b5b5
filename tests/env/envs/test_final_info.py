"""What the manual says of same-step autoreset."""

import numpy as np

from pyramid_env import PyramidVectorEnv


def test_wins_are_in_final_info():
    envs = PyramidVectorEnv(16, rules="mini", reward="win", autoreset_mode="same-step")
    (seen, _), wins = envs.reset(seed=0), 0
    for _ in range(40):
        seen, rewards, terminated, truncated, info = envs.step(seen["action_mask"].argmax(axis=1))
        ended = terminated | truncated
        assert ("final_info" in info) == ("final_obs" in info) == ended.any()
        if ended.any():
            assert np.array_equal(info["final_info"]["is_success"][ended], rewards[ended] > 0)
            wins += rewards.sum()
    assert wins > 10
