"""The studies as scikit-learn estimators. They train on every row, and write nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from regexp.config.composition import Request
from regexp.config.from_python import Overrides, words_of
from regexp.config.overrides import key_of
from regexp.data import tables
from regexp.data.readers.names import loose
from regexp.data.source import Library
from regexp.errors import UserError
from regexp.networks.blend import AnyPredictor
from regexp.results.tables import joined
from regexp.runtime.devices import machine_for
from regexp.runtime.runner import Runner
from regexp.settings import Job
from regexp.statistics.losses import log_probabilities
from regexp.studies.plan import plan
from regexp.studies.shared.problem import Problem

Inputs = ArrayLike | pd.DataFrame
# What an estimator leaves out of a study, unless its overrides ask for it.
SPARED = ("holdout.fraction=0", "resample=none", "baselines=[]")
# Keys that `fit` takes from its arguments, or that only a run's folder needs.
RESERVED = (
    *("dataset", "dataset.path", "dataset.test", "dataset.target", "dataset.task"),
    *("dataset.weights", "out", "report"),
)


@dataclass(frozen=True)
class Outcome:
    """What one study leaves: its chosen model, and the table that the choice came from."""

    predictor: AnyPredictor
    schema: tables.Schema
    results: pd.DataFrame
    alpha: float

    def outputs(self, inputs: pd.DataFrame) -> np.ndarray:
        return self.predictor.outputs(tables.encode(inputs, self.schema)).astype(float)


class Estimator(BaseEstimator):
    """The parameters of both estimators. Those left at None take the command's default.

    command: "cv" chooses the strength on folds, "train" takes it as given, "compare" also chooses
        the regularizer, and "bayes" averages over the posterior.
    penalty: an option of `penalty`, or None for none.
    alpha: a number, a list of them to choose from, or "auto".
    hidden: a width, or one for each layer. An empty list makes the model linear.
    steps: the length of each fit.
    random_state: the seed. None is 0, so that a fit repeats.
    overrides: any other keys, as a dict or a list of key=value.

    After `fit`, `alpha_` is the chosen strength and `results_` has a row for each one tried.
    """

    def __init__(
        self,
        command: str = "cv",
        *,
        penalty: str | None = "l2",
        alpha: float | Sequence[float] | str | None = None,
        hidden: int | Sequence[int] | None = None,
        steps: int | Sequence[int] | str | None = None,
        random_state: int | np.random.RandomState | None = None,
        overrides: Overrides = None,
    ) -> None:
        self.command = command
        self.penalty = penalty
        self.alpha = alpha
        self.hidden = hidden
        self.steps = steps
        self.random_state = random_state
        self.overrides = overrides

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags

    def _inputs(self, X: Inputs, reset: bool = False) -> pd.DataFrame:
        """A frame keeps its types, and anything else must be numbers."""
        if isinstance(X, pd.DataFrame):
            frame = validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            numbers = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
            frame = pd.DataFrame(numbers.astype(float))
        numbered = [f"x{at}" for at in range(self.n_features_in_)]
        return frame.set_axis(list(getattr(self, "feature_names_in_", numbered)), axis="columns")

    def _targets(self, y: ArrayLike | None, dtype: type | None) -> np.ndarray:
        """(rows, outputs)."""
        if y is None:
            raise UserError("fit requires y to be passed, but the target y is None.")
        targets = check_array(y, dtype=dtype, ensure_2d=False, input_name="y")
        self._y_is_flat = targets.ndim == 1
        return targets.reshape(len(targets), -1)

    def _typed_words(self) -> list[str]:
        given: dict[str, Any] = {"alpha": self.alpha, "steps": self.steps}
        if self.penalty != "l2":
            given["penalty"] = self.penalty or "none"
        if np.size(self.hidden):  # type: ignore[arg-type]
            given["model.hidden"] = self.hidden
        else:
            given["model"] = "linear"
        given["seed"] = self.random_state
        if isinstance(self.random_state, np.random.RandomState):
            given["seed"] = self.random_state.randint(2**31)
        given = {key: value for key, value in given.items() if value is not None}
        others = words_of(self.overrides)
        for key in map(key_of, others):
            if key in RESERVED:
                raise UserError(f"{key} has no effect in an estimator. Leave it out of overrides.")
            if key in given:
                raise UserError(f"{key} is set by a parameter too. Leave it out of overrides.")
        return [*words_of(given), *others]

    def _study(
        self, inputs: pd.DataFrame, y: np.ndarray, weights: ArrayLike | None, task: str
    ) -> Outcome:
        check_consistent_length(inputs, y)
        targets = {_free_name(f"y{at}", inputs): column for at, column in enumerate(y.T)}
        frame = inputs.assign(**targets)
        data_keys = {"dataset": "file", "dataset.task": task, "dataset.target": list(targets)}
        if weights is not None:
            data_keys["dataset.weights"] = name = _free_name("sample_weight", frame)
            frame = frame.assign(**{name: _weights(weights, len(frame))})
        typed = self._typed_words()
        jobs = Request(self.command, [*words_of(data_keys), *SPARED, *typed]).jobs
        if len(jobs) > 1:
            raise UserError("An estimator fits one job, and this is a sweep. Use regexp.run.")
        implied = {*data_keys, *map(key_of, SPARED)}
        overrides = {key: value for key, value in jobs[0].overrides.items() if key not in implied}
        return _outcome(
            jobs[0].model_copy(update={"overrides": overrides}), Library(frame, as_is=True)
        )


def _free_name(name: str, frame: pd.DataFrame) -> str:
    is_taken = loose(name) in map(loose, frame.columns)
    return _free_name(f"{name}_2", frame) if is_taken else name


def _weights(weights: ArrayLike, n_rows: int) -> np.ndarray:
    values = np.asarray(weights, dtype=float)
    if values.shape not in ((), (n_rows,)):
        raise UserError(f"sample_weight must have the shape ({n_rows},), and has {values.shape}.")
    if not values.any():
        raise UserError("Every sample_weight is zero, which leaves nothing to train on.")
    return np.broadcast_to(values, n_rows)


def _outcome(job: Job, library: Library) -> Outcome:
    source = library.source(job.dataset, job.split, job.holdout)
    if "cv.folds" not in job.overrides:  # Few rows get fewer folds.
        n_folds = max(2, Problem(0, job, source).n_folds)
        job = job.model_copy(update={"cv": job.cv.model_copy(update={"folds": n_folds})})
    (planned,) = plan([job], library)
    planned.problem.chosen_only = True
    findings = Runner(machine_for(job, planned.seconds)).finish(planned.study())
    results = joined("results", [findings.tables["results"]])
    if (results["status"] == "failed").all():
        raise RuntimeError(f"The fit failed: {results['error'].iloc[0]}")
    if (results["status"] == "diverged").all():
        raise UserError("Every network diverged. Lower optimizer.lr, or alpha.")
    if (chosen := findings.facts["chosen"]) is None:
        raise UserError(f'{job.command} does not choose among several strengths. Use command="cv".')
    alpha = results.loc[results["id"] == chosen, "alpha"].item()
    return Outcome(findings.models[chosen], source.table.schema, results, float(alpha))


class Regressor(RegressorMixin, Estimator):
    """A regularized network for one or several numeric targets. `Estimator` has the parameters."""

    def fit(self, X: Inputs, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        inputs = self._inputs(X, reset=True)
        self._outcome = self._study(inputs, self._targets(y, float), sample_weight, "regression")
        self.alpha_, self.results_ = self._outcome.alpha, self._outcome.results
        return self

    def predict(self, X: Inputs) -> np.ndarray:
        check_is_fitted(self, "results_")
        outputs = self._outcome.outputs(self._inputs(X))
        return outputs[:, 0] if self._y_is_flat else outputs


class Classifier(ClassifierMixin, Estimator):
    """A regularized network for classes. `Estimator` has the parameters.

    Each column of a `y` with several gets a study of its own. `classes_`, `alpha_` and
    `predict_proba` are then lists, and `results_` has a column `output`.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Inputs, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        inputs, targets = self._inputs(X, reset=True), self._targets(y, None)
        check_classification_targets(targets)
        self._classes, self._outcomes = [], []
        for column in targets.T:
            classes, codes = np.unique(column, return_inverse=True)
            self._classes.append(classes)
            self._outcomes.append(
                self._study(inputs, codes[:, None], sample_weight, "classification")
            )
        self.classes_ = _only_or_all(self._classes)
        self.alpha_ = _only_or_all([outcome.alpha for outcome in self._outcomes])
        results = [outcome.results for outcome in self._outcomes]
        if len(results) > 1:
            results = [table.assign(output=at) for at, table in enumerate(results)]
        self.results_ = pd.concat(results, ignore_index=True)
        return self

    def _probabilities(self, X: Inputs) -> list[np.ndarray]:
        check_is_fitted(self, "results_")
        inputs = self._inputs(X)
        return [np.exp(log_probabilities(outcome.outputs(inputs))) for outcome in self._outcomes]

    def predict_proba(self, X: Inputs) -> np.ndarray | list[np.ndarray]:
        """(rows, classes), in the order of `classes_`."""
        return _only_or_all(self._probabilities(X))

    def predict(self, X: Inputs) -> np.ndarray:
        pairs = zip(self._probabilities(X), self._classes, strict=True)
        columns = [classes[chances.argmax(1)] for chances, classes in pairs]
        return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _only_or_all(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items
