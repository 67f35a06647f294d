"""The piecewise-linear encoding: a number also enters as one ramp for each of its quantile bins."""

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


def fit_bins(z: np.ndarray, n_bins: int) -> np.ndarray:
    """(4, columns × n_bins): the start, slope, height and mean of each ramp, column after column.

    An empty bin's ramp is 0, and so are those of a column with two values, which they would only
    repeat. The height gives a column's ramps about the variance of the column itself.
    """
    edges = quantiles(z, np.linspace(0, 1, n_bins + 1)).T
    starts, widths = edges[:, :-1], np.diff(edges)
    n_inner = np.count_nonzero((z > edges[:, 0]) & (z < edges[:, -1]), axis=0, keepdims=True)
    used = (widths > 0) & (n_inner.T > 0)
    slopes, heights = 1 / np.where(used, widths, 1), np.where(used, np.sqrt(6 / n_bins), 0)
    bins = np.stack([starts, slopes, heights, np.zeros_like(starts)]).reshape(4, -1)
    bins[3] = ramps(z.repeat(n_bins, axis=1), bins).mean(0)
    return bins
