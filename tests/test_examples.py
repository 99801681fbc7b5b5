"""The examples that need only the package. `make examples` runs them all."""

import csv
import runpy
import types

import numpy as np
import torch
from helpers import ROOT, mixed_observations

from pyramid_agents import evaluate
from pyramid_env import optimal_values


def example(name):
    return types.SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / name)))


def test_ppo_writes_its_curve_and_repeats_under_a_seed(tmp_path, capsys):
    ppo = example("ppo.py")
    for name, seed in [("a", 0), ("b", 0), ("c", 1)]:
        out = tmp_path / "weights" / f"{name}.pt"
        ppo.main(ppo.Config(seed, steps=200, out=out, deals=4, validations=2, games=4))
    assert "greedy" in capsys.readouterr().out
    header, *points = csv.reader((tmp_path / "weights/a.csv").read_text().splitlines())
    assert header == ["steps", "seconds", "win_rate", "rules"] and points[0][3] == "standard"
    assert [point[0] for point in points] == ["0", "128", "256"]
    a, b, c = (ppo.Player("standard", tmp_path / f"weights/{n}.pt").policy.tags for n in "abc")
    assert torch.equal(a, b) and not torch.equal(a, c)


def test_the_search_beats_greedy():
    search = example("search.py").Expectimax("standard")
    result = evaluate({"greedy": "greedy", "search": search}, deals=60, split="validation")
    assert result["search"].wins > result["greedy"].wins


def test_q_learning_approaches_the_true_values(capsys):
    tabular = example("tabular.py")
    tabular.main(tabular.Config(episodes=4096))
    rows = {
        label: values
        for label, *values in map(str.split, capsys.readouterr().out.splitlines()[-14:])
    }
    early, late = (
        np.abs(np.double(rows[n]) - np.double(rows["true"])).max() for n in ("64", "4,096")
    )
    assert late < 0.15 < 0.5 < early


def test_make_runs_every_example():
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    scripts = [path.name for path in (ROOT / "examples").glob("*.py")]
    assert scripts and all(f"/python examples/{name} " in makefile for name in scripts)


def test_the_search_plays_alike_in_any_batch():
    search = {"search": example("search.py").Expectimax("mini", depth=3)}
    whole, apart = (evaluate(search, "mini", 40, batch_size=size) for size in (40, 7))
    assert np.array_equal(whole.outcomes("search"), apart.outcomes("search"))


def test_a_deep_expectimax_finds_the_true_values():
    seen = mixed_observations("rows=3,passes=1", 8)
    rows, actions, values = (
        example("search.py").Expectimax("rows=3,passes=1").action_values(seen, 99)
    )
    np.testing.assert_allclose(values, optimal_values(seen, "rows=3,passes=1")[rows, actions])


def test_alphazeros_search_nears_the_best_play_with_any_network_and_in_any_batch(tmp_path):
    alphazero, path, rules = example("alphazero.py"), tmp_path / "0.pt", "rows=3,passes=1"
    alphazero.main(alphazero.Config(steps=1, out=path, rules=rules, deals=2, games=4))
    agents = {"alone": alphazero.Player(rules, path), "search": alphazero.Searcher(rules, path)}
    agents["search"].simulations = 64
    whole = evaluate(agents, rules, 100, split="validation", regret=True)
    assert whole["search"].regret < whole["alone"].regret / 2
    part = evaluate(agents, rules, 9, split="validation")
    assert np.array_equal(part.outcomes("search"), whole.outcomes("search")[:9])
