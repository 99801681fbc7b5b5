"""The manual's pictures of a game, and of how our learners learn."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pyramid_agents import load_agent, pretrained
from pyramid_agents._support import figures
from pyramid_agents._support.files import write_atomically
from pyramid_agents.evaluation.suite.protocol import GAMES
from pyramid_agents.learning.config import Config
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_agents.learning.runs.curve import draw_curve, frame_curves
from pyramid_agents.play.rollout import win_rate
from pyramid_env import PRESETS, Game, render_image, split_deals

_MINI_SEEDS = Path(__file__).with_name("seeds") / "mini"
_STYLES = [*zip(figures.COLOURS, "os^D", strict=False)]
_DPI = 120


def draw_game(path: Path) -> None:
    game = Game(deal=0)
    for action in (9, 3, 45):
        game.play(action)
    render_image(game.view()).save(path)


def draw_baselines(path: Path) -> None:
    """A panel for each of the suite's games, and a line for each seed once it has trained."""
    figure, legend = Figure(figsize=(figures.WIDTH_INCHES, 5.5), layout="constrained"), {}
    for axes, game in zip(figure.subplots(2, 2).flat, GAMES, strict=True):
        for name, style in zip(pretrained.BASELINES, _STYLES, strict=False):
            for run in map(load_checkpoint, pretrained.seeds_of(name, PRESETS[game])):
                points = [(point.steps, point.win_rate) for point in run.progress.validations[1:]]
                steps, rates = np.array(points).T
                legend[name] = draw_curve(axes, steps, rates, name, *style)
        greedy = greedy_rate(run.config)
        legend["greedy"] = axes.axhline(greedy, **figures.GREEDY_LINE)
        frame_curves(axes, game, run.progress.steps)
        margin = (axes.dataLim.ymax - greedy) / 10
        axes.set_ylim(greedy - margin, axes.dataLim.ymax + margin)
    figures.add_legend(figure, [(line, name) for name, line in legend.items()])
    write_atomically(path, figures.figure_bytes(figure, "png", _DPI))


def draw_regret(path: Path, greedy: float) -> None:
    mini = PRESETS["mini"]
    runs = {
        "ppo-cards, 3 seeds": sorted(_MINI_SEEDS.iterdir()),
        "value": [pretrained.required_weights("value", mini)],
        "taught, from one-pass": [pretrained.required_weights("taught", mini)],
        "value-baseline": pretrained.seeds_of("value-baseline", mini),
    }
    figure = Figure(figsize=(figures.WIDTH_INCHES, 4), layout="constrained")
    axes, legend = figure.subplots(), {}
    for (name, files), style in zip(runs.items(), _STYLES, strict=True):
        for file in files:
            curve = load_checkpoint(file).progress.validations
            steps, regrets = np.array([(point.steps, point.regret) for point in curve]).T
            legend[name] = draw_curve(axes, steps, regrets, name, *style)
    legend["greedy"] = axes.axhline(greedy, **figures.GREEDY_LINE)
    frame_curves(axes, "mini rules", int(axes.dataLim.xmax))
    axes.set(ylim=(0.001, 1), yscale="log", ylabel="regret on validation deals")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 1))
    figures.add_legend(figure, [(line, name) for name, line in legend.items()], beside=True)
    write_atomically(path, figures.figure_bytes(figure, "png", _DPI))


def greedy_rate(config: Config) -> float:
    """On the deals that a run was validated on."""
    deals = split_deals("validation", config.validation_deals)
    return win_rate(load_agent("greedy"), config.rules, deals)
