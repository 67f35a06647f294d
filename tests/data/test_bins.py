"""`model.bins`: a piecewise-linear encoding of the numeric inputs."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import SplineTransformer
from support import QUICK, houses, saved

import regexp
from regexp.errors import UserError


def test_a_linear_model_on_bins_is_the_linear_spline_with_knots_at_its_own_quantiles(run):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(201, 2), sigma=0.4)
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": np.sin(3 * x).sum(1)})
    saved(table.assign(a=3 * table["a"]), "test.csv")
    words = "model=linear model.bins=4 penalty=none optimizer=lbfgs dtype=float64 resample=none"
    done = run(f"train {words} dataset={saved(table)} dataset.test=test.csv")
    splines = SplineTransformer(n_knots=5, degree=1, knots="quantile").fit_transform(x)
    expected = LinearRegression().fit(splines, table["y"]).predict(splines)
    assert_allclose(done.predict(table)["prediction"], expected, atol=1e-5)


def test_bins_alone_level_off_beyond_the_data_and_keep_a_number_with_two_values(run):
    x = np.linspace(0, 1, 200)
    table = pd.DataFrame({"x": x, "height": [3.5, 7.25] * 100})
    table["y"] = table["x"] + table["height"]
    words = "model=linear model.bins=4 penalty=none optimizer=lbfgs dtype=float64"
    done = run(f"train {words} model.bins_only=true holdout.fraction=0 dataset={saved(table)}")
    new = pd.DataFrame({"x": [-1, 0.5, 2], "height": [3.5, 7.25, 7.25]})
    assert_allclose(done.predict(new)["prediction"], [3.5, 7.75, 8.25], atol=1e-5)


def test_bins_alone_need_bins(run):
    with pytest.raises(UserError, match=r"model\.bins_only has no effect with model\.bins=0"):
        run("train model.bins_only=true")


@pytest.mark.parametrize("alone", [False, True])
def test_a_binned_model_is_saved_and_exported_and_its_inputs_are_the_tables(run, alone):
    table = houses()
    words = f"model.bins=5 model.bins_only={alone}"
    done = regexp.load(run(f"train {QUICK} {words} dataset={saved(table)}").path)
    stored = done.table("predictions")
    rows = table.loc[stored["row"]]
    assert_allclose(done.predict(rows)["prediction"], stored["prediction"], rtol=1e-5)
    outputs = done.to_module()(torch.tensor(done.encode(rows))).detach()
    assert_allclose(outputs[:, 0], stored["prediction"], rtol=1e-5)
    n_encoded = len(done.table("inputs"))
    assert n_encoded == done.encode(rows).shape[1]
    assert done.results["n_weights"][0] == 8 * (n_encoded + 2 * 5 - 2 * alone) + 8


def test_a_prior_for_each_input_refuses_bins(run):
    with pytest.raises(UserError, match=r"prior\.groups=input.*model\.bins=4"):
        run("bayes prior.groups=input model.bins=4")


def test_tied_values_get_no_empty_bins_and_a_refit_merges_those_of_new_values(run):
    table = pd.DataFrame({"rooms": [1.0, 2, 3, 4] * 20, "y": [0.0, 3, 1, 2] * 20})
    saved(pd.DataFrame({"rooms": [0.0, 9] * 10, "y": 0.0}), "test.csv")
    words = "model=linear model.bins=50 penalty=none optimizer=lbfgs resample=none refit=true"
    done = run(f"train {words} dataset={saved(table)} dataset.test=test.csv")
    assert done.results["n_weights"][0] == 1 + 3
    assert done.results["train_loss"][0] == pytest.approx(0, abs=1e-6)
    assert abs(done.predict(pd.DataFrame({"rooms": [9]}))["prediction"][0]) < 1


def test_the_inputs_that_bins_replace_have_no_weights_to_count(run):
    words = "train model=linear model.bins=4 model.bins_only=true penalty=none resample=none"
    row = run(f"{words} steps=20").results.iloc[0]
    assert (row["n_weights"], row["sparsity"]) == (10 * 4, 0)
