"""Boosted trees as a piece of work for the runner: what a user would try instead of a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

import numpy as np

from regexp.data.rows import Rows
from regexp.runtime.work import Machine, Stack, Tick, pack

MOST_TREES, PATIENCE = 500, 10
# Each class of many needs its own trees, so they learn faster. Smaller gains in log loss are none.
RATE, RATE_FOR_MANY, MANY_CLASSES, LEAST_GAIN = 0.1, 0.25, 5, 1e-3
# The share that a class gets from trees that never saw it.
UNSEEN = 1e-4


@dataclass(frozen=True)
class Trees:
    """The `folds` choose how many trees are then fitted on `train`, to predict `holdout`."""

    folds: tuple[tuple[Rows, Rows], ...]
    train: Rows
    holdout: Rows
    log_target: bool


class Boosted(TypedDict):
    """Outputs for the folds' validation rows, fold after fold, and for the holdout."""

    out_of_fold: np.ndarray
    outputs: np.ndarray


def _booster(rows: Rows, n_trees: int, stops: bool) -> Any:
    """Few rows support only small trees, and then need small leaves."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    kind = HistGradientBoostingClassifier if rows.data.n_classes else HistGradientBoostingRegressor
    return kind(
        learning_rate=RATE_FOR_MANY if rows.data.n_classes >= MANY_CLASSES else RATE,
        max_iter=n_trees,
        max_leaf_nodes=int(np.clip(len(rows) // 100, 6, 31)),
        min_samples_leaf=int(np.clip(len(rows) // 100, 5, 20)),
        l2_regularization=1,
        max_features=0.5,
        early_stopping=stops,
        n_iter_no_change=PATIENCE,
        tol=LEAST_GAIN if rows.data.n_classes else 0,
        random_state=0,
    )


def _boost(rows: Rows, scored: Rows, y: np.ndarray, n_trees: int | None) -> tuple[np.ndarray, int]:
    """Outputs for `scored`, and the number of trees: as given, or else the best for `scored`.

    y: one target, for every row of the data.
    """
    x, own, n_classes = rows.x, y[rows.index], rows.data.n_classes
    varies = np.fmax.reduce(x) > np.fmin.reduce(x)
    x, new = x[:, varies], scored.x[:, varies]
    if not varies.any():
        x, new = np.zeros((len(rows), 1)), np.zeros((len(scored), 1))
    watched = np.isin(y[scored.index], own) if n_classes else np.ones(len(scored), dtype=bool)
    stopping = {}
    if n_trees is None and watched.any():
        stopping = {"X_val": new[watched], "y_val": y[scored.index][watched]}
        stopping["sample_weight_val"] = scored.weights[watched]
    booster = _booster(rows, n_trees or (MOST_TREES if stopping else PATIENCE), bool(stopping))
    booster.fit(x, own, None if rows.data.weights is None else rows.weights, **stopping)
    best = int(np.argmax(booster.validation_score_)) if stopping else booster.n_iter_
    if not scored:
        return np.empty((0, rows.data.n_outputs if n_classes else 1)), best
    return (_logits(booster, new, n_classes) if n_classes else booster.predict(new)[:, None]), best


def _logits(booster: Any, x: np.ndarray, n_classes: int) -> np.ndarray:
    shares = np.full((len(x), n_classes), UNSEEN)
    shares[:, booster.classes_] = booster.predict_proba(x)[:, : len(booster.classes_)]
    logits = np.log(shares.clip(1e-12))
    return np.diff(logits) if n_classes == 2 else logits


def _one_target(work: Trees, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    outputs, lengths = zip(*(_boost(*fold, y, None) for fold in work.folds), strict=True)
    final, _ = _boost(work.train, work.holdout, y, max(1, round(np.median(lengths))))
    return np.concatenate(outputs), final


def _run(work: Trees, device: str, tick: Tick) -> list[Boosted]:
    import sklearn.ensemble  # noqa: F401  Its OpenMP must be loaded before it can be limited.
    from threadpoolctl import threadpool_limits

    data = work.train.data
    targets = [data.y] if data.n_classes else (np.log(data.y) if work.log_target else data.y).T
    with threadpool_limits(1, "openmp"):
        parts = [_one_target(work, y) for y in targets]
    out_of_fold, outputs = (np.concatenate(each, axis=1) for each in zip(*parts, strict=True))
    if work.log_target:
        out_of_fold, outputs = np.exp(out_of_fold), np.exp(outputs)
    return [Boosted(out_of_fold=out_of_fold, outputs=outputs)]


def _seconds(work: Trees) -> float:
    """A rough cost on one core, the import included."""
    data = work.train.data
    tree = 5e-4 + 3e-9 * len(work.train) * data.x.shape[1]
    return 1 + 100 * (len(work.folds) + 1) * data.n_outputs * tree


@pack.register
def _(first: Trees, members: Sequence[Trees], machine: Machine) -> list[Stack]:
    return [Stack([work], _seconds(work), partial(_run, work)) for work in members]
