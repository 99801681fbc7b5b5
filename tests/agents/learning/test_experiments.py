"""Exact labels, few training deals, and no memory."""

import csv
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from helpers import flags_of, mixed_observations, tiny

from pyramid_agents import CardPolicy, evaluate, load_agent, train
from pyramid_agents.evaluation.generalisation import Gap
from pyramid_agents.learning.algorithms import taught
from pyramid_agents.learning.algorithms.learner import env_options
from pyramid_agents.learning.config import make_config
from pyramid_agents.learning.runs.folder import Run
from pyramid_agents.learning.runs.starting import new_config
from pyramid_env import SPLITS, UNWINNABLE, GameBatch, PyramidEnv
from pyramid_env.observation import FIELDS_WITHOUT_MEMORY


def curve_of(run):
    return list(csv.DictReader((run / "curve.csv").read_text().splitlines()))


def test_exact_labels_are_the_default_where_whole_games_fit():
    presets = ["mini", "small", "rows=4,overlap", "small,open-stock", "one-pass"]
    exact = [make_config("taught", {"rules": rules}).exact for rules in presets]
    assert exact == [True, True, True, False, False]


def test_rollouts_refine_given_weights_in_place_of_exact_labels(cli, monkeypatch):
    monkeypatch.setattr("pyramid_agents.cli.train.summary._FINAL_DEALS", 10)
    options = {"rules": "mini", "rollouts": True}
    small = flags_of({"steps": 64, "deals_at_once": 50, "validation_deals": 10})
    with mock.patch.object(taught, "played_lessons", wraps=taught.played_lessons) as labelling:
        status, *_ = cli(
            "train", "--algo=taught", "--rules=mini", "--rollouts", "--start-from=taught", *small
        )
    assert status == 0 and labelling.called
    with pytest.raises(ValueError, match="give start_from"):
        make_config("taught", options)
    with pytest.raises(ValueError, match="not both"):
        make_config("taught", options | {"exact": True})


@pytest.mark.slow
def test_exact_labels_cut_the_regret(tmp_path):
    options = {
        "steps": 50_000,
        "batch_size": 64,
        "depth": 3,
        "validations": 1,
        "validation_deals": 200,
    }
    first, *_, last = curve_of(train("taught", rules="mini", out=tmp_path, **options))
    assert float(last["regret"]) < 0.1 < 0.16 < float(first["regret"])


@pytest.mark.parametrize("skip_forced", [True, False])
def test_a_validations_regret_is_the_evaluators(skip_forced, tmp_path):
    options = {"policy": "mlp", "steps": 1, "validation_deals": 100, "skip_forced": skip_forced}
    run = train(rules="mini", out=tmp_path, **options)
    last = {"last": run / "latest.safetensors"}
    result = evaluate(last, "mini", 100, split="validation", regret=True)
    assert 0 < float(curve_of(run)[-1]["regret"]) == pytest.approx(result["last"].regret, abs=1e-4)


@pytest.mark.parametrize("rules", ["standard", "mini"])
def test_taught_meets_only_its_training_deals(rules, tmp_path, monkeypatch):
    met = []
    start = GameBatch.__init__
    monkeypatch.setattr(GameBatch, "__init__", lambda *given: met.extend(given[2]) or start(*given))
    monkeypatch.delattr(taught.GameBatch, "from_observations")  # That would deal other stocks.
    train("taught", rules=rules, out=tmp_path, train_deals=7, **tiny("taught") | {"steps": 64})
    assert {deal for deal in met if deal >= 2**32} == set(SPLITS["train"][:7])


def test_deals_that_teach_nothing_are_refused(tmp_path):
    assert GameBatch("one-pass", SPLITS["train"][:1]).verdicts() == UNWINNABLE
    with pytest.raises(ValueError, match="no choice of move matters"):
        train("taught", rules="one-pass", out=tmp_path, train_deals=1, validation_deals=5)


