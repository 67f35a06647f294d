"""Means, deviations and quantiles of columns that have gaps."""

import numpy as np

from regexp.data.rows import Rows

# The rows from which quantiles are taken.
SAMPLED_ROWS = 4096


def quantiles(x: np.ndarray, levels: tuple[float, ...] | np.ndarray) -> np.ndarray:
    """(levels, columns), of the values that are present; 0 for an empty column."""
    last = np.maximum(np.count_nonzero(~np.isnan(x), axis=0) - 1, 0)
    ranks = np.rint(np.outer(levels, last)).astype(int)
    return np.nan_to_num(np.take_along_axis(np.sort(x, axis=0), ranks, axis=0))


def input_moments(
    rows: Rows, middle: np.ndarray, below: np.ndarray, above: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted means and population deviations of the values from `below` to `above` `middle`."""
    sums = np.zeros((3, len(middle)))
    for piece in rows.pieces():
        # Sums are taken about the middle, so that values near 1e12 keep their digits.
        x = piece.x - middle
        counted = (x >= -below) & (x <= above)
        x[~counted] = 0
        weights = piece.weights
        sums += [np.einsum("r,rc->c", weights, part) for part in (counted, x, x * x)]
    total, first, second = sums
    total[total == 0] = 1
    shift = first / total
    return middle + shift, np.sqrt(np.maximum(second / total - shift**2, 0))


def target_moments(rows: Rows, log: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each output's weighted mean and population deviation; 0 and 1 for classes."""
    if rows.data.n_classes:
        return np.zeros(1), np.ones(1)
    y = np.log(rows.y) if log else rows.y
    mean = np.average(y, axis=0, weights=rows.weights)
    spread = np.sqrt(np.average((y - mean) ** 2, axis=0, weights=rows.weights))
    return mean, np.where(spread > 1e-14 * np.abs(mean), spread, 1)
