"""A setting's bias and variance, from its fits on the resamples."""

import numpy as np

from regexp.data.rows import Rows
from regexp.runtime.work import Study, together
from regexp.statistics.decomposition import Terms, decompose
from regexp.statistics.extrapolation import at_full_size
from regexp.studies.shared.problem import REPLICATE, Problem, design_of
from regexp.studies.shared.trial import Trial, fitted

DECOMPOSED_ROWS = 10_000


def resample_(problem: Problem, trial: Trial) -> Study[None]:
    """Bias and variance, from replicates that predict the holdout."""
    if problem.scheme == "none":
        return
    scored, drawn = problem.holdout.thinned(DECOMPOSED_ROWS), drawable(problem)
    n_seeds = problem.job.resample.seeds
    found = yield from together(
        [
            fitted(problem, trial, rows, scored, (REPLICATE, at, seed), drawn and seed == 0)
            for at, rows in enumerate(problem.resamples)
            for seed in range(n_seeds)
        ]
    )
    trial.replicas = [own.predictor for own in found if own.predictor]
    trial.diverged |= any(own.diverged for own in found)
    if not trial.diverged:
        trial.terms = decomposition(problem, np.stack([own.outputs for own in found]), scored)


def decomposition(problem: Problem, outputs: np.ndarray, scored: Rows) -> Terms:
    """outputs: (resamples × seeds, rows, outputs)."""
    by_set = outputs.reshape(len(problem.resamples), -1, *outputs.shape[1:])
    (z, y), design = in_table_units(problem, by_set, scored), design_of(scored)
    known = scored.truth, problem.job.dataset.noise**2
    if problem.scheme != "curve":
        return decompose(z, y, design, problem.scheme == "halves", *known)
    n_whole, n_copies, _ = problem.curve_sizes
    whole, copies, thirds = np.split(z, [n_whole, n_whole + n_copies])
    return at_full_size(whole, copies, thirds, y, design, *known)


def in_table_units(problem: Problem, z: np.ndarray, scored: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Outputs and their targets, divided as the tables' losses are."""
    if problem.task != "regression":
        return z, scored.y
    return z / problem.unit, scored.y / problem.unit


def drawable(problem: Problem) -> bool:
    """Whether the fits can be drawn over their inputs."""
    data = problem.train.data
    one_height = data.n_classes > 0 or data.n_outputs == 1
    return data.x.shape[1] <= 2 and bool(data.numeric.all()) and one_height
