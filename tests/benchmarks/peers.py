"""Holdout losses of regexp, CatBoost's defaults and RealMLP-TD, on 22 real tables.

    python tests/benchmarks/peers.py catboost realmlp cv best_fit [--half reported] [--scores FILE]

Each is given 70% of a table's distinct rows, and scored on the rest, three times over. Scores are
kept in FILE, so the contenders can be run one at a time.
"""

import tempfile
import time
from argparse import ArgumentParser
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from reference import data_folder
from sklearn.model_selection import train_test_split

MPG = ["mpg", "cylinders", "volume", "power", "weight", "acceleration", "year", "origin", "name"]
# Each table's file, target, columns that only name a row, and how to read it.
TABLES = {
    "concrete": ("uci/concrete.csv", -1, [], {}),
    "energy": ("uci/energy.csv", -1, [], {}),
    "pima": ("tabular/pima.csv", -1, [], {}),
    "glass": ("tabular/glass.csv", -1, [], {}),
    "auto_imports": ("tabular/auto_imports.csv", -1, [], {"na_values": "?"}),
    "titanic": ("wild/titanic.csv", 1, ["PassengerId", "Name", "Ticket", "Cabin"], {}),
    "sonar": ("tabular/sonar.csv", -1, [], {}),
    "power_plant": ("uci/power-plant.csv", -1, [], {}),
    "seoul_bikes": ("wild/SeoulBikeData.csv", 1, ["Date"], {"encoding": "latin-1"}),
    "air_quality": (
        "wild/AirQualityUCI.csv",
        2,
        ["Date", "Time"],
        {"sep": ";", "decimal": ",", "usecols": range(15), "na_values": [-200]},
    ),
    "mammography": ("tabular/mammography.csv", -1, [], {}),
    "yacht": ("uci/yacht.csv", -1, [], {}),
    "red_wine": ("uci/wine-quality-red.csv", -1, [], {}),
    "ecoli": ("tabular/ecoli.csv", -1, [], {}),
    "oil_spill": ("tabular/oil_spill.csv", -1, [], {}),
    "auto_mpg": (
        "wild/auto-mpg.data",
        0,
        ["name"],
        {"sep": r"\s+", "names": MPG, "na_values": "?"},
    ),
    "attrition": ("wild/emp_attrition.csv", 1, ["EmployeeNumber"], {}),
    "ames": ("wild/AmesHousing.txt", -1, ["Order", "PID"], {"sep": "\t"}),
    "breast_cancer": ("builtin/breast_cancer.csv", -1, [], {}),
    "penguins": ("builtin/penguins.csv", -1, [], {}),
    "prostate": ("esl/prostate.csv", -2, ["train"], {}),
    "digits": ("builtin/digits.csv", -1, [], {"dtype": {"digit": str}}),
}
# `best_fit` was tuned on the first half, and frozen before the second was scored.
HALVES = {"tuning": list(TABLES)[:11], "reported": list(TABLES)[11:], "both": list(TABLES)}
N_SPLITS = 3


def split(name, seed):
    """Training and test frames whose last column, y, holds numbers or the names of classes."""
    file, target, identifiers, how = TABLES[name]
    table = pd.read_csv(data_folder() / file, **how)
    y = table.pop(table.columns[target])
    classes = y.dtype.kind not in "fi" or y.nunique() == 2
    table = table.drop(columns=identifiers).assign(y="c" + y.astype(str) if classes else y)
    table = table.dropna(subset="y").drop_duplicates()
    strata = table["y"] if classes else None
    return train_test_split(table, test_size=0.3, random_state=seed, stratify=strata)


def has_classes(frame):
    return frame["y"].dtype.kind not in "fi"


def fitted_peer(model, train, test, fill_gaps, categories):
    """`categories` is the name under which the peer's `fit` takes the columns of words."""
    words = [c for c in train.columns[:-1] if train[c].dtype.kind not in "fi"]
    fill = dict.fromkeys(words, "missing")
    if fill_gaps:
        fill |= train.median(numeric_only=True).to_dict()
    x, new = (frame.drop(columns="y").fillna(fill) for frame in (train, test))
    x, new = (frame.astype(dict.fromkeys(words, object)) for frame in (x, new))
    y = train["y"].to_numpy(object if has_classes(train) else float)
    model.fit(x, y, **{categories: words})
    if has_classes(train):
        return pd.DataFrame(model.predict_proba(new), columns=model.classes_)
    return np.ravel(model.predict(new))


def catboost(train, test):
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostClassifier if has_classes(train) else CatBoostRegressor
    model = kind(verbose=0, allow_writing_files=False, thread_count=1)
    return fitted_peer(model, train, test, False, categories="cat_features")


def realmlp(train, test):
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    keys = {"device": "cpu", "n_threads": 1, "random_state": 0, "verbosity": 0}
    if has_classes(train):  # Its authors' setting for when the log loss is what counts.
        model = RealMLP_TD_Classifier(val_metric_name="cross_entropy", use_ls=False, **keys)
    else:
        model = RealMLP_TD_Regressor(**keys)
    return fitted_peer(model, train, test, True, categories="cat_col_names")


def by_regexp(command, words, train, test):
    import regexp

    train.to_csv("train.csv", index=False)
    quiet = ["holdout.fraction=0", "baselines=[]", "report=false"]
    predicted = regexp.run(command, ["dataset=train.csv", *words, *quiet]).predict(test)
    if has_classes(train):
        return predicted.filter(regex="^p_").rename(columns=lambda name: name.removeprefix("p_"))
    return predicted["prediction"].to_numpy()


CONTENDERS = {
    "catboost": catboost,
    "realmlp": realmlp,
    "cv": partial(by_regexp, "cv", []),
    "best_fit": partial(by_regexp, "compare", ["experiment=best_fit"]),
}


def loss(predicted, test):
    if not has_classes(test):
        return np.mean((predicted - test["y"].to_numpy()) ** 2)
    chances = predicted.reindex(columns=test["y"].unique(), fill_value=0)
    own = chances.to_numpy()[np.arange(len(test)), chances.columns.get_indexer(test["y"])]
    return -np.log(own.clip(1e-6)).mean()


def score(contender, name, seed):
    train, test = split(name, seed)
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        found = loss(CONTENDERS[contender](train, test), test)
    return [contender, name, seed, found, time.perf_counter() - started]


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("contenders", nargs="*", metavar="|".join(CONTENDERS))
    parser.add_argument("--half", choices=HALVES, default="both")
    parser.add_argument("--scores", type=Path, default=Path("outputs/peers.csv"))
    flags = parser.parse_args()
    for contender in flags.contenders:
        for name in HALVES[flags.half]:
            rows = [score(contender, name, seed) for seed in range(N_SPLITS)]
            pd.DataFrame(rows).to_csv(flags.scores, mode="a", header=False, index=False)
    scores = pd.read_csv(flags.scores, names=["contender", "table", "seed", "loss", "seconds"])
    scores = scores.drop_duplicates(["contender", "table", "seed"], keep="last")
    losses = scores.pivot_table("loss", "table", "contender").reindex(HALVES[flags.half])
    ratios = losses.div(losses["catboost"], axis="index")
    ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
    print("Mean loss over CatBoost's", ratios.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
