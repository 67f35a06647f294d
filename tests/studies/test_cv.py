import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import QUICK, houses, saved

import regexp
from regexp.errors import UserError
from regexp.settings import keys

EXACT = "model=linear optimizer=lbfgs dtype=float64"


def test_the_default_data_shows_the_trade_off(run):
    path = run("cv cv.points=8 steps=600").results
    chosen = path[path["is_min"]].iloc[0]
    weakest, strongest = path.iloc[0], path.iloc[-1]
    assert weakest["variance"] > chosen["variance"] > strongest["variance"]
    assert strongest["bias2"] > 10 * weakest["bias2"]
    assert chosen["holdout_loss"] < weakest["holdout_loss"] - 4 * weakest["holdout_se"]
    assert_allclose(path["bias2"] + path["variance"] + path["noise"], path["expected_loss"])


def test_leave_one_out_on_a_linear_model_is_scikit_learns_ridge(run):
    table = houses(20).drop(columns="town").fillna(9)
    done = run(f"cv {EXACT} alpha=[0.07] cv.folds=20 holdout.fraction=0 dataset={saved(table)}")
    x, y, losses = table[["area", "age"]], table["price"], []
    for row in table.index:
        peer = make_pipeline(StandardScaler(), Ridge(19 * 0.07 / 2)).fit(x.drop(row), y.drop(row))
        losses.append((peer.predict(x.loc[[row]])[0] - y[row]) ** 2)
    found = done.results.iloc[0]
    assert_allclose(
        [found["cv_loss"], found["cv_se"], found["lambda"]],
        [np.mean(losses), pd.Series(losses).sem(), 0.7],
        rtol=1e-7,
    )
    assert_allclose(sorted(done.table("folds")["loss"]), sorted(losses), rtol=1e-5)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("penalty=none optimizer=lbfgs", 0.52127),
        ("lambda=24 optimizer=lbfgs", 0.49316),
        ("lambda=24", 0.49316),
        ("penalty=l1 alpha=0.35", 0.47896),
    ],
)
def test_the_prostate_figures(run, reference, words, expected):
    table = pd.read_csv(reference / "esl" / "prostate.csv")
    for flag, part in table.groupby("train"):
        saved(part.drop(columns="train"), f"{flag}.csv")
    row = run(
        f"train model=linear dataset=1.csv dataset.test=0.csv resample=none {words}"
    ).results.iloc[0]
    assert row["holdout_loss"] == pytest.approx(expected, abs=1e-4)
    assert row["sparsity"] == (0.5 if "l1" in words else 0)


def test_a_run_reports_the_known_variance_of_least_squares(run):
    data = "dataset=sparse_linear dataset.n=30 dataset.n_inputs=6 dataset.noise=1.5"
    row = run(f"train {EXACT} {data} penalty=none resample.replicates=150").results.iloc[0]
    assert (
        abs(row["variance"] - 2.25 * ((1 + 1 / 30) * 28 / 22 - 1)) < 4 * row["variance_se"] < 0.25
    )
    assert abs(row["bias2"]) < 4 * row["bias2_se"]
    assert row["noise"] == 2.25


@pytest.mark.parametrize(
    "command",
    [
        "cv cv.points=4 stopping=patience",
        "compare methods=[l2,dropout,mix] cv.points=3 dropout=[0.1]",
    ],
)
def test_changing_the_holdout_changes_no_choice_and_no_weight(run, command):
    table = houses()
    first = run(f"{command} {QUICK} dataset={saved(table)}")
    held = first.table("predictions")["row"]
    table.loc[held, "price"] *= -3
    table.loc[held, "area"] *= 50
    second = run(f"{command} {QUICK} dataset={saved(table)}")
    chosen = ["alpha", "cv_loss", "is_min", "is_1se", "train_loss", "weight_norm"]
    assert first.results[chosen].equals(second.results[chosen])
    assert first.predict(table).equals(second.predict(table))
    assert not first.results["holdout_loss"].equals(second.results["holdout_loss"])


def test_the_grid_extends_while_the_minimum_lies_at_an_edge(run):
    results = run(
        f"cv {EXACT} dataset=sparse_linear dataset.n_inputs=5 dataset.noise=0 cv.points=4 "
        "resample=none"
    ).results
    assert len(results) > 4 and results["alpha"].is_monotonic_increasing
    assert results.loc[results["is_min"], "alpha"].item() < 1e-5


def test_a_diverged_setting_says_so_and_is_never_chosen(run):
    results = run("cv model=linear optimizer=sgd steps=200 alpha=[0.01,1e4] cv.select=1se").results
    assert list(results["status"]) == ["ok", "diverged"]
    assert list(results["is_1se"]) == [True, False]
    assert results.loc[1, ["cv_loss", "holdout_loss", "variance"]].isna().all()


def test_a_multirun_equals_the_same_grid_in_one_job(run):
    common = f"train {QUICK} dtype=float64 dataset=penguins"
    swept, listed = (
        run(f"{common} -m alpha=1e-3,0.1 dropout=0,0.2").results,
        run(f"{common} alpha=[1e-3,0.1] dropout=[0,0.2]").results,
    )
    columns = ["alpha", "dropout", "holdout_loss", "variance"]
    assert_allclose(swept[columns], listed[columns], rtol=1e-9)
    assert list(swept["job"]) == [0, 1, 2, 3]


