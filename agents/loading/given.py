"""What an agent is, and was given beside its observations. That belongs next to its figures."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pyramid_env import Rules

from ..learning.config import Config
from ..learning.runs.folder import Run
from .registry import GROUPS, OURS, checkpoint_at, shipped_weights
from .specs import PlannerSpec, RunSpec, Spec


class Untrained(NamedTuple):
    given: str
    about: str  # For someone who has not read the manual.


UNTRAINED = {
    "random": Untrained("nothing", "Picks any legal move by chance."),
    "greedy": Untrained(
        "a rule of thumb",
        "A rule of thumb: removes whatever uncovers most cards, and draws only when it must.",
    ),
    "guide": Untrained(
        "hand-made rules",
        "Follows players' advice, such as keeping a partner that a buried card needs.",
    ),
    "planner": Untrained(
        "search, a trained adviser",
        "Guesses the hidden cards many times, and plays the move that wins most guesses. "
        "A trained network may advise it.",
    ),
    "optimal": Untrained(
        "exact search",
        "Works out the exact odds: the best possible play without seeing the hidden cards.",
    ),
}


def given_to(spec: Spec | None, stated: str, rules: Rules) -> str:
    """Those words. A user's agent has `stated` its own."""
    if isinstance(spec, PlannerSpec):
        return UNTRAINED["planner"].given
    if isinstance(spec, str) and spec in UNTRAINED:
        return UNTRAINED[spec].given
    path = _weights(spec, rules)
    return _words(checkpoint_at(path).config, rules) if path else stated


def given_to_any(runs: Iterable[str | None]) -> str:
    """What any of a group's runs was given."""
    return ", ".join(dict.fromkeys(part for words in runs if words for part in words.split(", ")))


def training_steps(spec: Spec | None, rules: Rules) -> int | None:
    """All of a run's steps, since its best weights were picked among them."""
    if not (path := _weights(spec, rules)):
        return None
    latest = Run(path if path.is_dir() else path.parent).latest
    return (
        checkpoint_at(latest).progress.steps
        if latest.exists()
        else checkpoint_at(path).config.steps
    )


def what_it_is(spec: str | None, given: str | None) -> str:
    """For someone who has not read the manual. It reads no file, since a result may have moved."""
    name = "planner" if spec and spec.startswith("planner@") else spec
    if name in UNTRAINED:
        return UNTRAINED[name].about
    words = []
    if name in (*OURS, *GROUPS):
        how = "from a solver's answers" if name == "taught" else "by trial and error"
        words.append(f"A neural network that learned the game {how}.")
    if given:
        words.append(f"What it was given: {given}.")
    return " ".join(words)


def _weights(spec: Spec | None, rules: Rules) -> Path | None:
    if isinstance(spec, RunSpec):
        return spec.weights
    return shipped_weights(spec, rules) if isinstance(spec, str) else None


def _words(config: Config, rules: Rules) -> str:
    parts = {
        "labels from search" if config.algo == "taught" else "rewards": True,
        "what each removal leads to": config.algo == "value",
        "hand-made features": config.network["policy"] == "symmetric",
        "its own network": config.own_class,
        "deals that the solver screened": getattr(config, "screened_deals", 0),
        "earlier weights": config.start_from,
        f"training under {config.rules.name}": config.rules != rules,
        "no memory": not config.memory,
    }
    return ", ".join(words for words, is_so in parts.items() if is_so)
