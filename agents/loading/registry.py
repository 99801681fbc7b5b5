"""From an agent's spec to the agent."""

import contextlib
import json
import warnings
import zipfile
from collections.abc import Callable, Mapping
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyramid_env import Rules
from pyramid_env._support.checks import check_integer
from pyramid_env._support.errors import InputError
from pyramid_env.rules import as_rules

from .. import pretrained
from .._support.files import UnavailableError
from ..heuristics import GreedyAgent, GuideAgent, RandomAgent
from ..protocol import as_agent, has_act
from ..search.optimal import OptimalAgent
from ..search.planner import DEFAULT_EFFORT, Planner
from ..user_code import UserSpec, build_agent, share_imports
from .specs import PlannerSpec, RunSpec, SB3Spec, Spec, read_spec

if TYPE_CHECKING:
    from ..learning.runs.checkpoints import Checkpoint

ORACLE, OPTIMAL = "oracle", "optimal"
HEURISTICS: dict[str, Callable[[Rules, int], Any]] = {
    "random": lambda rules, seed: RandomAgent(seed),
    "greedy": lambda rules, seed: GreedyAgent(),
    "guide": lambda rules, seed: GuideAgent(rules),
}
BUILT_IN = (*HEURISTICS, *pretrained.SHIPPED, "planner", OPTIMAL)
# The groups that ship. Each run has a built-in name of its own, as in ppo-baseline/seed0.
GROUPS = {
    group: [f"{group}/{path.stem}" for path in pretrained.seeds_of(group, Rules())]
    for group in pretrained.BASELINES
}
OURS = (*BUILT_IN, ORACLE, *(run for runs in GROUPS.values() for run in runs))


def load_agent(spec: str | Path, rules: Rules | str | None = None, seed: int = 0) -> Any:
    """Build an agent for some rules.

    Args:
        spec: A built-in name; `planner@EFFORT`; a run folder or checkpoint, with
            `@net.py:Net` after it if it trained your own network; `file.py:Name` or
            `module:Name`, where `Name` is a function of an observation, an object with `act`, or
            a class that is called with the rules, and with the `Path` of any `@path` after it;
            or `sb3:model.zip` or `sb3+skip:model.zip`, with `@vecnormalize.pkl` after it for a
            model that trained under `VecNormalize`.
        rules: A `Rules` or a preset's name. By default those that a run or a model trained under,
            or else `standard`.
        seed: For `random`, `planner` and a function's `rng`.
    """
    read, seed = spec_of(spec), check_integer("seed", seed, 0)
    return agent_from(read, settled_rules(rules, {str(spec): trained_rules(read)}), seed)


def settled_rules(given: Rules | str | None, brought: Mapping[str, Rules | None]) -> Rules:
    """The rules that were given; or else those that all who bring any agree on, or `standard`."""
    if given is not None:
        return as_rules(given)
    by_rules = {rules: name for name, rules in brought.items() if rules}
    if len(by_rules) > 1:
        clash = " and ".join(f"{name} is for {rules.name}" for rules, name in by_rules.items())
        raise InputError(f"{clash}; to play them together, name the rules")
    return next(iter(by_rules), Rules())


def trained_rules(spec: Spec) -> Rules | None:
    """The rules that a run or an SB3 model trained under, if it says. No code of its own runs."""
    # Loading the agent will give the cause of any of these.
    with contextlib.suppress(ValueError, OSError, KeyError, zipfile.BadZipFile):
        if isinstance(spec, RunSpec):
            return checkpoint_at(spec.weights).config.rules
        if isinstance(spec, SB3Spec):
            with zipfile.ZipFile(spec.weights) as model:
                return as_rules(json.loads(model.read("data"))["action_space"]["pyramid_rules"])
    return None


def spec_of(text: str | Path) -> Spec:
    if isinstance(text, str) and text in GROUPS:
        raise InputError(f"{text} is a group; name one of its runs, such as {GROUPS[text][0]}")
    return read_spec(text, OURS)


