"""Imputation and standardization, learned from one fit's training rows."""

from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType

import numpy as np

from regexp.data.rows import Data, Rows

# A value this many times the 5%-95% range outside that range would flatten the rest of its column.
FAR = 20


@dataclass(frozen=True)
class Scaling:
    """How to scale. Images are `pooled`: one mean and one deviation for all pixels."""

    clip: float | None = None
    log_target: bool = False
    pooled: bool = False

    def n_inputs(self, data: Data) -> int:
        """How many inputs a network gets from this data, whichever rows it learns from."""
        return data.x.shape[1]


@dataclass(frozen=True, eq=False)
class Scaler:
    """x ↦ clip((x − centre)·gain, ±bound), a gap becoming 0; y ↦ (y − y_centre)/y_scale."""

    ARRAYS = ("centre", "gain", "bound", "y_centre", "y_scale")

    centre: np.ndarray
    gain: np.ndarray
    bound: np.ndarray
    y_centre: np.ndarray
    y_scale: np.ndarray
    log_target: bool

    @property
    def n_inputs(self) -> int:
        return len(self.centre)

    def arrays(self) -> dict[str, np.ndarray]:
        """By name, so that `Scaler(**arrays, log_target=...)` is this scaler again."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def inputs(self, x: np.ndarray, library: ModuleType = np) -> np.ndarray:
        """(rows, n_inputs). With torch as the `library`, x and the arrays are tensors."""
        scaled = (x - self.centre) * self.gain
        return library.where(library.isnan(scaled), 0, scaled).clip(-self.bound, self.bound)

    def targets(self, y: np.ndarray) -> np.ndarray:
        return ((np.log(y) if self.log_target else y) - self.y_centre) / self.y_scale

    def outputs(self, scaled: np.ndarray) -> np.ndarray:
        """A network's outputs (..., outputs) in the target's units. Logits pass unchanged."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = scaled * self.y_scale + self.y_centre
            return np.exp(values) if self.log_target else values


@lru_cache(maxsize=64)
def fit_scaler(rows: Rows, scaling: Scaling) -> Scaler:
    """A column that is constant or empty in `rows` gets a gain of 0: nothing was learned of it."""
    numeric = rows.data.numeric
    centre, spread = _input_moments(rows, fenced=scaling.clip is not None)
    if scaling.pooled:
        overall = np.sqrt(np.mean(spread**2) + centre.var())
        centre, spread = np.full_like(centre, centre.mean()), np.full_like(spread, overall)
    varies = spread > 1e-14 * np.abs(centre)
    gain = varies / np.where(varies & numeric, spread, 1)
    bound = np.where(numeric, scaling.clip or np.inf, np.inf)
    return Scaler(
        centre, gain, bound, *target_moments(rows, scaling.log_target), scaling.log_target
    )


def target_moments(rows: Rows, log: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each output's weighted mean and population deviation; 0 and 1 for classes."""
    if rows.data.n_classes:
        return np.zeros(1), np.ones(1)
    y = np.log(rows.y) if log else rows.y
    mean = np.average(y, axis=0, weights=rows.weights)
    spread = np.sqrt(np.average((y - mean) ** 2, axis=0, weights=rows.weights))
    return mean, np.where(spread > 1e-14 * np.abs(mean), spread, 1)


def _input_moments(rows: Rows, fenced: bool) -> tuple[np.ndarray, np.ndarray]:
    """Weighted means and population deviations, without gaps and, if `fenced`, far outliers."""
    low, middle, high = _quantiles(rows.thinned(4096).x, (0.05, 0.5, 0.95))
    reach = np.where(fenced & (high > low), FAR * (high - low), np.inf)
    sums = np.zeros((3, len(middle)))
    for piece in rows.pieces():
        # Sums are taken about the median, so that values near 1e12 keep their digits.
        x = piece.x - middle
        counted = (x >= low - middle - reach) & (x <= high - middle + reach)
        x[~counted] = 0
        weights = piece.weights
        sums += [np.einsum("r,rc->c", weights, part) for part in (counted, x, x * x)]
    shift, square = sums[1:] / np.where(sums[0] > 0, sums[0], 1)
    return middle + shift, np.sqrt(np.maximum(square - shift**2, 0))


def _quantiles(x: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    """(levels, columns), of the values that are present; 0 for an empty column."""
    last = np.maximum(np.count_nonzero(~np.isnan(x), axis=0) - 1, 0)
    ranks = np.rint(np.outer(levels, last)).astype(int)
    return np.nan_to_num(np.take_along_axis(np.sort(x, axis=0), ranks, axis=0))
