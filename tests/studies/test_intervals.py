"""The intervals of a regression model that folds chose."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import QUICK, houses, saved

import regexp
from regexp.statistics.bands import fit_band


def uneven(n, seed):
    """The noise grows with the target, and is skewed."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 10, n)
    return pd.DataFrame({"x": x, "y": 10 * x + x * rng.exponential(size=n)})


@pytest.mark.parametrize("words", ["", "dataset.target_transform=log", "refit=true"])
def test_intervals_cover_fresh_rows_where_the_noise_is_small_and_where_it_is_large(run, words):
    done = run(f"cv steps=300 alpha=[1e-5] resample=none dataset={saved(uneven(2000, 0))} {words}")
    fresh = uneven(8000, 1)
    predicted = regexp.load(done.path).predict(fresh)
    inside = fresh["y"].between(predicted["lower"], predicted["upper"])
    assert inside.mean() == pytest.approx(0.95, abs=0.015)
    assert_allclose(inside.groupby(fresh["x"] > 5).mean(), 0.95, atol=0.03)


def test_the_coverage_is_that_of_the_stored_intervals_of_each_output(run):
    done = run(f"cv {QUICK} alpha=[0.01] dataset={saved(houses())} dataset.target=area,price")
    stored = done.table("predictions")
    inside = [
        stored[f"observed_{name}"].between(stored[f"lower_{name}"], stored[f"upper_{name}"])
        for name in ("area", "price")
    ]
    assert done.results["coverage95"][0] == pytest.approx(np.mean(inside))


def test_on_normal_residuals_the_ends_are_the_normal_quantiles():
    rng = np.random.default_rng(0)
    predicted = rng.normal(size=(50_000, 1))
    y = predicted + 3 * rng.normal(size=predicted.shape)
    ends = fit_band(predicted, y, np.ones(len(y)), len(y)).around(np.array([[0.5]]))
    assert_allclose(ends.ravel(), [0.5 - 3 * 1.96, 0.5 + 3 * 1.96], rtol=0.03)


@pytest.mark.parametrize("n_rows", [100, 300, 3000])
def test_errors_in_proportion_to_a_skewed_target_are_covered_at_its_top_too(n_rows):
    def drawn(rng, n):
        predicted = rng.lognormal(size=(n, 1))
        return predicted, predicted * rng.lognormal(sigma=0.3, size=(n, 1))

    top, negative = [], []
    for rng in map(np.random.default_rng, range(20)):
        band = fit_band(*drawn(rng, n_rows), np.ones(n_rows), n_rows)
        predicted, y = drawn(rng, 5000)
        lower, upper = band.around(predicted)
        top.append(((lower <= y) & (y <= upper))[predicted > np.quantile(predicted, 0.9)].mean())
        negative.append(np.mean(lower < 0))
    assert np.mean(top) > 0.88 and np.mean(negative) < 0.15
