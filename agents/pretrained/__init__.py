"""The weights that ship with the package. docs/results.md gives the command that made each."""

from pathlib import Path

from pyramid_env import Rules
from pyramid_env._support.errors import InputError

# Each shipped agent, with the options that train one like it.
SHIPPED = {
    "ppo-mlp": {"algo": "ppo", "policy": "mlp"},
    "ppo-cards": {"algo": "ppo", "policy": "cards"},
    "dqn": {"algo": "dqn"},
    "ppo": {"algo": "ppo"},
    "value": {"algo": "value"},
    "value-cards": {"algo": "value", "policy": "cards"},
    "taught": {"algo": "taught"},
}
# Groups of seeds, each laid out as `pyramid train --suite --seeds` does.
BASELINES = ("ppo-baseline", "value-baseline")


def seeds_of(baseline: str, rules: Rules) -> list[Path]:
    """The weights of each seed; none outside the suite's games."""
    return sorted(Path(__file__).with_name(baseline).glob(f"{rules.name}/seed*.safetensors"))


def weights_for(learner: str, rules: Rules) -> Path | None:
    path = Path(__file__).with_name(f"{learner}-{rules.name}.safetensors")
    return path if path.is_file() else None


def required_weights(learner: str, rules: Rules) -> Path:
    """Where none ship, the error says how to train them."""
    if path := weights_for(learner, rules):
        return path
    flags = " ".join(f"--{name} {value}" for name, value in SHIPPED[learner].items())
    how = f"pyramid train {flags} --rules {rules.name}"
    raise InputError(f"no {learner} weights ship for {rules.name}; train them with: {how}")
