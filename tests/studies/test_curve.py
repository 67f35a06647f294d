"""`resample=curve` describes models trained on all the training rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import QUICK, houses, saved

from regexp.statistics.decomposition import Terms
from regexp.statistics.extrapolation import doubled

EXACT = "train model=linear optimizer=lbfgs dtype=float64 penalty=none baselines=[]"


def least_squares_variance(n, p=6, noise=1.5):
    return noise**2 * ((1 + 1 / n) * (n - 2) / (n - p - 2) - 1)


def test_the_variance_is_that_of_least_squares_at_every_size(run):
    data = "dataset=sparse_linear dataset.n=240 dataset.n_inputs=6 dataset.noise=1.5"
    done = run(f"{EXACT} -m {data} dataset.seed=range(8) resample=curve")
    results, curve = done.results, done.table("learning_curve").groupby("n_rows")
    assert (results["resample_n"] == results["n_train"]).all()
    truth = least_squares_variance(240)
    assert results["variance"].mean() == pytest.approx(truth, rel=0.2)
    assert (abs(results["variance"] - truth) < 2 * results["variance_se"]).sum() >= 7
    assert (abs(results["bias2"]) < 2 * results["bias2_se"]).sum() >= 7
    assert curve["measured"].all().to_dict() == {30: 1, 60: 1, 120: 1, 240: 0, 480: 0}
    variances = curve["variance"].mean()
    assert_allclose(variances, least_squares_variance(variances.index), rtol=0.25)


def test_the_variance_is_that_of_logistic_regression(run):
    """With p parameters and many rows, it is p/2N."""
    found = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(1000, 9))
        table = pd.DataFrame(x).add_prefix("x").assign(y=x[:, 0] + rng.logistic(size=1000) > 0)
        found.append(run(f"{EXACT} dataset={saved(table)}").results.iloc[0])
    results = pd.DataFrame(found)
    assert results["variance"].mean() == pytest.approx(10 / 2 / 800, rel=0.25)
    errors = results["error_bias"] + results["error_net_variance"]
    assert_allclose(errors, results["holdout_error"])


def test_under_groups_the_variance_is_that_of_the_groups(run):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 6))
    table = pd.DataFrame(x).add_prefix("x").assign(lot=range(150), y=1.5 * rng.normal(size=150))
    table = table.loc[np.repeat(range(150), 5)]
    table["x0"] += rng.normal(0, 1e-3, len(table))
    words = f"dataset={saved(table)} split=group split.column=lot resample.replicates=30"
    row = run(f"{EXACT} {words}").results.iloc[0]
    assert abs(row["variance"] - least_squares_variance(120)) < 2 * row["variance_se"]
    assert row["variance"] > 2.5 * least_squares_variance(600)


@pytest.mark.parametrize("target", ["price", "town", "area,price"])
def test_real_data_gets_the_curve_of_its_choice_and_the_terms_add_up(run, target):
    done = run(f"cv {QUICK} cv.points=3 dataset={saved(houses())} dataset.target={target}")
    results, curve = done.results, done.table("learning_curve")
    assert set(results["resample"]) == {"curve"} and set(curve["id"]) == {done.chosen_id()}
    for table in (results, curve):
        assert_allclose(table["bias2_plus_noise"] + table["variance"], table["expected_loss"])
    assert_allclose(results["variance_data"] + results["variance_seed"], results["variance"])
    at_full_size = curve.loc[curve["n_rows"] == results["n_train"][0], "variance"].item()
    assert at_full_size == results.query("is_chosen")["variance"].item()


def test_doubling_continues_a_variance_that_falls_as_one_over_the_rows():
    errors = {"variance_se": 0, "expected_loss_se": 0}
    sizes = [Terms(expected_loss=3 + v, variance=v, **errors) for v in (2.4, 1.2, 0.6)]
    found = doubled(*sizes)
    assert (found["variance"], found["bias2_plus_noise"]) == pytest.approx((0.3, 3))


def test_doubling_gains_the_fall_in_variance_after_an_unlucky_fit():
    errors = {"variance_se": 0, "expected_loss_se": 0}
    pairs = (5.4, 2.4), (4.2, 1.2), (4.5, 0.6)
    found = doubled(*(Terms(expected_loss=loss, variance=v, **errors) for loss, v in pairs))
    assert found["expected_loss"] == pytest.approx(4.2)


def test_a_variance_above_the_measured_loss_leaves_that_loss_and_no_bias(run, cli):
    x = np.random.default_rng(0).normal(size=(200, 3))
    name = saved(pd.DataFrame(x).add_prefix("x").assign(y=np.exp(1.5 * x[:, 0])))
    words = f"train model.hidden=[16] steps=200 alpha=0.001 dataset={name} baselines=[]"
    results = run(f"{words} -m holdout.seed=range(6)").results
    assert_allclose(results["expected_loss"], results["holdout_loss"], rtol=1)
    lucky = results["variance"] > results["expected_loss"]
    assert 0 < lucky.sum() < 6 and results["bias2_plus_noise"].isna().equals(lucky)
    printed = cli(f"{words} holdout.seed={lucky.argmax()}")[1]
    assert "its bias cannot be estimated" in " ".join(printed.split())
