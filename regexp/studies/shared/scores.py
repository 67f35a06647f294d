"""A trial's row of results."""

from dataclasses import asdict
from typing import Any

import numpy as np

from regexp.cells import cell
from regexp.networks.predictor import Predictor
from regexp.settings import STRENGTHS
from regexp.statistics.bands import Band
from regexp.statistics.losses import (
    area_under_curve,
    average_precision,
    brier_scores,
    predicted_classes,
)
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.trial import Trial

Row = dict[str, Any]
TRAINING_ROWS_SCORED = 100_000
# These have columns of their own, or do not bear on the results.
NOT_AS_TYPED = (*STRENGTHS, "lambda", "steps", "out", "report", "workers")
SEARCHED = (
    "model.hidden",
    "model.activation",
    "model.bins",
    "model.bins_only",
    "dataset.target_transform",
)
MARKS = ("is_min", "is_1se", "is_chosen")


def job_columns(problem: Problem) -> Row:
    """What is known before any training."""
    job = problem.job
    typed = {key: value for key, value in job.overrides.items() if key not in NOT_AS_TYPED}
    if job.experiment:
        typed["experiment"] = job.experiment
    return typed | {
        "job": problem.number,
        "command": job.command,
        "dataset": problem.dataset_name,
        "task": problem.task,
        "model": job.model.name,
        "seed": job.seed,
        "n_train": len(problem.train),
        "n_holdout": len(problem.holdout),
        "loss": "mse" if problem.task == "regression" else "log_loss",
        "n_weights": sum(b.size for b in problem.architecture.blocks if b.kind == "weight"),
    }


def setting_columns(problem: Problem, setting: Setting) -> Row:
    job = setting.job
    if not setting.steps:  # A posterior's estimate, or a blend: no one recipe made it.
        return {"method": setting.method}
    searched = {}
    if setting.method == "candidate" and not job.model.target:
        stated = {name: getattr(job, name).model_dump(mode="json") for name in ("model", "dataset")}
        searched = {key: cell(stated, key) for key in SEARCHED}
    groups = ("penalty", "schedule", "stopping", "optimizer")
    return searched | {
        "method": setting.method,
        **{group: getattr(job, group).name for group in groups},
        **asdict(setting.strengths),
        "lambda": setting.strengths.alpha * problem.lambda_per_alpha(job.penalty.name),
        "ensemble": job.ensemble,
        "max_steps": setting.steps,
    }


def holdout_columns(problem: Problem, outputs: np.ndarray) -> Row:
    if not problem.holdout:
        return {}
    design, y = problem.design, problem.holdout.y
    losses = problem.losses(outputs, problem.holdout)
    row = {"holdout_loss": float(design.mean(losses)), "holdout_se": design.se(losses)}
    if problem.task == "regression":
        errors = np.abs((outputs - y) / problem.unit).sum(-1)
        return row | {
            "holdout_rmse": row["holdout_loss"] ** 0.5,
            "holdout_mae": design.mean(errors),
        }
    return row | {
        "holdout_error": design.mean(predicted_classes(outputs) != y),
        "holdout_auc": area_under_curve(outputs, y, design.weights),
        "holdout_brier": design.mean(brier_scores(outputs, y)),
        "holdout_average_precision": average_precision(outputs, y, design.weights),
    }


def weight_columns(network: Predictor) -> Row:
    counted = network.architecture.mask("weight").clone()
    if network.scaler.replaced is not None:  # These inputs are always 0.
        network.architecture.split(counted[None])[0][..., network.scaler.replaced] = False
    weights = network.theta[:, counted.numpy()].astype(float)
    return {
        "n_weights": weights.shape[1],
        "sparsity": np.mean(weights == 0),
        "weight_norm": np.linalg.norm(weights, axis=1).mean(),
    }


def result_row(problem: Problem, at: int, trial: Trial) -> Row:
    row = job_columns(problem) | {"id": problem.id(at)} | setting_columns(problem, trial.setting)
    row |= {"resample": problem.scheme, "status": "diverged" if trial.diverged else "ok"}
    if trial.diverged:
        return row | {mark: False for mark in MARKS if mark in trial.columns}
    row |= {"cv_loss": trial.cv_loss, "cv_se": trial.cv_se}
    if trial.predictor is None or trial.outputs is None:
        return row | trial.columns
    rows = problem.train.thinned(TRAINING_ROWS_SCORED)
    row["train_loss"] = problem.mean_loss(trial.predictor.outputs(rows.x), rows)
    row |= holdout_columns(problem, trial.outputs)
    row |= weight_columns(trial.network) if trial.network else {"n_weights": np.nan}
    if problem.holdout and trial.band is not None:
        row["coverage95"] = _coverage(problem, trial.band, trial.outputs)
    if trial.terms:
        row |= {"resample_n": problem.resample_size, **trial.terms}
    return row | trial.columns


def _coverage(problem: Problem, band: Band, outputs: np.ndarray) -> float:
    (lower, upper), y = band.around(outputs), problem.holdout.y
    return float(problem.design.mean(((lower <= y) & (y <= upper)).mean(1)))


def difference(problem: Problem, outputs: np.ndarray, reference: np.ndarray) -> Row:
    """The paired difference in holdout loss, negative where `outputs` do better."""
    if not problem.holdout:
        return {}
    gaps = problem.losses(outputs, problem.holdout) - problem.losses(reference, problem.holdout)
    return dict(zip(("diff", "diff_low", "diff_high"), problem.design.interval(gaps), strict=True))
