"""A setting's bias and variance, from its fits on the resamples."""

import numpy as np

from regexp.data.rows import Rows
from regexp.runtime.work import Study, together
from regexp.statistics.decomposition import Terms, decompose
from regexp.statistics.extrapolation import at_full_size
from regexp.statistics.replicates import Probes, Replicates
from regexp.studies.shared.problem import N_WHOLE, REPLICATE, Problem, design_of
from regexp.studies.shared.trial import Trial, fitted

DECOMPOSED_ROWS, PROBED_ROWS = 10_000, 2000


def scored_rows(problem: Problem) -> Rows:
    """What the replicates predict: rows of the holdout, and then any probes."""
    index = np.concatenate([problem.holdout.thinned(DECOMPOSED_ROWS).index, _probes(problem).index])
    return Rows(problem.holdout.data, index)


def _probes(problem: Problem) -> Rows:
    """Training rows, on which the curve sees how much a fit memorizes."""
    return problem.train.thinned(PROBED_ROWS if problem.scheme == "curve" else 0)


def resample_(problem: Problem, trial: Trial) -> Study[None]:
    """Bias and variance, from replicates that predict the holdout."""
    if problem.scheme == "none":
        return
    scored, drawn = scored_rows(problem), drawable(problem)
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
        trial.terms = decomposition(problem, np.stack([own.outputs for own in found]))


def decomposition(problem: Problem, outputs: np.ndarray) -> Terms:
    """outputs: (resamples × seeds, rows, outputs), for `scored_rows`."""
    by_set = outputs.reshape(len(problem.resamples), -1, *outputs.shape[1:])
    scored, probed = problem.holdout.thinned(DECOMPOSED_ROWS), _probes(problem)
    known = scored.truth, problem.job.dataset.noise**2
    z, y = in_table_units(problem, by_set[:, :, : len(scored)], scored)
    if problem.scheme != "curve":
        return decompose(z, y, design_of(scored), problem.scheme == "halves", *known)
    holdout = Replicates(*_by_kind(problem, z), y, design_of(scored))
    z, y = in_table_units(problem, by_set[:, :, len(scored) :], probed)
    probes = Probes(*_by_kind(problem, z), y, design_of(probed), _left_out(problem))
    return at_full_size(holdout, probes, *known)


def _by_kind(problem: Problem, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_whole, n_copies, _ = problem.curve_sizes
    return z[:n_whole], z[n_whole : n_whole + n_copies], z[n_whole + n_copies :]


def _left_out(problem: Problem) -> np.ndarray:
    """(copies and thirds, probes)"""
    partial, index = problem.resamples[N_WHOLE:], _probes(problem).index
    return np.array([~np.isin(index, rows.index, kind="table") for rows in partial])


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
