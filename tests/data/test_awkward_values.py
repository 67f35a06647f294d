"""Tables that are legal and awkward all train to a finite, right result."""

import numpy as np
import pytest
from support import houses, saved

TRAIN = (
    "train steps=200 model.hidden=[16] alpha=0.01 dataset=houses.csv dataset.target=price "
    "resample.replicates=2"
)


def rmse(run, table, *more):
    saved(table)
    row = run(TRAIN, *more).results.iloc[0]
    assert row["status"] == "ok" and np.isfinite(row["variance"])
    return row["holdout_rmse"]


@pytest.mark.parametrize(("scale", "shift"), [(1e-10, 0), (1e12, 0), (1, 1e12)])
def test_the_units_of_inputs_and_target_change_nothing(run, scale, shift):
    table = houses()
    moved = table.assign(area=table["area"] * scale + shift, price=table["price"] * scale + shift)
    assert rmse(run, moved) / scale == pytest.approx(rmse(run, table), rel=0.01)


def spoiled(column, rows, value):
    table = houses(300)
    table.loc[rows, column] = value
    return table


@pytest.mark.parametrize(
    "table",
    [
        spoiled("price", [3, 9], [np.nan, np.inf]),
        houses(300).assign(nearly=[np.nan] + [7.5] * 299),
        houses(300).assign(rare=[1.5, 2.5] + [np.nan] * 298),
        houses(300).assign(code=[f"c{n % 140}" for n in range(300)]),
        houses(300).assign(skewed=np.exp(4 * np.random.default_rng(0).normal(size=300))),
    ],
)
def test_awkward_columns_leave_a_good_model(run, table):
    assert rmse(run, table) < 0.2 * houses(300)["price"].std()


def test_a_far_outlier_neither_flattens_its_column_nor_gives_a_wild_prediction(run):
    saved(houses(100, seed=1), "test.csv")
    assert (
        rmse(run, spoiled("area", [5], 1e9), "dataset.test=test.csv")
        < 0.25 * houses()["price"].std()
    )
    wild = run(TRAIN).predict(houses(3).assign(area=[1e15, -1e15, np.inf]))
    assert wild["prediction"].abs().max() < 3 * houses()["price"].max()


def test_a_category_first_seen_in_the_holdout_has_no_effect(run):
    table = houses().assign(day=np.arange(120) * 1.5)
    table.loc[110:, "town"] = "west"
    saved(table)
    done = run(
        "train steps=100 dataset=houses.csv dataset.target=price split=time split.column=day"
    )
    new = done.predict(table.head(1).loc[[0, 0]].assign(town=["west", "never seen"]))["prediction"]
    assert new.iloc[0] == new.iloc[1]
    assert list(done.table("predictions")["row"]) == list(range(96, 120))


def test_a_class_with_one_row_trains(run):
    saved(houses().assign(town=lambda table: ["lone", *table["town"][1:]]))
    results = run("cv steps=50 cv.points=3 dataset=houses.csv dataset.target=town").results
    assert np.isfinite(results[["cv_loss", "holdout_loss", "variance"]].to_numpy()).all()


def test_a_log_target_is_scored_in_the_targets_own_units(run):
    table = houses().dropna().assign(price=lambda table: np.exp(table["area"] / 20))
    saved(table)
    done = run(
        "train model=linear penalty=none optimizer=lbfgs dtype=float64 dataset=houses.csv "
        "dataset.target_transform=log"
    )
    assert np.allclose(done.predict(table)["prediction"], table["price"], rtol=1e-6)
    assert done.table("baselines")["holdout_rmse"][0] > 1000 > 0.1 > done.results["holdout_rmse"][0]


def test_weights_decide_the_fit_and_the_score(run):
    table = houses(200).assign(weight=[1, 1e-9, 3, 0] * 50)
    table.loc[table["weight"] < 1, "price"] = 5000
    assert rmse(run, table, "dataset.weights=weight") < 25


def test_groups_stay_whole_in_the_holdout_and_widen_its_standard_error(run):
    table = houses(30).loc[np.repeat(range(30), 6)].assign(owner=lambda table: table.index)
    table["area"] += np.random.default_rng(0).normal(0, 0.01, 180)
    saved(table)
    done = run(TRAIN, "split=group", "split.column=owner")
    held = done.table("predictions")
    losses = ((held["prediction"] - held["observed"]) ** 2).groupby(held["row"] // 6)
    assert list(losses.size()) == [6] * 6
    assert done.results["holdout_se"][0] == pytest.approx(losses.mean().sem())


def test_label_noise_changes_its_share_of_training_labels_and_no_holdout_label():
    from regexp.data.source import Library
    from regexp.settings import Dataset, Holdout, Split

    clean, noisy = (
        Library().source(
            Dataset(name="penguins", label_noise=share),
            Split(name="random"),
            Holdout(fraction=0.2, seed=0),
        )
        for share in (0, 0.2)
    )
    assert (clean.train.y != noisy.train.y).sum() == round(0.2 * len(clean.train))
    assert np.array_equal(clean.holdout.y, noisy.holdout.y)
