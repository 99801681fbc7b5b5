"""Remake the tables and pictures of docs/results.md from the shipped weights."""

import re
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pyramid_agents import chart_png, evaluate, load_agent, markdown, pretrained
from pyramid_agents._support.storage import write_atomically
from pyramid_agents._support.workers import Workers
from pyramid_agents.evaluation.statistics import wilson_interval
from pyramid_agents.learning.checkpoints import Checkpoint, load_checkpoint
from pyramid_agents.learning.curve import curves_png
from pyramid_agents.play.rollout import play_deals
from pyramid_env import PRESETS, GameBatch
from pyramid_env.solver.verdicts import WINNABLE

DEALS = {"standard": 10_000, "one-pass": 50_000, "open-stock": 10_000, "clear-all": 10_000}
_PLANNER_TASKS = 8
_GENERATED = re.compile(r"(?<=<!-- make results -->\n).*(?=<!-- end -->)", re.DOTALL)


def command_of(checkpoint: Checkpoint) -> str:
    config = checkpoint.config
    usual, words = (
        type(config)(),
        ["pyramid train --algo", config.algo, "--rules", config.rules.name],
    )
    for option in fields(config):
        value = getattr(config, option.name)
        if option.name == "steps" or (
            option.name != "rules" and value != getattr(usual, option.name)
        ):
            words += [f"--{option.name.replace('_', '-')}", str(value)]
    return " ".join(words)


def preset_section(preset: str, docs: Path) -> str:
    result = evaluate(None, preset, DEALS[preset], jobs=-1)
    if preset == "standard":
        write_atomically(docs / "standard.png", chart_png(result))
    return f"## {preset}\n\n{markdown(result)}"


def planner_section() -> str:
    rows = ["| Preset | Deals | Win % | 95% CI | % of ceiling |", "|---|--:|--:|--:|--:|"]
    for preset, count in DEALS.items():
        winnable = np.flatnonzero(GameBatch(preset, range(count)).verdicts() == WINNABLE)
        tasks = ((preset, part) for part in np.array_split(winnable, _PLANNER_TASKS))
        with Workers(jobs=-1).map(_planner_wins, tasks) as parts:
            wins = sum(parts)
        interval = ", ".join(f"{100 * end:.2f}" for end in wilson_interval(wins, count))
        shares = f"{100 * wins / count:.2f} | {interval} | {100 * wins / len(winnable):.1f}"
        rows.append(f"| {preset} | {count:,} | {shares} |")
    method = "At its default effort. To save time it plays only the deals that can be won."
    return "\n".join(["## The planner", "", method, "", *rows, ""])


def _planner_wins(preset: str, deals: NDArray[np.int64]) -> int:
    rules = PRESETS[preset]
    return int(
        np.sum(play_deals(load_agent("planner", rules), rules, deals) == rules.cards_to_clear)
    )


def weights_section(docs: Path) -> str:
    paths = (
        pretrained.weights_for(name, rules)
        for rules in PRESETS.values()
        for name in pretrained.LEARNERS
    )
    shipped = [load_checkpoint(path) for path in paths if path]
    curves = []
    for checkpoint in shipped:
        config = checkpoint.config
        greedy = evaluate("greedy", config.rules, config.validation_deals, split="validation")[
            "greedy"
        ]
        curves.append((config, checkpoint.progress.validations, greedy.win_rate))
    write_atomically(docs / "curves.png", curves_png(curves))
    rows = [
        f"| `{command_of(each)}` | {each.progress.steps:,} | {each.progress.seconds / 60:.0f} |"
        for each in shipped
    ]
    header = ["| Command | Best at step | Minutes to there |", "|---|--:|--:|"]
    return "\n".join(
        ["## The shipped weights", "", *header, *rows, "", "![Learning curves](curves.png)", ""]
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    sections = "\n".join(
        [
            *(preset_section(preset, folder) for preset in PRESETS),
            planner_section(),
            weights_section(folder),
        ]
    )
    page = folder / "results.md"
    write_atomically(page, _GENERATED.sub(lambda _: sections, page.read_text(encoding="utf-8")))
    print(sections)
