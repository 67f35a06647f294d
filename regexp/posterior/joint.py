"""The joint density of the weights, the noise σ and the prior scales η, on the standardized scale.

ln p = −NK ln σ − SSE/(2σ²) + ln g(σ²) + Σ_g [−P_g ln η_g − J_g/(2η_g²) + ln g(η_g²)], where J_g is
the sum of a group's squared weights. For classes the first three terms are −Σ cross-entropy.
"""

from dataclasses import dataclass

import numpy as np

from regexp.networks.architecture import Architecture
from regexp.settings import Prior
from regexp.training.fit import Fit

# The shape a and scale b of the inverse gamma priors. A small b puts no floor under clean data.
SIGMA_PRIOR = (0.5, 1e-4)
ETA_PRIOR = (0.5, 1e-3)
# The weights' groups count from 0. These follow them.
WIDE, FLAT = -2, -1


@dataclass(frozen=True, eq=False)
class Scales:
    """σ² (1 for classes), and η² for each group of weights."""

    noise: float
    prior: np.ndarray


def _groups(prior: Prior, architecture: Architecture) -> np.ndarray:
    """(parameters,): each one's group."""
    by_input, n_inputs = prior.groups == "input", architecture.n_inputs
    # Each input's group takes the place of the first layer's.
    shift = n_inputs - 1 if by_input else 0
    parts = []
    for block in architecture.blocks:
        group: int | np.ndarray = block.layer + shift
        if block.kind != "weight" and (prior.bias != "same" or block.kind != "bias"):
            group = FLAT if prior.bias == "flat" else WIDE
        elif prior.groups == "shared" or prior.eta != "auto":
            group = 0
        elif by_input and block.layer == 0 and block.kind == "weight":
            group = np.arange(block.size) % n_inputs
        elif by_input and block.layer == 0:
            # No input owns the first biases, so they get a group of their own.
            group = architecture.n_layers + shift
        parts.append(np.broadcast_to(group, block.size))
    return np.concatenate(parts)


class Joint:
    """`misfit` is always the weighted SSE, or the summed cross-entropy."""

    def __init__(self, fit: Fit, prior: Prior) -> None:
        self.prior, self.regression = prior, fit.train.data.task == "regression"
        self.groups = _groups(prior, fit.architecture)
        self.grouped = self.groups >= 0
        self.sizes = np.bincount(self.groups[self.grouped])
        self.n_values = fit.train.weights.sum() * fit.architecture.n_outputs
        self.learns_noise = self.regression and isinstance(prior.sigma, str)
        self.noise_prior = SIGMA_PRIOR if prior.sigma == "inverse_gamma" else (0.0, 0.0)
        self.fixed_noise = 1.0
        if self.regression and not isinstance(prior.sigma, str):
            self.fixed_noise = (prior.sigma / sigma_unit(fit)) ** 2

    def by_group(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.groups[self.grouped], values[self.grouped])

    def precisions(self, scales: Scales) -> np.ndarray:
        """(parameters,): 1/η²."""
        return np.concatenate([1 / scales.prior, [self.prior.bias_eta**-2, 0]])[self.groups]

    def gain(self, scales: Scales) -> float:
        """What multiplies the misfit in −ln p."""
        return 1 / (2 * scales.noise) if self.regression else 1

    def scales(self, theta: np.ndarray, misfit: float, rng: np.random.Generator | None) -> Scales:
        """A Gibbs draw: each is inverse gamma given the weights. Without `rng`, a typical value."""

        def draw(prior: tuple[float, float], count: np.ndarray, squares: np.ndarray) -> np.ndarray:
            shape = prior[0] + count / 2
            return (prior[1] + squares / 2) / (rng.gamma(shape) if rng else shape)

        noise, eta = self.fixed_noise, self.prior.eta
        if self.learns_noise:
            noise = float(draw(self.noise_prior, self.n_values, np.array(misfit)))
        if eta != "auto":
            return Scales(noise, np.array([eta**2]))
        return Scales(noise, draw(ETA_PRIOR, self.sizes, self.by_group(theta**2)))

    def log_density(self, theta: np.ndarray, misfit: float, scales: Scales) -> float:
        total = -self.gain(scales) * misfit - (self.precisions(scales) * theta**2).sum() / 2
        if self.regression:
            total -= self.n_values * np.log(scales.noise) / 2
        total -= self.sizes @ np.log(scales.prior) / 2
        if self.learns_noise:
            total += _log_inverse_gamma(np.array(scales.noise), *self.noise_prior)
        if self.prior.eta == "auto":
            total += _log_inverse_gamma(scales.prior, *ETA_PRIOR)
        return float(total)


def _log_inverse_gamma(variance: np.ndarray, shape: float, scale: float) -> float:
    """Up to a constant. With shape and scale 0 it is the flat prior on ln σ."""
    return np.sum(-(shape + 1) * np.log(variance) - scale / variance)


def sigma_unit(fit: Fit) -> float:
    """A standardized σ times this is in the target's units. Several outputs stay standardized."""
    scale = fit.scaler.y_scale
    return float(scale[0]) if len(scale) == 1 else 1.0
