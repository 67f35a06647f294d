import numpy as np
import pytest
from numpy.testing import assert_allclose

from regexp.statistics.decomposition import decompose, zero_one
from regexp.statistics.intervals import Design
from regexp.statistics.losses import log_probabilities, row_losses


def equal_rows(n):
    return Design(np.ones(n), np.arange(n))


def near(values, expected):
    """Whether the mean of independent estimates is within four standard errors."""
    return abs(np.mean(values) - expected) < 4 * np.std(values) / np.sqrt(len(values))


def least_squares(rng, n, paired, sigma=1.7, p=3):
    """Bias and variance columns of least squares, from six fresh sets or three pairs of halves."""

    def draw(n):
        x = np.column_stack([np.ones(n), rng.normal(size=(n, p))])
        return x, x.sum(1, keepdims=True) + sigma * rng.normal(size=(n, 1))

    (x, y), table = draw(100), draw(2 * n)
    halves = [half for _ in range(3) for half in rng.permutation(2 * n).reshape(2, n)]
    sets = [(table[0][half], table[1][half]) if paired else draw(n) for half in halves]
    z = np.array([x @ np.linalg.lstsq(*each)[0] for each in sets])
    return decompose(z[:, None], y, equal_rows(100), paired, x.sum(1, keepdims=True), sigma**2)


@pytest.mark.parametrize("paired", [False, True])
def test_least_squares_has_no_bias_and_its_known_variance(paired):
    rng = np.random.default_rng(0)
    found = [least_squares(rng, 25, paired) for _ in range(500)]
    assert near([each["bias2"] for each in found], 0)
    assert near([each["variance"] for each in found], 1.7**2 * ((1 + 1 / 25) * 23 / 20 - 1))
    assert min(each["bias2"] for each in found) < 0
    assert found[0]["bias2"] + found[0]["variance"] + 1.7**2 == pytest.approx(
        found[0]["expected_loss"]
    )


def test_the_standard_errors_match_the_spread_of_the_estimates():
    rng, found = np.random.default_rng(1), []
    for _ in range(400):
        x = rng.normal(size=(80, 4))
        z = x @ (0.4 + 0.5 * rng.normal(size=(10, 1, 4, 1)))
        found.append(decompose(z, rng.normal(size=(80, 1)), equal_rows(80), False))
    for value, se in (("variance", "variance_se"), ("bias2_plus_noise", "bias2_se")):
        reported = np.sqrt(np.mean([each[se] ** 2 for each in found]))
        assert 0.85 < reported / np.std([each[value] for each in found]) < 1.3


@pytest.mark.parametrize("paired", [False, True])
def test_variance_splits_into_its_data_and_seed_parts(paired):
    rng, found = np.random.default_rng(2), []
    for _ in range(200):
        z = 0.9 + 0.6 * rng.normal(size=(4, 1, 30, 1)) + 1.3 * rng.normal(size=(4, 3, 30, 1))
        found.append(decompose(z, np.zeros((30, 1)), equal_rows(30), paired))
    expected = {
        "variance_data": 0.36,
        "variance_seed": 1.69,
        "variance": 2.05,
        "bias2_plus_noise": 0.81,
    }
    assert all(near([each[name] for each in found], value) for name, value in expected.items())


@pytest.mark.parametrize("n_logits", [1, 3])
def test_the_log_loss_variance_is_the_gap_to_the_mean_logits_loss(n_logits):
    rng = np.random.default_rng(3)
    centre, y = rng.normal(size=(20, n_logits)), rng.integers(max(n_logits, 2), size=20)
    truth = np.exp(log_probabilities(rng.normal(size=(20, n_logits))))
    many = centre + 0.7 * rng.normal(size=(20000, 20, n_logits))
    gap = row_losses(many, y).mean() - row_losses(many.mean(0), y).mean()
    found = [
        decompose(z[:, None], y, equal_rows(20), False, truth)
        for z in many[:2000].reshape(400, 5, 20, -1)
    ]
    assert near([each["variance"] for each in found], gap)
    divergence = (truth * (np.log(truth) - log_probabilities(centre))).sum(1).mean()
    assert near([each["bias2"] for each in found], divergence)
    assert found[0]["noise"] == pytest.approx(-(truth * np.log(truth)).sum(1).mean())


@pytest.mark.parametrize("seed", range(5))
def test_the_error_is_bias_plus_net_variance_for_any_number_of_classes(seed):
    rng = np.random.default_rng(seed)
    labels, y = rng.integers(2 + seed, size=(7, 50)), rng.integers(2 + seed, size=50)
    parts = zero_one(labels, y, equal_rows(50))
    modes = np.array([np.bincount(column).argmax() for column in labels.T])
    assert_allclose(
        [parts["error_bias"], sum(parts.values())], [np.mean(modes != y), np.mean(labels != y)]
    )
