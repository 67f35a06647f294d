"""The default bound keeps the far values that training supports, and shrugs off a stray."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from support import saved

from regexp.data.rows import Data
from regexp.data.scaling import Scaling, fit_scaler

TRAIN = "train steps=600 model.hidden=[16] alpha=1e-5 resample=none"


def amounts(kind, n=1000):
    rng = np.random.default_rng(3)
    rare = rng.random(n) < 0.03
    amount = {
        "mostly small": np.where(rare, rng.uniform(1000, 10_000, n), rng.uniform(5, 50, n)),
        "mostly zero": np.where(rare, rng.uniform(200, 1000, n), 0),
        "lognormal": rng.lognormal(size=n),
    }[kind]
    other = rng.normal(size=n)
    y = 3 * amount / amount.std() + other + 0.1 * rng.normal(size=n)
    return pd.DataFrame({"amount": amount, "other": other, "y": y})


def scaled(table, x, clip="auto"):
    """The first column as a network sees the values x, after learning from the table."""
    data = Data(table.iloc[:, :-1].to_numpy(), table[["y"]].to_numpy(), np.ones(2, bool))
    scaler = fit_scaler(data.all_rows(), Scaling(clip))
    return scaler.inputs(np.column_stack([x, np.zeros(len(x))]))[:, 0]


@pytest.mark.parametrize("kind", ["mostly small", "mostly zero", "lognormal"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_tail_that_the_target_follows_is_only_standardized(kind, sign):
    table = amounts(kind).assign(amount=lambda table: sign * table["amount"])
    amount = table["amount"]
    x = np.append(amount, 1.5 * amount[amount.abs().idxmax()])
    assert_allclose(scaled(table, x), (x - amount.mean()) / amount.std(ddof=0))


@pytest.mark.parametrize("kind", ["mostly small", "mostly zero", "lognormal"])
@pytest.mark.parametrize("wild", [1e7, -1e7])
def test_a_stray_leaves_the_other_rows_as_they_are_without_it(kind, wild):
    table = amounts(kind)
    spoiled = pd.concat([table, table.head(1).assign(amount=wild)])
    assert_allclose(scaled(spoiled, table["amount"]), scaled(table, table["amount"]))
    assert scaled(spoiled, [wild]) == scaled(table, [wild]) == 0


def test_a_tail_that_the_target_does_not_follow_is_drawn_in_and_keeps_its_order():
    table = amounts("mostly small")
    table["y"] = np.sin(table["amount"].clip(upper=50) / 10) + table["other"]
    z = scaled(table, [5, 50, 1000, 3000, 6000, 50_000])
    assert z[1] - z[0] > 3 and (np.diff(z) > 0).all() and z.max() <= 6


def test_a_number_bounds_every_standardized_value():
    table = amounts("lognormal")
    amount = table["amount"]
    expected = ((amount - amount.mean()) / amount.std(ddof=0)).clip(-2.5, 2.5)
    assert_allclose(scaled(table, amount, 2.5), expected)


@pytest.mark.parametrize("kind", ["mostly zero", "lognormal"])
def test_the_default_does_as_well_as_no_bound_where_the_tail_is_real(run, kind):
    name = saved(amounts(kind))
    auto, unbounded, fixed = run(f"{TRAIN} -m dataset={name} dataset.clip=auto,null,4").results[
        "holdout_loss"
    ]
    assert auto < 1.5 * unbounded < fixed


@pytest.mark.parametrize("model", ["model.hidden=[16]", "model=linear"])
def test_one_wild_cell_in_a_mostly_zero_column_costs_nothing(run, model):
    table = amounts("mostly zero")
    saved(table.tail(300), "test.csv")
    table.loc[(table["amount"] == 0).idxmax(), "amount"] = 999_999_999
    words = f"dataset={saved(table.head(700))} dataset.test=test.csv resample=none"
    done = run(f"cv steps=400 alpha=[1e-4,10] {model} {words}")
    assert done.results.query("is_chosen")["holdout_loss"].item() < 0.02


def test_the_exported_module_treats_tails_and_strays_as_predict_does(run):
    table = amounts("mostly small").assign(y=lambda table: table["other"])
    done = run(f"{TRAIN} steps=20 dataset={saved(table)}")
    new = pd.DataFrame({"amount": [20, 2000, 8000, 1e12, np.nan], "other": [0, 1, 9, -1, 0]})
    outputs = done.to_module()(torch.tensor(done.encode(new))).detach()
    assert_allclose(outputs[:, 0], done.predict(new)["prediction"], rtol=1e-5)
