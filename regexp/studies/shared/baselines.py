"""What a network must beat: the constant predictor, and a cross-validated linear model."""

from dataclasses import dataclass, replace

import numpy as np

from regexp.data.rows import Rows
from regexp.runtime.work import Study
from regexp.settings import Model, Optimizer, Penalty
from regexp.statistics.selection import minimum
from regexp.studies.shared.problem import Problem
from regexp.training.fit import Fit, Recipe, Strengths

ALPHAS = (1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1, 10)
MOST_ROWS = 50_000
RIDGE = Recipe(Model(name="linear"), Penalty(name="l2"), Optimizer(name="lbfgs"), steps=80)


@dataclass(frozen=True, eq=False)
class Baseline:
    name: str
    cv_loss: float
    outputs: np.ndarray
    alpha: float = np.nan


def _constant(rows: Rows, scored: Rows) -> np.ndarray:
    """The mean, or the classes' shares, of which an absent class gets half a row's."""
    if rows.data.n_classes:
        counts = np.bincount(rows.y, rows.weights, rows.data.n_classes)
        logits = np.log(np.where(counts > 0, counts, rows.weights.mean() / 2))
        value = logits[1:] - logits[0] if rows.data.task == "binary" else logits
    else:
        value = np.average(rows.y, axis=0, weights=rows.weights)
    return np.tile(value, (len(scored), 1))


def baselines(problem: Problem) -> Study[list[Baseline]]:
    recipe = replace(RIDGE, scaling=problem.linear_scaling)
    pairs = [(rows.thinned(MOST_ROWS), scored) for rows, scored in problem.folds]
    pairs.append((problem.train.thinned(MOST_ROWS), problem.holdout))
    results = iter((yield [Fit(recipe, Strengths(a), *pair, ()) for a in ALPHAS for pair in pairs]))
    losses, outputs = [], []
    for _ in ALPHAS:
        folds = [problem.mean_loss(next(results)["outputs"], scored) for _, scored in problem.folds]
        losses.append(problem.folding.mean(np.array(folds)))
        outputs.append(next(results)["outputs"])
    flat = problem.folding.mean(
        np.array([problem.mean_loss(_constant(*fold), fold[1]) for fold in problem.folds])
    )
    found = [Baseline("constant", float(flat), _constant(problem.train, problem.holdout))]
    if (best := minimum(np.array(losses))) is not None:
        found.append(Baseline("linear", float(losses[best]), outputs[best], ALPHAS[best]))
    return found
