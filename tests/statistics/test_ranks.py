import numpy as np
import pytest
from scipy import stats

from regexp.statistics import ranks


@pytest.mark.parametrize("seed", range(5))
def test_the_ratio_and_its_test_are_those_of_the_log_ratios_in_any_units(seed):
    rng = np.random.default_rng(seed)
    logs, units = rng.normal(-0.1, 0.2, 9), 10.0 ** rng.integers(-4, 9, 9)
    losses = units * np.exp(logs)
    interval = stats.ttest_1samp(logs, 0).confidence_interval()
    assert ranks.relative_loss(losses, units) == pytest.approx(np.exp([logs.mean(), *interval]))
    assert ranks.signed_rank_p(losses, units) == pytest.approx(stats.wilcoxon(logs).pvalue)


@pytest.mark.parametrize("n_comparisons", [1, 3, 10])
def test_one_data_set_fewer_than_the_fewest_cannot_pass(n_comparisons):
    def least_p(n):
        p = ranks.signed_rank_p(np.linspace(0.5, 0.9, n), np.ones(n))
        return ranks.holm(np.full(n_comparisons, p)).min()

    n = ranks.fewest_data_sets(n_comparisons)
    assert least_p(n) <= 0.05 < least_p(n - 1)


def test_a_failure_is_the_worst_loss_and_zeros_and_ties_are_allowed():
    assert ranks.ranks(np.array([[np.inf, 0, 0, 1]])).tolist() == [[4, 1.5, 1.5, 3]]
    assert ranks.signed_rank_p(np.array([np.inf, 2, 3, 0]), np.array([1, 1, 1, 0])) == 2 / 2**3
    assert ranks.signed_rank_p(np.ones(7), np.ones(7)) == 1
    assert np.isnan(ranks.relative_loss(np.array([0.0, 1]), np.ones(2))).all()
