"""Seeded properties of the one splitting rule."""

import numpy as np
import pytest

from regexp.data import splits
from regexp.data.copies import copy_units
from regexp.data.rows import Data


def random_rows(seed, timed=False):
    rng = np.random.default_rng(seed)
    n, n_classes = rng.integers(30, 200), rng.choice([0, 2, 5])
    # Units of very unequal sizes, at least eight of them.
    units = rng.permutation(np.append(np.arange(8), rng.geometric(rng.choice([0.5, 0.02]), n - 8)))
    y = rng.integers(n_classes, size=n) if n_classes else rng.normal(size=(n, 1))
    return Data(
        rng.normal(size=(n, 2)), y, np.ones(2, bool), n_classes, units=units, timed=timed
    ).all_rows(), rng


def divisions(rows, rng):
    return [
        splits.hold_out(rows, rng.uniform(0.01, 0.99), rng),
        *splits.folds(rows, rng.integers(2, 8), rng),
    ]


@pytest.mark.parametrize("seed", range(25))
def test_no_unit_is_divided_and_no_row_is_lost(seed):
    rows, rng = random_rows(seed)
    found = divisions(rows, rng)
    for first, second in [*found, splits.halves(rows, rng)]:
        assert len(first) and len(second)
        assert not set(first.units) & set(second.units)
        assert sorted([*first.index, *second.index]) == list(rows.index)
    assert sorted(np.concatenate([scored.index for _, scored in found[1:]])) == list(rows.index)


@pytest.mark.parametrize("seed", range(25))
def test_nothing_trains_on_the_future(seed):
    rows, rng = random_rows(seed, timed=True)
    assert all(past.units.max() < future.units.min() for past, future in divisions(rows, rng))
    first, second = splits.halves(rows, rng)
    assert not set(first.units) & set(second.units)


@pytest.mark.parametrize("seed", range(10))
def test_a_bootstrap_draws_whole_units_and_its_stopping_set_has_no_trained_copy(seed):
    rows, rng = random_rows(seed)
    drawn = splits.bootstrap(rows, rng)
    copies = np.bincount(drawn.index, minlength=len(rows))
    assert all(len(set(copies[rows.units == unit])) == 1 for unit in rows.units)
    trained, watched = splits.hold_out(drawn, 0.3, rng)
    assert not set(trained.index) & set(watched.index)


@pytest.mark.parametrize("seed", range(10))
def test_classes_are_spread_evenly_and_a_lone_row_is_trained_on(seed):
    y, rng = np.repeat([0, 1, 2], [150, 49, 1]), np.random.default_rng(seed)
    rows = Data(np.zeros((200, 1)), y, np.ones(1, bool), 3).all_rows()
    _, held = splits.hold_out(rows, 0.2, rng)
    assert list(np.bincount(held.y, minlength=3)) == [30, 10, 0]
    for _, scored in splits.folds(rows, 5, rng):
        assert len(scored) == 40 and abs((scored.y == 1).sum() - 9.8) < 1.3


@pytest.mark.parametrize("n_inputs", [1, 4])
def test_copies_are_one_unit_unless_they_arise_by_chance(n_inputs):
    rng, names = np.random.default_rng(0), list("abcd")[:n_inputs]
    x = rng.normal(size=(100, n_inputs))
    x[3, 0] = np.nan
    assert copy_units(x, names) is None
    assert list(copy_units(np.concatenate([x, x[:30]]), names)) == [*range(100), *range(30)]
    assert (
        copy_units(
            rng.integers(round(81 ** (1 / n_inputs)), size=(400, n_inputs)).astype(float), names
        )
        is None
    )


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_as_near_in_size_as_their_units_allow(seed):
    rng = np.random.default_rng(seed)
    units = rng.permutation(
        np.concatenate([np.repeat([0, 1, 2], [750, 200, 150]), 3 + np.arange(900)])
    )
    y = (rng.random(2000) < 0.2).astype(int)
    rows = Data(np.zeros((2000, 1)), y, np.ones(1, bool), 2, units=units).all_rows()
    scored = [fold for _, fold in splits.folds(rows, 5, rng)]
    assert sorted(map(len, scored)) == [312, 312, 313, 313, 750]
    assert all(abs(fold.y.mean() - 0.2) < 0.08 for fold in scored)
