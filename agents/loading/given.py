"""What an agent was given beside its observations, which belongs next to any of its figures."""

from pyramid_env import Rules

from ..learning.config import Config
from ..learning.runs.folder import Run
from .registry import checkpoint_at, shipped_weights
from .specs import PlannerSpec, RunSpec, Spec

UNTRAINED = {
    "random": "nothing",
    "greedy": "a rule of thumb",
    "guide": "hand-made rules",
    "planner": "search, a trained adviser",
    "optimal": "exact search",
}


def given_to(spec: Spec | None, stated: str, rules: Rules) -> tuple[str, int | None]:
    """Those words, and its training steps if it is a run. A user's agent has `stated` its own."""
    if isinstance(spec, PlannerSpec):
        return UNTRAINED["planner"], None
    if isinstance(spec, str) and spec in UNTRAINED:
        return UNTRAINED[spec], None
    path = shipped_weights(spec, rules) if isinstance(spec, str) else None
    if (path := spec.weights if isinstance(spec, RunSpec) else path) is None:
        return stated, None
    config, latest = checkpoint_at(path).config, Run(path if path.is_dir() else path.parent).latest
    # A run's best weights were picked among all of its steps.
    steps = checkpoint_at(latest).progress.steps if latest.exists() else config.steps
    return _words(config, rules), steps


def _words(config: Config, rules: Rules) -> str:
    parts = {
        "labels from search" if config.algo == "taught" else "rewards": True,
        "hand-made features": config.network["policy"] in (None, "symmetric"),
        "its own network": config.own_class,
        "deals that the solver screened": getattr(config, "screened_deals", 0),
        "earlier weights": config.start_from,
        f"training under {config.rules.name}": config.rules != rules,
        "no memory": not config.memory,
    }
    return ", ".join(words for words, is_so in parts.items() if is_so)
