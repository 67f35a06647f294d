"""Equal mixtures of Gaussians. means: (components, rows, outputs); deviations broadcast to them."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from regexp.statistics.losses import log_sum_exp

MOST_ITERATIONS = 60
# After a Newton step of s of the narrowest deviation, the level is off by at most s²/8.
LAST_STEP = 0.008
ROOT_TWO_PI = math.sqrt(2 * math.pi)
# Abramowitz and Stegun's formula 26.2.17 for the normal distribution's tail.
TAIL_SCALE = 0.2316419
TAIL_TERMS = (0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429)


def cdf(means: np.ndarray, deviations: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows, outputs), each output on its own."""
    return ndtr((y - means) / deviations).mean(0)


def _log_terms(means: np.ndarray, deviations: np.ndarray, y: np.ndarray) -> np.ndarray:
    return -np.square((y - means) / deviations) / 2 - np.log(deviations * ROOT_TWO_PI)


def log_density(means: np.ndarray, deviations: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows,), of all outputs jointly."""
    return log_sum_exp(_log_terms(means, deviations, y).sum(2), axis=0) - np.log(len(means))


def quantiles(means: np.ndarray, deviations: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """(levels, rows, outputs)"""
    n_components, shape = len(means), means.shape[1:]
    if deviations[0].size > 1:
        deviations = np.broadcast_to(deviations, means.shape)
    centre, deviations = means.mean(0), deviations.reshape(n_components, -1).astype(np.float32)
    offsets = (means - centre).reshape(n_components, -1).astype(np.float32, copy=False)
    return centre + np.stack([_quantile(offsets, deviations, p).reshape(shape) for p in levels])


def _quantile(means: np.ndarray, deviations: np.ndarray, level: float) -> np.ndarray:
    """Newton's method from the matching Gaussian's quantile, kept inside a shrinking bracket.

    means: (components, cells), centred; deviations: the same, or (components, 1); all float32.
    """
    own = ndtri(level) * deviations
    low, high = means.min(0) + own.min(0), means.max(0) + own.max(0)
    variance = np.einsum("kc,kc->c", means, means) / len(means) + np.square(deviations).mean(0)
    y, cells = (ndtri(level) * np.sqrt(variance)).clip(low, high), np.arange(means.shape[1])
    for _ in range(MOST_ITERATIONS):
        at, (mass, density) = y[cells], _mass_and_density(means, deviations, y[cells])
        low, high = np.where(mass < level, at, low), np.where(mass < level, high, at)
        step = (level - mass) / density.clip(1e-300)
        inside = (at + step >= low) & (at + step <= high)
        y[cells] = np.where(inside, at + step, (low + high) / 2)
        unsettled = np.abs(step) > LAST_STEP * deviations.min(0)
        if not unsettled.any():
            break
        cells, low, high, means = (
            cells[unsettled],
            low[unsettled],
            high[unsettled],
            means[:, unsettled],
        )
        deviations = deviations[:, unsettled] if deviations.shape[1] > 1 else deviations
    return y


def _mass_and_density(
    means: np.ndarray, deviations: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Within 1e-6, and four times as fast as `ndtr`: the tail is the density times a polynomial."""
    z = (y.astype(np.float32) - means) / deviations
    t = 1 / (1 + TAIL_SCALE * np.abs(z))
    heights = np.exp(-0.5 * z * z)
    tails = np.zeros_like(t)
    for term in reversed(TAIL_TERMS):
        tails += term / ROOT_TWO_PI
        tails *= t
    masses = np.copysign(0.5 - tails * heights, z)
    return 0.5 + masses.mean(0, dtype=float), (heights / deviations).mean(
        0, dtype=float
    ) / ROOT_TWO_PI
