"""Remake the tables and the picture of docs/experiments.md from the stored seeds."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pyramid_agents import evaluate
from pyramid_agents._support import figures
from pyramid_agents._support.files import write_atomically
from pyramid_agents.evaluation.generalisation import Gap
from pyramid_agents.learning.runs.checkpoints import load_checkpoint

from .pages import fill, points, table

SEEDS = Path(__file__).with_name("seeds")
TRAINING_DEALS = (100, 1000, 10_000)
RECURRENT = f"{Path(__file__).parent.parent / 'examples/recurrent_ppo.py'}:Player"


def generalisation(docs: Path) -> str:
    """Each seed's gap is on the same two sets, so their own luck is left out of the range."""
    groups = {str(count): f"{SEEDS}/deals-{count}/*" for count in TRAINING_DEALS}
    fresh = evaluate(groups | {"oracle": "oracle"}, jobs=-1)
    rows = []
    for name, runs in groups.items():
        seen = evaluate({name: runs, "oracle": "oracle"}, deals=int(name), split="train", jobs=-1)
        members = [Gap.between(seen, fresh, member) for member in fresh[name].members]
        gaps = np.array([100 * (gap.trained - gap.fresh) for gap in members if gap])
        shares = (f"{each[name].share_of_winnable:.1%}" for each in (seen, fresh))
        spread = f"{gaps.min():.1f} to {gaps.max():.1f}"
        rows.append([f"{int(name):,}", *shares, f"{gaps.mean():.1f}", spread])
    _draw_curves(docs / "generalisation.png")
    header = [
        "Training deals",
        "% of ceiling, training",
        "% of ceiling, test",
        "Gap",
        "Range over seeds",
    ]
    return table(header, rows, text_columns=0)


def _draw_curves(path: Path) -> None:
    figure = Figure(figsize=(figures.WIDTH_INCHES, 2.8), layout="constrained")
    for axes, count in zip(figure.subplots(1, 3, sharey=True), TRAINING_DEALS, strict=True):
        for file in sorted((SEEDS / f"deals-{count}").iterdir()):
            curve = load_checkpoint(file).progress.validations
            for name, colour in zip(("win_rate", "train_win_rate"), figures.COLOURS, strict=False):
                rates = [getattr(point, name) for point in curve]
                axes.plot([point.steps / 1000 for point in curve], rates, color=colour, lw=1)
        axes.set(title=f"{count:,} deals", xlabel="thousands of steps")
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    labels = ["validation deals won", "training deals won"]
    figures.add_legend(figure, list(zip(figure.axes[0].lines, labels, strict=False)))
    write_atomically(path, figures.figure_bytes(figure, "png", 120))


def memory() -> str:
    rows = []
    for rules, kind, runs in [
        ("mini", "perfect", f"{SEEDS}/mini/*"),
        ("mini", "none", f"{SEEDS}/mini-no-memory/*"),
        ("mini", "recurrent", f"{RECURRENT}@{SEEDS}/mini-recurrent/*.pt"),
        ("standard", "perfect", f"{SEEDS}/standard/*"),
        ("standard", "none", f"{SEEDS}/standard-no-memory/*"),
    ]:
        has_regret, has_memory = rules == "mini", kind == "perfect"
        score = evaluate({kind: runs}, rules, memory=has_memory, regret=has_regret, jobs=-1)[kind]
        regret = points(score.regret, score.regret_ci95) if has_regret else ""
        rows.append([f"`{rules}`", kind, points(score.win_rate, score.ci95), regret])
    return table(["Rules", "Memory", "Win %", "Regret"], rows, text_columns=2)


if __name__ == "__main__":
    docs = Path(sys.argv[1])
    fill(docs / "experiments.md", "generalisation", generalisation(docs))
    fill(docs / "experiments.md", "memory", memory())
