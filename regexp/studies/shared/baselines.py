"""What a network must beat: the constant predictor, a ridge, and boosted trees."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regexp.data.rows import Rows
from regexp.runtime.work import Study, together
from regexp.settings import Model, Optimizer, Penalty
from regexp.statistics.selection import minimum
from regexp.studies.shared.defaults import rounded
from regexp.studies.shared.problem import Fold, Problem
from regexp.studies.shared.rules import rules_of
from regexp.training.fit import Fit, Recipe, Strengths

# From least squares to the constant. The best of them is then tried a half decade either way.
ALPHAS = tuple(10.0**power for power in range(-5, 5))
MOST_ROWS = 50_000
# With more rows than this, one fold is enough to choose the number of trees and to score it.
ONE_FOLD_ROWS = 20_000
RIDGE = Recipe(Model(name="linear"), Penalty(name="l2"), Optimizer(name="lbfgs"), steps=80)


@dataclass(frozen=True, eq=False)
class Baseline:
    name: str
    cv_loss: float
    outputs: np.ndarray
    alpha: float = np.nan


def constant_outputs(rows: Rows, scored: Rows) -> np.ndarray:
    """The mean, or the classes' shares, of which an absent class gets half a row's."""
    if rows.data.n_classes:
        counts = np.bincount(rows.y, rows.weights, rows.data.n_classes)
        logits = np.log(np.where(counts > 0, counts, rows.weights.mean() / 2))
        value = np.diff(logits) if rows.data.task == "binary" else logits
    else:
        value = np.average(rows.y, axis=0, weights=rows.weights)
    return np.tile(value, (len(scored), 1))


def constant_loss(problem: Problem, folds: Sequence[Fold]) -> float:
    return problem.pooled_loss([constant_outputs(*fold) for fold in folds], folds)


def _constant(problem: Problem) -> Study[Baseline | None]:
    yield from ()
    outputs = constant_outputs(problem.train, problem.holdout)
    return Baseline("constant", constant_loss(problem, problem.folds), outputs)


def _linear(problem: Problem) -> Study[Baseline | None]:
    recipe = replace(RIDGE, scaling=problem.linear_scaling)
    # Where no cv_loss stands beside it, jobs with one split share the ridge whatever their seeds.
    own = problem.folds if rules_of(problem.job.command).chooses else problem.folds_from(0)
    folds = [(rows.thinned(MOST_ROWS), scored) for rows, scored in own]
    final = problem.train.thinned(MOST_ROWS), problem.holdout

    def scanned(alpha: float) -> Study[float]:
        once = folds[: problem.n_folds]
        results = yield [Fit(recipe, Strengths(alpha), *fold, ()) for fold in once]
        return problem.pooled_loss([result["outputs"] for result in results], once)

    def fitted(alpha: float) -> Study[Baseline]:
        *results, last = yield [Fit(recipe, Strengths(alpha), *p, ()) for p in (*folds, final)]
        loss = problem.pooled_loss([result["outputs"] for result in results], folds)
        return Baseline("linear", loss, last["outputs"], alpha)

    losses = yield from together([scanned(alpha) for alpha in ALPHAS])
    if (best := minimum(np.array(losses))) is None:
        return None
    near = [rounded(ALPHAS[best] * factor) for factor in (0.3, 1, 3)]
    found = yield from together([fitted(alpha) for alpha in near])
    return found[minimum(np.array([each.cv_loss for each in found])) or 0]


def _trees(problem: Problem) -> Study[Baseline | None]:
    """On the folds of seed 0 whatever the job's, so that jobs with one split share the work."""
    from regexp.studies.shared.trees import Trees

    folds = problem.folds_from(0)
    if len(problem.train) > ONE_FOLD_ROWS:
        folds = folds[-1:]  # In time, the last has the most rows to train on.
    log_target = problem.job.dataset.target_transform == "log"
    (boosted,) = yield [Trees(tuple(folds), problem.train, problem.holdout, log_target)]
    loss = problem.pooled_loss([boosted["out_of_fold"]], folds)
    return Baseline("trees", loss, boosted["outputs"])


BASELINES: dict[str, Callable[[Problem], Study[Baseline | None]]] = {
    "constant": _constant,
    "linear": _linear,
    "trees": _trees,
}


def baselines(problem: Problem, among: Collection[str] = tuple(BASELINES)) -> Study[list[Baseline]]:
    """Those that the job asks for. A study may fit some of them beside each of its stages."""
    wanted = problem.job.baselines
    if wanted == "auto":
        wanted = ("constant", "linear") if problem.synthetic else ("constant", "linear", "trees")
    found = yield from together([BASELINES[name](problem) for name in among if name in wanted])
    return [baseline for baseline in found if baseline]
