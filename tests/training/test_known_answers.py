"""The engine against closed forms and scikit-learn."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, LogisticRegression
from support import ADAM, DESCENT, LBFGS, MLP, SGD, compute, make_fit, make_rows, ridge, trained

from regexp.data.rows import Data
from regexp.settings import Model, Optimizer, Penalty

ROWS = make_rows()
AVERAGING = Optimizer(name="sgd", lr=0.01, lr_schedule="cosine")


@pytest.mark.parametrize(
    ("penalty", "optimizer"), [("l2", ADAM), ("l2", SGD), ("l2", LBFGS), ("decay", DESCENT)]
)
def test_l2_finds_the_ridge_solution(penalty, optimizer):
    assert_allclose(
        trained(ROWS, penalty, optimizer, alpha=0.37)["theta"][:5], ridge(ROWS, 0.37), atol=1e-6
    )


def test_decay_differs_from_l2_under_adam():
    assert np.abs(trained(ROWS, "decay", alpha=0.37)["theta"][:5] - ridge(ROWS, 0.37)).max() > 0.02


@pytest.mark.parametrize("optimizer", [ADAM, LBFGS])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_l2_on_classes_is_logistic_regression(n_classes, optimizer):
    rows = make_rows(n_classes=n_classes)
    peer = LogisticRegression(alpha=60 * 0.07, tol=1e-12, max_iter=5000).fit(rows.x, rows.y)
    assert_allclose(
        trained(rows, "l2", optimizer, alpha=0.07)["theta"][: peer.coef_.size],
        peer.coef_.ravel(),
        atol=1e-5,
    )


@pytest.mark.parametrize("optimizer", [SGD, ADAM])
@pytest.mark.parametrize(("name", "ratio"), [("l1", 1), ("elastic_net", 0.6)])
def test_l1_zeroes_the_same_weights_as_the_lasso(name, ratio, optimizer):
    peer = ElasticNet(alpha=0.3 / 2, l1_ratio=ratio, tol=1e-12).fit(ROWS.x, ROWS.y[:, 0]).coef_
    found = trained(ROWS, Penalty(name=name, l1_ratio=ratio), optimizer, alpha=0.3)["theta"][:5]
    assert_allclose(found, peer, atol=1e-5)
    assert 0 < (peer == 0).sum() < 5
    assert list(found == 0) == list(peer == 0)


def test_the_subgradient_comes_close_to_the_lasso_without_zeros():
    peer = ElasticNet(alpha=0.15, l1_ratio=1).fit(ROWS.x, ROWS.y[:, 0]).coef_
    found = trained(ROWS, Penalty(name="l1", update="subgradient"), alpha=0.3)["theta"][:5]
    assert_allclose(found, peer, atol=2e-3)
    assert found.all()


@pytest.mark.parametrize("optimizer", [SGD, ADAM])
def test_group_lasso_is_the_multi_task_lasso(optimizer):
    from sklearn.linear_model import MultiTaskLasso

    rows = make_rows(n_outputs=3)
    peer = MultiTaskLasso(alpha=0.5 / 2, tol=1e-12).fit(rows.x, rows.y).coef_
    found = trained(rows, "group_lasso", optimizer, alpha=0.5)["theta"][:15].reshape(3, 5)
    assert_allclose(found, peer, atol=1e-5)
    assert 0 < (peer == 0).sum() == (found == 0).sum()


@pytest.mark.parametrize(
    ("penalty", "alpha"), [("l2", 1e3), ("l1", 1e3), ("group_lasso", 1e3), ("decay", 1e7)]
)
def test_a_huge_alpha_predicts_the_training_mean(penalty, alpha):
    rows = Data(ROWS.x, 3 * ROWS.y + 17, ROWS.data.numeric).all_rows()
    assert_allclose(
        trained(rows, penalty, model=MLP, alpha=alpha, steps=400)["outputs"], 17, atol=0.01
    )


def test_layer_scale_multiplies_alpha_and_bias_reaches_the_intercept():
    scaled = trained(ROWS, Penalty(name="l2", layer_scale=(2.5,)), LBFGS, alpha=0.2)
    assert_allclose(scaled["theta"][:5], ridge(ROWS, 0.5), atol=1e-8)
    rows = make_rows(n_classes=2, seed=4)
    x = np.column_stack([rows.x, np.ones(60)])
    peer = LogisticRegression(alpha=60 * 0.3, fit_intercept=False, tol=1e-12).fit(x, rows.y)
    assert_allclose(
        trained(rows, Penalty(name="l2", bias=True), LBFGS, alpha=0.3)["theta"],
        peer.coef_[0],
        atol=1e-6,
    )


@pytest.mark.parametrize(
    ("noise", "size", "gain"), [("input_dropout", 0.3, 0.3 / 0.7), ("input_noise", 0.6, 0.36)]
)
def test_noise_on_standardized_inputs_is_a_ridge(noise, size, gain):
    """The expected loss gains gain·‖w‖², which is α/2·‖w‖² at α = 2·gain."""
    fits = [make_fit(ROWS, "none", AVERAGING, seed=seed, **{noise: size}) for seed in range(12)]
    slopes = np.array([result["theta"][:5] for result in compute(*fits)])
    errors = slopes.std(0, ddof=1) / np.sqrt(12)
    assert (np.abs(slopes.mean(0) - ridge(ROWS, 2 * gain)) < 4.5 * errors).all()
    assert errors.max() < 0.003


def test_weight_noise_adds_its_variance_times_the_inputs_norm_to_the_loss():
    from regexp.training.batches import Feed
    from regexp.training.stepper import Stepper

    fit = make_fit(ROWS, "none", weight_noise=0.4)
    stepper, losses = Stepper([fit], 1, fit.initial()[None]), []
    (noise,) = stepper.regularizers
    feed = Feed([fit], stepper.networks.weights)
    for offsets in next(feed.steps(3000)).noise_offsets:
        batch = feed.batch._replace(noise_offsets=offsets)
        losses.append(float(stepper.networks.losses(noise.before_gradient_(batch))))
        noise.after_gradient_()
    assert np.mean(losses) == pytest.approx(1 + 0.4**2 * 5, abs=4 * np.std(losses) / np.sqrt(3000))
    assert not stepper.networks.weights.any()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_label_smoothing_caps_the_best_probability(n_classes):
    from regexp.statistics.losses import log_probabilities

    y = np.arange(30) % n_classes
    rows = Data(np.eye(n_classes)[y], y, np.ones(n_classes, dtype=bool), n_classes).all_rows()
    outputs = trained(rows, "none", LBFGS, label_smoothing=0.2)["outputs"]
    assert_allclose(np.exp(log_probabilities(outputs)).max(1), 1 - 0.2 + 0.2 / n_classes, atol=1e-7)


def test_stopping_after_t_steps_shrinks_each_eigen_direction():
    h, vectors = np.linalg.eigh(2 * ROWS.x.T @ ROWS.x / 60)
    found = trained(ROWS, "none", DESCENT, steps=7)["theta"][:5]
    assert_allclose(
        vectors.T @ found, (1 - (1 - 0.1 * h) ** 7) * (vectors.T @ ridge(ROWS, 0)), atol=1e-12
    )


@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_weight_of_two_equals_a_repeated_row(n_classes):
    weights = 1.0 + (np.arange(60) % 3 == 0)
    weighted = make_rows(n_classes=n_classes, weights=weights)
    repeated = make_rows(n_classes=n_classes).take(np.repeat(np.arange(60), weights.astype(int)))
    a, b = (
        trained(rows, model=MLP, steps=50, alpha=0.02)["theta"] for rows in (weighted, repeated)
    )
    assert_allclose(a, b, atol=1e-9)


def test_averaging_dropout_masks_tends_to_weight_scaling_with_one_hidden_layer():
    model = Model(name="mlp", hidden=(6,))
    scaled, averaged = (
        trained(ROWS, model=model, steps=50, dropout=0.3, mc_samples=n)["outputs"]
        for n in (0, 4000)
    )
    assert 0 < np.abs(scaled - averaged).max() < 0.05


@pytest.mark.parametrize("a", [0.4, 3])
def test_mixup_shrinks_the_datas_covariance_and_so_strengthens_a_ridge(a):
    """Rows mixed with independent partners have E[λ² + (1 − λ)²] times the covariance."""
    fits = [make_fit(ROWS, "l2", AVERAGING, seed=seed, alpha=0.5, mixup=a) for seed in range(8)]
    slopes = np.mean([result["theta"][:5] for result in compute(*fits)], axis=0)
    assert_allclose(slopes, ridge(ROWS, 0.5 * (2 * a + 1) / (a + 1)), atol=0.003)
    assert np.abs(slopes - ridge(ROWS, 0.5)).max() > 0.015


def test_max_norm_finds_the_ridge_solution_of_that_norm_and_bounds_every_unit():
    expected = ridge(ROWS, 0.8)
    found = trained(ROWS, "none", DESCENT, max_norm=np.linalg.norm(expected))
    assert_allclose(found["theta"][:5], expected, atol=1e-9)
    fit = make_fit(ROWS, "none", model=MLP, steps=100, max_norm=0.3)
    named = fit.architecture.named(torch.tensor(compute(fit)[0]["theta"]))
    for name in ("0.weight", "2.weight", "4.weight"):
        assert named[name].norm(dim=1).max() == pytest.approx(0.3)


def test_weight_average_is_the_mean_of_the_last_steps_weights():
    last = [
        trained(ROWS, "none", SGD, MLP, steps, batch_size=8)["theta"] for steps in range(15, 21)
    ]
    found = trained(ROWS, "none", SGD, MLP, 20, batch_size=8, weight_average=0.3)
    assert_allclose(found["theta"], np.mean(last, axis=0), atol=1e-12)
