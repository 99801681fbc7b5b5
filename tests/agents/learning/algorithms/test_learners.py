import numpy as np
import pytest
import torch
from helpers import TINY, mixed_observations, random_legal, relabelled, tiny

from pyramid_agents import PyramidVecEnv, evaluate, features_of, load_agent, train
from pyramid_agents._support.inference import as_tensors, infer
from pyramid_agents.learning.algorithms.dqn import DQNLearner, MaskedQNetwork
from pyramid_agents.learning.algorithms.learner import env_options, games_seed
from pyramid_agents.learning.algorithms.sb3_learner import EncodedGames
from pyramid_agents.learning.algorithms.td import Step, lambda_returns
from pyramid_agents.learning.config import CONFIGS, make_config
from pyramid_agents.learning.networks import make_network
from pyramid_agents.learning.networks.players import ValueAgent, make_player
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_env import PRESETS, GameBatch, PyramidVectorEnv, Rules
from pyramid_env.observation import FIELDS

ALGOS = ["ppo", "dqn", "value"]


def random_network(algo, rules=Rules(), **options):  # noqa: B008
    torch.manual_seed(0)
    network = make_network(make_config(algo, options), rules)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.1)
    return network


def outputs(algo, network, observations, rules):
    if algo == "value":
        return ValueAgent(network, rules).appraise(observations).log_odds
    return infer(network, network.encode(observations))


@pytest.mark.parametrize("algo", ALGOS)
@pytest.mark.parametrize("rules", [rules for rules in PRESETS.values() if rules.rows == 7])
def test_the_networks_are_symmetric(algo, rules):
    network, observations, rng = (
        random_network(algo, rules),
        mixed_observations(rules, 200),
        np.random.default_rng(0),
    )
    original = outputs(algo, network, observations, rules)
    assert len(np.unique(original)) > 3
    for _ in range(4):
        np.testing.assert_allclose(
            outputs(algo, network, relabelled(observations, rng), rules), original, atol=1e-4
        )


def test_the_stock_mlp_reads_its_inputs_in_the_order_of_stored_weights():
    network, observations = random_network("ppo", policy="mlp"), mixed_observations("standard")
    one_hots = [
        np.eye(field.highest + 1, dtype=np.float32)[observations[key]].reshape(64, -1)
        for key, field in FIELDS.items()
    ]
    wanted = network.rest(network.first(torch.from_numpy(np.hstack(one_hots))))
    assert torch.equal(network(as_tensors(network.encode(observations), network)), wanted)


def test_the_stock_mlp_is_not_symmetric():
    network, observations = random_network("ppo", policy="mlp"), mixed_observations("standard")
    original, changed = (
        outputs("ppo", network, each, None)
        for each in (observations, relabelled(observations, np.random.default_rng(0)))
    )
    assert np.abs(original - changed).max() > 0.01


@pytest.mark.parametrize("algo", ["ppo", "value", "taught"])
def test_outputs_are_the_same_to_the_last_bit_in_any_batch(algo):
    network, observations = random_network(algo), mixed_observations("standard", 400)
    whole = outputs(algo, network, observations, Rules())
    parts = [
        {key: values[start : start + 7] for key, values in observations.items()}
        for start in range(0, 400, 7)
    ]
    assert np.array_equal(
        whole, np.concatenate([outputs(algo, network, part, Rules()) for part in parts])
    )


@pytest.mark.slow
def test_the_card_network_wins_the_same_deals_in_workers():
    agent = {"cards": make_player(random_network("taught", depth=2), Rules(), True)}
    here, remote = (evaluate(agent, deals=60, jobs=jobs).outcomes("cards") for jobs in (1, 2))
    assert here.tolist() == remote.tolist() and len(set(here.tolist())) > 3


def test_no_winnable_deal_is_marked_dead(rules):
    games = GameBatch(rules, range(2**32, 2**32 + 2000))
    dead = features_of(games.observe(), rules).dead
    assert dead.any() and not games.verdicts()[dead].any()


@pytest.mark.parametrize(
    ("algo", "steps", "options"),
    [
        ("ppo", 40_000, {"envs": 128}),
        ("dqn", 40_000, {"envs": 128, "target_interval": 1000, "gradient_steps": 2}),
        ("value", 120_000, {"envs": 128}),
        ("ppo", 30_000, {"envs": 128, "policy": "cards", "depth": 2}),
        ("value", 30_000, {"envs": 128, "policy": "cards", "depth": 2}),
        ("taught", 10_000, {"depth": 2, "batch_size": 64, "deals_at_once": 500}),
    ],
)
@pytest.mark.slow
def test_a_brief_run_improves(algo, steps, options, tmp_path):
    options = options | {"width": 16, "validations": 1, "validation_deals": 4}
    folder = train(algo, out=tmp_path, steps=steps, **options)
    torch.manual_seed(0)
    untrained = make_player(make_network(make_config(algo, options), Rules()), Rules(), True)
    result = evaluate({"before": untrained, "after": folder}, deals=2000, split="validation")
    assert result["after"].versus_baseline.ci95[0] > 0.02


