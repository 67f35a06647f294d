"""Choosing among settings from their losses on the folds. A NaN loss is never chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Folding:
    """`weights` are the folds' totals of row weights, repeat after repeat of `n_folds`.

    Losses have the folds along their last axis.
    """

    weights: np.ndarray
    n_folds: int

    def mean(self, losses: np.ndarray) -> np.ndarray:
        """Over rows, so that a small fold counts for little."""
        return np.average(losses, axis=-1, weights=self.weights)

    def se(self, losses: np.ndarray) -> np.ndarray:
        """The folds' weighted deviation over √K. Repeats reuse the rows, and do not add to K."""
        n = len(self.weights)
        variance = self.mean(np.square(losses - self.mean(losses)[..., None])) * n / (n - 1)
        return np.sqrt(variance / self.n_folds)

    def clearly_lower(self, losses: np.ndarray, others: np.ndarray) -> bool:
        """Whether `losses` beat `others` by more than one paired standard error."""
        gain = others - losses
        return bool(self.mean(gain) > self.se(gain))


def minimum(losses: np.ndarray) -> int | None:
    return int(np.nanargmin(losses)) if np.isfinite(losses).any() else None


def one_standard_error(
    losses: np.ndarray, errors: np.ndarray, strengths: Sequence[tuple[float, ...]]
) -> int | None:
    """The strongest setting within one standard error of the minimum.

    >>> one_standard_error(np.array([1.0, 1.1, 1.3]), np.full(3, 0.2), [(1,), (2,), (3,)])
    1
    """
    if (best := minimum(losses)) is None:
        return None
    near = np.flatnonzero(losses <= losses[best] + errors[best])
    return max(near.tolist(), key=lambda at: strengths[at])
