"""The environment ids."""

import gymnasium as gym

# Legal play never takes this long, so only illegal actions can reach it.
MAX_EPISODE_STEPS = 500

ENV_IDS = {
    "standard": "PyramidSolitaire-v0",
    "one-pass": "PyramidSolitaire-OnePass-v0",
    "open-stock": "PyramidSolitaire-OpenStock-v0",
    "clear-all": "PyramidSolitaire-ClearAll-v0",
}


def register_environments() -> None:
    for preset, env_id in ENV_IDS.items():
        gym.register(
            env_id,
            entry_point="pyramid_env.envs.single:PyramidEnv",
            vector_entry_point="pyramid_env.envs.vector:PyramidVectorEnv",
            max_episode_steps=MAX_EPISODE_STEPS,
            kwargs={"rules": preset},
        )
