"""Bias and variance from the predictions of replicates.

Under both losses the variance is a Jensen gap, mean φ(z) − φ(mean z), with φ the squared norm or
the log-partition. Jackknifing that gap gives s² for the squared loss and removes most of the log
loss's small-sample bias, so one estimator serves both.
"""

from collections.abc import Callable
from typing import TypedDict, cast

import numpy as np

from regexp.statistics.intervals import Design, jackknife_variance
from regexp.statistics.losses import (
    log_partition,
    log_probabilities,
    predicted_classes,
    row_losses,
)

Convex = Callable[[np.ndarray], np.ndarray]


class Terms(TypedDict, total=False):
    """The bias and variance columns of a results row. A term that is not known is left out."""

    expected_loss: float
    bias2_plus_noise: float
    variance: float
    expected_loss_se: float
    bias2_se: float
    variance_se: float
    bias2: float
    noise: float
    variance_data: float
    variance_seed: float
    error_bias: float
    error_net_variance: float
    error_bias_se: float
    error_net_variance_se: float


def convex_part(y: np.ndarray) -> Convex:
    """The φ of the loss for these targets: class indices, or (rows, outputs) numbers."""
    return log_partition if y.ndim == 1 else _squared_norm


def _squared_norm(z: np.ndarray) -> np.ndarray:
    return np.square(z).sum(-1)


def _others(values: np.ndarray) -> np.ndarray:
    """Along the first axis, the mean of the others."""
    return (values.sum(0) - values) / (len(values) - 1)


def gap(z: np.ndarray, phi: Convex) -> np.ndarray:
    """(replicates, ..., rows, outputs) → (..., rows): the jackknifed gap, 0 for one replicate."""
    n = len(z)
    if n == 1:
        return np.zeros(z.shape[1:-1])
    return phi(z).mean(0) - n * phi(z.mean(0)) + (n - 1) * phi(_others(z)).mean(0)


def decompose(
    z: np.ndarray,
    y: np.ndarray,
    design: Design,
    paired: bool,
    truth: np.ndarray | None = None,
    noise_variance: float = 0,
) -> Terms:
    """From replicates that were trained on independent sets, or on bootstrap copies.

    z: (training sets, seeds, rows, outputs). If `paired`, sets 2i and 2i + 1 are disjoint halves,
    and only they are independent. truth: the class probabilities, or the noise-free y, which
    `noise_variance` goes with.
    """
    z, classes = z.astype(float), y.ndim == 1
    phi = convex_part(y)
    losses, noise = scored_losses(z, y, truth, noise_variance)
    centred = z if classes else z - z.mean((0, 1))
    seed = gap(centred.swapaxes(0, 1), phi)
    between, between_left_out = (_between_pairs if paired else _between_sets)(centred.mean(1), phi)
    data = between - seed.mean(0) / z.shape[1]
    variance, expected = data + seed.mean(0), losses.mean(0)

    def left_out(by_set: np.ndarray) -> np.ndarray:
        means = design.mean(by_set)
        return _others(means.reshape(-1, 2).mean(1) if paired else means)

    columns: dict[str, np.ndarray | float] = {
        "expected_loss": design.mean(expected),
        "variance": design.mean(variance),
        "bias2_plus_noise": design.mean(expected - variance),
    }
    if between_left_out is not None:
        spread = design.mean(between_left_out) + left_out(seed) * (1 - 1 / z.shape[1])
        columns["expected_loss_se"] = _se(left_out(losses), expected - noise, design)
        columns["variance_se"] = _se(spread, variance, design)
        columns["bias2_se"] = _se(left_out(losses) - spread, expected - variance - noise, design)
    if truth is not None:
        columns["noise"] = design.mean(noise)
        columns["bias2"] = columns["bias2_plus_noise"] - columns["noise"]
    if z.shape[1] > 1:
        columns |= {"variance_data": design.mean(data), "variance_seed": design.mean(seed.mean(0))}
    if classes:
        columns |= zero_one(predicted_classes(z).reshape(-1, len(y)), y, design)
    return cast(Terms, {name: float(value) for name, value in columns.items()})


def scored_losses(
    z: np.ndarray, y: np.ndarray, truth: np.ndarray | None, noise_variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each set's loss (sets, rows), scored against the truth if known, and the noise (rows,)."""
    if truth is None:
        return row_losses(z, y).mean(1), np.zeros(len(y))
    if y.ndim == 2:
        noise = np.full(len(y), noise_variance)
        return row_losses(z, truth).mean(1) + noise, noise
    entropy = -(truth * np.log(np.where(truth > 0, truth, 1))).sum(-1)
    return -(truth * log_probabilities(z)).sum(-1).mean(1), entropy


def _between_sets(means: np.ndarray, phi: Convex) -> tuple[np.ndarray, np.ndarray | None]:
    """The gap between sets (rows,), and that with each set left out (sets, rows), if possible."""
    n = len(means)
    if n < 3:
        return gap(means, phi), None
    return gap(means, phi), (_others(phi(means)) - phi(_others(means))) * (n - 1) / (n - 2)


def _between_pairs(means: np.ndarray, phi: Convex) -> tuple[np.ndarray, np.ndarray | None]:
    within = gap(np.stack([means[0::2], means[1::2]]), phi)
    return within.mean(0), _others(within) if len(within) > 1 else None


def _se(left_out: np.ndarray, by_row: np.ndarray, design: Design) -> float:
    """The replicates' error and the holdout rows' error together."""
    return np.sqrt(jackknife_variance(left_out) + design.se(by_row) ** 2)


def zero_one(labels: np.ndarray, y: np.ndarray, design: Design) -> dict[str, np.ndarray]:
    """Domingos's decomposition: the mean error is `error_bias` + `error_net_variance`.

    labels: (replicates, rows). The bias is the error of the modal prediction.
    """
    votes = vote_shares(labels, max(labels.max(), y.max()) + 1)
    biased = votes.argmax(1) != y
    net = np.where(biased, -votes[np.arange(len(y)), y], 1 - votes.max(1))
    return {"error_bias": design.mean(biased), "error_net_variance": design.mean(net)}


def vote_shares(labels: np.ndarray, n_classes: int) -> np.ndarray:
    """(replicates, rows) → (rows, classes)"""
    votes = np.zeros((labels.shape[1], n_classes))
    np.add.at(votes, (np.arange(labels.shape[1]), labels), 1 / len(labels))
    return votes
