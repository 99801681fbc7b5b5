"""Every shipped weight file loads under its built-in name, and wins enough."""

import numpy as np
import pytest
from helpers import ROOT

from pyramid_agents import evaluate, load_agent, pretrained
from pyramid_agents.evaluation.suite.protocol import GAMES
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_env import PRESETS, Game, as_batch

SHIPPED = [path.stem for path in (ROOT / "agents/pretrained").glob("*.safetensors")]

# (validation deals, fewest wins). Each floor is a few wins under the weights' own score, since
# rounding on another CPU may change a close choice.
FLOORS = {
    "dqn-standard": (500, 242),
    "ppo-cards-mini": (500, 369),
    "ppo-cards-standard": (500, 276),
    "ppo-mlp-standard": (500, 185),
    "ppo-one-pass": (3000, 29),
    "ppo-standard": (500, 244),
    "taught-clear-all": (500, 18),
    "taught-mini": (500, 389),
    "taught-one-pass": (3000, 56),
    "taught-open-stock": (500, 307),
    "taught-overlap": (500, 381),
    "taught-small": (500, 229),
    "taught-standard": (500, 291),
    "value-cards-mini": (500, 388),
    "value-cards-one-pass": (3000, 53),
    "value-cards-small": (500, 235),
    "value-cards-standard": (500, 303),
    "value-clear-all": (500, 19),
    "value-mini": (500, 385),
    "value-one-pass": (3000, 39),
    "value-open-stock": (500, 292),
    "value-overlap": (500, 371),
    "value-small": (500, 212),
    "value-standard": (500, 267),
}


@pytest.mark.parametrize("name", sorted({*SHIPPED, *FLOORS}))
def test_shipped_weights_reach_their_floor(name):
    assert name in FLOORS, "give these weights a floor"
    deals, floor = FLOORS[name]
    (preset,) = (preset for preset in PRESETS if name.endswith(f"-{preset}"))
    spec = name.removesuffix(f"-{preset}")
    assert evaluate(spec, preset, deals, split="validation")[spec].wins >= floor


@pytest.mark.parametrize("name", pretrained.BASELINES)
def test_a_baseline_has_three_seeds_for_each_game_of_the_suite(name):
    for preset, rules in PRESETS.items():
        configs = [load_checkpoint(path).config for path in pretrained.seeds_of(name, rules)]
        expected = [(rules, seed, 1_000_000) for seed in range(3) if preset in GAMES]
        assert [(each.rules, each.seed, each.steps) for each in configs] == expected


def test_the_baselines_play_by_name_and_rank_as_the_manual_says():
    names = ["greedy", *pretrained.BASELINES]
    result = evaluate(names, "mini", 300, split="validation", regret=True)
    greedy, ppo, value = (result[name].regret for name in names)
    assert greedy > 3 * ppo > 4 * value


@pytest.mark.parametrize("name", pretrained.SHIPPED)
def test_scores_take_one_observation_too(name):
    agent, seen = load_agent(name), Game(deal=0).observe()
    scores = agent.scores(seen)
    assert np.array_equal(scores, agent.scores(as_batch(seen))[0])
    assert scores.argmax() == agent.choose(as_batch(seen))[0]


def test_the_planner_reaches_its_floor():
    result = evaluate("planner@20,taught", deals=100, split="validation")
    assert result["planner@20"].wins >= 58 > result["taught"].wins
