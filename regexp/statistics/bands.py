"""95% predictive intervals from out-of-fold residuals.

The residuals are divided by their typical size at that level of the prediction, so an interval is
wider where the model errs more. The ends are then conformal quantiles of all of them together.
"""

from dataclasses import dataclass

import numpy as np

ROWS_PER_KNOT, MOST_KNOTS = 150, 8
TAIL = 0.025


@dataclass(frozen=True, eq=False)
class Band:
    """table: (outputs, 3, knots): predictions, and how far the lower and upper end lie from each.

    With `log`, all three are in the target's logarithm.
    """

    table: np.ndarray
    log: bool = False

    def around(self, predicted: np.ndarray) -> np.ndarray:
        """(2, rows, outputs): the lower and the upper ends.

        >>> Band(np.array([[[0.0, 10], [-1, -3], [2, 4]]])).around(np.array([[5.0]])).tolist()
        [[[3.0]], [[8.0]]]
        """
        centres = np.log(predicted) if self.log else predicted
        by_output = [
            [own + np.interp(own, knots, lower), own + np.interp(own, knots, upper)]
            for own, (knots, lower, upper) in zip(centres.T, self.table, strict=True)
        ]
        ends = np.moveaxis(np.array(by_output), 0, 2)
        return np.exp(ends) if self.log else ends


def fit_band(
    predicted: np.ndarray, y: np.ndarray, weights: np.ndarray, n_rows: int, log: bool = False
) -> Band:
    """predicted, y: (rows, outputs). Repeated folds hold each of `n_rows` several times."""
    if log:
        predicted, y = np.log(predicted), np.log(y)
    pairs = zip(predicted.T.astype(float), y.T, strict=True)
    by_output = [_one_output(own, target - own, weights, n_rows) for own, target in pairs]
    return Band(np.stack(by_output), log)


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
