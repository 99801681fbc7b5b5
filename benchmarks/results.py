"""Remake the tables and pictures of docs/results.md, and the README's ladder, from the weights."""

import sys
from dataclasses import fields
from itertools import starmap
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from pyramid_agents import (
    Result,
    evaluate,
    load_agent,
    markdown,
    plot_curves,
    pretrained,
    save_chart,
)
from pyramid_agents._support import figures
from pyramid_agents._support.files import write_atomically
from pyramid_agents._support.workers import Workers
from pyramid_agents.evaluation.evaluate import default_agents
from pyramid_agents.evaluation.reports.tables import decimals
from pyramid_agents.evaluation.statistics import win_rate_interval
from pyramid_agents.learning.config import Config
from pyramid_agents.learning.runs.checkpoints import Checkpoint, load_checkpoint
from pyramid_agents.learning.runs.curve import curves_png, draw_curve, frame_curves
from pyramid_agents.learning.runs.starting import new_config
from pyramid_agents.play.rollout import play_deals, win_rate
from pyramid_env import PRESETS, split_deals

from .pages import fill, table

DEALS = dict.fromkeys(PRESETS, 10_000) | {"one-pass": 50_000, "small": 1000}
SMALL_GAMES = ("mini", "small")
SEEDS = Path(__file__).with_name("ppo-cards-1m")
MINI_SEEDS = Path(__file__).with_name("seeds") / "mini"
GIVEN = {
    "random": "nothing",
    "greedy": "a rule of thumb",
    "guide": "hand-made rules",
    "ppo-mlp": "**rewards**",
    "ppo-cards": "**rewards**",
    "dqn": "rewards, hand-made facts",
    "ppo": "rewards, hand-made facts",
    "value": "rewards, hand-made facts",
    "taught": "labels from search",
    "planner": "search, a trained adviser",
    "optimal": "exact search",
    "oracle": "search, the order of the stock",
}
_PLANNER_TASKS = 16


def ladder(results: dict[str, Result], planner_wins: dict[str, int]) -> str:
    def cell(agent: str, preset: str) -> str:
        result = results[preset]
        wins = {name: result[name].wins for name in result}
        wins.setdefault("planner", planner_wins.get(preset))
        return f"{wins[agent] / DEALS[preset]:.{decimals(result)}%}" if agent in wins else ""

    rows = [
        [f"`{agent}`", given, *(cell(agent, preset) for preset in PRESETS)]
        for agent, given in GIVEN.items()
    ]
    return table(["Agent", "Given", *(f"`{preset}`" for preset in PRESETS)], rows, text_columns=2)


def regret_table(results: dict[str, Result]) -> str:
    def cells(result: Result, agent: str) -> list[str]:
        score = result.scores.get(agent)
        regret = "" if score is None or score.regret is None else f"{100 * score.regret:.2f}"
        return ["" if score is None else f"{score.win_rate:.1%}", regret]

    rows = [
        [
            f"`{agent}`",
            given,
            *(cell for game in SMALL_GAMES for cell in cells(results[game], agent)),
        ]
        for agent, given in GIVEN.items()
        if agent in results["mini"]
    ]
    columns = [name for game in SMALL_GAMES for name in (f"`{game}` wins", "Regret")]
    return table(["Agent", "Given", *columns], rows, text_columns=2)


def losses_section(result: Result, docs: Path) -> str:
    save_chart(result, docs / "standard.png", why=True)
    losses = markdown(result, why=True).removeprefix(markdown(result))
    return f"## Where agents lose\n\nUnder `standard` rules, on the same deals.\n{losses}"


