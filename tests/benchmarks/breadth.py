"""Each feature's time, from the command line and from Python, and how cv grows with the rows."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from measuring import REGEXP, command_cost, seconds
from pyarrow import csv
from reference import data_folder

MODULE = """
from torch import nn

def network(n_inputs, n_outputs):
    return nn.Sequential(nn.Linear(n_inputs, 64), nn.ReLU(), nn.Linear(64, n_outputs))

class Residual(nn.Module):
    def __init__(self, n_inputs, n_outputs):
        super().__init__()
        self.line, self.bend = nn.Linear(n_inputs, n_outputs), network(n_inputs, n_outputs)

    def forward(self, x):
        return self.line(x) + self.bend(x)

def normalized(n_inputs, n_outputs):
    return network(n_inputs, n_outputs).insert(1, nn.LayerNorm(64))
"""
FEATURES = (
    "cv",
    "cv dataset=digits",
    "cv penalty=l1",
    "cv penalty=group_lasso",
    "cv dropout=0.1",
    "cv weight_noise=0.03",
    "cv stopping=patience",
    "cv optimizer=lbfgs",
    "cv model.hidden=[10]",
    "cv model.hidden=[37]",
    "cv model.hidden=[500]",
    "cv dataset.n_inputs=5",
    "train dataset=sparse_linear dataset.n_inputs=5000",
    "cv model=module model._target_=mine.network",
    "cv model=module model._target_=mine.normalized",
    "train model=cnn dataset=digits",
    "compare model.hidden=[50]",
    "spectrum",
    "spectrum model.hidden=[500]",
    "bayes dataset=concrete holdout.fraction=0.03",
    "bayes posterior=metropolis",
    "bayes posterior=laplace",
)


def features(flags):
    import regexp

    Path("mine.py").write_text(MODULE)
    regexp.run("train", ["steps=1", "report=false"])
    print(f"{'':52}command   peak MB  regexp.run")
    for feature in FEATURES:
        command, *words = [*feature.split(), "report=false", f"device={flags.device}"]
        taken, peak = command_cost([*REGEXP, command, *words])
        inside = seconds(partial(regexp.run, command, words))
        print(f"{feature:52}{taken:5.1f} s {peak:9.0f} {inside:9.1f} s", flush=True)


def best_fit(flags):
    for table in ("concrete", data_folder() / "uci" / "power-plant.csv"):
        words = "compare", "experiment=best_fit", f"dataset={table}", f"device={flags.device}"
        taken, peak = command_cost([*REGEXP, *words])
        print(f"best_fit on {Path(table).stem}: {taken:.0f} s, {peak:.0f} MB", flush=True)


def write_table(name, n_rows, seed):
    """Friedman's first function with noise of variance 1, among 49 inputs."""
    rng = np.random.default_rng(seed)
    x = rng.random((49, n_rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    columns = {f"x{at}": values for at, values in enumerate(x)} | {"y": rng.normal(y)}
    csv.write_csv(pa.table({name: values.round(5) for name, values in columns.items()}), name)


def many_rows(flags):
    write_table("test.csv", 100_000, seed=1)
    for n_rows in (100_000, 1_000_000):
        write_table("large.csv", n_rows, seed=0)
        fitting = command_cost([*REGEXP, "cv", "dataset=large.csv", f"device={flags.device}"])
        applying = command_cost([*REGEXP, "predict", "latest", "test.csv", "-o", "out.csv"])
        errors = pd.read_csv("out.csv")["prediction"] - pd.read_csv("test.csv")["y"]
        print(
            "{:,} rows: cv {:.0f} s, {:.0f} MB; predict on 100,000 more {:.1f} s, {:.0f} MB, "
            "loss {:.4f}".format(n_rows, *fitting, *applying, errors.pow(2).mean()),
            flush=True,
        )
