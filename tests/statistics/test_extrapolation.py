"""The terms at N rows, for learners whose terms are known."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.neighbors import KNeighborsRegressor

from regexp.statistics.extrapolation import at_full_size
from regexp.statistics.intervals import Design
from regexp.statistics.replicates import Probes, Replicates

N = 2000


def replicates(learn, x, y, rng):
    """The first N rows train and the others are the holdout. `learn(x, y)` gives a function."""
    rows = np.arange(N)
    copies = [rng.integers(N, size=N) for _ in range(5)]
    thirds = [rows[rows % 3 != part] for part in range(3)]

    def predicted(sets, asked):
        return np.stack([learn(x[own], y[own])(x[asked]) for own in sets])[:, None]

    kinds, design = ([rows, rows], copies, thirds), Design(np.ones(N), rows)
    left_out = np.array([~np.isin(rows, own) for own in copies + thirds])
    return (
        Replicates(*(predicted(sets, N + rows) for sets in kinds), y[N:], design),
        Probes(*(predicted(sets, rows) for sets in kinds), y[:N], design, left_out),
    )


def nearest_neighbour(x, y):
    return KNeighborsRegressor(1).fit(x, y).predict


def nearest_centre(x, y):
    first, second = x[y == 0].mean(0), x[y == 1].mean(0)
    return lambda new: ((new - (first + second) / 2) @ (second - first))[:, None]


def test_memorized_noise_is_half_of_the_loss():
    """The prediction is one noisy target, so its variance is the noise's."""
    rng = np.random.default_rng(0)
    y = rng.normal(0, 3, (2 * N, 1))
    terms = at_full_size(*replicates(nearest_neighbour, rng.random((2 * N, 3)), y, rng))
    assert terms["variance"] == pytest.approx(9, rel=0.15)
    assert abs(terms["bias2_plus_noise"] - 9) < 2 * terms["bias2_se"]


def test_a_constant_target_has_no_variance():
    rng, y = np.random.default_rng(0), np.full((2 * N, 1), 7.0)
    terms = at_full_size(*replicates(nearest_neighbour, rng.random((2 * N, 3)), y, rng))
    assert terms["variance"] == terms["variance_se"] == terms["expected_loss"] == 0


@pytest.mark.parametrize("n_inputs", [200, 800])
def test_the_vote_of_nearest_centres_errs_as_little_as_is_possible(n_inputs):
    """For Gaussian classes 2 apart that is Φ(−1), and one fit errs on Φ(−1/√(1 + p/N))."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2 * N, n_inputs)), rng.integers(2, size=2 * N)
    x[:, 0] += 2 * y
    terms = at_full_size(*replicates(nearest_centre, x, y, rng))
    least, error = norm.cdf(-1), norm.cdf(-1 / np.sqrt(1 + n_inputs / N))
    assert terms["error_bias"] == pytest.approx(least, abs=0.02)
    assert terms["error_net_variance"] == pytest.approx(error - least, rel=0.3)
    binomial_se = np.sqrt(error * (1 - error) / N)
    assert 0.9 * binomial_se < terms["error_bias_se"] <= 2 * binomial_se
    assert abs(terms["error_net_variance"] - (error - least)) < 2 * terms["error_net_variance_se"]


def test_no_vote_helps_where_the_labels_are_noise():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2 * N, 50)), rng.integers(2, size=2 * N)
    terms = at_full_size(*replicates(nearest_centre, x, y, rng))
    assert terms["error_bias"] == pytest.approx(0.5, abs=0.04)
    assert terms["error_net_variance"] == pytest.approx(0, abs=0.02)
