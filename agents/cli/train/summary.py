"""What `pyramid train` prints once it has trained."""

from pathlib import Path
from typing import Any

from pyramid_env.search.effort import is_quick_to_search

from ..._support.printable import command_line
from ...learning.config import Config
from ...learning.runs.folder import Run
from ...learning.runs.progress import Progress
from ..console import report, show

_FINAL_DEALS = 10_000
_LONGEST_BAR = 50


def describe(name: object, done: Progress) -> str:
    wins = f", wins {done.validations[-1].win_rate:.1%}" if done.validations else ""
    return f"{name}: {done.steps:,} steps{wins}"


def report_how_to_resume(out: object, **options: object) -> None:
    """Options that are None are left out."""
    given = {name: value for name, value in ({"out": out} | options).items() if value is not None}
    words = (word for name, value in given.items() for word in (f"--{name}", value))
    report(f"to go on: pyramid train --resume {command_line(*words)}")


def print_curve(run: Run) -> None:
    from ...learning.runs.checkpoints import load_checkpoint

    points = load_checkpoint(run.latest).progress.validations
    best = max((point.win_rate for point in points), default=0) or 1
    print(f"{'steps':>12}   wins")
    for point in points:
        bar = "#" * round(_LONGEST_BAR * point.win_rate / best)
        print(f"{point.steps:12,} {point.win_rate:6.1%} {bar}".rstrip())
    print()


def print_comparison(folder: Path, config: Config, own: str | None, **workers: Any) -> None:
    """A run or a folder of runs beside greedy."""
    from ...evaluation.forms import terminal_table

    name = f"{config.algo} (this run)" if Run(folder).config_file.exists() else config.algo
    agents = {"greedy": "greedy", name: _spec(folder, own)}
    regret = is_quick_to_search(config.rules)
    show(terminal_table(_on_fresh_deals(agents, config, regret=regret, **workers)))


def print_gap(run: Run, config: Config, own: str | None) -> None:
    """Of the last weights, since stopping at the best would hide some of the gap."""
    from ...evaluation.evaluate import evaluate
    from ...evaluation.generalisation import Gap

    agents = {"last": _spec(run.latest, own), "oracle": "oracle"}
    deals = min(config.train_deals, _FINAL_DEALS)
    trained = evaluate(agents, config.rules, deals, split="train", memory=config.memory)
    gap = Gap.between(trained, _on_fresh_deals(agents, config), "last")
    print(gap or "With no winnable deal, there is no gap to give.")


def _on_fresh_deals(agents: dict[str, Any], config: Config, **options: Any) -> Any:
    """Validation deals other than the first ones, which picked the best weights."""
    from ...evaluation.evaluate import evaluate

    deals = range(config.validation_deals, config.validation_deals + _FINAL_DEALS)
    return evaluate(
        agents, config.rules, deals, split="validation", memory=config.memory, **options
    )


def _spec(path: Path, own: str | None) -> Path | str:
    return f"{path.absolute()}@{own}" if own else path