def test_a_run_on_few_deals_reports_them_beside_fresh_ones(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("pyramid_agents.cli.train.summary._FINAL_DEALS", 100)
    options = ["--steps=512", "--envs=16", "--width=8", "--validations=1", "--validation-deals=20"]
    status, out, _ = cli("train", "--train-deals", 30, "--out", "run", *options)
    assert status == 0 and "that it trained on" in out and "95% CI" in out.partition("a gap of")[2]
    assert env_options(Run("run").read_config())["deals"] == SPLITS["train"][:30]
    seen = evaluate({"last": "run/latest.safetensors"}, deals=20, split="train")["last"]
    assert float(curve_of(tmp_path / "run")[-1]["train_win_rate"]) == seen.win_rate


def test_the_gap_compares_shares_of_each_ceiling():
    trained, fresh = (
        evaluate("greedy,oracle", deals=60, split=each) for each in ("train", "validation")
    )
    gap = Gap.between(trained, fresh, "greedy")
    assert (gap.trained, gap.fresh) == (
        trained["greedy"].share_of_winnable,
        fresh["greedy"].share_of_winnable,
    )
    assert gap.ci95[0] < -0.1 < 0.1 < gap.ci95[1] and np.mean(gap.ci95) == pytest.approx(
        gap.trained - gap.fresh, abs=0.02
    )


@pytest.mark.parametrize(("algo", "policy"), [("ppo", "cards"), ("ppo", "mlp"), ("taught", None)])
def test_a_run_without_memory_never_sees_it(algo, policy, tmp_path):
    options = tiny(algo) | ({"policy": policy} if policy else {})
    agent = load_agent(train(algo, out=tmp_path, memory=False, **options))
    seen = mixed_observations("standard")
    face_up = {key: seen[key] for key in FIELDS_WITHOUT_MEMORY}
    np.testing.assert_array_equal(agent.scores(seen), agent.scores(face_up))
    # It could remember no card that forced moves hid, so there is nothing to warn of.
    with warnings.catch_warnings(action="error"):
        assert not evaluate({"run": tmp_path}, deals=5, memory=False).errors


def test_no_memory_may_be_said_again(cli, monkeypatch):
    monkeypatch.setattr("pyramid_agents.cli.train.summary._FINAL_DEALS", 10)
    options = flags_of(tiny("ppo") | {"policy": "cards"})
    for more in (["--out=a"], ["--out=a", "--resume"], ["--out=b", "--start-from=a"]):
        assert cli("train", "--no-memory", *options, *more)[0] == 0
    assert not new_config("ppo", {"start_from": "a", "memory": False}).memory


def test_without_memory_the_card_network_still_sees_the_piles_tops():
    torch.manual_seed(0)
    policy, seen = CardPolicy("open-stock", memory=False), mixed_observations("open-stock")
    blind = seen | {
        "playable": seen["playable"] * (np.arange(9) < 7),
        "action_mask": 0 * seen["action_mask"],
    }
    shows_a_pile = seen["playable"][:, 7:].any(axis=1)
    assert (policy(seen)[1] != policy(blind)[1]).tolist() == shows_a_pile.tolist()


def test_a_learner_that_needs_memory_is_refused_without_it():
    for algo, policy in [("ppo", "symmetric"), ("value", "symmetric"), ("value", "cards")]:
        with pytest.raises(ValueError, match=r"needs? memory"):
            train(algo, policy=policy, memory=False)


def test_taught_trains_with_four_rows_nine_passes_and_every_card_to_clear(cli):
    options = flags_of(tiny("taught") | {"rules": "rows=4,passes=9,clear-all"})
    with mock.patch("pyramid_agents.cli.train.summary._FINAL_DEALS", 100):
        status, out, _ = cli("train", "--algo", "taught", *options)
    assert status == 0 and "rows=4,passes=9,clear-all rules" in out and "regret" in out


def test_three_rows_have_no_held_out_deals_and_so_no_gap(cli):
    with mock.patch("pyramid_agents.cli.train.summary._FINAL_DEALS", 100):
        status, out, _ = cli("train", "--rules=rows=3", "--train-deals=50", *flags_of(tiny("ppo")))
    assert status == 0 and "only 34,650 different games" in out and "gap" not in out
    assert "train_win_rate" not in next(Path().glob("runs/*/curve.csv")).read_text()
    with warnings.catch_warnings(action="error"):
        PyramidEnv("rows=3", deals=range(10))
