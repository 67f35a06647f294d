"""Means over rows, and their uncertainty."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Design:
    """How rows were sampled: their weights, and clusters 0, 1, … of dependent rows."""

    weights: np.ndarray
    clusters: np.ndarray

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Over the last axis."""
        return (values * self.weights).sum(-1) / self.weights.sum()

    def se(self, values: np.ndarray) -> float:
        """The cluster-robust standard error of `mean`: sd/√n for equal, independent rows."""
        if self.n_clusters < 2:
            return np.nan
        shares = self.weights / self.weights.sum()
        totals = np.bincount(self.clusters, shares * (values - self.mean(values)))
        return float(np.sqrt(np.square(totals).sum() * self.n_clusters / (self.n_clusters - 1)))

    def interval(self, values: np.ndarray) -> tuple[float, float, float]:
        """The mean, and the ends of its 95% Student interval."""
        from scipy.special import stdtrit

        mean = float(self.mean(values))
        reach = stdtrit(self.n_clusters - 1, 0.975) * self.se(values)
        return mean, mean - reach, mean + reach


def overlapping_se(sd: float, n_holdouts: int, holdout_ratio: float) -> float:
    """The standard error of a mean over holdouts drawn again from one table (Nadeau and Bengio).

    sd·√(1/J + n_holdout/n_train): they overlap, so sd/√J would be far too small.
    """
    return sd * np.sqrt(1 / n_holdouts + holdout_ratio)


def jackknife_variance(left_out: np.ndarray) -> float:
    """The variance of an estimate, from its values with each unit left out in turn."""
    return float((len(left_out) - 1) * left_out.var())
