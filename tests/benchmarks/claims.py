"""Statistical claims in the docs, measured over many data sets.

python tests/benchmarks/claims.py [NAME ...], where each name is one of the functions in CLAIMS
"""

import sys
import tempfile
from contextlib import chdir

import numpy as np
import pandas as pd
from reference import UCI, data_folder, wild

import regexp

TRUE_INPUTS = {f"x{number}" for number in range(1, 6)}
SEEDS = "dataset.seed=range(10)"


def run(command):
    name, *words = command.split()
    return regexp.run(name, ["-m", *words, "report=false"])


def _true_ones_lead(inputs, column):
    return inputs.groupby("job").apply(
        lambda own: set(own.nlargest(5, column)["input"]) == TRUE_INPUTS
    )


def sparse():
    """At the one-standard-error choice, do the true inputs get the largest weights?"""
    for words in (
        "dataset=sparse_linear penalty=l1 model=linear",
        "dataset=sparse_linear penalty=l1",
        "dataset=friedman1 penalty=group_lasso",
    ):
        done = run(f"cv {words} {SEEDS} resample=none cv.select=1se")
        inputs = done.table("inputs").merge(done.results.query("is_chosen")["id"])
        false = inputs[~inputs["input"].isin(TRUE_INPUTS)].groupby("job")["kept"].sum()
        leads = _true_ones_lead(inputs, "weight_norm")
        print(f"{words}: true inputs lead on {leads.sum()} of 10; false kept {false.tolist()}")


def choice():
    """The holdout loss at the folds' choice, over the lowest on a fine path, for sixty draws."""
    fine = np.geomspace(3e-4, 0.1, 26).round(6).tolist()
    for name in ("friedman1", "mixture"):
        words = f"dataset={name} dataset.seed=range(60) resample=none"
        chosen = run(f"cv {words}").results.query("is_chosen").set_index("job")["holdout_loss"]
        path = run(f"train {words} alpha={str(fine).replace(' ', '')}").results
        excess = chosen / path.groupby("job")["holdout_loss"].min() - 1
        for own in (excess[:20], excess):
            print(f"{name}, {len(own)} draws: {own.mean():.1%} ± {own.sem():.1%} above the best")


def early_stopping():
    words = "model.hidden=[50] methods=[none,early_stopping] resample=none"
    board = run(f"compare {words} dataset.seed=range(400,440)").table("leaderboard")
    losses = board.pivot(index="job", columns="method", values="holdout_loss")
    gains = 1 - losses["early_stopping"] / losses["none"]
    for own in (gains[:10], gains):
        print(f"early stopping beats none on {(own > 0).sum()} of {len(own)}, by {own.mean():.1%}")


def intervals():
    """The share of a large holdout inside the intervals of `cv`, over ten splits."""
    tables = {name: [f"dataset={data_folder() / 'uci' / name}.csv"] for name in UCI}
    for name, words in (tables | {"ames": wild("AmesHousing.txt")}).items():
        more = "-m holdout.fraction=0.4 holdout.seed=range(10) cv.points=8 resample=none"
        results = regexp.run("cv", [*words, *more.split(), "baselines=[]", "report=false"]).results
        print(f"{name}: {results.query('is_chosen')['coverage95'].mean():.1%}", flush=True)


def importance():
    """Do the true inputs lead, and what do added columns of noise get?"""
    done = run(f"cv {SEEDS} cv.points=8 resample=none")
    leads = _true_ones_lead(
        done.table("importance").rename(columns={"column": "input"}), "importance"
    )
    print(f"friedman1: true inputs lead on {leads.sum()} of 10")
    table, rng = pd.read_csv(data_folder() / "uci" / "concrete.csv"), np.random.default_rng(0)
    table.insert(0, "added number", rng.normal(size=len(table)))
    table.insert(0, "added levels", [f"c{level}" for level in rng.integers(50, size=len(table))])
    done = regexp.run("cv", ["resample=none", "baselines=[]", "report=false"], data=table)
    print(done.table("importance").round(2).to_string())


def coverage():
    """On friedman1: the 95% intervals' coverage, and the ranking of the per-input prior."""
    for words in ("prior.groups=layer", "prior.groups=input", "posterior=laplace"):
        done = run(f"bayes {words} dataset.seed=range(5)")
        means = done.results.query("method == 'posterior_mean'")
        print(words, means[["coverage95", "holdout_loss", "rhat"]].round(3).to_dict("list"))
        if "eta" in (inputs := done.table("inputs").merge(means["id"])):
            print(f"  true inputs lead on {_true_ones_lead(inputs, 'eta').sum()} of 5")


CLAIMS = (sparse, coverage, choice, early_stopping, intervals, importance)

if __name__ == "__main__":
    claims = {claim.__name__: claim for claim in CLAIMS}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in sys.argv[1:] or claims:
            claims[name]()