def draw_regret(path: Path, greedy: float) -> None:
    mini = PRESETS["mini"]
    runs = {
        "ppo-cards, 3 seeds": sorted(MINI_SEEDS.iterdir()),
        "value": [pretrained.required_weights("value", mini)],
        "taught, from one-pass": [pretrained.required_weights("taught", mini)],
    }
    figure = Figure(figsize=(figures.WIDTH_INCHES, 4), layout="constrained")
    axes, legend = figure.subplots(), {}
    for (name, files), colour, marker in zip(runs.items(), figures.COLOURS, "os^", strict=False):
        for file in files:
            points = load_checkpoint(file).progress.validations
            steps, regrets = np.array([(point.steps, point.regret) for point in points]).T
            legend[name] = draw_curve(axes, steps, regrets, name, colour, marker)
    legend["greedy"] = axes.axhline(greedy, **figures.GREEDY_LINE)
    frame_curves(axes, "mini rules", int(axes.dataLim.xmax))
    axes.set(ylim=(0.001, 1), yscale="log", ylabel="regret on validation deals")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 1))
    figures.add_legend(figure, [(line, name) for name, line in legend.items()])
    write_atomically(path, figures.figure_bytes(figure, "png", 120))


def mini_seeds_section() -> str:
    files = sorted(MINI_SEEDS.iterdir())
    runs = {"greedy": "greedy", "ppo-cards": {file.stem: file for file in files}}
    result = evaluate(runs, "mini", regret=True, jobs=-1)
    command = command_of(load_checkpoint(files[0]).config)
    return f"On `mini` it is `{command}`, with the same seeds.\n\n{markdown(result)}"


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
    return int(
        rules.is_won(play_deals(load_agent("planner", rules), rules, deals).cards_cleared).sum()
    )


def planner_section(results: dict[str, Result], planner_wins: dict[str, int]) -> str:
    rows = [
        [
            preset,
            f"{DEALS[preset]:,}",
            f"{100 * wins / DEALS[preset]:.2f}",
            ", ".join(f"{100 * end:.2f}" for end in win_rate_interval(wins, DEALS[preset])),
            f"{100 * wins / results[preset]['oracle'].wins:.1f}",
        ]
        for preset, wins in planner_wins.items()
    ]
    rates = table(["Preset", "Deals", "Win %", "95% CI", "% of ceiling"], rows)
    return f"## The planner\n\nAt its default effort.\n\n{rates}"


def weights_section(docs: Path) -> str:
    shipped = [
        (name, load_checkpoint(path))
        for rules in PRESETS.values()
        for name in pretrained.SHIPPED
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
    runs = table(["Agent", "Command", "Taken at step", "Minutes to there"], rows, text_columns=2)
    return f"## The shipped weights\n\n{runs}\n![Learning curves](curves.png)\n"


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


def play(preset: str) -> Result:
    agents = default_agents(PRESETS[preset])
    if preset in SMALL_GAMES:
        agents[-1:-1] = ["planner", "optimal"]
    return evaluate(agents, preset, DEALS[preset], regret=preset in SMALL_GAMES, jobs=-1)


def remake(docs: Path) -> None:
    results = {preset: play(preset) for preset in PRESETS}
    for result in results.values():
        assert not result.errors, result.errors  # The ladder would only leave a blank.
    draw_regret(docs / "regret.png", results["mini"]["greedy"].regret)
    planner_wins = {
        preset: play_planner(result)
        for preset, result in results.items()
        if "planner" not in result
    }
    sections = [
        headline := ladder(results, planner_wins),
        losses_section(results["standard"], docs),
        "## Regret in the small games\n\n" + (regrets := regret_table(results)),
        "![Regret against training steps](regret.png)\n",
        seeds_section(docs),
        mini_seeds_section(),
        *(f"## {preset}\n\n{markdown(result)}" for preset, result in results.items()),
        planner_section(results, planner_wins),
        weights_section(docs),
    ]
    fill(docs / "results.md", "\n".join(sections))
    fill(docs.parent / "README.md", regrets, headline)
    print(*sections, sep="\n")


if __name__ == "__main__":
    remake(Path(sys.argv[1]))
