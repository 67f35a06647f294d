"""The posterior of a linear model is known in closed form."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import compute, make_fit, make_rows, ridge, saved

from regexp.posterior.chains import Chain
from regexp.posterior.joint import ETA_PRIOR, SIGMA_PRIOR
from regexp.posterior.laplace import Laplace
from regexp.posterior.samplers import SAMPLERS
from regexp.settings import Posterior, Prior
from regexp.statistics.diagnostics import ess

ROWS = make_rows(30, 3)
X = np.column_stack([ROWS.x, np.ones(30)])
FIXED = Prior(eta=0.3, groups="shared", bias="wide", bias_eta=2, sigma=0.8)
LEARNED = FIXED.model_copy(update={"eta": "auto", "sigma": "inverse_gamma"})


def gaussian(sigma=0.8, eta=0.3):
    """The posterior's mean and covariance, and the log marginal likelihood."""
    prior = np.diag([eta**2] * 3 + [4])
    covariance = np.linalg.inv(X.T @ X / sigma**2 + np.linalg.inv(prior))
    evidence = stats.multivariate_normal.logpdf(
        ROWS.y[:, 0], cov=X @ prior @ X.T + sigma**2 * np.eye(30)
    )
    return covariance @ X.T @ ROWS.y[:, 0] / sigma**2, covariance, evidence


def sampled(name, prior, rows=ROWS, draws=400):
    settings = Posterior(name=name, chains=8, draws=draws, warmup=80, moves=6, keep=draws)
    chains = compute(*(Chain(make_fit(rows, seed=seed), prior, settings) for seed in range(8)))
    return {key: np.stack([chain[key] for chain in chains]) for key in chains[0]}


def assert_mean(draws, expected):
    """Within four Monte Carlo standard errors, and those small."""
    assert ess(draws) > 300
    assert abs(draws.mean() - expected) < 4 * draws.std() / np.sqrt(ess(draws))


@pytest.mark.parametrize("name", ["hmc", "metropolis"])
def test_the_draws_have_the_conjugate_mean_and_covariance(name):
    mean, covariance, _ = gaussian()
    centred = sampled(name, FIXED)["theta"] - mean
    for i in range(4):
        assert_mean(centred[..., i], 0)
        for j in range(i + 1):
            assert_mean(centred[..., i] * centred[..., j], covariance[i, j])


@pytest.mark.parametrize("name", ["hmc", "metropolis"])
def test_the_gibbs_steps_match_quadrature_over_both_scales(name):
    logs = np.meshgrid(np.linspace(-3.5, 1.5, 30), np.linspace(-7, 6, 40))
    density = np.vectorize(lambda noise, prior: gaussian(np.exp(noise / 2), np.exp(prior / 2))[2])(
        *logs
    )
    for values, (shape, scale) in zip(logs, (SIGMA_PRIOR, ETA_PRIOR), strict=True):
        density += stats.invgamma.logpdf(np.exp(values), shape, scale=scale) + values
    draws = sampled(name, LEARNED)
    assert_mean(np.log(draws["noise"]), np.average(logs[0], weights=np.exp(density)))
    assert_mean(np.log(draws["prior"][..., 0]), np.average(logs[1], weights=np.exp(density)))


@pytest.mark.parametrize("name", ["hmc", "metropolis"])
def test_a_continued_chain_keeps_its_tuning_and_its_target(name):
    settings = Posterior(name=name, draws=150, warmup=80, moves=6, keep=150)
    chains = [Chain(make_fit(ROWS, seed=seed), FIXED, settings) for seed in range(8)]
    later = compute(*map(Chain.continued, chains, compute(*chains), strict=True))
    assert list(later[0]["draw"]) == list(range(150, 300))
    acceptance = np.mean([chain["acceptance"] for chain in later])
    assert acceptance == pytest.approx(SAMPLERS[name].target, abs=0.05)
    mean, covariance, _ = gaussian()
    centred = np.stack([chain["theta"][:, 0] for chain in later]) - mean[0]
    assert_mean(centred**2, covariance[0, 0])


def test_for_two_classes_the_draws_match_quadrature():
    rows = make_rows(30, 1, n_classes=2)
    slope, intercept = np.meshgrid(*[np.linspace(-3, 3, 121)] * 2)
    z = slope[..., None] * rows.x[:, 0] + intercept[..., None]
    density = (rows.y * z - np.logaddexp(0, z)).sum(-1) - slope**2 / (2 * 0.3**2) - intercept**2 / 8
    theta = sampled("hmc", FIXED, rows)["theta"]
    assert_mean(theta[..., 0], np.average(slope, weights=np.exp(density)))
    assert_mean(theta[..., 1] ** 2, np.average(intercept**2, weights=np.exp(density)))


def test_laplace_is_exact():
    (found,) = compute(Laplace(make_fit(ROWS), FIXED, 3))
    for value, expected in zip(
        (found["theta"], found["root"] @ found["root"].T, found["log_evidence"]),
        gaussian(),
        strict=True,
    ):
        assert_allclose(value, expected, atol=1e-8)


def test_the_evidence_iteration_maximizes_the_marginal_likelihood():
    from scipy.optimize import minimize

    best = minimize(lambda logs: -gaussian(*np.exp(logs))[2], [0, 0])
    (found,) = compute(Laplace(make_fit(ROWS), LEARNED, 100))
    assert_allclose(np.sqrt([found["noise"], found["prior"][0]]), np.exp(best.x), rtol=1e-3)
    assert found["log_evidence"] == pytest.approx(-best.fun)


def table_of(rows):
    return pd.DataFrame(np.column_stack([rows.x, 5 * rows.y + 2]), columns=list("abcy"))


def test_the_polished_weights_are_the_ridge_solution_at_the_implied_lambda(run):
    done = run(
        "bayes model=linear posterior.draws=20 posterior.warmup=20 posterior.moves=5 "
        f"holdout.fraction=0 dataset={saved(table_of(ROWS))}"
    )
    rows = done.results.set_index("method")
    mode = rows.loc["map"]
    assert mode["lambda"] == pytest.approx((mode["sigma"] / 5 / mode["eta"]) ** 2)
    assert_allclose(
        done.table("inputs").query("id == @mode.id")["weight"],
        ridge(ROWS, 2 * mode["lambda"] / 30),
        atol=1e-8,
    )
    assert (
        mode["log_posterior"]
        == done.table("polish")["log_posterior"].max()
        >= rows.loc["best_draw", "log_posterior"]
    )
    assert (
        rows.loc["best_draw", "log_posterior"] >= done.table("draws")["log_posterior"].max() - 1e-4
    )


def test_predictive_intervals_and_densities_are_the_conjugate_ones_in_the_targets_units(run):
    table = table_of(ROWS)
    words = "posterior=laplace model=linear prior.eta=0.3 prior.sigma=4 prior.bias_eta=2"
    done = run(f"bayes {words} dataset={saved(table)} dataset.test=houses.csv")
    mean, covariance, _ = gaussian()
    exact = stats.norm(5 * X @ mean + 2, 5 * np.sqrt(0.64 + ((X @ covariance) * X).sum(1)))
    assert_allclose(done.predict(table)[["lower", "upper"]].T, exact.interval(0.95), atol=1e-4)
    assert done.results["holdout_nll"][0] == pytest.approx(-exact.logpdf(table["y"]).mean())