def test_a_sweep_may_pass_keys_to_options_that_lack_them(run):
    results = run(
        "train -m steps=5 resample=none penalty=none,l2 model=linear,mlp alpha=0.01 "
        "model.hidden=[3]"
    ).results
    assert list(results["alpha"]) == [0, 0, 0.01, 0.01]
    assert list(results["n_weights"]) == [10, 33, 10, 33]
    assert set(results["model.hidden"]) == {"[3]"}


@pytest.mark.parametrize("name", sorted(set(keys.options("dataset")) - {"file"}))
def test_the_network_beats_the_constant_on_every_built_in_set(run, name):
    done = run(f"train steps=150 alpha=0.01 resample.replicates=4 dataset={name}")
    assert done.table("baselines")["diff_high"][0] < 0 < done.results["variance"][0]


@pytest.mark.parametrize(
    "words",
    [
        "dataset.target=price ensemble=2",
        "dataset.target=town dropout=0.2 mc_samples=4",
        "dataset.target=area,price",
    ],
)
def test_the_saved_model_and_its_module_repeat_the_holdout_predictions(run, words):
    table = houses()
    done = regexp.load(run(f"cv {QUICK} cv.points=3 dataset={saved(table)} {words}").path)
    stored = done.table("predictions")
    rows = table.loc[stored["row"]].iloc[:, ::-1]
    predicted = done.predict(rows).select_dtypes("number")
    assert list(predicted.index) == list(stored["row"])
    assert_allclose(predicted, stored[predicted.columns], rtol=1e-5)
    outputs = done.to_module()(torch.tensor(done.encode(rows))).detach()
    predicted = predicted.filter(regex="^(prediction|p_)")
    assert_allclose(outputs.softmax(1) if "town" in words else outputs, predicted, rtol=1e-5)


def test_several_outputs_are_scored_on_the_standardized_scale(run):
    table = houses()
    losses = [
        run(f"train {QUICK} dataset={saved(t)} dataset.target=area,price").results["holdout_loss"][
            0
        ]
        for t in (table, table.assign(price=table["price"] * 1024))
    ]
    assert losses[0] == pytest.approx(losses[1])


def test_refit_predicts_from_all_rows_and_leaves_the_scores_alone(run):
    table = houses()
    plain, refitted, whole = (
        run(f"train {EXACT} dataset={saved(table)} {more}")
        for more in ("", "refit=true", "holdout.fraction=0")
    )
    assert plain.results["holdout_loss"].equals(refitted.results["holdout_loss"])
    assert_allclose(refitted.predict(table), whole.predict(table))
    assert not np.allclose(refitted.predict(table), plain.predict(table))


def test_across_jobs_the_lowest_cv_loss_predicts_only_on_the_same_folds(run):
    same = run(f"cv -m {QUICK} resample=none cv.points=3 penalty=l1,l2")
    assert same.chosen_id() == same.results.sort_values("cv_loss")["id"].iloc[0]
    for sweep in ("cv -m cv.points=3 seed=0,1", "train alpha=[0.1,0.2]"):
        with pytest.raises(UserError, match="--model"):
            run(f"{sweep} {QUICK} resample=none").chosen_id()


def test_sparse_penalties_find_the_true_inputs(run):
    for words in ("dataset=sparse_linear penalty=l1 model=linear", "penalty=group_lasso"):
        done = run(f"cv {words} alpha=[0.003,0.025,0.1,0.3] steps=600 cv.select=1se resample=none")
        inputs = done.table("inputs").query("id == @done.chosen_id()")
        assert set(inputs.nlargest(5, "weight_norm")["input"]) == {"x1", "x2", "x3", "x4", "x5"}
        assert not inputs["kept"].all()


@pytest.mark.parametrize("split", ["group", "time"])
def test_cv_loss_is_a_mean_over_rows_however_uneven_the_folds(run, split):
    table = houses().assign(lot=np.repeat(range(8), [50, 3, 20, 2, 25, 5, 9, 6]))
    words = f"dataset={saved(table)} dataset.target=price split={split} split.column=lot"
    done = run(f"cv {EXACT} alpha=[0.1] holdout.fraction=0 {words}")
    folds = done.table("folds")
    assert folds["n_validation"].max() > 2 * folds["n_validation"].min()
    expected = np.average(folds["loss"], weights=folds["n_validation"])
    assert done.results["cv_loss"][0] == pytest.approx(expected)


def test_a_wild_holdout_input_marks_nothing_as_diverged_and_moves_no_choice(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=100)})
    table["y"] = np.exp(table["x"] + 0.1 * rng.normal(size=100))
    command = "cv model=linear dataset.target_transform=log steps=200 cv.points=5"
    first = run(f"{command} dataset={saved(table)}")
    table.loc[first.table("predictions")["row"][0], "x"] = 999
    second = run(f"{command} dataset={saved(table)}")
    columns = ["alpha", "status", "cv_loss", "is_chosen"]
    assert first.results[columns].equals(second.results[columns])


def test_averaging_over_masks_leaves_the_account_of_the_weights_alone(run):
    plain, masked = (
        run(f"train {QUICK} resample=none dropout=0.4 input_dropout=0.3 mc_samples={n}")
        for n in (0, 8)
    )
    assert masked.results["sparsity"][0] == 0
    assert masked.results["weight_norm"][0] == plain.results["weight_norm"][0]
    assert masked.table("inputs").equals(plain.table("inputs"))
