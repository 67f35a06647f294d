"""What is learned about one setting: on the folds, on all training rows, and on the resamples."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import torch

from regexp.data.rows import Rows
from regexp.networks.blend import AnyPredictor, Blend
from regexp.networks.predictor import Predictor
from regexp.runtime.work import Study, together
from regexp.statistics.bands import Band, fit_band
from regexp.statistics.decomposition import Terms
from regexp.statistics.losses import average
from regexp.studies.shared.measures import Measures
from regexp.studies.shared.problem import (
    FINAL,
    FOLD,
    Problem,
    Setting,
    validation_rows,
)
from regexp.training.fit import Fit, Fitted
from regexp.training.thinning import thinned


class Part(NamedTuple):
    """One of a blend's settings, with its share."""

    setting: Setting
    share: float


@dataclass(eq=False)
class Trial:
    """`outputs` are the holdout's. `columns` go into the setting's row of results as they are.

    A blend has `parts`, and its own `setting` only names it. `unmasked` are the trained weights,
    where the predictor holds dropout's masked copies of them.
    """

    setting: Setting
    parts: tuple[Part, ...] = ()
    diverged: bool = False
    fold_losses: np.ndarray = field(default_factory=lambda: np.empty(0))
    cv_loss: float = np.nan
    cv_se: float = np.nan
    band: Band | None = None
    predictor: AnyPredictor | None = None
    unmasked: np.ndarray | None = None
    outputs: np.ndarray | None = None
    history: np.ndarray | None = None
    replicas: list[AnyPredictor] = field(default_factory=list)
    terms: Terms | None = None
    columns: Measures = field(default_factory=lambda: Measures())

    @property
    def usable_loss(self) -> float:
        """`cv_loss`, or NaN for a setting that must not be chosen."""
        return np.nan if self.diverged else self.cv_loss

    @property
    def network(self) -> Predictor | None:
        """The one architecture's weights as they were trained. A blend has none."""
        if not isinstance(self.predictor, Predictor):
            return None
        return (
            self.predictor
            if self.unmasked is None
            else replace(self.predictor, theta=self.unmasked)
        )

    def banded(self, predictor: AnyPredictor) -> AnyPredictor:
        """A predictor of this setting, with the intervals that the folds gave it."""
        if self.band is None:
            return predictor
        if isinstance(predictor, Blend):
            return replace(predictor, band=self.band)
        return Blend((predictor,), np.ones(1), self.band)


class Outcome(NamedTuple):
    """A trial trained on some rows. One diverged network condemns it."""

    outputs: np.ndarray
    diverged: bool
    predictor: AnyPredictor | None


def outcome_of(fits: Sequence[Fit], results: Sequence[Fitted]) -> Outcome:
    """Of one ensemble. It has a predictor if the fits kept their weights."""
    fit, data, predictor = fits[0], fits[0].train.data, None
    if fit.keep:
        members = [thinned(f, torch.tensor(r["theta"])) for f, r in zip(fits, results, strict=True)]
        theta = torch.cat(members).numpy()
        predictor = Predictor(fit.recipe.model, data.task, data.n_outputs, fit.scaler, theta)
    outputs = average(np.stack([result["outputs"] for result in results]), data.task)
    return Outcome(outputs, any(result["diverged"] for result in results), predictor)


def fitted(
    problem: Problem,
    trial: Trial,
    rows: Rows,
    scored: Rows,
    seed: tuple[int, ...],
    keep: bool = False,
) -> Study[Outcome]:
    if not trial.parts:
        # A search chose the logarithm on the training rows, and a refit's holdout may go lower.
        if trial.setting.job.dataset.target_transform and rows.y.min() <= 0:
            rows = rows.take(rows.y.min(1) > 0)
        fits = problem.fits(trial.setting, rows, scored, seed, keep)
        return outcome_of(fits, (yield fits))
    found = yield from together(
        [fitted(problem, Trial(part.setting), rows, scored, seed, keep) for part in trial.parts]
    )
    shares = np.array([part.share for part in trial.parts])
    outputs = average(np.stack([own.outputs for own in found]), problem.task, shares)
    parts = tuple(own.predictor for own in found if isinstance(own.predictor, Predictor))
    return Outcome(
        outputs, any(own.diverged for own in found), Blend(parts, shares) if keep else None
    )


def out_of_fold_(problem: Problem, trial: Trial, numbers: Sequence[int]) -> Study[list[np.ndarray]]:
    """The outputs for the validation rows of the folds with these numbers."""
    found = yield from together(
        [fitted(problem, trial, *problem.folds[at], (FOLD, at)) for at in numbers]
    )
    trial.diverged |= any(own.diverged for own in found)
    return [own.outputs for own in found]


def cross_validate_(problem: Problem, trial: Trial) -> Study[None]:
    score_(problem, trial, (yield from out_of_fold_(problem, trial, range(len(problem.folds)))))


def score_(problem: Problem, trial: Trial, outputs: Sequence[np.ndarray]) -> None:
    """From the outputs for every fold: the trial's loss, and for numbers its intervals."""
    pairs = zip(outputs, problem.folds, strict=True)
    trial.fold_losses = np.array([problem.mean_loss(own, scored) for own, (_, scored) in pairs])
    if not np.isfinite(trial.fold_losses).all():
        return
    trial.cv_loss = float(problem.folding.mean(trial.fold_losses))
    trial.cv_se = float(problem.folding.se(trial.fold_losses))
    if problem.task == "regression":
        rows = validation_rows(problem.folds)
        n_rows, log = len(rows) // problem.n_repeats, problem.scaling.log_target
        trial.band = fit_band(np.concatenate(outputs), rows.y, rows.weights, n_rows, log)


def train_(problem: Problem, trial: Trial) -> Study[None]:
    if trial.parts:
        found = yield from fitted(problem, trial, problem.train, problem.holdout, (FINAL,), True)
        trial.outputs, trial.diverged, trial.predictor = found
    else:
        fits = problem.fits(trial.setting, problem.train, problem.holdout, (FINAL,), keep=True)
        record_(problem, trial, fits, (yield fits))


def record_(problem: Problem, trial: Trial, fits: Sequence[Fit], results: Sequence[Fitted]) -> None:
    trial.outputs, diverged, trial.predictor = outcome_of(fits, results)
    trial.diverged |= diverged
    trial.history = results[0]["history"]
    if fits[0].recipe.mc_samples:
        trial.unmasked = np.stack([result["theta"] for result in results])
    trial.columns["steps"] = round(np.mean([result["steps"] for result in results]))
    if fits[0].recipe.stopping.name != "fixed":
        trial.columns["restored_step"] = int(results[0]["restored_step"])


def refit(problem: Problem, trial: Trial) -> Study[AnyPredictor | None]:
    """The setting trained again on every row, the holdout's included; None if that diverges."""
    everything = problem.train.data.all_rows()
    found = yield from fitted(problem, trial, everything, everything.take(slice(0)), (FINAL,), True)
    return None if found.diverged else found.predictor
