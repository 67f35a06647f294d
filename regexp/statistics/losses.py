"""Losses and scores of predictions.

Outputs are (..., rows, outputs): numbers, or logits, of which two classes have one.
"""

import numpy as np


def log_sum_exp(z: np.ndarray, axis: int = -1) -> np.ndarray:
    top = z.max(axis, keepdims=True)
    return np.log(np.exp(z - top).sum(axis)) + top.squeeze(axis)


def log_partition(z: np.ndarray) -> np.ndarray:
    """(..., rows): ln Σ exp z, where a single logit stands beside a zero."""
    if z.shape[-1] == 1:
        return np.maximum(z[..., 0], 0) + np.log1p(np.exp(-np.abs(z[..., 0])))
    return log_sum_exp(z)


def log_probabilities(z: np.ndarray) -> np.ndarray:
    """(..., rows, classes)"""
    z = z.astype(float)
    full = np.concatenate([np.zeros_like(z), z], axis=-1) if z.shape[-1] == 1 else z
    return full - log_partition(z)[..., None]


def predicted_classes(z: np.ndarray) -> np.ndarray:
    return (z[..., 0] > 0).astype(int) if z.shape[-1] == 1 else z.argmax(-1)


def average(outputs: np.ndarray, task: str, shares: np.ndarray | None = None) -> np.ndarray:
    """Several networks as one, along the first axis: the mean output or the mean probability.

    >>> average(np.log([[[1 / 3]], [[3.0]]]), "binary").round(9).tolist()
    [[0.0]]
    """
    if len(outputs) == 1 or task == "regression":
        return outputs.mean(0) if shares is None else (outputs.T * shares).T.sum(0)
    shares = np.full(len(outputs), 1 / len(outputs)) if shares is None else shares
    pooled = log_sum_exp((log_probabilities(outputs).T + np.log(shares)).T, axis=0)
    return pooled[..., 1:] - pooled[..., :1] if task == "binary" else pooled


def row_losses(outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(..., rows): the squared error summed over outputs, or for class indices y the log loss."""
    if y.ndim == 2:
        return np.square(outputs - y).sum(-1)
    return -log_probabilities(outputs)[..., np.arange(len(y)), y]


def brier_scores(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows,): Σ (p − [y is that class])² over the classes, or of two, for the second alone."""
    chances = np.exp(log_probabilities(z))
    squares = np.square(chances - (y[:, None] == np.arange(chances.shape[1])))
    return squares[:, 1] if z.shape[-1] == 1 else squares.sum(1)


def _ranked(z: np.ndarray, y: np.ndarray, weights: np.ndarray, label: int) -> list[np.ndarray]:
    """The weights of the rows inside a class and outside it, at each of its scores, rising."""
    scores = log_probabilities(z) if z.shape[-1] > 1 else np.concatenate([-z, z], axis=-1)
    _, rank = np.unique(scores[:, label], return_inverse=True)
    return [np.bincount(rank, np.where(side, weights, 0)) for side in (y == label, y != label)]


def area_under_curve(z: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    """The chance that a row of a class outranks a row of another; for many classes, their mean."""
    areas = []
    for label in np.unique(y):
        inside, outside = _ranked(z, y, weights, label)
        if pairs := inside.sum() * outside.sum():
            areas.append(inside @ (outside.cumsum() - outside / 2) / pairs)
    return float(np.mean(areas)) if areas else np.nan


def average_precision(z: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    """The mean precision at the scores of a class's rows: the second class, or the mean of many."""
    means = []
    for label in np.unique(y[y == 1] if z.shape[-1] == 1 else y):
        inside, outside = (side[::-1] for side in _ranked(z, y, weights, label))
        means.append(np.average(inside.cumsum() / (inside + outside).cumsum(), weights=inside))
    return float(np.mean(means)) if means else np.nan
