"""The weights that ship with the package. docs/results.md gives the command that made each."""

from pathlib import Path

from pyramid_env import PRESETS, Rules

LEARNERS = ("dqn", "ppo", "value")


def weights_for(learner: str, rules: Rules) -> Path | None:
    path = Path(__file__).with_name(f"{learner}-{rules.name}.safetensors")
    return path if rules in PRESETS.values() and path.is_file() else None
