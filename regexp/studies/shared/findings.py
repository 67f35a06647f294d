"""What a study hands over: tables, models and a few facts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from regexp.data.rows import digest
from regexp.networks.blend import AnyPredictor
from regexp.results.manifest import JobRecord
from regexp.runtime.work import Study, together
from regexp.studies.shared import classes, details, grids, scores
from regexp.studies.shared.baselines import Baseline
from regexp.studies.shared.cautions import cautions
from regexp.studies.shared.importance import importance
from regexp.studies.shared.learning_curve import learning_curve
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.resampling import drawable
from regexp.studies.shared.trial import Trial, refit

Detail = Callable[[Problem, Trial], pd.DataFrame | None]


@dataclass
class Findings:
    """`models` are by id. `facts["chosen"]` is the id that `predict` uses, if there is one."""

    tables: dict[str, pd.DataFrame]
    models: dict[str, AnyPredictor] = field(default_factory=dict)
    facts: JobRecord = field(default_factory=lambda: JobRecord())


def conclude(
    problem: Problem,
    trials: Sequence[Trial],
    chosen: Trial | None,
    baselines: Sequence[Baseline],
    retrain: Callable[[Problem, Trial], Study[AnyPredictor | None]] = refit,
) -> Study[Findings]:
    """The tables that every command writes. With no chosen trial, each is featured in its place."""
    ids = {trial: problem.id(at) for at, trial in enumerate(trials)}
    sound = [trial for trial in trials if not trial.diverged]
    featured = [chosen] if chosen else sound
    trained = {trial: trial.predictor for trial in sound}
    if problem.job.refit and problem.holdout:
        again = yield from together([retrain(problem, trial) for trial in featured])
        if None in again:
            raise ArithmeticError("the refit on all rows diverged; lower optimizer.lr")
        trained |= dict(zip(featured, again, strict=True))
    models = {ids[trial]: trial.banded(own) for trial, own in trained.items() if own}

    def table_of(detail: Detail, among: Iterable[Trial]) -> pd.DataFrame | None:
        parts = {ids[t]: part for t in among if (part := detail(problem, t)) is not None}
        if not parts:
            return None
        table = pd.concat(parts.values(), ignore_index=True)
        table.insert(0, "id", np.repeat(list(parts), [len(part) for part in parts.values()]))
        return table

    results = pd.DataFrame([scores.result_row(problem, *each) for each in enumerate(trials)])
    # Jobs that differ only in their inputs still predict the same targets on the same folds.
    folds = digest(
        *(rows.index for _, rows in problem.folds), problem.train.y, problem.train.weights
    )
    facts = JobRecord(chosen=ids[chosen] if chosen else None, folds=folds, notes=cautions(problem))
    if problem.chosen_only:
        return Findings({"results": results}, models, facts)
    tables = {
        "results": results,
        "columns": problem.source.table.columns,
        "folds": table_of(details.folds, trials),
        "history": table_of(details.history, trials),
        "inputs": table_of(details.inputs, trials),
        "predictions": table_of(details.predictions, featured),
        "baselines": table_of(lambda _, trial: _against(problem, trial, baselines), featured),
        "importance": table_of(importance, featured),
    }
    if problem.task != "regression":
        tables["calibration"] = table_of(classes.calibration, featured)
        tables["confusion"] = table_of(classes.confusion, featured)
    if problem.scheme == "curve":
        curves = yield from together([learning_curve(problem, trial) for trial in featured])
        by_trial = dict(zip(featured, curves, strict=True))
        tables["learning_curve"] = table_of(lambda _, trial: by_trial[trial], featured)
    if drawable(problem):
        tables |= {
            "curves": table_of(details.curves, _drawn(sound, chosen)),
            "points": details.points(problem),
        }
    found = {name: table for name, table in tables.items() if table is not None}
    return Findings(found, models, facts)


def _against(problem: Problem, trial: Trial, baselines: Sequence[Baseline]) -> pd.DataFrame | None:
    if trial.outputs is None or not baselines:
        return None
    return pd.DataFrame(
        {"baseline": baseline.name, "alpha": baseline.alpha, "cv_loss": baseline.cv_loss}
        | scores.holdout_columns(problem, baseline.outputs)
        | scores.difference(problem, trial.outputs, baseline.outputs)
        for baseline in baselines
    )


def _drawn(trials: Sequence[Trial], chosen: Trial | None) -> list[Trial]:
    """A weak, the chosen and a strong setting: strong, but short of the constant predictor."""
    shown = [trial for trial in trials if trial.replicas or trial is chosen]
    shown = shown if len(shown) > 1 else list(trials)
    if len(shown) <= 3:
        return shown
    middle = shown.index(chosen) if chosen else len(shown) // 2
    alive = [trial for trial in shown[middle + 1 :] if _weight_norm(trial) > 0.1] or shown[-1:]
    return list(dict.fromkeys([shown[0], shown[middle], alive[len(alive) * 3 // 4]]))


def _weight_norm(trial: Trial) -> float:
    return scores.weight_columns(trial.network)["weight_norm"] if trial.network else 0


def failed(problem: Problem, reason: str) -> Findings:
    """The row of a job that produced no result."""
    row = scores.job_columns(problem) | {"id": problem.id(0), "status": "failed", "error": reason}
    if grids.size(problem, problem.job) == 1:
        row |= scores.setting_columns(problem, grids.settings(problem, problem.job)[0])
    return Findings({"results": pd.DataFrame([row])})
