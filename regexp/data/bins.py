"""The piecewise-linear encoding: a number also enters as one ramp for each of its quantile bins."""

from collections.abc import Sequence

import numpy as np

from regexp.data.moments import quantiles


def ramps(z: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """z: (rows, ramps), each ramp's own column. bins: (4, ramps), as `fit_bins` makes them.

    A ramp is flat up to its bin, rises across it to its height, and is flat again.
    """
    start, slope, height, mean = bins
    return ((z - start) * slope).clip(0, 1) * height - mean


def heights(bins: np.ndarray) -> np.ndarray:
    return bins[2]


def edges(z: np.ndarray, n_bins: int) -> list[np.ndarray]:
    """Each column's distinct quantiles. Two values get no bin, which would only repeat them.

    >>> [own.tolist() for own in edges(np.array([[0.0, 0], [0, 1], [0, 1], [1, 1], [2, 1]]), 4)]
    [[0.0, 1.0, 2.0], [0.0]]
    """
    found = quantiles(z, np.linspace(0, 1, n_bins + 1))
    has_inner = ((z > found[0]) & (z < found[-1])).any(0)
    pairs = zip(found.T, has_inner, strict=True)
    return [np.unique(own) if inner else own[:1] for own, inner in pairs]


def fit_bins(z: np.ndarray, n_bins: int, counts: Sequence[int]) -> np.ndarray:
    """(4, ramps): the start, slope, height and mean of each ramp, column after column.

    Each column gets as many ramps as `counts` says: it merges bins beyond that, and a spare ramp is
    0. The height gives a column's ramps about the variance of the column itself.
    """
    bins, start = np.zeros((4, sum(counts))), 0
    for own, count in zip(edges(z, n_bins), counts, strict=True):
        n_used = min(count, len(own) - 1)
        kept = own[np.linspace(0, len(own) - 1, n_used + 1).round().astype(int)]
        bins[:2, start : start + n_used] = kept[:-1], 1 / np.diff(kept)
        bins[2, start : start + n_used] = np.sqrt(6 / n_bins)
        start += count
    bins[3] = ramps(z.repeat(counts, axis=1), bins).mean(0)
    return bins
