"""Large tables, from which disjoint samples show the true bias and variance."""

import numpy as np
import pandas as pd
from reference import data_folder

N_DRAWN = 30_000


def _frame(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def friedman1(rng):
    x = rng.random((N_DRAWN, 10))
    truth = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
    return _frame(x, truth + 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(size=N_DRAWN))


def blobs(rng):
    """Two classes in the plane, each a mixture of ten Gaussians."""
    centres = rng.normal(size=(2, 10, 2)) + np.eye(2)[:, None]
    y = rng.integers(2, size=N_DRAWN)
    x = centres[y, rng.integers(10, size=N_DRAWN)] + 0.45 * rng.normal(size=(N_DRAWN, 2))
    return _frame(x, np.array(["a", "b"])[y])


def twisted(rng):
    """Two classes, from a logit with a product in it, and seven inputs that do not matter."""
    x = rng.normal(size=(N_DRAWN, 12))
    logit = 1.5 * x[:, 0] * x[:, 1] + x[:, 2] - np.abs(x[:, 3]) + 0.5 * x[:, 4]
    return _frame(x, np.where(logit + rng.logistic(size=N_DRAWN) > 0, "a", "b"))


def waveform(rng):
    """Breiman's three classes: each a random mix of two of three triangular waves, in noise."""
    waves = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [10], [14]])), 0)
    y, share = rng.integers(3, size=N_DRAWN), rng.random((N_DRAWN, 1))
    x = share * waves[y] + (1 - share) * waves[(y + 1) % 3] + rng.normal(size=(N_DRAWN, 21))
    return _frame(x, np.array(["a", "b", "c"])[y])


def stairs(rng):
    """A sum of steps in five of eight inputs, with noise."""
    x = rng.normal(size=(N_DRAWN, 8))
    truth = (x[:, :5] > np.linspace(-1, 1, 5)) @ np.linspace(2, 1, 5)
    return _frame(x, truth + 0.7 * rng.normal(size=N_DRAWN))


def rare_tails(rng):
    """Heavy-tailed inputs, of which three are raised in a class that has 3% of the rows."""
    y, x = rng.random(N_DRAWN) < 0.03, rng.standard_t(4, size=(N_DRAWN, 7))
    x[y, :3] += rng.gamma(3, 0.9, size=(y.sum(), 3))
    return _frame(x, np.where(y, "b", "a"))


def rare_skew(rng):
    """Skewed inputs, and a class with 2% of the rows."""
    z = rng.normal(size=(N_DRAWN, 5))
    logit = -7 + 2 * z[:, 0] + 1.5 * np.abs(z[:, 1]) + 0.5 * z[:, 0] * z[:, 2]
    return _frame(np.exp(0.7 * z), np.where(logit + rng.logistic(size=N_DRAWN) > 0, "b", "a"))


def clouds(rng):
    """Four classes in fifteen dimensions, each a mixture of two Gaussians."""
    centres, y = 0.6 * rng.normal(size=(4, 2, 15)), rng.integers(4, size=N_DRAWN)
    x = centres[y, rng.integers(2, size=N_DRAWN)] + rng.normal(size=(N_DRAWN, 15))
    return _frame(x, np.array(list("abcd"))[y])


def prices(rng):
    """A product of effects, of eight numbers and seven flags."""
    x = rng.normal(size=(N_DRAWN, 15))
    x[:, 8:] = x[:, 8:] > 0.7
    numbers = 0.3 * x[:, 0] + 0.2 * x[:, 1] + 0.15 * np.abs(x[:, 2])
    flags = 0.3 * x[:, 8] + 0.1 * x[:, 3] * x[:, 9]
    return _frame(x, np.exp(numbers + flags + 0.2 * rng.normal(size=N_DRAWN)))


def power_plant(rng):
    return pd.read_csv(data_folder() / "uci" / "power-plant.csv")


def air_quality(rng):
    table = pd.read_csv(data_folder() / "wild" / "AirQualityUCI.csv", sep=";", decimal=",")
    table = table.drop(columns=["Date", "Time", "NMHC(GT)"]).dropna(axis="columns", how="all")
    table = table.replace(-200, np.nan).dropna()
    return table.assign(y=table.pop("CO(GT)"))


def smog(rng):
    """Whether the air is among the worst 4%."""
    table = air_quality(rng)
    return table.assign(y=np.where(table["y"] > table["y"].quantile(0.96), "b", "a"))


def seoul_bikes(rng):
    table = pd.read_csv(data_folder() / "wild" / "SeoulBikeData.csv", encoding="latin-1")
    y = table.pop("Rented Bike Count")
    return pd.get_dummies(table.drop(columns="Date"), drop_first=True, dtype=float).assign(y=y)


def mammography(rng):
    table = pd.read_csv(data_folder() / "tabular" / "mammography.csv")
    return table.assign(y=np.where(table["y"] == table["y"].mode()[0], "a", "b"))


# The estimator's constants were chosen on the first, and only the second is reported.
TUNING = (
    *(friedman1, blobs, twisted, rare_tails, rare_skew, clouds, prices),
    *(power_plant, air_quality, smog),
)
REPORTED = (stairs, waveform, seoul_bikes, mammography)


def population(make, shuffle=0):
    """The table with its target last, in one of its random orders."""
    table = make(np.random.default_rng(0))
    return table.sample(frac=1, random_state=shuffle).reset_index(drop=True)
