"""Statistical claims in the docs, measured over many data sets.

python tests/benchmarks/claims.py [sparse] [halves] [coverage]
"""

import sys
import tempfile
from contextlib import chdir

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


def halves():
    """Halves of 200 rows against fresh draws of 100, where the estimator is approximate."""
    columns = ["variance", "bias2", "error_bias", "error_net_variance"]
    for words in ("resample=halves dataset.n=200", "resample=fresh dataset.n=100"):
        results = run(f"train dataset=mixture alpha=[1e-3,1e-2] dataset.seed=range(40) {words}")
        print(
            words,
            results.results.groupby("alpha")[columns].agg(["mean", "sem"]).round(4).to_string(),
            sep="\n",
        )


def coverage():
    """On friedman1: the 95% intervals' coverage, and the ranking of the per-input prior."""
    for words in ("prior.groups=layer", "prior.groups=input", "posterior=laplace"):
        done = run(f"bayes {words} dataset.seed=range(5)")
        means = done.results.query("method == 'posterior_mean'")
        print(words, means[["coverage95", "holdout_loss", "rhat"]].round(3).to_dict("list"))
        if "eta" in (inputs := done.table("inputs").merge(means["id"])):
            print(f"  true inputs lead on {_true_ones_lead(inputs, 'eta').sum()} of 5")


if __name__ == "__main__":
    claims = {claim.__name__: claim for claim in (sparse, halves, coverage)}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in sys.argv[1:] or claims:
            claims[name]()
