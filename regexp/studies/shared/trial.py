"""What is learned about one setting: on the folds, on all training rows, and on the resamples."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from regexp.data.rows import Rows
from regexp.networks.predictor import Predictor
from regexp.runtime.work import Study, together
from regexp.statistics.decomposition import Terms, decompose
from regexp.statistics.extrapolation import at_full_size
from regexp.statistics.losses import average
from regexp.studies.shared.problem import FINAL, FOLD, REPLICATE, Problem, Setting, design_of
from regexp.training.fit import Fit, Fitted
from regexp.training.thinning import thinned

DECOMPOSED_ROWS = 10_000


@dataclass(eq=False)
class Trial:
    """`outputs` are the holdout's. `columns` go into the setting's row of results as they are.

    `unmasked` are the trained weights, where the predictor holds dropout's masked copies of them.
    """

    setting: Setting
    diverged: bool = False
    fold_losses: np.ndarray = field(default_factory=lambda: np.empty(0))
    predictor: Predictor | None = None
    unmasked: np.ndarray | None = None
    outputs: np.ndarray | None = None
    history: np.ndarray | None = None
    replicas: list[Predictor] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)
    terms: Terms | None = None
    cv_loss: float = np.nan
    cv_se: float = np.nan

    @property
    def usable_loss(self) -> float:
        """`cv_loss`, or NaN for a setting that must not be chosen."""
        return np.nan if self.diverged else self.cv_loss

    @property
    def theta(self) -> np.ndarray:
        """(networks, parameters), as trained."""
        assert self.predictor is not None
        return self.predictor.theta if self.unmasked is None else self.unmasked

    def pooled_(self, results: Sequence[Fitted], task: str) -> np.ndarray:
        """An ensemble's outputs. One diverged member condemns the setting."""
        self.diverged |= any(result["diverged"] for result in results)
        return average(np.stack([result["outputs"] for result in results]), task)


def predictor_of(fits: Sequence[Fit], results: Sequence[Fitted]) -> Predictor:
    fit, data = fits[0], fits[0].train.data
    members = [thinned(f, torch.tensor(r["theta"])) for f, r in zip(fits, results, strict=True)]
    theta = torch.cat(members).numpy()
    return Predictor(fit.recipe.model, data.task, data.n_outputs, fit.scaler, theta)


def cross_validate_(problem: Problem, trial: Trial) -> Study[None]:
    def fold(at: int, rows: Rows, scored: Rows) -> Study[float]:
        results = yield problem.fits(trial.setting, rows, scored, (FOLD, at))
        return problem.mean_loss(trial.pooled_(results, problem.task), scored)

    losses = yield from together([fold(at, *rows) for at, rows in enumerate(problem.folds)])
    trial.fold_losses = np.array(losses)
    if np.isfinite(losses).all():
        trial.cv_loss = float(problem.folding.mean(trial.fold_losses))
        trial.cv_se = float(problem.folding.se(trial.fold_losses))


def train_(problem: Problem, trial: Trial) -> Study[None]:
    fits = problem.fits(trial.setting, problem.train, problem.holdout, (FINAL,), keep=True)
    record_(problem, trial, fits, (yield fits))


def record_(problem: Problem, trial: Trial, fits: Sequence[Fit], results: Sequence[Fitted]) -> None:
    trial.outputs = trial.pooled_(results, problem.task)
    trial.predictor, trial.history = predictor_of(fits, results), results[0]["history"]
    if fits[0].recipe.mc_samples:
        trial.unmasked = np.stack([result["theta"] for result in results])
    trial.columns["steps"] = round(np.mean([result["steps"] for result in results]))
    if fits[0].recipe.stopping.name != "fixed":
        trial.columns["restored_step"] = int(results[0]["restored_step"])


def resample_(problem: Problem, trial: Trial) -> Study[None]:
    """Bias and variance, from replicates that predict the holdout."""
    if problem.scheme == "none":
        return
    scored, keep = problem.holdout.thinned(DECOMPOSED_ROWS), drawable(problem)

    def replicate(at: int, rows: Rows, seed: int) -> Study[np.ndarray]:
        fits = problem.fits(trial.setting, rows, scored, (REPLICATE, at, seed), keep)
        results = yield fits
        if keep and not seed and rows != problem.train:
            trial.replicas.append(predictor_of(fits, results))
        return trial.pooled_(results, problem.task)

    seeds = range(problem.job.resample.seeds)
    outputs = yield from together(
        [replicate(at, rows, seed) for at, rows in enumerate(problem.resamples) for seed in seeds]
    )
    if not trial.diverged:
        trial.terms = decomposition(problem, np.stack(outputs), scored)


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


def refit(problem: Problem, trial: Trial) -> Study[Predictor | None]:
    """The setting trained again on every row, the holdout's included; None if that diverges."""
    everything = problem.train.data.all_rows()
    fits = problem.fits(trial.setting, everything, everything.take(slice(0)), (FINAL,), keep=True)
    results = yield fits
    return None if any(result["diverged"] for result in results) else predictor_of(fits, results)
