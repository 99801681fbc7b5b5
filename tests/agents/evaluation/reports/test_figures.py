import itertools
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import DATA
from matplotlib.backends.backend_agg import FigureCanvasAgg

from pyramid_agents import evaluate, plot_curves, pretrained, save_chart
from pyramid_agents.evaluation.reports.charts import chart_figure
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_agents.learning.runs.curve import curves_figure
from pyramid_env import PRESETS

OLD_RUN = DATA / "format-1/value"
STARTS = {"png": b"\x89PNG", "PDF": b"%PDF", "svg": b"<?xml"}
ODD_NAME = "_a $\\b$ <i>"


@pytest.fixture
def seeds(cli):
    header = "steps,win_rate,rules\n"
    Path("0.csv").write_text(header + "0,0,standard\n1000,0.4,\n4000,0.4,\n")
    Path("1.csv").write_text(header + "0,0.1,standard\n2000,0.3,\n8000,0.6,\n")


def line_of(figure, name):
    (line,) = [line for line in figure.axes[0].lines if line.get_label() == name]
    return line.get_xydata().T.tolist()


def validations_of(path):
    points = load_checkpoint(path).progress.validations
    return [[point.steps for point in points], [point.win_rate for point in points]]


def assert_no_label_covers_anything(figure):
    """Every label is on the page, off every plotting area, and off the other labels."""
    FigureCanvasAgg(figure).draw()
    labels = [*figure.texts, *figure.legends]
    for axes in figure.axes:
        assert axes.get_legend() is None
        low, high = axes.get_xlim()
        labels += [tick for tick in axes.get_xticklabels() if low <= tick.get_position()[0] <= high]
        labels += [*axes.texts, axes.title, axes.xaxis.label, axes.yaxis]
        labels += [child.yaxis for child in axes.child_axes]
    boxes = [box for label in labels if (box := label.get_tightbbox()) and box.width > 0]
    assert len(boxes) >= 4
    for box in boxes:
        assert figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1)
    for first, second in itertools.combinations([*boxes, *(a.bbox for a in figure.axes)], 2):
        assert not first.fully_overlaps(second)


def test_a_group_is_averaged_over_the_steps_that_its_runs_share(seeds):
    figure = plot_curves({"mine": "*.csv"}, deals=50)
    steps, mean = line_of(figure, "mine")
    assert (steps, mean) == ([0, 1000, 2000, 4000], pytest.approx([0.05, 0.3, 0.35, 0.4]))
    (band,) = figure.axes[0].collections
    corners = {(step, round(rate, 9)) for step, rate in band.get_paths()[0].vertices}
    assert {(0, 0), (0, 0.1), (1000, 0.2), (1000, 0.4), (2000, 0.3), (2000, 0.4)} < corners
    assert figure.axes[0].lines[1].get_xdata().tolist() == [4000, 8000]  # The longer run goes on.
    assert line_of(plot_curves(["a=0.csv", "a=1.csv"], deals=1), "a") == [steps, mean]


def test_runs_checkpoints_and_shipped_agents_give_their_validations(cli):
    shutil.copytree(OLD_RUN, "new")
    Path("new/curve.csv").write_text("steps,seconds,win_rate\n0,0.0,0.1\n9,1.0,0.2\n")
    best = OLD_RUN / "best.safetensors"
    figure = plot_curves({"old": OLD_RUN, "new": "new", "best": best, "dqn": "dqn"}, deals=1)
    assert line_of(figure, "old") == validations_of(OLD_RUN / "latest.safetensors")
    assert line_of(figure, "new") == [[0, 9], [0.1, 0.2]]
    assert line_of(figure, "best") == validations_of(best)
    assert line_of(figure, "dqn") == validations_of(
        pretrained.weights_for("dqn", PRESETS["standard"])
    )


@pytest.fixture
def open_stock_run(seeds):
    shutil.copytree(OLD_RUN, "open")
    described = json.loads(Path("open/config.json").read_text())
    described["config"] |= {"rules": {"open_stock": True}, "validation_deals": 70}
    Path("open/config.json").write_text(json.dumps(described))
    shutil.copy("0.csv", "open/curve.csv")


