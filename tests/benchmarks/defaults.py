"""How changes to the defaults move the best cv_loss, over data of many sizes and kinds.

    python tests/benchmarks/defaults.py optimizer.lr=0.01 "steps=4000 batch_size=64"

Each argument is one candidate. Only folds of training rows are scored, never a holdout.
"""

import sys
import tempfile
from contextlib import chdir

import numpy as np
import pandas as pd
from reference import UCI, uci_split, wild

import regexp

BUILT_IN = ("friedman1", "sine", "mixture", "breast_cancer", "digits")
WILD = ("titanic.csv", "auto-mpg.data", "emp_attrition.csv", "AmesHousing.txt", "SeoulBikeData.csv")
COMMON = ["resample=none", "report=false", "alpha=[1e-5,1e-4,3e-4,1e-3,3e-3,1e-2,3e-2,0.1]"]


def data_sets():
    sets = {name: [f"dataset={name}"] for name in BUILT_IN}
    sets |= {name: [f"dataset={uci_split(name, 0, '.')[0]}", "holdout.fraction=0"] for name in UCI}
    return sets | {name: wild(name) for name in WILD}


def best_losses(sets, candidate):
    runs = {
        name: regexp.run("cv", [*own, *COMMON, *candidate.split()]) for name, own in sets.items()
    }
    return pd.Series({name[:8]: run.results["cv_loss"].min() for name, run in runs.items()})


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        sets = data_sets()
        defaults = best_losses(sets, "")
        ratios = pd.DataFrame({each: best_losses(sets, each) / defaults for each in sys.argv[1:]})
    ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
    print("Best cv_loss, over that of the defaults:")
    print(ratios.T.round(3).to_string())


if __name__ == "__main__":
    main()
