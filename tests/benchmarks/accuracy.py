"""Test scores on the standard splits of five UCI tables, through the command line.

    python tests/benchmarks/accuracy.py cv bayes compare mixture [--splits 5] [--tables yacht]

Each command sees a split's training rows, and its test rows only as the holdout.
"""

import subprocess
import tempfile
from argparse import ArgumentParser
from contextlib import chdir

import pandas as pd
from measuring import REGEXP
from reference import UCI, data_folder, uci_split

import regexp

PROTOCOLS = {
    "cv": "cv model.hidden=[50]",
    "bayes": "bayes model.hidden=[50]",
    "compare": "compare experiment=best_fit",
}
# The default network, and the book's.
MIXTURE_NETWORKS = ("model=mlp", "model.hidden=[10] model.activation=sigmoid optimizer=lbfgs")


def finished(*words):
    subprocess.run([*REGEXP, *words, "report=false"], check=True, capture_output=True)
    return regexp.load()


def chosen_row(protocol, name, split):
    train, test = uci_split(name, split, ".")
    words = [*PROTOCOLS[protocol].split(), f"dataset={train}", f"dataset.test={test}"]
    run = finished(*words, "resample=none")
    return run.results.set_index("id").loc[run.chosen_id()]


def score(protocol, name, n_splits):
    rows = pd.DataFrame([chosen_row(protocol, name, split) for split in range(n_splits)])
    scores = {"RMSE": rows["holdout_rmse"], "log-likelihood": -rows["holdout_nll"].astype(float)}
    scores["coverage"] = rows["coverage95"]
    parts = [f"{key} {v.mean():.3f} ± {v.sem():.3f}" for key, v in scores.items() if v.count()]
    print(f"{protocol:8}{name:18}{', '.join(parts)}", flush=True)


def lattice_error(network, seed):
    """The exact error rate on the mixture data of Hastie, Tibshirani and Friedman."""
    folder = data_folder() / "esl"
    words = f"dataset={folder / 'mixture_train.csv'}", "holdout.fraction=0", f"seed={seed}"
    lattice = pd.read_csv(folder / "mixture_lattice.csv")
    says_one = finished("cv", *words, *network.split()).predict(lattice)["prediction"] == "1"
    return lattice["marginal"] @ lattice["prob"].where(~says_one, 1 - lattice["prob"])


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("protocols", nargs="+", choices=[*PROTOCOLS, "mixture"])
    parser.add_argument("--tables", nargs="+", choices=UCI, default=UCI)
    parser.add_argument("--splits", type=int, default=20)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for protocol in (name for name in flags.protocols if name in PROTOCOLS):
            for name in flags.tables:
                score(protocol, name, flags.splits)
        for network in MIXTURE_NETWORKS if "mixture" in flags.protocols else ():
            errors = [f"{lattice_error(network, seed):.3f}" for seed in range(5)]
            print(f"lattice error of {network}, seeds 0 to 4:", *errors, flush=True)


if __name__ == "__main__":
    main()
