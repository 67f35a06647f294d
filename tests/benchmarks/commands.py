"""Whole commands, start-up included, against the scripts that they replace.

Run as a script, it is the peer: `commands.py grid_search 2000`, or `commands.py decompose 2000`.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from contenders import perceptron
from joblib import Parallel, cpu_count, delayed
from measuring import REGEXP, command_seconds
from workloads import N_FOLDS, N_ROWS, WORKLOADS

WORK = WORKLOADS[1]
N_REPLICATES, N_FITTED = 10, N_ROWS - N_ROWS // N_FOLDS
TABLE = [
    "dataset=train.csv",
    "dataset.test=test.csv",
    "report=false",
    "model.hidden=[50]",
    "baselines=[constant,linear]",
]
SAME_TRAINING = [f"optimizer.lr={WORK.rate}", "optimizer.lr_schedule=constant", "batch_size=128"]
ALPHAS = f"alpha=[{','.join(map(str, WORK.alphas))}]"


def write_tables(n_train):
    """Each fit then has N_FITTED rows, which is a whole number of batches."""
    table = pd.DataFrame(np.hstack(WORK.data())).add_prefix("x")
    table[:n_train].to_csv("train.csv", index=False)
    table[N_FITTED:].to_csv("test.csv", index=False)


def _read(name):
    values = pd.read_csv(name).to_numpy(np.float32)
    return values[:, :-1], values[:, -1]


def _model(steps, alpha=0):
    return perceptron((50,), WORK.batch, steps * WORK.batch // N_FITTED, WORK.rate, alpha)


def grid_search(steps, every=1):
    """The least loss among `every`th strength, and the seconds that fitting the rest would add."""
    from sklearn.model_selection import GridSearchCV

    grid, scoring = {"alpha": WORK.batch * WORK.alphas[::every] / 2}, "neg_mean_squared_error"
    peer = GridSearchCV(_model(steps), grid, scoring=scoring, n_jobs=-1, cv=N_FOLDS, refit=False)
    found = peer.fit(*_read("train.csv")).cv_results_
    fitting = N_FOLDS * found["mean_fit_time"].sum() / cpu_count()
    return -found["mean_test_score"].max(), (every - 1) * fitting


def decompose(steps):
    """mlxtend has no workers of its own, so the strengths are spread over the cores for it."""
    from mlxtend.evaluate import bias_variance_decomp

    data = *_read("train.csv"), *_read("test.csv")
    calls = [
        delayed(bias_variance_decomp)(_model(steps, alpha), *data, "mse", N_REPLICATES, 0)
        for alpha in WORK.alphas
    ]
    return min(loss for loss, _, _ in Parallel(-1)(calls)), 0


def _ratio(first, second, n_rounds):
    """Prints both commands' median seconds, and the median of their ratio in each round."""
    times = np.array([[command_seconds(first), command_seconds(second)] for _ in range(n_rounds)])
    one, other = np.median(times, axis=0)
    print(
        f"  {one:.2f} s over {other:.2f} s: {np.median(times[:, 0] / times[:, 1]):.2f}", flush=True
    )


def _against(peer, steps, words, column, every=1):
    """The peer runs once, since it is slow, and regexp's time is the median of three."""
    import regexp

    write_tables(N_ROWS if peer == "grid_search" else N_FITTED)
    sample = [str(every)] if every > 1 else []
    theirs = command_seconds([sys.executable, __file__, peer, str(steps), *sample])
    their_loss, unmeasured = np.loadtxt("loss.txt")
    own = [*REGEXP, *words, *TABLE, *SAME_TRAINING, ALPHAS, f"steps={steps}"]
    ours = np.median([command_seconds(own) for _ in range(3)])
    total, scaled = theirs + unmeasured, f" (from 1 in {every} strengths)" if sample else ""
    print(f"  {total:.1f} s{scaled} over {ours:.2f} s: {total / ours:.1f}")
    losses = their_loss, regexp.load().results.sort_values("alpha")[column].iloc[::every].min()
    print("  least {}: {:.4f} and {:.4f}".format(column, *losses), flush=True)
    if max(losses) > 1.05 * min(losses):
        sys.exit("The two did not reach a like loss.")


def against_grid_search(flags):
    for steps, every in ((2000, 1), (20_000, 1 if flags.thorough else 10)):
        print(f"\nGridSearchCV over regexp cv, 100 fits of {steps:,} steps")
        _against("grid_search", steps, ["cv", "resample=none", "cv.repeats=1"], "cv_loss", every)


def against_mlxtend(flags):
    print("mlxtend over regexp train, 20 strengths × 10 bootstrap copies of 2,000 steps")
    _against("decompose", 2000, ["train", "resample=bootstrap"], "expected_loss")


def multirun(flags):
    alphas = ",".join(f"{alpha:.3g}" for alpha in np.geomspace(1e-5, 1, 40))
    train = [*REGEXP, "train", "report=false"]
    print("40 jobs over one job with the same 40 strengths")
    _ratio([*train, "-m", f"alpha={alphas}"], [*train, f"alpha=[{alphas}]"], flags.rounds)


def start_up(flags):
    torch = [sys.executable, "-c", "import torch"]
    for words in ("train report=false", "show", "--help"):
        print(f"regexp {words}, over importing torch")
        _ratio([*REGEXP, *words.split()], torch, 3 * flags.rounds)
    print("regexp cv, with the report over without")
    _ratio([*REGEXP, "cv"], [*REGEXP, "cv", "report=false"], flags.rounds)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer = {"grid_search": grid_search, "decompose": decompose}[sys.argv[1]]
    np.savetxt("loss.txt", peer(*map(int, sys.argv[2:])))
