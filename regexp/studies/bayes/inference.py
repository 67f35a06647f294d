"""The posterior on one set of rows, and the predictors that come of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from regexp.data.rows import Rows
from regexp.posterior.chains import Chain, Sampled, joined
from regexp.posterior.joint import Joint, Scales
from regexp.posterior.laplace import Approximation, Laplace
from regexp.posterior.polish import GRID, Mode, Polish
from regexp.posterior.predictive import Predictive
from regexp.runtime.work import Study
from regexp.settings import Optimizer, Penalty, Posterior, Prior
from regexp.statistics.diagnostics import GOOD_ESS, GOOD_RHAT, ess, rhat
from regexp.statistics.losses import log_probabilities
from regexp.studies.shared import defaults
from regexp.studies.shared.measures import Measures
from regexp.studies.shared.problem import Problem
from regexp.training.fit import Fit, Recipe, Strengths

# Chains start from a short fit under a mild penalty, given as λ.
START_STEPS, START_LAMBDA = 1000, 0.3
POLISH_STEPS, REFIT_STEPS = 300, 100
DIAGNOSED_VALUES = 40


@dataclass(frozen=True)
class Mixing:
    """The worst R-hat and ESS among some fitted values and ln σ. Weights are not identified."""

    rhat: float
    ess: float


@dataclass(frozen=True, eq=False)
class Estimate:
    predictor: Predictive
    scales: Scales
    columns: Measures


@dataclass(frozen=True, eq=False)
class Inference:
    """`estimates` are by method. `polish` pairs each σ² of the grid with its mode."""

    fit: Fit
    estimates: dict[str, Estimate]
    chains: Sequence[Sampled] = ()
    polish: list[tuple[float, Mode]] = field(default_factory=list)
    mixing: Mixing | None = None


def settings(problem: Problem) -> tuple[Posterior, Prior]:
    assert problem.job.posterior is not None and problem.job.prior is not None
    return problem.job.posterior, problem.job.prior


def infer(problem: Problem, rows: Rows, seed: tuple[int, ...]) -> Study[Inference]:
    posterior, prior = settings(problem)
    rate = defaults.rate(problem.job, problem.architecture)
    adam = Optimizer(name="adam", lr=rate, lr_schedule="cosine", momentum=0.9)
    recipe = Recipe(problem.model, Penalty(name="l2"), adam, START_STEPS, 128)
    recipe = replace(recipe, scaling=problem.scaling, dtype=problem.job.dtype)
    strengths, nothing = Strengths(2 * START_LAMBDA / len(rows)), rows.take(slice(0))
    fits = [
        Fit(recipe, strengths, rows, nothing, (problem.job.seed, *seed, chain), keep=True)
        for chain in range(posterior.chains)
    ]
    starts = yield fits
    if any(start["diverged"] for start in starts):
        raise ArithmeticError("the fit that starts the chains diverged")
    if posterior.name == "laplace":
        fit = _for_search(fits[0], starts[0]["theta"], REFIT_STEPS)
        (found,) = yield [Laplace(fit, prior, posterior.iterations)]
        return _from_gaussian(fit, found)
    n_gradients = (posterior.warmup + posterior.draws) * posterior.moves
    chains = [
        Chain(_on_all_rows(fit, start["theta"], steps=n_gradients), prior, posterior)
        for fit, start in zip(fits, starts, strict=True)
    ]
    sampled, mixing = yield from _until_they_agree(chains)
    return replace((yield from _from_draws(fits[0], prior, sampled)), mixing=mixing)


def _until_they_agree(chains: Sequence[Chain]) -> Study[tuple[list[Sampled], Mixing]]:
    rounds: list[Sequence[Sampled]] = []
    while True:
        rounds.append((yield chains))
        sampled = [joined(own) for own in zip(*rounds, strict=True)]
        mixing = _mixing(chains[0].fit, sampled)
        agree = mixing.rhat <= GOOD_RHAT and mixing.ess >= GOOD_ESS
        if agree or len(rounds) == chains[0].posterior.rounds:
            return sampled, mixing
        chains = [chain.continued(last) for chain, last in zip(chains, rounds[-1], strict=True)]


def _mixing(fit: Fit, chains: Sequence[Sampled]) -> Mixing:
    noise, data = np.stack([chain["noise"] for chain in chains]), fit.train.data
    theta = np.concatenate([chain["theta"] for chain in chains])
    rows = fit.train.thinned(max(4, DIAGNOSED_VALUES // data.n_outputs))
    values = _predictor(fit, theta, noise.ravel()).members(rows.x)
    values = log_probabilities(values) if data.task == "multiclass" else values
    traces = list(np.moveaxis(values.reshape(*noise.shape, -1), 2, 0))
    if np.ptp(noise):
        traces.append(np.log(noise))
    return Mixing(max(map(rhat, traces)), min(map(ess, traces)))


def _on_all_rows(fit: Fit, theta: np.ndarray, **changes: Any) -> Fit:
    recipe = replace(fit.recipe, batch_size=None, **changes)
    return replace(fit, recipe=recipe, start=theta.astype(float).tobytes())


def _for_search(fit: Fit, theta: np.ndarray, steps: int) -> Fit:
    return _on_all_rows(fit, theta, steps=steps, optimizer=Optimizer(name="lbfgs"), dtype="float64")


def _predictor(
    fit: Fit, theta: np.ndarray, noise: np.ndarray, root: np.ndarray | None = None
) -> Predictive:
    data, sigma = fit.train.data, np.sqrt(np.atleast_1d(noise))
    model, theta = fit.recipe.model, np.atleast_2d(theta)
    return Predictive(model, data.task, data.n_outputs, fit.scaler, theta, sigma, root)


def _point(fit: Fit, theta: np.ndarray, scales: Scales, density: np.ndarray) -> Estimate:
    predictor = _predictor(fit, theta, np.array(scales.noise))
    return Estimate(predictor, scales, {"log_posterior": float(density)})


def _from_gaussian(fit: Fit, found: Approximation) -> Inference:
    scales = Scales(float(found["noise"]), found["prior"])
    mode = _point(fit, found["theta"], scales, found["log_posterior"])
    columns: Measures = {
        "effective_parameters": float(found["effective"]),
        "log_evidence": float(found["log_evidence"]),
        "scale_change": float(found["change"]),
    }
    mean = Estimate(_predictor(fit, found["theta"], found["noise"], found["root"]), scales, columns)
    return Inference(
        fit, {"posterior_mean": mean, "map": replace(mode, columns=mode.columns | columns)}
    )


def _from_draws(fit: Fit, prior: Prior, chains: Sequence[Sampled]) -> Study[Inference]:
    best = max(chains, key=lambda chain: float(chain["best_log_posterior"]))
    scales = Scales(float(best["best_noise"]), best["best_prior"])
    grid = [scales.noise * factor for factor in (GRID if Joint(fit, prior).learns_noise else (1,))]
    start = _for_search(fit, best["best_theta"], POLISH_STEPS)
    modes = yield [Polish(start, prior, noise, tuple(scales.prior.tolist())) for noise in grid]
    polish = list(zip(grid, modes, strict=True))
    noise, mode = max(polish, key=lambda pair: float(pair[1]["log_posterior"]))
    theta, noises, priors, densities = (
        np.concatenate([chain[name] for chain in chains])
        for name in ("theta", "noise", "prior", "log_posterior")
    )
    mean = Estimate(
        _predictor(fit, theta, noises),
        Scales(np.sqrt(noises).mean() ** 2, np.sqrt(priors).mean(0) ** 2),
        {"log_posterior": densities.mean()},
    )
    estimates = {
        "posterior_mean": mean,
        "best_draw": _point(fit, best["best_theta"], scales, dict(polish)[scales.noise]["start"]),
        "map": _point(fit, mode["theta"], replace(scales, noise=noise), mode["log_posterior"]),
    }
    return Inference(fit, estimates, chains, polish)
