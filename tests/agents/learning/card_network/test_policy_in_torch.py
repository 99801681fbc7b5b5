"""`CardPolicy` under the parts of torch that users' own trainers reach for."""

import copy
import weakref

import pytest
import torch
from helpers import mixed_observations, tiny
from torch.autograd import forward_ad
from torch.func import functional_call, grad, jacrev, jvp, vmap
from torch.nn.utils import parameters_to_vector
from torch.utils.checkpoint import checkpoint

from pyramid_agents import CardPolicy, MaskableCardPolicy, PyramidVecEnv, load_agent, train
from pyramid_agents.learning.card_network import graph as cards
from pyramid_agents.learning.card_network import message_passing
from pyramid_env import Rules


@pytest.fixture(scope="module")
def seen():
    return {key: torch.tensor(each) for key, each in mixed_observations("standard", 12).items()}


@pytest.fixture
def policy():
    torch.manual_seed(0)
    return CardPolicy(depth=3)


@pytest.fixture
def float64_default():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.fixture
def deterministic():
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


def loss_of(outputs):
    logits, values = outputs
    entropy = -(logits.softmax(1) * logits.log_softmax(1)).sum(1)
    return (entropy + (values - 1).square()).mean()


def trainable(policy):
    return [weights for weights in policy.parameters() if weights.requires_grad]


def flat_gradient(loss, policy, **options):
    parts = torch.autograd.grad(loss, trainable(policy), materialize_grads=True, **options)
    return torch.cat([part.flatten() for part in parts])


def direction(policy):
    weights = parameters_to_vector(trainable(policy))
    return torch.arange(len(weights), dtype=torch.float64).sin().to(weights)


def assert_near(ours, theirs, share=1e-4):
    assert (ours.double() - theirs).norm() < share * theirs.norm()


def fisher_vector_product(policy, seen):
    log_chances = policy(seen)[0].log_softmax(1)
    old = log_chances.detach()
    gradient = flat_gradient((old.exp() * (old - log_chances)).sum(), policy, create_graph=True)
    return flat_gradient(gradient @ direction(policy), policy)


def gradient_penalty(policy, seen):
    flat_gradient(loss_of(policy(seen)), policy, create_graph=True).square().sum().backward()
    return torch.cat([weights.grad.flatten() for weights in trainable(policy)])


def penalty_with_frozen_tags(policy, seen):
    policy.tags.requires_grad_(False)
    return gradient_penalty(policy, seen)


def penalty_through_a_checkpoint(policy, seen):
    loss = loss_of(checkpoint(policy, seen, use_reentrant=False))
    return flat_gradient(flat_gradient(loss, policy, create_graph=True).square().sum(), policy)


def batched_gradients(policy, seen):
    values = policy(seen)[1]
    rows = torch.eye(len(values), dtype=values.dtype)
    return torch.autograd.grad(values, policy.tags, rows, is_grads_batched=True)[0]


def mapped_gradients(policy, seen):
    values = policy(seen)[1]
    rows = torch.eye(len(values), dtype=values.dtype)
    return vmap(lambda row: torch.autograd.grad(values, policy.tags, row)[0])(rows)


def forward_mode(policy, seen):
    with forward_ad.dual_level():
        change = forward_ad.make_dual(policy.change, policy.game.detach())
        return forward_ad.unpack_dual(functional_call(policy, {"change": change}, seen)[1]).tangent


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize(
    "derivative",
    [
        fisher_vector_product,
        gradient_penalty,
        penalty_with_frozen_tags,
        penalty_through_a_checkpoint,
        batched_gradients,
        mapped_gradients,
        forward_mode,
    ],
)
def test_derivatives_agree_with_the_plain_layers_in_float64(derivative, policy, seen):
    wanted = derivative(copy.deepcopy(policy).double(), seen)
    assert_near(derivative(policy, seen), wanted)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("as_arrays", [False, True])
def test_torch_func_differentiates_and_maps_over_the_weights(policy, seen, as_arrays):
    seen = {key: each.numpy() if as_arrays else each for key, each in seen.items()}
    weights = {name: each.detach() for name, each in policy.named_parameters()}
    wanted = flat_gradient(loss_of(policy(seen)), policy)

    def loss(weights, observations=seen):
        return loss_of(functional_call(policy, weights, (observations,)))

    for gradients in (grad(loss)(weights), grad(loss)(weights, seen), jacrev(loss)(weights)):
        assert_near(parameters_to_vector(gradients.values()), wanted)
    slope = jvp(loss, (weights,), (weights,))[1]
    assert_near(slope, wanted @ parameters_to_vector(weights.values()))
    halved = {name: each / 2 for name, each in weights.items()}
    both = {name: torch.stack([weights[name], halved[name]]) for name in weights}
    assert_near(vmap(loss)(both), torch.stack([loss(weights), loss(halved)]))


