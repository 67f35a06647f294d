"""Which rows with equal inputs must stay together."""

import numpy as np

from regexp.data.copies import number_copies


def test_a_very_common_row_is_no_copy_though_pairs_beside_it_are():
    x = np.random.default_rng(0).normal(size=(500, 6))
    x[100:250], x[250:260] = 0, x[:10]
    units = number_copies([*x.T])
    assert len(set(units[100:250])) == 150
    assert units[250:260].tolist() == units[:10].tolist()
    assert len(set(units)) == 490


def test_rows_that_are_all_repeated_many_times_stay_together():
    x = np.random.default_rng(0).normal(size=(25, 6)).repeat(30, axis=0)
    assert np.bincount(number_copies([*x.T])).tolist() == [30] * 25