def test_shipped_agents_greedy_and_the_ceiling_follow_the_runs_rules_and_deals(open_stock_run):
    result = evaluate("greedy,ceiling=oracle", "open-stock", 70, split="validation")
    figure = plot_curves(["open"])
    for name in result:
        assert line_of(figure, name)[1] == [result[name].win_rate] * 2
    assert line_of(plot_curves(["value", "open"], deals=1), "value") == validations_of(
        pretrained.weights_for("value", PRESETS["open-stock"])
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("open standard", f"cannot mix rules: {Path('open/curve.csv')} has open-stock"),
        ("standard open/curve.csv", "cannot mix rules"),
        ("open --rules one-pass", "the figure has one-pass"),
        ("open dqn", "no dqn weights ship for open-stock"),
        ("", "at least one run"),
        ("greedy", "there is no run 'greedy'"),
        ("a=none*", "nothing matches"),
        ("empty", "not a run folder"),
        ("a=0.csv a=*.csv", "a has ./0.csv twice"),
        ("a=0.csv a=late.txt", "one ends at step 4,000, before another starts at 5,000"),
        ("standard/config.json", "must name the columns"),
        ("0.csv --out c.jpg", "ends in .png, .pdf or .svg"),
    ],
)
def test_plot_refuses_with_the_cause(cli, open_stock_run, arguments, cause):
    shutil.copytree(OLD_RUN, "standard")
    Path("empty").mkdir()
    Path("late.txt").write_text("steps,win_rate,rules\n5000,0.1,standard")
    status, out, err = cli("plot", *arguments.split())
    assert (status, out) == (2, "") and cause in err and not Path("curves.png").exists()


def test_a_logarithmic_axis_still_shows_step_0(seeds):
    axes = plot_curves("1.csv", deals=1, log_steps=True).axes[0]
    zero, *decades = axes.xaxis.get_transform().transform([0, 2e3, 2e4, 2e5])
    assert axes.get_xlim()[0] == axes.get_xticks()[0] == 0 and zero < decades[0]
    assert decades[1] - decades[0] == pytest.approx(decades[2] - decades[1])


@pytest.mark.parametrize("suffix", STARTS)
def test_the_suffix_picks_the_format(cli, seeds, suffix):
    assert cli("plot", "0.csv", "--deals", 5, "--out", f"a.{suffix}")[0] == 0
    assert cli("evaluate", "--agents", "greedy", "--deals", 5, "--chart", f"b.{suffix}")[0] == 0
    for name in "ab":
        content = Path(f"{name}.{suffix}").read_bytes()
        assert content.startswith(STARTS[suffix]) and b"/Type3" not in content


def test_a_chart_of_another_format_is_refused_before_the_work(cli):
    status, out, err = cli("evaluate", "--agents", "no-such-agent", "--chart", "c.jpg")
    assert (status, out) == (2, "") and "ends in .png" in err


def test_names_stay_text_in_figures(seeds):
    plot_curves({ODD_NAME: "0.csv"}, "a.svg", deals=5)
    save_chart(evaluate({ODD_NAME: "greedy"}, deals=5), "b.svg")
    for path in ("a.svg", "b.svg"):
        assert ODD_NAME in ElementTree.parse(path).getroot().itertext()


def test_no_label_covers_a_line(seeds):
    long_name = "a method with a name that is long enough to need three lines"
    result = evaluate({long_name: ["greedy", "guide"], "guide": "guide", "o": "oracle"}, deals=30)
    chart = chart_figure(result.against("guide"))
    assert [bar.get_width() for bar in chart.axes[0].patches[:2]] == [
        result[name].win_rate for name in (long_name, "guide")
    ]
    many = {f"{long_name} {index}": "*.csv" for index in range(7)}
    run = load_checkpoint(OLD_RUN / "latest.safetensors")
    for figure in (
        chart,
        plot_curves(many, deals=5, log_steps=True),
        curves_figure([(run.config, run.progress.validations, 0.33)] * 2),
    ):
        assert_no_label_covers_anything(figure)
