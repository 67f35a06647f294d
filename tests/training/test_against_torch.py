"""Training against an ordinary loop with torch.optim."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from support import compute, make_fit, make_rows
from torch import nn

from regexp.networks.activations import ACTIVATIONS
from regexp.settings import Model, Optimizer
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
