"""Remake the tables and pictures of docs/results.md, and the README's ladder, from the weights."""

import re
import sys
from dataclasses import fields
from itertools import starmap
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pyramid_agents import (
    Result,
    chart_png,
    evaluate,
    load_agent,
    markdown,
    plot_curves,
    pretrained,
)
from pyramid_agents._support.storage import write_atomically
from pyramid_agents._support.workers import Workers
from pyramid_agents.evaluation.reports import decimals
from pyramid_agents.evaluation.statistics import wilson_interval
from pyramid_agents.learning.checkpoints import Checkpoint, load_checkpoint
from pyramid_agents.learning.config import Config
from pyramid_agents.learning.curve import curves_png
from pyramid_agents.learning.starting import new_config
from pyramid_agents.play.rollout import play_deals, win_rate
from pyramid_env import PRESETS, split_deals

DEALS = {"standard": 10_000, "one-pass": 50_000, "open-stock": 10_000, "clear-all": 10_000}
SEEDS = Path(__file__).with_name("ppo-cards-1m")
GIVEN = {
    "random": "nothing",
    "greedy": "a rule of thumb",
    "guide": "hand-made rules",
    "ppo-mlp": "**rewards**",
    "ppo-cards": "**rewards**",
    "dqn": "rewards, hand-made facts",
    "ppo": "rewards, hand-made facts",
    "value": "rewards, hand-made facts",
    "taught": "the solver's labels",
    "planner": "search, a trained adviser",
    "oracle": "search, the order of the stock",
}
_PLANNER_TASKS = 16
_GENERATED = re.compile(r"(?<=<!-- make results -->\n).*?(?=<!-- end -->)", re.DOTALL)


def ladder(results: dict[str, Result], planner_wins: dict[str, int]) -> str:
    def cell(agent: str, preset: str) -> str:
        result = results[preset]
        wins = {name: result[name].wins for name in result} | {"planner": planner_wins[preset]}
        return f"{wins[agent] / DEALS[preset]:.{decimals(result)}%}" if agent in wins else ""

    rows = [
        [f"`{agent}`", given, *(cell(agent, preset) for preset in PRESETS)]
        for agent, given in GIVEN.items()
    ]
    return _table(["Agent", "Given", *(f"`{preset}`" for preset in PRESETS)], rows, text_columns=2)


def seeds_section(docs: Path) -> str:
    files = sorted(SEEDS.glob("*.safetensors"))
    runs = {"ppo-cards": {file.stem: file for file in files}}
    plot_curves(runs, docs / "seeds.png", log_steps=True)
    result = evaluate({"guide": "guide", **runs}, baseline="guide", jobs=-1)
    command = command_of(load_checkpoint(files[0]).config)
    return (
        f"## The figure to beat\n\n`{command}`, with each seed from 0 to {len(files) - 1}.\n\n"
        f"{markdown(result)}\n![The seeds' learning curves](seeds.png)\n"
    )


def play_planner(result: Result) -> int:
    """Its wins. Playing the deals that nobody can win would only take time."""
    winnable = np.asarray(result.deals)[result.won("oracle")]
    tasks = ((result.rules.name, part) for part in np.array_split(winnable, _PLANNER_TASKS))
    with Workers(jobs=-1).map(_planner_wins, tasks) as parts:
        return sum(parts)


def _planner_wins(preset: str, deals: NDArray[np.int64]) -> int:
    rules = PRESETS[preset]
    return int(rules.is_won(play_deals(load_agent("planner", rules), rules, deals)).sum())


def planner_section(results: dict[str, Result], planner_wins: dict[str, int]) -> str:
    rows = [
        [
            preset,
            f"{DEALS[preset]:,}",
            f"{100 * wins / DEALS[preset]:.2f}",
            ", ".join(f"{100 * end:.2f}" for end in wilson_interval(wins, DEALS[preset])),
            f"{100 * wins / results[preset]['oracle'].wins:.1f}",
        ]
        for preset, wins in planner_wins.items()
    ]
    table = _table(["Preset", "Deals", "Win %", "95% CI", "% of ceiling"], rows)
    return f"## The planner\n\nAt its default effort.\n\n{table}"


def weights_section(docs: Path) -> str:
    shipped = [
        (name, load_checkpoint(path))
        for rules in PRESETS.values()
        for name in pretrained.LEARNERS
        if (path := pretrained.weights_for(name, rules))
    ]
    curves = [(each.config, each.progress.validations, _greedy_rate(each)) for _, each in shipped]
    write_atomically(docs / "curves.png", curves_png(curves))
    rows = [
        [
            f"`{name}`",
            f"`{command_of(each.config)}`",
            f"{each.progress.steps:,}",
            f"{each.progress.seconds / 60:.0f}",
        ]
        for name, each in shipped
    ]
    table = _table(["Agent", "Command", "Taken at step", "Minutes to there"], rows, text_columns=2)
    return f"## The shipped weights\n\n{table}\n![Learning curves](curves.png)\n"


def _greedy_rate(checkpoint: Checkpoint) -> float:
    config = checkpoint.config
    deals = split_deals("validation", config.validation_deals)
    return win_rate(load_agent("greedy"), config.rules, deals)


def command_of(config: Config) -> str:
    """The command that trains with these settings. It names the steps, and no other default."""
    values = {option.name: getattr(config, option.name) for option in fields(config)}
    plain = new_config(config.algo, {"rules": config.rules})
    deciding: dict[str, object] = {
        name: values[name]
        for name in ("policy", "start_from")
        if name in values and values[name] != getattr(plain, name)
    }
    usual = new_config(config.algo, {"rules": config.rules, **deciding})
    changed = {name: value for name, value in values.items() if value != getattr(usual, name)}
    options = {"algo": config.algo, "rules": config.rules.name, **deciding, "steps": config.steps}
    return " ".join(["pyramid train", *starmap(_flag, (options | changed).items())])


def _flag(name: str, value: object) -> str:
    name = name.replace("_", "-")
    return f"--{'no-' * (not value)}{name}" if isinstance(value, bool) else f"--{name} {value}"


def _table(header: list[str], rows: list[list[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *rows))


def _fill(page: Path, text: str) -> None:
    before, after = _GENERATED.split(page.read_text(encoding="utf-8"))
    write_atomically(page, before + text + after)


def remake(docs: Path) -> None:
    results = {preset: evaluate(None, preset, count, jobs=-1) for preset, count in DEALS.items()}
    for result in results.values():
        assert not result.errors, result.errors  # The ladder would only leave a blank.
    write_atomically(docs / "standard.png", chart_png(results["standard"]))
    planner_wins = {preset: play_planner(result) for preset, result in results.items()}
    sections = [
        headline := ladder(results, planner_wins),
        seeds_section(docs),
        *(f"## {preset}\n\n{markdown(result)}" for preset, result in results.items()),
        planner_section(results, planner_wins),
        weights_section(docs),
    ]
    _fill(docs / "results.md", "\n".join(sections))
    _fill(docs.parent / "README.md", headline)
    print(*sections, sep="\n")


if __name__ == "__main__":
    remake(Path(sys.argv[1]))
