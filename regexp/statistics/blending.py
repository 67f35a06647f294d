"""The shares in which several models' out-of-fold predictions blend best."""

from collections.abc import Callable

import numpy as np

# The best few start the blend with equal votes, which keeps it sound on few rows.
N_FIRST, N_VOTES = 2, 14


def shares(values: np.ndarray, loss: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Greedy selection with replacement (Caruana et al., 2004).

    values: (models, ...), of which a blend takes the weighted mean. `loss` maps such an array to
    each model's loss.

    >>> shares(np.array([[1.0], [-2.0]]), lambda errors: np.square(errors).sum(1)).tolist()
    [0.6875, 0.3125]
    """
    votes = np.zeros(len(values))
    votes[np.argsort(loss(values), kind="stable")[:N_FIRST]] = 1
    for _ in range(N_VOTES):
        total = np.einsum("m,m...->...", votes, values)
        votes[np.argmin(loss((total + values) / (votes.sum() + 1)))] += 1
    return votes / votes.sum()