@pytest.mark.parametrize(
    ("algo", "options"),
    [*((algo, {}) for algo in CONFIGS), *((algo, {"policy": "cards"}) for algo in ALGOS)],
)
@pytest.mark.slow
def test_the_same_seed_gives_the_same_weights(algo, options, tmp_path):
    def weights(name, seed):
        folder = train(algo, out=tmp_path / name, seed=seed, **tiny(algo), **options)
        return torch.cat(
            [
                values.flatten()
                for values in load_checkpoint(folder / "latest.safetensors").tensors.values()
            ]
        )

    first = weights("first", 1)
    assert torch.equal(first, weights("again", 1)) and not torch.equal(first, weights("other", 2))


def test_seeds_1_and_2_share_no_games_and_use_no_held_out_deal():
    def deals(seed, steps_done=0):
        config = make_config("ppo", {"seed": seed})
        envs = PyramidVectorEnv(config.envs, **env_options(config))
        first = envs.reset(seed=games_seed(config, steps_done))[1]["deal"]
        return {*first, *np.concatenate([envs.reset()[1]["deal"] for _ in range(50)])}

    assert not deals(1) & deals(2) and not deals(1) & deals(1, 8192)
    assert min(deals(1)) >= 2**32


def test_screened_deals_are_winnable_training_deals():
    deals = env_options(make_config("value", {"rules": "one-pass", "screened_deals": 2000}))[
        "deals"
    ]
    assert deals.min() >= 2**32 and GameBatch("one-pass", deals).verdicts().all()


def test_dqn_plays_only_legal_moves_while_warming_up_exploring_and_exploiting():
    config = make_config("dqn", TINY | {"steps": 2000, "warm_up": 500, "exploration_share": 0.6})
    learner = DQNLearner(config, random_network("dqn"))
    learner.learn(0, lambda *_: None)
    buffer = learner.model.replay_buffer
    masks, actions = buffer.observations["action_mask"][: buffer.pos], buffer.actions[: buffer.pos]
    assert actions.size >= 2000 and np.take_along_axis(masks, actions, axis=2).all()
    assert isinstance(learner.model.q_net_target, MaskedQNetwork)


@pytest.mark.parametrize("skip_forced", [True, False])
def test_dqn_pays_only_for_draws_that_pass_up_a_removal(skip_forced):
    options = {"progress_reward": 0, "draw_cost": 0.25, "skip_forced": skip_forced}
    learner = DQNLearner(make_config("dqn", TINY | options), random_network("dqn"))
    learner.learn(0, lambda *_: None)
    buffer = learner.model.replay_buffer
    could_remove = buffer.observations["action_mask"][..., :45].any(axis=2)
    drew = buffer.actions[..., 0] == 45
    assert (drew & could_remove).any() and (drew & ~could_remove).any()
    assert np.array_equal(buffer.rewards % 1, 0.75 * (drew & could_remove))


def test_a_games_return_is_its_win_and_a_power_of_the_share_that_it_cleared():
    network, rng = random_network("ppo", policy="mlp"), np.random.default_rng(0)
    games = EncodedGames(PyramidVecEnv(8, rules="mini", dtype=np.int8), network, power=3)
    games.progress_weight, returns, ends = 0.5, np.zeros(8), []
    games.seed(0)
    seen = games.reset()
    for _ in range(100):
        seen, rewards, done, infos = games.step(random_legal(seen["action_mask"], rng))
        returns += rewards
        for row in np.flatnonzero(done):
            ends.append(infos[row]["is_success"])
            assert returns[row] == pytest.approx(
                ends[-1] + 0.5 * (infos[row]["cards_cleared"] / 10) ** 3, abs=1e-5
            )
            returns[row] = 0
    assert 0 < sum(ends) < len(ends)
    for fades, weight in ((True, 0), (False, 0.1)):
        assert make_config("ppo", {"progress_fades": fades}).progress_weight(2_000_000) == weight


def test_the_max_of_a_q_network_is_over_legal_actions():
    network = random_network("dqn", policy="mlp")
    inputs = as_tensors(network.encode(mixed_observations("standard")), network)
    assert (
        not inputs["action_mask"].gather(1, network(inputs)[:, :46].argmax(1, keepdim=True)).all()
    )
    assert (
        inputs["action_mask"]
        .gather(1, MaskedQNetwork(network)(inputs).argmax(1, keepdim=True))
        .all()
    )


def test_lambda_returns_stop_at_the_end_of_a_game_and_look_past_what_is_not_learned():
    def step(value, ended=False, learnable=True):
        return Step({}, *(np.array([each]) for each in (learnable, value, ended, 1.0)))

    steps = [step(0.1), step(0.6, ended=True), step(0.2), step(0.4)]
    assert lambda_returns(steps, 0.5).ravel() == pytest.approx([0.8, 1.0, 0.4])
    steps = [step(0.1), step(0.9, learnable=False), step(0.2), step(0.4)]
    assert lambda_returns(steps, 0.5).ravel() == pytest.approx([0.3, 0.3, 0.4])


@pytest.mark.parametrize(
    "options", [{"policy": "mlp"}, {"skip_forced": False}, {"rules": Rules(2, True, True)}]
)
def test_other_settings_train_and_play_with_no_flag(options, tmp_path):
    folder, rules = train(out=tmp_path, **TINY, **options), options.get("rules", Rules())
    assert load_agent(folder, rules).skip_forced == options.get("skip_forced", True)
    assert evaluate({"run": folder}, rules, 50, split="validation")["run"].mean_cards_cleared > 0
