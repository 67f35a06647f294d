"""The tables beside results.csv that look inside one trial."""

import numpy as np
import pandas as pd
import torch

from regexp.data.synthetic import truth_at
from regexp.networks.blend import AnyPredictor
from regexp.networks.predictor import Predictor
from regexp.posterior.predictive import Predictive
from regexp.statistics.losses import log_probabilities, predicted_classes
from regexp.studies.shared.predictions import by_target, prediction_columns
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.trial import Trial
from regexp.training.loop import HISTORY

GRID_POINTS = {1: 200, 2: 48}
DRAWN_ROWS = 1000
DRAWN_REPLICATES = 10


def folds(problem: Problem, trial: Trial) -> pd.DataFrame | None:
    if not len(trial.fold_losses):
        return None
    repeat, fold = np.divmod(np.arange(len(problem.folds)), problem.n_folds)
    n_train, n_validation = np.array([list(map(len, pair)) for pair in problem.folds]).T
    losses = np.where(np.isfinite(trial.fold_losses), trial.fold_losses, np.nan)
    return pd.DataFrame(
        {
            "repeat": repeat,
            "fold": fold,
            "n_train": n_train,
            "n_validation": n_validation,
            "loss": losses,
        }
    )


def history(problem: Problem, trial: Trial) -> pd.DataFrame | None:
    if trial.history is None or trial.network is None:
        return None
    values = np.where(np.isfinite(trial.history), trial.history, np.nan)
    columns = dict(zip(HISTORY, values.T, strict=True))
    scale = trial.network.scaler.y_scale
    for name in ("train_loss", "holdout_loss", "stopping_loss"):
        columns[name] = columns[name] * (scale[0] ** 2 if len(scale) == 1 else 1)
    return pd.DataFrame(columns | {"step": columns["step"].astype(int)})


def inputs(problem: Problem, trial: Trial) -> pd.DataFrame | None:
    """The size of each input's first-layer weights, on the standardized scale."""
    predictor = trial.network
    if predictor is None or trial.diverged or predictor.model.target:
        return None
    first = predictor.architecture.split(torch.tensor(predictor.theta))[0].double().numpy()
    if predictor.scaler.replaced is not None:
        first[..., predictor.scaler.replaced] = 0
    norms = np.sqrt(np.bincount(predictor.scaler.sources, np.square(first).sum(1).mean(0)))
    features = problem.source.table.schema.features
    one_slope = first.shape[1] == 1 and not predictor.model.bins
    return pd.DataFrame(
        {
            "input": [feature.name for feature in features],
            "column": [feature.column for feature in features],
            "weight_norm": norms,
            "weight": first[:, 0].mean(0) if one_slope else np.nan,
            "kept": (norms > 0) & (predictor.scaler.gain > 0),
        }
    )


def predictions(problem: Problem, trial: Trial) -> pd.DataFrame | None:
    if not problem.holdout or trial.predictor is None or trial.outputs is None:
        return None
    schema, rows = problem.source.table.schema, problem.holdout
    observed = np.array(schema.classes)[rows.y, None] if schema.classes else rows.y
    known = {"row": problem.source.row_numbers[rows.index]}
    known |= by_target("observed", observed, schema.targets)
    model = trial.banded(trial.predictor)
    # A plain network has no interval, and its outputs are known already.
    interval = None if type(model) is Predictor else model.predictions(rows.x)[1]
    predicted = prediction_columns(schema, trial.outputs, interval)
    return pd.concat([pd.DataFrame(known), predicted], axis=1)


def _coordinates(x: np.ndarray) -> dict[str, np.ndarray]:
    return {f"x{at + 1}": column for at, column in enumerate(x.T)}


def _height(predictor: AnyPredictor, x: np.ndarray) -> np.ndarray:
    """The prediction, the second class's probability, or the number of the likeliest class."""
    outputs = predictor.outputs(x)
    if predictor.task == "multiclass":
        return predicted_classes(outputs)
    return np.exp(log_probabilities(outputs)[:, 1]) if predictor.task == "binary" else outputs[:, 0]


def curves(problem: Problem, trial: Trial) -> pd.DataFrame | None:
    """The model, its replicates and the truth, on a grid over one or two inputs."""
    if trial.predictor is None:
        return None
    x = problem.train.x
    axes = np.linspace(np.nanmin(x, 0), np.nanmax(x, 0), GRID_POINTS[x.shape[1]]).T
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, x.shape[1])
    if np.isnan(grid).any():
        return None
    heights = {
        "model": _height(trial.predictor, grid),
        "truth": truth_at(problem.job.dataset, grid),
    }
    for at, replica in enumerate(trial.replicas[:DRAWN_REPLICATES]):
        heights[f"replicate {at}"] = _height(replica, grid)
    if x.shape[1] == 1 and isinstance(trial.predictor, Predictive) and problem.task == "regression":
        heights |= _spread(trial.predictor, grid)
    return pd.concat(
        pd.DataFrame({"curve": name, **_coordinates(grid), "value": values})
        for name, values in heights.items()
        if values is not None
    )


def _spread(posterior: Predictive, grid: np.ndarray) -> dict[str, np.ndarray]:
    """A posterior's 95% band, and some of its draws if it has several."""
    lower, upper = np.asarray(posterior.predictions(grid)[1])[..., 0]
    draws = posterior.members(grid)[..., 0]
    some = draws[:: max(1, len(draws) // DRAWN_REPLICATES)][:DRAWN_REPLICATES]
    named = {f"draw {at}": draw for at, draw in enumerate(some) if len(draws) > 1}
    return {"lower": lower, "upper": upper, **named}


def points(problem: Problem) -> pd.DataFrame:
    """The training rows to draw under the curves. A class is its number."""
    rows = problem.train.thinned(DRAWN_ROWS)
    return pd.DataFrame({**_coordinates(rows.x), "value": rows.y.ravel()})
