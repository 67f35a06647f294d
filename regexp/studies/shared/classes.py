"""The tables that say whether a classifier's probabilities and decisions can be trusted."""

import numpy as np
import pandas as pd

from regexp.statistics.losses import log_probabilities, predicted_classes
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.trial import Trial

N_BINS = 10


def calibration(problem: Problem, trial: Trial) -> pd.DataFrame | None:
    """Each class against the rest, by tenths of its probability. Of two classes, the second."""
    if not problem.holdout or trial.outputs is None:
        return None
    classes, rows = problem.source.table.schema.classes, problem.holdout
    chances, weights, found = np.exp(log_probabilities(trial.outputs)), rows.weights, []
    for label in [1] if len(classes) == 2 else range(len(classes)):
        bins = np.minimum(chances[:, label] * N_BINS, N_BINS - 1).astype(int)
        for at in np.unique(bins):
            inside = bins == at
            predicted = np.average(chances[inside, label], weights=weights[inside])
            observed = np.average(rows.y[inside] == label, weights=weights[inside])
            found.append((classes[label], at, inside.sum(), predicted, observed))
    return pd.DataFrame(found, columns=["class", "bin", "n", "predicted", "observed"])


def confusion(problem: Problem, trial: Trial) -> pd.DataFrame | None:
    """`share` is of the observed class's weight, so where the two agree it is the recall."""
    if not problem.holdout or trial.outputs is None:
        return None
    classes, rows = np.array(problem.source.table.schema.classes), problem.holdout
    pairs, n_pairs = rows.y * len(classes) + predicted_classes(trial.outputs), len(classes) ** 2
    weights = np.bincount(pairs, rows.weights, n_pairs).reshape(len(classes), -1)
    totals = weights.sum(1, keepdims=True)
    return pd.DataFrame(
        {
            "observed": classes.repeat(len(classes)),
            "predicted": np.tile(classes, len(classes)),
            "n": np.bincount(pairs, minlength=n_pairs),
            "share": (weights / np.where(totals > 0, totals, np.nan)).ravel(),
        }
    )
