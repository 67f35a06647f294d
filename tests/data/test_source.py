"""What a job gets from a table: nothing of the holdout shapes the training rows."""

import numpy as np
import pandas as pd
import pytest

from regexp.data.source import Library
from regexp.settings import Dataset, Holdout, Split

EDITS = ["", "NA", "brand new", "999999", "-0.125", "tbd", "2031-05-06", "<0.5", "12 kg", "007"]


def source(frame, test=None, as_is=False, fraction=0.2, split=None, **keys):
    library = Library(frame, test, as_is=as_is)
    split = Split(**split or {"name": "random"})
    return library.source(Dataset(name="file", **keys), split, Holdout(fraction=fraction, seed=0))


def random_cells(rng, n=120):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D")
    columns = {
        "n": np.arange(n),
        "size": rng.lognormal(size=n).round(3),
        "rooms": rng.integers(1, 5, n),
        "town": rng.choice(["North", "South", "East"], n),
        "store_id": rng.integers(1, 6, n),
        "sold": days.strftime("%Y-%m-%d"),
        "always": 7,
        "never": "",
        "w": rng.integers(1, 4, n),
    }
    y = columns["size"] + columns["rooms"] + rng.random(n)
    return pd.DataFrame(columns | {"y": y.round(3)}).astype(str)


def with_holdout_edited(cells, rows, rng):
    edited = cells.copy()
    for name in cells.columns.drop(["w", "y"]):
        edited.loc[rng.choice(rows, 4), name] = rng.choice(EDITS, 4)
    edited.loc[rng.choice(rows, 2), ["w", "y"]] = "1234.5"
    return edited


@pytest.mark.parametrize("seed", range(15))
def test_no_cell_of_the_holdout_changes_the_training_rows_or_their_encoding(seed):
    rng = np.random.default_rng(seed)
    cells = random_cells(rng)
    cells.to_csv("first.csv", index=False)
    first = source(None, path="first.csv", weights="w")
    with_holdout_edited(cells, first.holdout.index, rng).to_csv("second.csv", index=False)
    second = source(None, path="second.csv", weights="w")
    assert second.table.schema.inputs == first.table.schema.inputs
    for part in ("index", "x", "y", "weights"):
        np.testing.assert_array_equal(getattr(second.train, part), getattr(first.train, part))
    assert not np.array_equal(second.holdout.x, first.holdout.x, equal_nan=True)


@pytest.mark.parametrize("model", ["model=linear dataset.target_transform=log", "model.hidden=[4]"])
def test_no_cell_of_the_holdout_changes_a_cv_loss_or_a_weight(model, run):
    rng = np.random.default_rng(0)
    cells = random_cells(rng)
    command = f"cv {model} alpha=[0.001,0.1] steps=20 resample=none workers=1 dataset.weights=w"
    cells.to_csv("first.csv", index=False)
    first = run(command, "dataset=first.csv")
    rows = first.table("predictions")["row"].unique()
    with_holdout_edited(cells, rows, rng).to_csv("second.csv", index=False)
    second = run(command, "dataset=second.csv")
    assert second.results["cv_loss"].tolist() == first.results["cv_loss"].tolist()
    weights = [
        [w.tolist() for w in done.to_module().state_dict().values()] for done in (first, second)
    ]
    assert weights[0] == weights[1]


def noise(n, seed=0, **columns):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(columns | {"a": rng.normal(size=n), "y": rng.normal(size=n)})


def test_whole_weights_count_rows():
    found = source(noise(40, w=[2, 5] * 20), weights="w")
    assert set(found.train.weights) == {2, 5}
    assert "counts" in found.table.notes[-1]


@pytest.mark.parametrize("scale", [1 / 140, 1000.25])
def test_other_weights_are_relative_and_average_one_in_training(scale):
    weights = np.array([2, 5] * 20 + [0])
    found = source(noise(41, w=weights * scale), weights="w")
    mean = weights[found.train.index].mean()
    for rows in (found.train, found.holdout):
        np.testing.assert_allclose(rows.weights, weights[rows.index] / mean)
    assert "relative" in found.table.notes[-1]


@pytest.mark.parametrize(("name", "label"), [("shop", "s{}".format), ("shop_id", int)])
def test_every_level_with_enough_rows_keeps_its_own_input(name, label):
    shops = [label(shop) for shop in [*np.arange(500).repeat(20), *range(1000, 1100)]]
    frame = noise(len(shops), **{name: shops})
    table = source(frame, fraction=0).table
    assert set(table.schema.inputs[0].levels) == set(map(str, shops[:10_000]))
    assert table.x[:, 500].sum() == 100
    assert "100 rarest of 600 levels" in table.notes[-1]


def test_max_levels_bounds_a_columns_inputs():
    frame = noise(100, kind=list("a" * 40 + "b" * 10 + "c" * 30 + "d" * 20))
    features = source(frame, fraction=0, max_levels=3).table.schema.features
    assert [feature.name for feature in features] == ["kind=a", "kind=c", "kind=(other)", "a"]
