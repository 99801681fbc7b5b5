import copy

import numpy as np
import pytest
import torch
from helpers import mixed_observations, position, relabelled
from sb3_contrib import MaskablePPO

from pyramid_agents import CardPolicy, MaskableCardPolicy, PyramidVecEnv, Soap, load_agent
from pyramid_agents.learning.card_network import graph
from pyramid_agents.learning.card_network import graph as cards
from pyramid_env import DRAW, Game, Rules, as_batch, select_rows


def policy_for(rules="standard", **size):
    torch.manual_seed(0)
    return CardPolicy(rules, **size)


def test_it_gives_logits_and_values_for_arrays_and_tensors(rules):
    policy, observations = policy_for(rules, width=20, depth=2), mixed_observations(rules)
    logits, values = policy(observations)
    assert (logits.shape, values.shape, policy.width) == ((64, 46), (64,), 32)
    legal = torch.from_numpy(observations["action_mask"] == 1)
    assert logits.isfinite().all() and logits[~legal].max() < -1e6 < logits[legal].min()
    as_floats = {key: torch.tensor(each).float() for key, each in observations.items()}
    assert all(map(torch.equal, policy(as_floats), (logits, values)))


def test_finished_games_and_empty_batches_give_finite_outputs():
    game = position({0: 13})
    game.play(0)
    logits, values = policy_for()(as_batch(game.observe()))
    assert logits.softmax(1).isfinite().all() and values.isfinite().all()
    assert policy_for()(select_rows(as_batch(game.observe()), slice(0)))[0].shape == (0, 46)


@pytest.mark.parametrize(("scale", "is_kept"), [(1e-10, True), (1e-30, False)])
def test_gradients_near_the_slow_subnormal_range_are_dropped(scale, is_kept):
    policy = policy_for(depth=2)
    (scale * policy(mixed_observations("standard"))[1].sum()).backward()
    stacks = [weights for weights in policy.parameters() if weights.ndim == 3]
    assert {bool(weights.grad.any()) for weights in stacks} == {is_kept}


def test_relabelling_the_ranks_changes_no_score(rules):
    policy, observations = policy_for(rules), mixed_observations(rules, 200)
    original, rng = policy(observations), np.random.default_rng(0)
    assert len(original[1].unique()) > 150
    for _ in range(4):
        torch.testing.assert_close(policy(relabelled(observations, rng)), original)


def test_reordering_the_unseen_cards_changes_no_input(rules):
    observations, changed = mixed_observations(rules, 20), 0
    for row in range(20):
        seen = select_rows(observations, row)
        games = [Game.from_observation(seen, rules, seed) for seed in (0, 1)]
        changed += games[0]._records.tobytes() != games[1]._records.tobytes()
        first, second = (cards.card_graph(as_batch(game.observe()), game.rules) for game in games)
        assert all(map(np.array_equal, first, second))
    assert changed >= 3


def test_a_graph_worked_out_by_hand():
    # The apex 5 lies under an 8 and a King. The waste is 8 on 5, and the stock holds a seen King.
    game = position({0: 5, 1: 8, 2: 13}, waste=[8, 5], stock=[13], redeals=1)
    graph = cards.card_graph(as_batch(game.observe()), game.rules)
    apex, eight, king, waste_five, waste_eight, stock_king = range(6)
    links = {kind: set() for kind in range(cards.LINK_KINDS)}
    for receiver, kind, sender in graph.links.tolist():
        links[kind].add((receiver, sender))

    def both_ways(*pairs):
        return {*pairs, *(pair[::-1] for pair in pairs)}

    assert links[cards.PARTNER] == both_ways(
        (apex, waste_eight), (eight, waste_five), (waste_five, waste_eight)
    )
    assert links[cards.SAME_RANK] == both_ways((apex, waste_five), (eight, waste_eight))
    covered = {(apex, eight), (apex, king), (waste_five, waste_eight), (waste_eight, stock_king)}
    assert links[cards.COVERED_BY] == covered == {pair[::-1] for pair in links[cards.COVERS]}
    assert graph.removals.tolist() == [[0, 9, king, king]]
    board = {cards.STOCK_COUNT + 1, cards.WASTE_COUNT + 2, cards.REDEALS_LEFT + 1, cards.ALL_SEEN}
    for node, own in {
        apex: {cards.POSITION, cards.COVER_COUNT + 2},
        king: {cards.POSITION + 2, cards.COVER_COUNT, cards.IS_KING},
        waste_five: {cards.WASTE_DEPTH + 1, cards.DRAW_ORDER + 1},
        stock_king: {cards.IN_STOCK, cards.DRAW_ORDER, cards.IS_KING},
    }.items():
        assert set(graph.tags[graph.tags[:, 0] == node, 1].tolist()) == own | board


