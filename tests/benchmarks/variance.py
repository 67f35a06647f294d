"""The reported bias and variance against the truth, from disjoint samples of large tables.

    python tests/benchmarks/variance.py [reported|tuning] [--resample curve|halves]

Each sample is given to `regexp train` with a holdout a quarter its size. The truth is the spread,
between samples, of those runs' models on rows that none of them trained on. With a rare class
one cutting of a table can be off twofold, so tables are cut again until there are enough samples.
"""

import tempfile
from argparse import ArgumentParser
from contextlib import chdir

import numpy as np
import pandas as pd
from populations import REPORTED, TUNING, population

import regexp

SIZES, N_TEST = (200, 600), 2000
FEWEST_SAMPLES, MOST_A_CUTTING = 90, 15
ERRORS = {
    "variance": "variance_se",
    "bias2_plus_noise": "bias2_se",
    "error_bias": "error_bias_se",
    "error_net_variance": "error_net_variance_se",
}
QUIET = {"baselines": [], "report": False}


def strengths(sample):
    """A weak α, the one that the folds choose on the first sample, and a strong one."""
    results = regexp.run("cv", {"holdout.fraction": 0, **QUIET}, data=sample).results
    chosen = results.query("is_chosen")["alpha"].item()
    return {"weak": min(1e-5, chosen / 10), "chosen": chosen, "strong": max(5 * chosen, 0.03)}


def true_terms(predictions, y):
    """The variance is the mean divergence from the models' centre, by R/(R − 1)."""
    n = len(predictions)
    if "p_a" not in predictions[0]:
        f = np.stack([own["prediction"] for own in predictions])
        loss, variance = np.mean((f - y.to_numpy()) ** 2), f.var(0, ddof=1).mean()
        return {"variance": variance, "bias2_plus_noise": loss - variance}
    logs = np.log(np.stack([own.filter(regex="^p_") for own in predictions]).clip(1e-300))
    codes = pd.factorize(y, sort=True)[0]
    variance = -np.log(np.exp(logs.mean(0)).sum(1)).mean() * n / (n - 1)
    loss = -logs[:, np.arange(len(y)), codes].mean()
    labels = logs.argmax(2)
    votes = np.stack([(labels == label).sum(0) for label in range(logs.shape[2])])
    # A tied vote is wrong as often as a choice among its leaders would be.
    leading = votes == votes.max(0)
    bias = 1 - np.mean(leading[codes, np.arange(len(y))] / leading.sum(0))
    return {
        "variance": variance,
        "bias2_plus_noise": loss - variance,
        "error_bias": bias,
        "error_net_variance": np.mean(labels != codes) - bias,
    }


def cutting(make, n_rows, shuffle):
    """Disjoint samples, and rows that are in none of them."""
    table = population(make, shuffle)
    test, pool = table.tail(N_TEST), table.head(-N_TEST)
    samples = [pool.iloc[at * n_rows : (at + 1) * n_rows] for at in range(len(pool) // n_rows)]
    # A sample must hold every class, or it is no table to train on.
    n_classes = 1 if table.iloc[:, -1].dtype.kind == "f" else min(3, table.iloc[:, -1].nunique())
    return [s for s in samples if s.iloc[:, -1].nunique() >= n_classes][:MOST_A_CUTTING], test


def measured(make, n_rows, resample):
    """One row for each sample and strength, with the truth beside what was reported."""
    alphas, parts = strengths(cutting(make, n_rows, 0)[0][0]), []
    while sum(map(len, parts)) < FEWEST_SAMPLES * len(alphas):
        parts.append(one_cutting(*cutting(make, n_rows, len(parts)), alphas, resample))
    runs = pd.concat(parts, ignore_index=True)
    truth = runs.filter(regex="^true_").groupby(runs["strength"]).transform("mean")
    return runs.assign(**truth, table=make.__name__, n_rows=n_rows)


def one_cutting(samples, test, alphas, resample):
    found, predictions = [], []
    for seed, sample in enumerate(samples):
        keys = {"alpha": list(alphas.values()), "steps": 2000, "resample": resample, "seed": seed}
        holdout = test.sample(len(sample) // 4, random_state=seed)
        run = regexp.run("train", keys | QUIET, data=sample, test=holdout)
        found.append(run.results.assign(strength=list(alphas)))
        predictions.append([run.predict(test, model) for model in run.results["id"]])
    truth = [true_terms(own, test.iloc[:, -1]) for own in zip(*predictions, strict=True)]
    truth = pd.DataFrame(truth).add_prefix("true_").assign(strength=list(alphas))
    return pd.concat(found).merge(truth)


def by_case(runs, values):
    return values.groupby([runs[key] for key in ("table", "n_rows", "strength")]).mean().dropna()


def summary(ratios):
    logs = np.log(ratios)
    return (
        f"root mean square of the log ratio {np.sqrt(np.mean(logs**2)):.3f}; "
        f"worst {np.exp(logs.abs().max()):.2f} times, of {len(ratios)} cases"
    )


def report(runs):
    for term in ("variance", "bias2_plus_noise", "error_bias"):
        truth = runs[f"true_{term}"]
        ratios = by_case(runs, runs[term] / truth)
        print(f"\n{term}, reported over true", ratios.unstack().round(2), summary(ratios), sep="\n")
    found, truth = (by_case(runs, runs[f"{own}error_net_variance"]) for own in ("", "true_"))
    both = pd.DataFrame({"reported": found, "true": truth}).unstack().round(4)
    # The truth can be 0 or below, where a ratio says nothing.
    large = truth >= 0.01
    print("\nerror_net_variance", both.to_string(), sep="\n")
    print(f"where it is 0.01 or more: {summary((found / truth)[large])}")
    print(f"elsewhere off by at most {abs(found - truth)[~large].max():.4f}\n")
    for term, error in ERRORS.items():
        own = runs.dropna(subset=f"true_{term}")
        covered = abs(own[term] - own[f"true_{term}"]) <= 2 * own[error]
        print(
            f"{term}: within two standard errors in {covered.mean():.0%} of {len(own)} runs; "
            f"empty, and so not within them, in {own[term].isna().mean():.1%}"
        )


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("half", nargs="?", choices=("reported", "tuning"), default="reported")
    parser.add_argument("--resample", default="curve")
    flags = parser.parse_args()
    makers = REPORTED if flags.half == "reported" else TUNING
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        report(pd.concat([measured(make, n, flags.resample) for make in makers for n in SIZES]))


if __name__ == "__main__":
    main()
