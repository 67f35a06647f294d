"""Choosing among settings from their losses on the folds. A NaN loss is never chosen."""

from collections.abc import Sequence

import numpy as np


def fold_se(losses: np.ndarray, n_folds: int) -> np.ndarray:
    """The deviation along the last axis over √K. Repeats reuse the rows, and do not add to K."""
    return losses.std(-1, ddof=1) / np.sqrt(n_folds)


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


def clearly_lower(losses: np.ndarray, others: np.ndarray, n_folds: int) -> bool:
    """Whether `losses` beat `others`, on the same folds, by more than one paired standard error."""
    gain = others - losses
    return bool(gain.mean() > fold_se(gain, n_folds))
