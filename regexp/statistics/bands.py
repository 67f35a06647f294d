"""95% predictive intervals from out-of-fold residuals.

The residuals are divided by their typical size at that level of the prediction, so an interval is
wider where the model errs more. The ends are then conformal quantiles of all of them together.
"""

import numpy as np

ROWS_PER_KNOT, MOST_KNOTS = 150, 8
TAIL = 0.025


def fit_band(predicted: np.ndarray, y: np.ndarray, weights: np.ndarray, n_rows: int) -> np.ndarray:
    """(outputs, 3, knots): predictions, and how far the lower and the upper end lie from each.

    predicted, y: (rows, outputs). With repeated folds they hold each of `n_rows` several times.
    """
    pairs = zip(predicted.T.astype(float), y.T, strict=True)
    return np.stack([_one_output(own, target - own, weights, n_rows) for own, target in pairs])


def _one_output(
    predicted: np.ndarray, residuals: np.ndarray, weights: np.ndarray, n_rows: int
) -> np.ndarray:
    lots = np.array_split(np.argsort(predicted), np.clip(n_rows // ROWS_PER_KNOT, 1, MOST_KNOTS))
    knots = np.array([predicted[lot].mean() for lot in lots])
    sizes = np.array([np.abs(residuals[lot]).mean() for lot in lots])
    sizes = np.maximum(sizes, 0.1 * sizes.mean() + np.finfo(float).tiny)
    scaled = residuals / np.interp(predicted, knots, sizes)
    level = min((1 - TAIL) * (n_rows + 1) / n_rows, 1)
    ends = np.quantile(scaled, [1 - level, level], weights=weights, method="inverted_cdf")
    return np.vstack([knots, np.outer(ends, sizes)])


def interval(band: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """(2, rows, outputs): the lower and the upper ends.

    >>> interval(np.array([[[0.0, 10], [-1, -3], [2, 4]]]), np.array([[5.0]])).ravel().tolist()
    [3.0, 8.0]
    """
    by_output = [
        [own + np.interp(own, knots, lower), own + np.interp(own, knots, upper)]
        for own, (knots, lower, upper) in zip(predicted.T, band, strict=True)
    ]
    return np.moveaxis(np.array(by_output), 0, 2)
