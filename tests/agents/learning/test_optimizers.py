import copy
import pickle

import pytest
import torch
from torch.optim import lr_scheduler

from pyramid_agents import Soap, train
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_env import to_onehot


def ones(*shape):
    weights = torch.ones(shape, requires_grad=True)
    weights.grad = torch.zeros(shape)  # So only the decay moves it.
    return weights


def test_soap_solves_a_badly_scaled_problem_sooner_than_adam():
    def final_loss(kind):
        torch.manual_seed(0)
        turn = torch.linalg.qr(torch.randn(8, 8))[0]
        inputs = torch.randn(256, 8) * torch.logspace(-2, 0, 8) @ turn
        targets, weights = inputs @ torch.randn(2, 8, 4), torch.zeros(2, 8, 4, requires_grad=True)
        optimizer = kind([weights], 0.1)
        for step in range(150):
            optimizer.param_groups[0]["lr"] = 0.1 * (1 - step / 150)
            optimizer.zero_grad()
            loss = (inputs @ weights - targets).square().mean()
            loss.backward()
            optimizer.step()
        return loss.item()

    assert final_loss(Soap) < final_loss(torch.optim.Adam) / 3


def test_a_closure_is_called_with_gradients_on_and_its_loss_returned():
    weights = ones(2, 2)
    optimizer = Soap([weights], 0.1)

    def closure():
        optimizer.zero_grad()
        loss = weights.square().sum()
        loss.backward()
        return loss

    with torch.no_grad():
        losses = [optimizer.step(closure).item() for _ in range(10)]
    assert losses[0] == 4 and losses[-1] < 2


@pytest.mark.parametrize(
    ("options", "of_group", "wanted"),
    [
        ({}, {}, [0.99, 1]),
        ({"weight_decay": 0.2}, {}, [0.9, 0.9]),
        ({"weight_decay": 0.2}, {"weight_decay": 0}, [1, 1]),
        ({}, {"weight_decay": 0.2, "lr": 1}, [0.8, 0.8]),
    ],
)
def test_weight_decay_is_the_groups_or_the_arguments_or_for_matrices(options, of_group, wanted):
    matrix, vector = ones(1, 1), ones(1)
    Soap([{"params": [matrix, vector], **of_group}], 0.5, **options).step()
    assert [matrix.item(), vector.item()] == pytest.approx(wanted)


@pytest.mark.parametrize(
    "options", [{"lr": -1}, {"lr": float("nan")}, {"weight_decay": -0.1}, {"betas": (0.9, 1)}]
)
def test_bad_settings_are_refused_as_arguments_and_in_groups(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        Soap([ones(2)], **options)
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        Soap([{"params": [ones(2)], **options}])


@pytest.mark.parametrize(
    "schedule",
    [
        lambda optimizer: lr_scheduler.CosineAnnealingLR(optimizer, 10),
        lambda optimizer: lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=10),
    ],
)
def test_under_a_scheduler_a_vector_moves_as_with_adamw(schedule):
    def trained(kind):
        weights = ones(3)
        optimizer = kind([weights], 0.1, betas=(0.8, 0.9), weight_decay=0.3)
        scheduler = schedule(optimizer)
        for step in range(9):
            weights.grad = (weights.detach() * torch.arange(3) + step).cos()
            optimizer.step()
            scheduler.step()
        return weights

    torch.testing.assert_close(trained(Soap), trained(torch.optim.AdamW))


def test_states_and_pickles_that_hold_only_a_rate_go_on_with_the_defaults():
    former = Soap([ones(1, 1)], 0.5)
    former.step()
    for group in (former.defaults, *former.param_groups):
        del group["betas"], group["weight_decay"]
    restored = Soap(copy.deepcopy(former.param_groups[0]["params"]))
    restored.load_state_dict(former.state_dict())
    for optimizer in (pickle.loads(pickle.dumps(former)), restored):
        (weights,) = optimizer.param_groups[0]["params"]
        weights.grad = torch.zeros(1, 1)
        optimizer.add_param_group({"params": [ones(1)]})
        optimizer.step()
        assert weights.item() == pytest.approx(0.99**2)


def test_steps_are_counted_past_256_in_bfloat16():
    weights = torch.ones(1, dtype=torch.bfloat16, requires_grad=True)
    weights.grad, optimizer = torch.ones_like(weights), Soap([weights])
    for _ in range(260):
        optimizer.step()
    assert optimizer.state[weights]["step"].item() == 260


@pytest.mark.slow
def test_soap_trains_a_wide_layer_whose_inputs_are_mostly_unused(tmp_path):
    class Net(torch.nn.Module):
        def __init__(self, rules):
            super().__init__()
            self.first, self.head = torch.nn.Linear(1479, 64), torch.nn.Linear(64, 47)
            self.first.bias.requires_grad_(False)
            self.unused = torch.nn.Linear(3, 3)

        def forward(self, seen):
            outputs = self.head(self.first(torch.tensor(to_onehot(seen)).float()).relu())
            return outputs[:, :46], outputs[:, 46]

    options = {"steps": 16_384, "validations": 1, "validation_deals": 200}
    run = train(rules="mini", policy=Net, optimizer="soap", out=tmp_path / "run", **options)
    first, *_, last = load_checkpoint(run / "latest.safetensors").progress.validations
    assert last.regret < first.regret
