"""Equal mixtures of Gaussians. means: (components, rows, outputs); deviations broadcast to them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from regexp.statistics.losses import log_sum_exp

MOST_ITERATIONS = 60


def cdf(means: np.ndarray, deviations: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows, outputs), each output on its own."""
    return ndtr((y - means) / deviations).mean(0)


def _log_terms(means: np.ndarray, deviations: np.ndarray, y: np.ndarray) -> np.ndarray:
    return -np.square((y - means) / deviations) / 2 - np.log(deviations * np.sqrt(2 * np.pi))


def log_density(means: np.ndarray, deviations: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows,), of all outputs jointly."""
    return log_sum_exp(_log_terms(means, deviations, y).sum(2), axis=0) - np.log(len(means))


def quantiles(means: np.ndarray, deviations: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """(levels, rows, outputs)"""
    return np.stack([_quantile(means, deviations, level) for level in levels])


def _quantile(means: np.ndarray, deviations: np.ndarray, level: float) -> np.ndarray:
    """Newton's method from the matching Gaussian's quantile, kept inside a shrinking bracket."""
    deviations, own = np.broadcast_to(deviations, means.shape), means + ndtri(level) * deviations
    low, high = own.min(0), own.max(0)
    y = means.mean(0) + ndtri(level) * np.sqrt(means.var(0) + np.square(deviations).mean(0))
    y, open_ = y.clip(low, high), np.ones(y.shape, dtype=bool)
    for _ in range(MOST_ITERATIONS):
        mixture = means[:, open_], deviations[:, open_], y[open_]
        at, error = mixture[2], cdf(*mixture) - level
        low[open_], high[open_] = (
            np.where(error < 0, at, low[open_]),
            np.where(error < 0, high[open_], at),
        )
        step = at - error / np.exp(_log_terms(*mixture)).mean(0).clip(1e-300)
        inside = (step >= low[open_]) & (step <= high[open_])
        y[open_] = np.where(inside, step, (low[open_] + high[open_]) / 2)
        open_[open_] = np.abs(error) > 1e-5
        if not open_.any():
            break
    return y