def test_vmap_over_observations_is_refused_with_the_reason(policy, seen):
    with pytest.raises(ValueError, match="vmap cannot map over observations"):
        vmap(policy)({key: each[:, None] for key, each in seen.items()})


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_gives_the_same_gradients(policy, seen, reentrant):
    wanted = flat_gradient(loss_of(policy(seen)), policy)
    anchor = torch.zeros(1, requires_grad=True)  # The reentrant kind needs such an input.
    loss_of(checkpoint(lambda _: policy(seen), anchor, use_reentrant=reentrant)).backward()
    assert torch.equal(parameters_to_vector(each.grad for each in policy.parameters()), wanted)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("autocast", [False, True])
def test_low_precision_is_finite_and_near_for_trained_weights(seen, dtype, autocast):
    policy = load_agent("taught").network.policy  # Its vectors pass float16's 65,504.
    wanted = flat_gradient(loss_of(policy(seen)), policy)
    with torch.autocast("cpu", dtype, enabled=autocast):
        outputs = (policy if autocast else policy.to(dtype))(seen)
    assert outputs[0].log_softmax(1).isfinite().all()
    assert not outputs[0].softmax(1)[seen["action_mask"] == 0].any()
    assert_near(flat_gradient(loss_of(outputs), policy), wanted, 0.1)


def test_a_float64_default_gives_a_float64_network(seen, float64_default):
    assert {each.dtype for each in CardPolicy()(seen)} == {torch.float64}


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["deterministic", "float64_default"])
@pytest.mark.parametrize("algo", ["taught", "ppo"])
def test_torchs_settings_change_no_agents_scores(algo, setting, seen, request, tmp_path):
    observations = {key: each.numpy() for key, each in seen.items()}
    wanted = load_agent(algo).scores(observations)
    request.getfixturevalue(setting)
    with torch.autocast("cpu"):
        assert (load_agent(algo).scores(observations) == wanted).all()
    run = train(algo, out=tmp_path, **tiny(algo))
    assert load_agent(train(out=run, resume=True, steps=1024)).act(observations).shape == (12,)


def note_arrays(monkeypatch, module, name, arrays):
    """Add to `arrays` a weak reference to each that a function returns."""
    function = getattr(module, name)

    def noting(*arguments):
        made = function(*arguments)
        arrays.extend(map(weakref.ref, made if isinstance(made, tuple) else [made]))
        return made

    monkeypatch.setattr(module, name, noting)


def live_bytes(arrays):
    return sum(array.nbytes for each in arrays if (array := each()) is not None)


def test_a_kept_loss_holds_nothing_after_backward(policy, seen, monkeypatch):
    arrays = []
    note_arrays(monkeypatch, message_passing, "_empty", arrays)
    note_arrays(monkeypatch, cards, "card_graph", arrays)
    loss = loss_of(policy(seen))
    assert live_bytes(arrays) > 100_000
    loss.backward()
    policy.zero_grad()
    assert live_bytes(arrays) == 0


@pytest.mark.parametrize("frozen", [False, True])
def test_without_gradients_memory_does_not_grow_with_depth(seen, monkeypatch, frozen):
    arrays, sizes, layers = [], [], message_passing._forward
    note_arrays(monkeypatch, message_passing, "_empty", arrays)

    def measured(*arguments):
        sizes.append(live_bytes(arrays))
        layers(*arguments)

    monkeypatch.setattr(message_passing, "_forward", measured)
    with torch.set_grad_enabled(frozen):
        for depth in (1, 8):
            CardPolicy(depth=depth).requires_grad_(not frozen)(seen)
    assert sizes[0] == sizes[1] > 0


def test_an_sb3_policy_saves_and_loads_its_size_and_rules(seen, tmp_path):
    envs, size = (
        PyramidVecEnv(1, rules="passes=2"),
        {"rules": Rules(passes=2), "width": 48, "depth": 2},
    )
    saved = MaskableCardPolicy(envs.observation_space, envs.action_space, lambda _: 0.1, **size)
    saved.save(tmp_path / "policy.pt")
    loaded = MaskableCardPolicy.load(tmp_path / "policy.pt", "cpu")
    assert {name: getattr(loaded.features_extractor.network.policy, name) for name in size} == size
    assert torch.equal(loaded.predict_values(seen), saved.predict_values(seen))
