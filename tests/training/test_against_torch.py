"""Training against an ordinary loop with torch.optim."""

from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from support import MLP, SGD, compute, make_fit, make_rows
from torch import nn

from regexp.networks.activations import ACTIVATIONS
from regexp.networks.architecture import Architecture
from regexp.networks.kernels.elementwise import Memory
from regexp.settings import Model, Optimizer, Penalty, Schedule
from regexp.training import averages, stepper
from regexp.training.batches import Order, scaled_targets

CNN = Model(
    name="cnn", target="regexp.networks.cnn.small_cnn", args={"shape": [1, 2, 3], "channels": [4]}
)
LOSSES = {
    "regression": lambda z, y: (z - y).square().sum(1).mean(),
    "binary": nn.BCEWithLogitsLoss(),
    "multiclass": nn.CrossEntropyLoss(),
}


def plain_torch(fit):
    """The fit's steps by an ordinary loop, from the same weights and batches."""
    module, settings = fit.architecture.module().double(), fit.recipe.optimizer
    nn.utils.vector_to_parameters(fit.initial(), module.parameters())
    groups = [
        {"params": [p], "weight_decay": fit.strengths.alpha * (p.ndim > 1)}
        for p in module.parameters()
    ]
    if settings.name == "sgd":
        optimizer = torch.optim.SGD(groups, settings.lr, settings.momentum)
    else:
        kind = torch.optim.AdamW if fit.recipe.penalty.name == "decay" else torch.optim.Adam
        optimizer = kind(groups, settings.lr, (settings.momentum, 0.99))
    x, y = torch.tensor(fit.train.x), scaled_targets(fit.train, fit.scaler).double()
    for batch in Order(fit).rows(fit.recipe.steps):
        optimizer.zero_grad()
        LOSSES[fit.train.data.task](module(x[batch]), y[batch]).backward()
        optimizer.step()
    return nn.utils.parameters_to_vector(module.parameters()).detach().numpy()


@pytest.mark.parametrize(
    "model",
    [
        *(Model(name="mlp", hidden=(7, 5), activation=a) for a in ACTIVATIONS),
        Model(name="mlp", hidden=(1,)),
        CNN,
    ],
)
@pytest.mark.parametrize(
    ("optimizer", "penalty", "task"),
    [
        ("adam", "l2", {}),
        ("sgd", "l2", {"n_outputs": 2}),
        ("adam", "decay", {"n_classes": 2}),
        ("adam", "l2", {"n_classes": 4}),
    ],
)
def test_the_first_50_steps_are_those_of_torch_optim(model, optimizer, penalty, task):
    rows, settings = (
        make_rows(n_inputs=6, **task),
        Optimizer(name=optimizer, lr=0.02, momentum=0.85),
    )
    fits = [
        make_fit(rows, penalty, settings, model, 50, seed, batch_size=16, alpha=alpha)
        for seed in (0, 1)
        for alpha in (0.003, 0.02)
    ]
    assert_allclose(compute(*fits)[-1]["theta"], plain_torch(fits[-1]), atol=1e-9)


@pytest.mark.parametrize(
    ("penalty", "keys"),
    [
        ("elastic_net", {"dropout": 0.3, "weight_average": 0.4}),
        ("group_lasso", {"optimizer": SGD, "input_noise": 0.2, "mixup": 0.5}),
        ("decay", {"weight_noise": 0.1, "schedule": Schedule(name="linear", start=0.1)}),
    ],
)
def test_kernels_train_as_torch_alone_does_on_a_gpu(monkeypatch, penalty, keys):
    penalty = Penalty(name=penalty, l1_ratio=0.5)
    fits = [
        make_fit(
            make_rows(), penalty, model=MLP, steps=40, seed=seed, batch_size=24, alpha=a, **keys
        )
        for seed in (0, 1)
        for a in (0.001, 0.02)
    ]
    compiled = compute(*fits)
    monkeypatch.setattr(Architecture, "compiles", lambda *arguments: False)
    for module in (stepper, averages):
        monkeypatch.setattr(module, "fused", lambda formula, like: partial(formula, Memory()))
    for found, expected in zip(compiled, compute(*fits), strict=True):
        assert_allclose(found["theta"], expected["theta"], atol=1e-9)


def test_a_network_gets_the_same_bits_wherever_it_stands_in_a_stack():
    fits = [
        make_fit(
            make_rows(), model=MLP, steps=300, seed=seed, batch_size=9, alpha=a, dtype="float32"
        )
        for seed in (0, 1)
        for a in (0.001, 0.002, 0.003)
    ]
    assert np.array_equal(compute(*fits)[4]["theta"], compute(fits[4])[0]["theta"])


def test_every_row_is_seen_once_an_epoch_however_batches_are_asked_for():
    fit = make_fit(make_rows(), batch_size=25)
    at_once, order = Order(fit).rows(12), Order(fit)
    assert np.array_equal(at_once, np.concatenate([order.rows(n) for n in (1, 7, 4)]))
    assert (np.sort(at_once.reshape(5, 60)) == np.arange(60)).all()


def test_bfloat16_reaches_a_like_loss():
    rows, model = make_rows(), Model(name="mlp", hidden=(8, 8))
    fits = [
        make_fit(rows, model=model, steps=200, alpha=0.05, dtype=dtype, dropout=0.1)
        for dtype in ("float32", "bfloat16")
    ]
    exact, rounded = (np.mean((result["outputs"] - rows.y) ** 2) for result in compute(*fits))
    assert rounded != exact
    assert rounded == pytest.approx(exact, rel=0.1)