def shipped_weights(name: str, rules: Rules) -> Path | None:
    group, _, seed = name.partition("/")
    if not seed:
        return pretrained.weights_for(name, rules)
    return next((path for path in pretrained.seeds_of(group, rules) if path.stem == seed), None)


def agent_from(spec: Spec, rules: Rules, seed: int) -> Any:
    if isinstance(spec, RunSpec | SB3Spec) and (own := trained_rules(spec)) and own != rules:
        message = f"{spec.weights} was trained under {own.name}, and is playing under {rules.name}"
        warnings.warn(message, stacklevel=1)
    if isinstance(spec, UserSpec):
        return _users_agent(spec, rules, seed)
    if isinstance(spec, PlannerSpec):
        weights = pretrained.weights_for("taught", rules)
        adviser = checkpoint_at(weights).agent(rules) if weights else None
        return Planner(rules, DEFAULT_EFFORT if spec.effort is None else spec.effort, seed, adviser)
    if isinstance(spec, SB3Spec):
        if not spec.weights.is_file():
            raise UnavailableError(f"there is no model file {spec.text}")
        from ..sb3.agent import load_sb3_agent  # Torch loads only for agents that use it.

        return load_sb3_agent(spec.weights, rules, spec.skip_forced, spec.statistics)
    if isinstance(spec, RunSpec):
        if spec.text is not None and not (spec.text and spec.weights.exists()):
            if len(Path(spec.text).parts) > 1:
                raise UnavailableError(f"there is no run folder or checkpoint {spec.text!r}")
            raise UnavailableError(
                f"there is no agent {spec.text!r}. Give one of {', '.join([*BUILT_IN, *GROUPS])}; "
                "a run folder or checkpoint; file.py:Name; file.py:Name@path; module:Name; "
                "or sb3:model.zip"
            )
        return _run_agent(spec, rules)
    if spec == ORACLE:
        raise InputError(
            "the oracle sees the stock, so it is no agent; evaluate takes it as a ceiling"
        )
    if spec == OPTIMAL:
        return OptimalAgent(rules)
    if spec in HEURISTICS:
        return HEURISTICS[spec](rules, seed)
    return checkpoint_at(_required_weights(spec, rules)).agent(rules)


def _required_weights(name: str, rules: Rules) -> Path:
    if "/" in name and not shipped_weights(name, rules):
        raise UnavailableError(f"{name} ships only for the suite's games, and not for {rules.name}")
    try:
        return shipped_weights(name, rules) or pretrained.required_weights(name, rules)
    except InputError as error:
        raise UnavailableError(str(error)) from None


def _users_agent(spec: UserSpec, rules: Rules, seed: int) -> Any:
    def make(named: Any, *arguments: Any) -> Any:
        """A class builds the agent, and so does a function that takes the rules first."""
        is_function = callable(named) and not has_act(named)
        builds = isinstance(named, type) or spec.path or (is_function and _takes_rules_first(named))
        return named(*arguments) if builds else named

    built = build_agent(spec, rules, make)
    share_imports(built, agent := as_agent(built, rules, str(spec), seed))
    return agent


def _takes_rules_first(function: Any) -> bool:
    names = list(signature(function).parameters)
    if names[:1] == ["rules"] and any(name.startswith("obs") for name in names):
        raise InputError("an agent's function takes the observation first, and then the rules")
    return names[:1] == ["rules"]


def _run_agent(spec: RunSpec, rules: Rules) -> Any:
    checkpoint, run = checkpoint_at(spec.weights), spec.text or spec.weights
    if (trained := checkpoint.config.own_class) and not spec.network:
        raise InputError(
            f"{run} needs its network's code, and a run never runs code by itself; "
            f"if you trust it, write {run}@{trained}, or wherever that class is now"
        )
    if spec.network and not trained:
        raise InputError(f"{run} has one of our networks; leave out @{spec.network}")
    return checkpoint.agent(rules, spec.network)


def checkpoint_at(path: Path) -> "Checkpoint":
    from ..learning.runs.checkpoints import load_checkpoint
    from ..learning.runs.folder import weights_at

    return load_checkpoint(weights_at(path))
