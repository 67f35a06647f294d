"""The 0-1 decomposition at N rows, from how often replicates disagree.

Its bias is the error of the vote of models from independent samples, which one table cannot show.
But shifts of a boundary add as variances do: if each model errs on a share e of the rows, and two
of them disagree on a share d, their vote errs on about √(e² − d²/2).
"""

import numpy as np

from regexp.statistics.decomposition import Terms, vote_shares
from regexp.statistics.losses import predicted_classes
from regexp.statistics.replicates import FIRST_ORDER, Probes, Replicates, ratio

# The weight of what a fit memorizes in (d/e)², and the most that it can be: for unrelated models.
MEMORIZED_WEIGHT, MOST = 0.25, 1.5


def zero_one_at_full_size(holdout: Replicates, probes: Probes) -> Terms:
    """The two terms add up to the error rate of the fits on all rows."""
    design = holdout.design
    error, partial_error = (
        float(design.mean(predicted_classes(z) != holdout.y).mean())
        for z in (holdout.whole, holdout.partial)
    )
    between = sum(
        ratio(design.mean(_disagreement(z)).mean(), partial_error) ** 2
        for z in (holdout.copies, holdout.by_division)
    )
    squared = min(FIRST_ORDER * between + MEMORIZED_WEIGHT * _moved_over_wrong(probes) ** 2, MOST)
    bias = error * float(np.sqrt(1 - squared / 2))
    return Terms(error_bias=bias, error_net_variance=error - bias)


def _disagreement(z: np.ndarray) -> np.ndarray:
    """(replicates, ..., rows, outputs) → (..., rows): the share of pairs whose classes differ."""
    labels, n = predicted_classes(z), len(z)
    votes = vote_shares(labels.reshape(n, -1), labels.max() + 1)
    return (1 - np.square(votes).sum(1)).reshape(labels.shape[1:]) * n / (n - 1)


def _moved_over_wrong(probes: Probes) -> float:
    """On rows that a replicate left out: its differences from the fit on all, over its errors."""
    labels = predicted_classes(probes.partial)
    moved, design = probes.unseen(labels != predicted_classes(probes.whole[0]))
    wrong, _ = probes.unseen(labels != probes.y)
    return min(ratio(design.mean(moved), design.mean(wrong)), 1)
