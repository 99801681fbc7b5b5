"""The environment ids."""

import gymnasium as gym

from ..rules import PRESETS, Rules

# Legal play never takes this long, so only illegal actions can reach it.
MAX_EPISODE_STEPS = 500


def _env_id(preset: str) -> str:
    """The default rules have the bare name, and `two-words` adds `-TwoWords`."""
    variant = "" if PRESETS[preset] == Rules() else "-" + preset.title().replace("-", "")
    return f"PyramidSolitaire{variant}-v0"


ENV_IDS = {preset: _env_id(preset) for preset in PRESETS}
"""Each preset's Gymnasium id."""


def register_environments() -> None:
    for preset, env_id in ENV_IDS.items():
        gym.register(
            env_id,
            entry_point="pyramid_env.envs.single:PyramidEnv",
            vector_entry_point="pyramid_env.envs.vector:PyramidVectorEnv",
            max_episode_steps=MAX_EPISODE_STEPS,
            kwargs={"rules": preset},
        )
