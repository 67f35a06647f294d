"""Importance, and the scores and tables for classes, against closed forms and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.calibration import calibration_curve
from support import QUICK, houses, saved

EXACT = "train model=linear optimizer=lbfgs dtype=float64 penalty=none resample=none baselines=[]"


def test_importance_is_twice_the_variance_that_a_column_explains(run):
    rng, n = np.random.default_rng(0), 5000
    table = pd.DataFrame({"a": rng.normal(size=n), "kind": rng.choice(["p", "q", "r"], n)})
    table["noise"], table["code"] = rng.normal(size=n), rng.integers(60, size=n).astype(str)
    table["code"] = "c" + table["code"]
    table["y"] = 1.5 * table["a"] + 3 * (table["kind"] == "p") + 0.5 * rng.normal(size=n)
    found = run(f"{EXACT} dataset={saved(table)}").table("importance").set_index("column")
    assert list(found.index) == ["a", "kind", "noise", "code"]
    expected = np.array([2 * 1.5**2, 2 * 9 * 2 / 9, 0, 0])
    assert (abs(found["importance"] - expected) < 3 * found["importance_se"] + 1e-3).all()
    assert (found["importance_se"] < 0.3).all()


@pytest.mark.parametrize("classes", [["no", "yes"], ["007", "10.50", "x"]])
def test_the_scores_and_tables_for_classes_are_scikit_learns(run, classes):
    table = houses(400).assign(weight=[1, 2] * 200)
    noisy = table.pop("price") + np.random.default_rng(0).normal(0, 80, 400)
    table["y"] = pd.qcut(noisy, len(classes), classes)
    words = f"train {QUICK} resample=none dataset.weights=weight"
    done = run(words, data=table)
    stored, row = done.table("predictions"), done.results.iloc[0]
    y, weights = table["y"][stored["row"]].astype(str), table["weight"][stored["row"]]
    chances = stored[[f"p_{label}" for label in classes]].to_numpy()
    said = np.array(classes)[chances.argmax(1)]
    scores = chances[:, 1] if len(classes) == 2 else chances
    codes = y.map(classes.index)
    assert row["holdout_brier"] == pytest.approx(
        metrics.brier_score_loss(codes, scores, sample_weight=weights)
    )
    assert row["holdout_average_precision"] == pytest.approx(
        metrics.average_precision_score(codes, scores, sample_weight=weights)
    )
    matrix = done.table("confusion")
    assert list(matrix["predicted"][: len(classes)]) == classes
    assert list(matrix["n"]) == list(metrics.confusion_matrix(y, said).ravel())
    recalls = metrics.recall_score(y, said, average=None, sample_weight=weights)
    assert_allclose(matrix.query("observed == predicted")["share"], recalls)


def test_calibration_is_scikit_learns_curve(run):
    done = run(f"train {QUICK} dataset=mixture resample=none")
    stored = done.table("predictions")
    observed, predicted = calibration_curve(
        stored["observed"], stored["p_1"], n_bins=10, strategy="uniform"
    )
    found = done.table("calibration")
    assert_allclose(found[["observed", "predicted"]].T, [observed, predicted])
    assert found["n"].sum() == len(stored)
