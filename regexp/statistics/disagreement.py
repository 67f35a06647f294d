"""The 0-1 decomposition at N rows, from how often replicates disagree.

Its bias is the error of the vote of models from independent samples, which one table cannot show.
But if predictions and labels are signs of Gaussians, two of them differ on a share θ/π of the rows,
where cos θ is their correlation. Two models correlate as the square of one with their vote, so
cos θ(vote, label) = cos θ(model, label)/√cos θ(model, model).
"""

import numpy as np

from regexp.statistics.decomposition import Terms, vote_shares
from regexp.statistics.losses import predicted_classes
from regexp.statistics.replicates import FIRST_ORDER, Probes, Replicates, ratio

# Of (disagreement/error)²: the weight of what a fit memorizes, and the most that it can be.
MEMORIZED_WEIGHT, MOST = 1 / 3, 1.5
# Near guessing the formula is 0/0, so the disagreement is held to this share of a guess's error.
NEAR_GUESSING = 0.8
# The net variance's relative error, and the least share of the error rate's that it inherits.
RELATIVE_ERROR, LEAST_SHARE = 0.3, 0.1


def zero_one_at_full_size(holdout: Replicates, probes: Probes) -> Terms:
    """The two terms add up to the error rate of the fits on all rows."""
    design = holdout.design
    wrong = (predicted_classes(holdout.whole) != holdout.y).mean((0, 1))
    partial_errors = design.mean(predicted_classes(holdout.partial) != holdout.y).mean(1)
    error, partial_error = float(design.mean(wrong)), partial_errors.mean()
    between = sum(
        ratio(design.mean(_disagreement(z)).mean(), partial_error) ** 2
        for z in (holdout.copies, holdout.by_division)
    )
    squared = min(FIRST_ORDER * between + MEMORIZED_WEIGHT * _moved_over_wrong(probes) ** 2, MOST)
    bias = vote_error(error, error * np.sqrt(squared), max(2, holdout.whole.shape[-1]))
    # The rows, this table's luck, and one row's worth: a holdout with no error proves little.
    luck = partial_errors[: len(holdout.copies)].std(ddof=1)
    parts = design.se(wrong), luck, 1 / design.n_clusters
    error_se, net = np.linalg.norm(parts), error - bias
    net_se = np.hypot(RELATIVE_ERROR * net, max(ratio(abs(net), error), LEAST_SHARE) * error_se)
    return Terms(
        error_bias=bias,
        error_net_variance=net,
        error_bias_se=float(np.hypot(error_se, RELATIVE_ERROR * net)),
        error_net_variance_se=float(net_se),
    )


def vote_error(error: float, disagreement: float, n_classes: int) -> float:
    """A guess stands for a right angle. Where errors are few, this is √(error² − disagreement²/2).

    >>> round(vote_error(0.02, 0.02, 2), 3), round(vote_error(0.5, 0.5, 2), 3)
    (0.014, 0.5)
    """
    guessing = 1 - 1 / n_classes
    angle = np.pi / 2 / guessing
    alike = np.cos(angle * min(disagreement, NEAR_GUESSING * guessing))
    vote = np.arccos(np.clip(np.cos(angle * error) / np.sqrt(alike), -1, 1)) / angle
    return float(min(vote, 1))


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
