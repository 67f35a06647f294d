"""The estimators keep scikit-learn's contract, and agree with its linear models."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_sample_weight_equivalence_on_dense_data,
    parametrize_with_checks,
)
from support import houses, make_rows

import regexp
from regexp import Classifier, Regressor, UserError
from regexp.training.fit import Fit

SMALL = {"hidden": 8, "steps": 60, "alpha": [1e-3, 1e-1], "overrides": {"workers": 1}}
EXACT = {"hidden": [], "overrides": {"optimizer": "lbfgs", "dtype": "float64", "workers": 1}}
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Weighted rows and their copies can fall into other folds, which then choose another "
        "alpha; and the check's 1e-7 is finer than float32. It passes for train in float64."
    ),
}


@parametrize_with_checks(
    [Regressor(**SMALL), Classifier(**SMALL)], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [Regressor, Classifier])
def test_whole_weights_equal_repeated_rows_in_float64(kind):
    estimator = kind("train", hidden=8, steps=60, overrides={"workers": 1, "dtype": "float64"})
    check_sample_weight_equivalence_on_dense_data(kind.__name__, estimator)


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_a_weighted_linear_regressor_is_ridge(n_outputs):
    rows = make_rows(n_outputs=n_outputs)
    counts = np.random.default_rng(0).integers(0, 4, len(rows))
    x = StandardScaler().fit(rows.x, sample_weight=counts).transform(rows.x)
    ours = Regressor("train", alpha=0.3, **EXACT).fit(x, rows.y, sample_weight=counts)
    ridge = Ridge(0.3 * counts.sum() / 2).fit(x, rows.y, sample_weight=counts)
    assert_allclose(ours.predict(x), ridge.predict(x).reshape(len(x), -1), atol=1e-5)


def test_a_linear_classifier_is_logistic_regression_in_the_users_labels():
    rows = make_rows(n_classes=3)
    y = np.array(["b", "10", "9"])[rows.y]
    ours = Classifier("train", alpha=0.1, **EXACT).fit(rows.x, y)
    peer = LogisticRegression(alpha=0.1 * len(y), tol=1e-9).fit(rows.x, y)
    assert_array_equal(ours.classes_, peer.classes_)
    assert_allclose(ours.predict_proba(rows.x), peer.predict_proba(rows.x), atol=1e-4)
    assert_array_equal(ours.predict(rows.x), peer.predict(rows.x))


def test_a_frame_gets_the_model_of_the_same_run_and_nothing_is_written():
    table = houses()
    x, y = table.drop(columns="price"), table["price"]
    fitted = pickle.loads(pickle.dumps(Regressor(random_state=3, **SMALL).fit(x, y)))
    assert not list(Path().iterdir())
    words = "model.hidden=8 steps=60 alpha=[1e-3,1e-1] seed=3 holdout.fraction=0 baselines=[]"
    run = regexp.run("cv", f"{words} report=false workers=1", data=table)
    assert_allclose(fitted.results_["cv_loss"], run.results["cv_loss"], rtol=1e-3)
    assert fitted.alpha_ == run.results.query("is_chosen")["alpha"].item()
    assert_allclose(fitted.predict(x), run.predict(x)["prediction"], rtol=1e-3)


def test_only_the_folds_and_the_chosen_setting_are_trained(monkeypatch):
    from regexp.runtime.runner import Runner

    members, run = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda self, new: members.extend(new) or run(self, new))
    rows = make_rows()
    overrides = {"workers": 1, "cv.repeats": 1}
    Regressor(**SMALL | {"overrides": overrides}).fit(rows.x, rows.y)
    assert len([member for member in members if isinstance(member, Fit)]) == 2 * 5 + 1


def test_cross_validation_nests_in_a_pipeline():
    rows = make_rows(150, n_classes=2)
    pipeline = make_pipeline(StandardScaler(), Classifier(**SMALL))
    peer = cross_val_score(LogisticRegression(), rows.x, rows.y, cv=3).mean()
    assert cross_val_score(pipeline, rows.x, rows.y, cv=3).mean() > peer - 0.05


def test_inputs_may_have_the_names_of_the_target_and_the_weights():
    rows = make_rows(n_inputs=3)
    x = pd.DataFrame(rows.x, columns=["y0", "sample_weight", "Y0_"])
    named, bare = (
        Regressor("train", alpha=0.1, **EXACT).fit(each, rows.y, np.ones(len(x))).predict(each)
        for each in (x, rows.x)
    )
    assert_allclose(named, bare)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"alpha": -1}, "alpha=-1 must be a number that is 0 or more"),
        ({"penalty": "l3"}, "penalty=l3 must be one of"),
        ({"command": "train", "alpha": [1, 2], "steps": 5}, "does not choose among"),
        ({"overrides": {"out": "here"}}, "out has no effect in an estimator"),
        ({"alpha": 1, "overrides": ["alpha=2"]}, "alpha is set by a parameter too"),
        ({"overrides": ["-m", "seed=0,1"]}, "this is a sweep"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    rows = make_rows()
    with pytest.raises(UserError, match=message):
        Regressor(**parameters).fit(rows.x, rows.y)
