"""MacKay's evidence iteration: a Gaussian at the mode, and the scales that best fit the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor

from regexp.networks.derivatives import GaussNewton
from regexp.posterior.energy import Energy
from regexp.posterior.joint import Joint, Scales
from regexp.runtime.work import Machine, Stack, Tick, pack
from regexp.settings import Prior
from regexp.training.fit import Fit

MOST_PARAMETERS = 6000
SETTLED = 1e-4
# The precision that stands in for a flat prior, since a dead unit's bias has no other.
NEARLY_FLAT = 1e-8
SMALLEST_VARIANCE = 1e-8


@dataclass(frozen=True)
class Laplace:
    """`fit` gives the start, and the steps of each refit."""

    fit: Fit
    prior: Prior
    iterations: int


class Approximation(TypedDict):
    """At the mode `theta` the covariance is root·rootᵀ. `noise` is σ², and `prior` η² by group.

    `effective` counts parameters, and `change` is the last relative change of a scale.
    """

    theta: np.ndarray
    root: np.ndarray
    noise: np.ndarray
    prior: np.ndarray
    effective: np.ndarray
    log_evidence: np.ndarray
    log_posterior: np.ndarray
    change: np.ndarray


class Gaussian:
    """The approximation at one mode: precision A = Gauss-Newton matrix + diag τ."""

    def __init__(
        self, fit: Fit, joint: Joint, scales: Scales, theta: Tensor, misfit: float
    ) -> None:
        self.joint, self.scales, self.theta, self.misfit = joint, scales, theta.numpy(), misfit
        self.tau = joint.precisions(scales)
        curvature = GaussNewton(fit.architecture, theta, fit.train, fit.scaler).matrix()
        curvature *= fit.train.weights.sum() * joint.gain(scales)
        floor = np.maximum(self.tau, NEARLY_FLAT * float(curvature.diagonal().mean().clamp(min=1)))
        tau = np.where(self.tau > 0, self.tau, floor)
        lower = torch.linalg.cholesky(curvature + torch.from_numpy(tau).diag())
        identity = torch.eye(len(lower), dtype=lower.dtype)
        self.root = torch.linalg.solve_triangular(lower.T, identity, upper=True).numpy()
        self.log_determinant = 2 * float(lower.diagonal().log().sum())
        # γ: how far the data, and not the prior, determine each parameter.
        self.gamma = 1 - tau * np.square(self.root).sum(1)

    def better_scales(self) -> Scales:
        """η² ← J/γ for each group, and σ² ← SSE/(NK − Σγ)."""
        joint, noise, prior = self.joint, self.scales.noise, self.scales.prior
        if joint.learns_noise:
            noise = max(self.misfit / max(joint.n_values - self.gamma.sum(), 1), SMALLEST_VARIANCE)
        if joint.prior.eta == "auto":
            prior = joint.by_group(self.theta**2) / joint.by_group(self.gamma).clip(1e-12)
        return Scales(noise, prior.clip(SMALLEST_VARIANCE, 1 / SMALLEST_VARIANCE))

    def log_evidence(self) -> float:
        joint, proper = self.joint, self.tau[self.tau > 0]
        total = -joint.gain(self.scales) * self.misfit - self.tau @ self.theta**2 / 2
        if joint.regression:
            total -= joint.n_values * np.log(2 * np.pi * self.scales.noise) / 2
        total += (len(self.tau) - len(proper)) * np.log(2 * np.pi) / 2
        return total + (np.log(proper).sum() - self.log_determinant) / 2


def _iterate(member: Laplace, device: str, tick: Tick) -> list[Approximation]:
    fit, theta = member.fit, member.fit.initial()[None]
    joint, energy = Joint(fit, member.prior), Energy([fit], theta)
    scales = joint.scales(theta[0].numpy(), float(energy.misfit()), None)
    if joint.learns_noise:
        # From below, σ settles where a wide network interpolates. So it starts with all as noise.
        scales = Scales(1.0, scales.prior)
    for iteration in range(member.iterations):
        with torch.no_grad():
            energy.condition_([joint], [scales])
            theta = energy.minimum(theta, fit.recipe.steps)
        gaussian = Gaussian(fit, joint, scales, theta[0], float(energy.misfit()))
        old, scales = scales, gaussian.better_scales()
        change = np.abs(np.log(np.append(scales.prior / old.prior, scales.noise / old.noise))).max()
        tick((iteration + 1) / member.iterations)
        if change < SETTLED:
            break
    found = Approximation(
        theta=gaussian.theta,
        root=gaussian.root,
        noise=np.array(old.noise),
        prior=old.prior,
        effective=np.array(gaussian.gamma.sum()),
        log_evidence=np.array(gaussian.log_evidence()),
        log_posterior=np.array(joint.log_density(gaussian.theta, gaussian.misfit, old)),
        change=np.array(change),
    )
    return [found]


@pack.register
def _(first: Laplace, members: Sequence[Laplace], machine: Machine) -> list[Stack]:
    return [Stack([member], member.iterations / 5, partial(_iterate, member)) for member in members]