def test_the_unseen_cards_of_a_rank_share_a_node():
    start = as_batch(Game(deal=0).observe())
    graph = cards.card_graph(start, Rules())
    copies = graph.tags[:, 1] - cards.UNSEEN_COPIES
    unseen = start["unseen"][start["unseen"] > 0]
    assert copies[(copies >= 0) & (copies <= 4)].tolist() == unseen.tolist()
    assert len(graph.games) == 28 + len(unseen)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pyramid": 5}, "not from one deck"),
        ({"waste": 1, "stock": 2, "unseen": 4}, "not from one deck"),
        ({"stock_count": 3}, "not from one deck"),
        ({"pyramid": 14}, "from 0 to 13"),
        ({"unseen": None}, "memory=False"),
    ],
)
def test_an_impossible_observation_is_refused(change, cause):
    start = as_batch(Game(deal=0).observe())
    changed = {
        key: np.full_like(values, change[key]) if key in change else values
        for key, values in start.items()
        if change.get(key, 0) is not None
    }
    with pytest.raises(ValueError, match=cause):
        policy_for()(changed)


@pytest.mark.parametrize("width", [16, 48, 80])
def test_the_kernels_agree_with_plain_torch(width):
    observations, fast = mixed_observations("open-stock", 21), policy_for(width=width, depth=3)

    def outputs_and_gradients(policy):
        logits, values = policy(observations)
        (logits.clamp(min=-50).sin().sum() + values.square().sum()).backward()
        return [logits, values, *(weights.grad for weights in policy.parameters())]

    plain = outputs_and_gradients(copy.deepcopy(fast).double())  # Kernels take float32 alone.
    for ours, theirs in zip(outputs_and_gradients(fast), plain, strict=True):
        assert theirs.abs().max() > 0
        torch.testing.assert_close(ours, theirs.float(), atol=1e-5, rtol=1e-4)


def test_stock_maskable_ppo_trains_saves_and_plays_it(tmp_path):
    options = {"width": 16, "depth": 1, "optimizer_class": Soap}
    envs = PyramidVecEnv(4, on_illegal="raise")
    model = MaskablePPO(MaskableCardPolicy, envs, n_steps=16, n_epochs=1, policy_kwargs=options)
    before = copy.deepcopy(model.policy.state_dict())
    model.learn(64).save(tmp_path / "model.zip")
    assert not any(map(torch.equal, before.values(), model.policy.state_dict().values()))
    seen = mixed_observations("standard")
    wanted = model.predict(seen, action_masks=seen["action_mask"], deterministic=True)[0]
    played = load_agent(f"sb3:{tmp_path}/model.zip").act(seen)
    assert played.tolist() == wanted.tolist() and (played != DRAW).any()
    with pytest.raises(ValueError, match="dict observations"):
        MaskablePPO(MaskableCardPolicy, PyramidVecEnv(4, obs_type="flat"))
    MaskablePPO(MaskableCardPolicy, PyramidVecEnv(4, memory=False), n_steps=16).learn(1)


@pytest.mark.parametrize("memory", [True, False])
def test_rank_vectors_reach_the_cards_of_their_rank(memory):
    seen = mixed_observations("open-stock")
    policy = CardPolicy("open-stock", memory=memory)
    vectors = torch.zeros(len(seen["pyramid"]), 13, policy.width)
    # Kings have a tag of their own, so a vector for them must do just what changing that tag does.
    vectors[:, 12] = change = torch.randn(policy.width)
    given = policy(seen, vectors)
    with torch.no_grad():
        policy.tags[policy.tag_basis[graph.IS_KING].argmax()] += change
    torch.testing.assert_close(given, policy(seen), atol=1e-4, rtol=1e-4)
    with pytest.raises(ValueError, match="shape"):
        policy(seen, vectors[:, :12])
