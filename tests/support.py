"""Small data sets and fits for the tests."""

from pathlib import Path

import numpy as np
import pandas as pd

from regexp.data.rows import Data
from regexp.runtime.runner import Runner
from regexp.runtime.work import Failure, Machine
from regexp.settings import Model, Optimizer, Penalty
from regexp.training.fit import Fit, Recipe, Strengths

ROOT = Path(__file__).parent.parent
LINEAR, MLP = Model(name="linear"), Model(name="mlp", hidden=(7, 5))
ADAM = Optimizer(name="adam", lr=0.03, momentum=0.9, lr_schedule="cosine")
SGD = Optimizer(name="sgd", lr=0.05, momentum=0.8)
DESCENT = Optimizer(name="sgd", lr=0.1)
LBFGS = Optimizer(name="lbfgs")
QUICK = "steps=30 model.hidden=[8]"


def standardized(values):
    return (values - values.mean(0)) / values.std(0)


def make_rows(n=60, n_inputs=5, n_classes=0, n_outputs=1, seed=0, **more):
    """Correlated, standardized inputs; some slopes are zero."""
    rng = np.random.default_rng(seed)
    x = standardized(rng.normal(size=(n, n_inputs)) + 0.5 * rng.normal(size=(n, 1)))
    slopes = (
        rng.normal(size=(n_inputs, n_classes or n_outputs)) * (np.arange(n_inputs) < 3)[:, None]
    )
    y = x @ slopes + 0.7 * rng.normal(size=(n, slopes.shape[1]))
    y = y.argmax(1) if n_classes else standardized(y)
    return Data(x, y, np.ones(n_inputs, dtype=bool), n_classes, **more).all_rows()


def make_fit(
    rows, penalty="l2", optimizer=ADAM, model=LINEAR, steps=1500, seed=0, stop=None, **keys
):
    """A float64 fit that predicts its own rows. `keys` are strengths and parts of the recipe."""
    strengths = Strengths(**{name: keys.pop(name) for name in vars(Strengths()) if name in keys})
    penalty = Penalty(name=penalty) if isinstance(penalty, str) else penalty
    recipe = Recipe(model, penalty, optimizer, steps, **{"dtype": "float64"} | keys)
    return Fit(recipe, strengths, rows, rows, (seed,), stop, keep=True)


def compute(*members, n_workers=1, device="cpu"):
    def study():
        return (yield members)

    results = Runner(Machine(n_workers, device)).finish(study())
    assert not any(isinstance(result, Failure) for result in results), results
    return results


def trained(rows, *arguments, **keys):
    return compute(make_fit(rows, *arguments, **keys))[0]


def ridge(rows, alpha):
    """The slopes that minimize mean squared error + α/2·‖w‖²."""
    x, n = rows.x, len(rows)
    return np.linalg.solve(x.T @ x + n * alpha / 2 * np.eye(x.shape[1]), x.T @ rows.y)[:, 0]


def houses(n=120, seed=0):
    """A table with numbers, a category and gaps."""
    rng = np.random.default_rng(seed)
    area, age = rng.uniform(40, 200, n).round(2), rng.uniform(0, 80, n).round(1)
    town = rng.choice(["north", "south", "east"], n)
    price = 3 * area - age + 40 * (town == "north") + rng.normal(0, 10, n) + 100
    age[rng.random(n) < 0.05] = np.nan
    return pd.DataFrame({"area": area, "age": age, "town": town, "price": price.round(2)})


def saved(table, name="houses.csv"):
    table.to_csv(name, index=False)
    return name
