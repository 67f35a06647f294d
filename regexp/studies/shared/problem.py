"""A job joined to its data: the rows, the recipe and the fits that every study builds on."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from regexp.data import splits
from regexp.data.randomness import stream
from regexp.data.rows import Rows
from regexp.data.scaling import Scaling, binned, has_strays, target_moments
from regexp.data.source import Source
from regexp.data.synthetic import MAKERS
from regexp.networks.architecture import Architecture
from regexp.networks.building import build
from regexp.settings import Job, Model
from regexp.statistics.intervals import Design
from regexp.statistics.losses import row_losses
from regexp.statistics.selection import Folding
from regexp.studies.shared import defaults
from regexp.studies.shared.rules import rules_of
from regexp.training.fit import Fit, Recipe, Strengths

# The first part of a fit's seed: what the fit is for.
FINAL, FOLD, REPLICATE, CURVE = range(4)
# Under `resample=curve`, the fits on all rows, which differ in their seeds alone.
N_WHOLE = 2


# Training and validation rows.
Fold = tuple[Rows, Rows]


@dataclass(frozen=True)
class Setting:
    """One row of results. `job` is the user's, or in `compare`, a method's version of it."""

    job: Job
    strengths: Strengths = field(default_factory=Strengths)
    method: str = ""
    steps: int = 0

    def value(self, axis: str) -> float:
        return self.steps if axis == "steps" else getattr(self.strengths, axis)

    def moved(self, **values: float) -> Setting:
        """With other values along some axes."""
        steps = int(values.pop("steps", self.steps))
        return replace(self, strengths=replace(self.strengths, **values), steps=steps)

    @property
    def order(self) -> tuple[float, ...]:
        """Rises with the strength, axis by axis. A lower bound and fewer steps are stronger."""
        bound = self.strengths.max_norm
        return (*astuple(replace(self.strengths, max_norm=bound and 1 / bound)), -self.steps)


@dataclass(eq=False)
class Problem:
    number: int
    job: Job
    source: Source
    # Whether only the chosen setting's model is wanted, without the tables that look inside it.
    chosen_only: bool = False
    # The factor on `steps=auto`, once a pilot has found the table nearly free of noise.
    lengthening: int = 1
    _recipes: dict[tuple[Job, int], Recipe] = field(default_factory=dict)
    _scalings: dict[tuple[Scaling, Model], Scaling] = field(default_factory=dict)
    _stops: dict[tuple[Rows, float], tuple[Rows, Rows]] = field(default_factory=dict)

    @property
    def train(self) -> Rows:
        return self.source.train

    @property
    def holdout(self) -> Rows:
        return self.source.holdout

    @property
    def task(self) -> str:
        return self.train.data.task

    @property
    def dataset_name(self) -> str:
        dataset = self.job.dataset
        if dataset.path:
            return Path(dataset.path).name
        return "DataFrame" if dataset.name == "file" else dataset.name

    @property
    def synthetic(self) -> bool:
        return self.job.dataset.name in MAKERS

    def id(self, at: int) -> str:
        return f"j{self.number}-{at}"

    @cached_property
    def model(self) -> Model:
        return self.model_of(self.job)

    @cached_property
    def scaling(self) -> Scaling:
        return self.scaling_of(self.job)

    @property
    def architecture(self) -> Architecture:
        return self.architecture_of(self.job)

    def model_of(self, job: Job) -> Model:
        """A search may try other models than the user's own."""
        model = job.model
        if model.name != "cnn" or model.args.get("shape"):
            return model
        shape = list(self.source.image_shape or ())
        return model.model_copy(update={"args": model.args | {"shape": shape}})

    def scaling_of(self, job: Job) -> Scaling:
        dataset, model = job.dataset, job.model
        images = bool(model.target and (self.source.image_shape or model.name == "cnn"))
        clip = self.linear_scaling.clip if model.name == "linear" else dataset.clip
        plain = Scaling(clip, dataset.target_transform == "log", images)
        if not (model.bins and self.train.data.numeric.any()):
            return plain
        if (plain, model) not in self._scalings:
            self._scalings[plain, model] = binned(plain, self.train, model.bins, model.bins_only)
        return self._scalings[plain, model]

    def architecture_of(self, job: Job) -> Architecture:
        data = self.train.data
        return build(self.model_of(job), self.scaling_of(job).n_inputs(data), data.n_outputs)

    @cached_property
    def linear_scaling(self) -> Scaling:
        """A linear model stays linear, unless a stray among the training rows would flatten it."""
        log_target = self.job.dataset.target_transform == "log"
        strays = self.job.dataset.clip == "auto" and has_strays(self.train, log_target)
        return Scaling("strays" if strays else None, log_target)

    def steps(self, job: Job) -> int:
        steps = defaults.steps(job, len(self.train))
        return steps * self.lengthening if job.automatic_steps else steps

    def recipe(self, job: Job, steps: int = 0) -> Recipe:
        """With the job's own `steps`, unless others are given."""
        steps = steps or self.steps(job)
        if (job, steps) not in self._recipes:
            rate = defaults.rate(job, self.architecture_of(job))
            tuned = job.optimizer.model_copy(update={"lr": rate})
            self._recipes[job, steps] = Recipe(
                self.model_of(job),
                job.penalty,
                job.optimizer if job.optimizer.name == "lbfgs" else tuned,
                steps,
                defaults.batch_size(job, len(self.train)),
                job.schedule,
                job.stopping,
                self.scaling_of(job),
                job.mc_samples,
                job.dtype,
            )
        return self._recipes[job, steps]

    def fits(
        self, setting: Setting, rows: Rows, predict: Rows, seed: tuple[int, ...], keep: bool = False
    ) -> list[Fit]:
        """The networks of one predictor. Their seeds ignore the setting: common random numbers."""
        recipe, stop = self.recipe(setting.job, setting.steps), None
        if fraction := recipe.stopping.fraction:
            rows, stop = self._stopping_split(rows, fraction)
        return [
            Fit(
                recipe, setting.strengths, rows, predict, (self.job.seed, *seed, member), stop, keep
            )
            for member in range(setting.job.ensemble)
        ]

    def _stopping_split(self, rows: Rows, fraction: float) -> tuple[Rows, Rows]:
        if (rows, fraction) not in self._stops:
            rng = stream((self.job.seed,), "stopping")
            divisible = splits.n_units(rows) > 1
            self._stops[rows, fraction] = (
                splits.hold_out(rows, fraction, rng) if divisible else (rows, rows)
            )
        return self._stops[rows, fraction]

    @cached_property
    def most_folds(self) -> int:
        return splits.n_units(self.train) - self.train.data.timed

    @property
    def n_folds(self) -> int:
        """Commands that need folds only for the linear baseline make do with fewer."""
        return min(self.job.cv.folds, self.most_folds)

    @property
    def n_repeats(self) -> int:
        """By default the folds are repeated only where they choose, and can fall otherwise."""
        if self.job.cv.repeats != "auto":
            return self.job.cv.repeats
        fixed = self.train.data.timed or self.n_folds == self.most_folds
        if fixed or not rules_of(self.job.command).chooses:
            return 1
        return defaults.repeats(self.job, len(self.train))

    @cached_property
    def folds(self) -> list[Fold]:
        """Repeat after repeat."""
        return self.folds_from(self.job.seed, self.n_repeats)

    def folds_from(self, seed: int, n_repeats: int = 1) -> list[Fold]:
        streams = (stream((seed, repeat), "folds") for repeat in range(n_repeats))
        return [fold for rng in streams for fold in splits.folds(self.train, self.n_folds, rng)]

    @cached_property
    def folding(self) -> Folding:
        return Folding(np.array([rows.weights.sum() for _, rows in self.folds]), self.n_folds)

    @property
    def scheme(self) -> str:
        name = self.job.resample.name
        if not self.holdout or (name == "auto" and self.train.data.timed):
            return "none"
        if name == "auto":
            return "fresh" if self.synthetic else "curve"
        return name

    @property
    def n_replicates(self) -> int:
        resample = self.job.resample
        n_sets = sum(self.curve_sizes) if self.scheme == "curve" else resample.replicates
        return 0 if self.scheme == "none" else n_sets * resample.seeds

    @property
    def curve_sizes(self) -> tuple[int, int, int]:
        """How many of the resamples are all rows, bootstrap copies, and two thirds of the rows."""
        n_left = self.job.resample.replicates - N_WHOLE
        n_thirds = 3 * max(1, round(n_left / 7))
        return N_WHOLE, max(3, n_left - n_thirds), n_thirds

    @cached_property
    def resamples(self) -> list[Rows]:
        """The replicates' training sets. Halves come in pairs, so an odd number is rounded up."""
        count, rng = self.job.resample.replicates, stream((self.job.seed,), "resamples")
        if self.scheme == "fresh":
            return [self.source.fresh(replicate) for replicate in range(count)]
        if self.scheme == "halves":
            return [half for _ in range(0, count, 2) for half in splits.halves(self.train, rng)]
        if self.scheme == "bootstrap":
            return [splits.bootstrap(self.train, rng) for _ in range(count)]
        if self.scheme == "none":
            return []
        n_whole, n_copies, n_thirds = self.curve_sizes
        copies = [splits.bootstrap(self.train, rng) for _ in range(n_copies)]
        divisions = [splits.random_parts(self.train, 3, rng) for _ in range(n_thirds // 3)]
        return [self.train] * n_whole + copies + [rest for own in divisions for rest, _ in own]

    @property
    def resample_size(self) -> int:
        """The rows of the models that bias and variance describe."""
        if self.scheme == "curve":
            return len(self.train)
        return round(np.mean([len(rows) for rows in self.resamples]))

    @cached_property
    def unit(self) -> np.ndarray:
        """What divides errors. With several outputs it is their spread, so that none dominates."""
        several = self.task == "regression" and self.train.data.n_outputs > 1
        return target_moments(self.train)[1] if several else np.ones(1)

    def losses(self, outputs: np.ndarray, rows: Rows) -> np.ndarray:
        """(..., rows), in the unit of the tables."""
        if self.task == "regression":
            return row_losses(outputs / self.unit, rows.y / self.unit)
        return row_losses(outputs, rows.y)

    def mean_loss(self, outputs: np.ndarray, rows: Rows) -> float:
        return float(np.average(self.losses(outputs, rows), weights=rows.weights))

    def pooled_loss(self, outputs: Sequence[np.ndarray], folds: Sequence[Fold]) -> float:
        """The mean over the folds' validation rows, for which `outputs` come in order."""
        return self.mean_loss(np.concatenate(outputs), validation_rows(folds))

    @cached_property
    def design(self) -> Design:
        """Of the holdout."""
        return design_of(self.holdout)

    def lambda_per_alpha(self, penalty: str) -> float:
        """N/2 for `l2` and N for `l1`. The other penalties have no λ."""
        return {"l2": 0.5, "l1": 1, "none": 0}.get(penalty, np.nan) * self.train.weights.sum()


def design_of(rows: Rows) -> Design:
    return Design(rows.weights, splits.clusters(rows))


def validation_rows(folds: Sequence[Fold]) -> Rows:
    """Fold after fold."""
    return Rows(folds[0][1].data, np.concatenate([scored.index for _, scored in folds]))
