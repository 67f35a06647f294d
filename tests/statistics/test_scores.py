import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import log_loss, roc_auc_score

from regexp.statistics import curvature, diagnostics, mixtures, selection
from regexp.statistics.intervals import Design
from regexp.statistics.losses import area_under_curve, average, log_probabilities, row_losses


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("n_logits", [1, 4])
def test_log_loss_and_auc_are_scikit_learns(rng, n_logits):
    z, y, weights = (
        rng.normal(size=(90, n_logits)).round(1),
        rng.integers(max(2, n_logits), size=90),
        rng.random(90),
    )
    p = np.exp(log_probabilities(z))
    assert row_losses(z, y).mean() == pytest.approx(log_loss(y, p))
    expected = roc_auc_score(
        y, p if n_logits > 1 else z[:, 0], sample_weight=weights, multi_class="ovr"
    )
    assert area_under_curve(z, y, weights) == pytest.approx(expected, abs=1e-3 * (n_logits > 1))


@pytest.mark.parametrize(("task", "n_logits"), [("binary", 1), ("multiclass", 3)])
def test_an_ensemble_averages_probabilities(rng, task, n_logits):
    z = 3 * rng.normal(size=(4, 6, n_logits))
    assert_allclose(
        np.exp(log_probabilities(average(z, task))), np.exp(log_probabilities(z)).mean(0)
    )


def test_the_interval_is_students_and_copies_in_a_cluster_add_nothing(rng):
    values = rng.normal(size=12)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    for copies in (1, 5):
        design = Design(np.full(12 * copies, 0.3), np.repeat(np.arange(12), copies))
        assert_allclose(design.interval(np.repeat(values, copies))[1:], expected)


def test_the_one_standard_error_rule_takes_alpha_first_and_never_a_gap():
    losses, strengths = (
        np.array([1.0, 1.1, 1.15, 1.3, np.nan]),
        [(1, 0), (1, 9), (2, 0), (3, 0), (4, 0)],
    )
    assert selection.one_standard_error(losses, np.array([0.2, 9, 9, 9, 9]), strengths) == 2
    assert selection.minimum(np.full(2, np.nan)) is None


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("memory", "offset", "n"), [(0, 0, 200), (0.9, 0, 301), (0.5, 1, 100), (-0.4, 0, 200)]
)
def test_rhat_and_ess_are_arvizs(rng, memory, offset, n):
    from arviz_stats.base import array_stats as arviz
    from scipy.signal import lfilter

    draws = (
        lfilter([1], [1, -memory], rng.normal(size=(4, n))).round(1)
        + offset * np.arange(4)[:, None]
    )
    assert diagnostics.rhat(draws) == pytest.approx(float(arviz.rhat(draws)), rel=1e-6)
    assert diagnostics.ess(draws) == pytest.approx(float(arviz.ess(draws)), rel=1e-6)


def test_a_mixtures_quantiles_invert_its_distribution(rng):
    means, deviations = 5 * rng.normal(size=(3, 40, 2)), rng.uniform(0.05, 2, (3, 1, 1))
    for level, y in zip(
        (0.025, 0.7), mixtures.quantiles(means, deviations, (0.025, 0.7)), strict=True
    ):
        assert_allclose(stats.norm.cdf(y, means, deviations).mean(0), level, atol=1e-5)
    assert_allclose(
        mixtures.log_density(means, deviations, y),
        np.log(stats.norm.pdf(y, means, deviations).prod(2).mean(0)),
    )


def test_lanczos_finds_the_top_eigenvalues_and_sums_over_all(rng):
    values = 1 / np.arange(1, 401) ** 1.5
    found, vectors, _ = curvature.lanczos(lambda v: values * v, rng.normal(size=400), 60)
    assert_allclose(found[:10], values[:10], rtol=1e-9)
    assert_allclose(np.abs(vectors[:5, :5]), np.eye(5), atol=1e-6)
    nodes, counts = curvature.spectral_sample(lambda v: values * v, 400, 2, 60, rng)
    assert counts @ curvature.shrinkage(nodes, 0.003) == pytest.approx(
        curvature.shrinkage(values, 0.003).sum(), rel=1e-4
    )
