"""95% predictive intervals from out-of-fold residuals.

The residuals are divided by their typical size at that level of the prediction, so an interval is
wider where the model errs more. The ends are then conformal quantiles of all of them together.
"""

from dataclasses import dataclass

import numpy as np

ROWS_A_PIECE, MOST_PIECES = 150, 8
# The sizes are fitted to lots of neighbouring predictions. Each knot also gets a few rows' worth of
# the mean size around it, so that one far prediction cannot set its own interval.
MOST_LOTS, PRIOR_ROWS, N_UPDATES = 400, 1, 20
TAIL, LEAST_ERROR = 0.025, 0.02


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
    n_pieces = np.clip(n_rows // ROWS_A_PIECE, 1, MOST_PIECES)
    knots = np.unique(np.quantile(predicted, np.linspace(0, 1, n_pieces + 1)))
    errors = np.abs(residuals)
    errors = np.maximum(errors, LEAST_ERROR * errors.mean() + np.finfo(float).tiny ** 0.25)
    sizes = _sizes(knots, predicted, errors, n_rows)
    scaled = residuals / np.interp(predicted, knots, sizes)
    level = min((1 - TAIL) * (n_rows + 1) / n_rows, 1)
    ends = np.quantile(scaled, [1 - level, level], weights=weights, method="inverted_cdf")
    return np.vstack([knots, np.outer(ends, sizes)])


def _sizes(knots: np.ndarray, predicted: np.ndarray, errors: np.ndarray, n_rows: int) -> np.ndarray:
    """At the knots, the broken line under which the errors are likeliest, as exponential draws."""
    order, n_lots = np.argsort(predicted), min(MOST_LOTS, len(errors))
    lots = np.arange(len(errors)) * n_lots // len(errors)
    places, errors = (np.bincount(lots, v[order]) / np.bincount(lots) for v in (predicted, errors))
    hats = np.array([np.interp(places, knots, own) for own in np.eye(len(knots))])
    rows = hats * n_rows / n_lots + np.finfo(float).eps
    sizes = around = rows @ errors / rows.sum(1)
    for _ in range(N_UPDATES):
        line = sizes @ hats
        upward = rows @ (errors / line**2) + PRIOR_ROWS * around / sizes**2
        sizes = sizes * np.sqrt(upward / (rows @ (1 / line) + PRIOR_ROWS / sizes))
    return sizes
