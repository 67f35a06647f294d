"""`regexp spectrum`: what the curvature says an L2 penalty will do, beside what it does."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from regexp.runtime.packing import group_by
from regexp.runtime.work import Study, alongside, together
from regexp.settings import Optimizer, Stopping
from regexp.statistics.curvature import shrinkage
from regexp.studies.shared import grids
from regexp.studies.shared.baselines import baselines
from regexp.studies.shared.findings import Findings, conclude
from regexp.studies.shared.problem import FINAL, Problem, Setting
from regexp.studies.shared.requirements import repeatable, require_regularizers
from regexp.studies.shared.trial import Trial, record_
from regexp.studies.spectrum.hessian import Curvature, penalized
from regexp.training.fit import Fit, Fitted

SETTLING_STEPS = {True: 5000, False: 500}  # By whether the model is linear, and so converges.
Path = list[tuple[Trial, pd.DataFrame | None]]


def check(problem: Problem) -> None:
    require_regularizers(problem, problem.job)


def n_fits(problem: Problem) -> int:
    return 2 * grids.size(problem, problem.job)


def study(problem: Problem) -> Study[Findings]:
    by_noise = group_by(grids.settings(problem, problem.job), _unpenalized)
    work = together([_path(problem, settings) for settings in by_noise])
    paths, simple = yield from alongside(work, baselines(problem))
    trials, tables = zip(*(pair for path in paths for pair in path), strict=True)
    sound = [
        t for t in trials if not t.diverged and (t.setting.strengths.alpha or len(trials) == 1)
    ]
    chosen = sound[0] if len(sound) == 1 else None
    if chosen:
        chosen.columns["is_chosen"] = True
    findings = yield from conclude(problem, trials, chosen, simple)
    if parts := {problem.id(at): table for at, table in enumerate(tables) if table is not None}:
        findings.tables["spectrum"] = pd.concat(parts, names=["id", None]).reset_index("id")
    return findings


def _unpenalized(setting: Setting) -> Setting:
    return setting.moved(alpha=0)


def _from(fit: Fit, fitted: Fitted) -> Fit:
    return replace(fit, start=fitted["theta"].astype(float).tobytes())


def _continued(problem: Problem, fit: Fit, alpha: float) -> Fit:
    """Go on to the nearby optimum at α: by L-BFGS, or under noise at a tenth of the rate."""
    strengths = replace(fit.strengths, alpha=alpha)
    recipe = replace(fit.recipe, stopping=Stopping())
    if _noisy(fit) or not repeatable(problem):
        slower = recipe.optimizer.model_copy(update={"lr": float(recipe.optimizer.lr) / 10})
        recipe = replace(recipe, optimizer=slower)
    else:
        steps = SETTLING_STEPS[problem.model.name == "linear"]
        recipe = replace(recipe, optimizer=Optimizer(name="lbfgs"), batch_size=None, steps=steps)
    return replace(fit, recipe=recipe, strengths=strengths, stop=None)


def _noisy(fit: Fit) -> bool:
    return any(vars(replace(fit.strengths, alpha=0, label_smoothing=0)).values())


def _path(problem: Problem, settings: Sequence[Setting]) -> Study[Path]:
    """The unpenalized fit, then each α continued from it."""
    base = Trial(_unpenalized(settings[0]))
    (fit,) = problem.fits(base.setting, problem.train, problem.holdout, (FINAL,), keep=True)
    (fitted,) = yield [fit]
    if problem.model.name == "linear" and not (fitted["diverged"] or _noisy(fit) or fit.stop):
        fit = _continued(problem, _from(fit, fitted), 0)
        (fitted,) = yield [fit]
    record_(problem, base, [fit], [fitted])
    if base.diverged:
        return [(base, None)]
    start = _from(fit, fitted)
    trials = [Trial(setting) for setting in settings if setting.strengths.alpha]
    fits = [_continued(problem, start, trial.setting.strengths.alpha) for trial in trials]
    spectrum, *results = yield [Curvature(start, spectrum=True), *fits]
    base.columns["hessian_trace"] = float(spectrum["trace"])
    yield from together(
        [_flatness_(problem, *each) for each in zip(trials, fits, results, strict=True)]
    )
    held, path = penalized(fit), []
    before = spectrum["vectors"] @ fitted["theta"][held]
    for trial, result in zip([base, *trials], [fitted, *results], strict=True):
        alpha = trial.setting.strengths.alpha
        kept = shrinkage(spectrum["nodes"], alpha)
        after = spectrum["vectors"] @ result["theta"][held]
        trial.columns["effective_parameters"] = spectrum["counts"] @ kept
        table = _table(spectrum["values"], alpha, before, after)
        path.append((trial, table if (alpha or not trials) and not trial.diverged else None))
    return path


def _flatness_(problem: Problem, trial: Trial, fit: Fit, fitted: Fitted) -> Study[None]:
    record_(problem, trial, [fit], [fitted])
    if not trial.diverged:
        (found,) = yield [Curvature(_from(fit, fitted), spectrum=False)]
        trial.columns["hessian_trace"] = float(found["trace"])


def _table(values: np.ndarray, alpha: float, before: np.ndarray, after: np.ndarray) -> pd.DataFrame:
    """`before` and `after` are the weights along each direction. With none, there is no ratio."""
    visible = np.abs(before) > 1e-9 * np.linalg.norm(before)
    return pd.DataFrame(
        {
            "direction": np.arange(len(values)),
            "eigenvalue": values,
            "predicted": shrinkage(values, alpha),
            "measured": after / np.where(visible, before, np.nan),
            "weight": before,
        }
    )
