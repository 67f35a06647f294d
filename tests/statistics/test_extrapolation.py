"""The terms at N rows, for a learner that does nothing but memorize: the nearest neighbour."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

from regexp.statistics.extrapolation import at_full_size
from regexp.statistics.intervals import Design
from regexp.statistics.replicates import Probes, Replicates

N = 2000


def nearest_neighbours(y, answers, rng):
    """The first N rows train and the others are the holdout. Each predicts a row's `answers`."""
    x, rows = rng.random((2 * N, 3)), np.arange(N)
    copies = [rng.integers(N, size=N) for _ in range(5)]
    thirds = [rows[rows % 3 != part] for part in range(3)]

    def predicted(sets, asked):
        models = (KNeighborsRegressor(1).fit(x[own], answers[own]) for own in sets)
        return np.stack([model.predict(x[asked]) for model in models])[:, None]

    kinds, design = ([rows, rows], copies, thirds), Design(np.ones(N), rows)
    left_out = np.array([~np.isin(rows, own) for own in copies + thirds])
    return (
        Replicates(*(predicted(sets, N + rows) for sets in kinds), y[N:], design),
        Probes(*(predicted(sets, rows) for sets in kinds), y[:N], design, left_out),
    )


def test_memorized_noise_is_half_of_the_loss():
    """The prediction is one noisy target, so its variance is the noise's."""
    rng = np.random.default_rng(0)
    y = rng.normal(0, 3, (2 * N, 1))
    terms = at_full_size(*nearest_neighbours(y, y, rng))
    assert terms["variance"] == pytest.approx(9, rel=0.15)
    assert abs(terms["bias2_plus_noise"] - 9) < 2 * terms["bias2_se"]


def test_a_constant_target_has_no_variance():
    y = np.full((2 * N, 1), 7.0)
    terms = at_full_size(*nearest_neighbours(y, y, np.random.default_rng(0)))
    assert terms["variance"] == terms["variance_se"] == terms["expected_loss"] == 0
