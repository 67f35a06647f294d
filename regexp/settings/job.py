"""What a job trains, and how."""

from typing import Annotated, Any, Literal

from pydantic import Field

from regexp.settings.data import Dataset, Holdout, Split
from regexp.settings.fields import (
    Auto,
    Count,
    Flag,
    Fractions,
    Listed,
    Name,
    Names,
    Natural,
    NonNegative,
    Number,
    Positive,
    Settings,
    Several,
    Share,
    Shares,
    Sizes,
    Whole,
    rule,
)

MAX_STEPS = 10_000_000
STRENGTHS = (
    *("alpha", "dropout", "input_dropout", "weight_noise", "input_noise", "label_smoothing"),
    *("mixup", "max_norm", "weight_average"),
)
# The strengths that stay below 1, and all that a grid can run over.
SHARES = ("dropout", "input_dropout", "label_smoothing", "weight_average")
AXES = (*STRENGTHS, "steps")


class Pluggable(Settings):
    """An option that may name the user's own code, and the arguments to call it with."""

    name: str
    target: Name = Field(default=None, alias="_target_")
    args: dict[str, Any] = Field(default_factory=dict)


class Model(Pluggable):
    hidden: Annotated[tuple[Count, ...], Listed, rule("a width of 1 or more, or a list")] = ()
    activation: Literal["relu", "tanh", "sigmoid", "gelu", "silu"] = "relu"
    bins: Annotated[Whole, rule("a whole number from 0 to 256", ge=0, le=256)] = 0
    bins_only: Flag = False


class Penalty(Pluggable):
    bias: Flag = False
    layer_scale: Annotated[tuple[NonNegative, ...], Listed, rule("a list of factors ≥ 0")] = ()
    l1_ratio: Annotated[Number, rule("a number from 0 to 1", ge=0, le=1)] = 1
    update: Literal["proximal", "subgradient"] = "proximal"


class Schedule(Settings):
    name: str = "constant"
    start: NonNegative = 1
    end: NonNegative = 1
    stages: Several = 2


class Stopping(Settings):
    name: str = "fixed"
    patience: Count = 1
    min_delta: NonNegative = 0
    fraction: Share = 0
    threshold: NonNegative = 0
    tolerance: NonNegative = 0
    average: Share = 0


class Optimizer(Settings):
    name: str
    lr: Annotated[Positive | Auto, rule("a number above 0, or auto")] = "auto"
    lr_schedule: Literal["cosine", "linear", "constant"] = "constant"
    momentum: Share = 0


class Resample(Settings):
    name: str
    replicates: Several = 2
    seeds: Count = 1


class CrossValidation(Settings):
    folds: Several
    repeats: Annotated[Count | Auto, rule("a whole number, 1 or more, or auto")]
    points: Several
    select: Literal["min", "1se"]


class Posterior(Settings):
    name: str
    chains: Count = 1
    draws: Annotated[Whole, rule("a whole number, 4 or more", ge=4)] = 4
    warmup: Natural = 0
    moves: Count = 1
    keep: Annotated[Whole, rule("a whole number, 4 or more", ge=4)] = 4
    iterations: Count = 1
    rounds: Count = 1


class Prior(Settings):
    eta: Annotated[Positive | Auto, rule("a number above 0, or auto")]
    groups: Literal["layer", "shared", "input"]
    bias: Literal["wide", "same", "flat"]
    bias_eta: Positive
    sigma: Annotated[
        Positive | Literal["inverse_gamma", "log_uniform"],
        rule("inverse_gamma, log_uniform or a number above 0"),
    ]


class Job(Settings):
    command: str
    dataset: Dataset
    model: Model
    penalty: Penalty
    schedule: Schedule
    stopping: Stopping
    optimizer: Optimizer
    split: Split
    resample: Resample
    holdout: Holdout
    cv: CrossValidation
    alpha: Sizes
    lambda_: Annotated[Sizes | None, rule("a number ≥ 0, a list, or auto", alias="lambda")]
    dropout: Shares
    input_dropout: Shares
    weight_noise: Sizes
    input_noise: Sizes
    label_smoothing: Shares
    mixup: Sizes
    max_norm: Sizes
    weight_average: Fractions
    ensemble: Count
    mc_samples: Natural
    steps: Annotated[
        Count | Annotated[tuple[Count, ...], Field(min_length=1)] | Auto,
        rule("a whole number that is 1 or more, a list of them, or auto"),
    ]
    epochs: Annotated[Positive | None, rule("a number above 0")]
    batch_size: Annotated[Count | Literal["full", "auto"], rule("a whole number, full or auto")]
    refit: Flag
    baselines: Annotated[
        Annotated[tuple[Literal["constant", "linear", "trees"], ...], Listed] | Auto,
        rule("auto, or a list of constant, linear and trees"),
    ]
    seed: Natural
    device: Annotated[str, rule("auto, cpu, cuda or cuda:N", pattern=r"^(auto|cpu|cuda(:\d+)?)$")]
    dtype: Literal["float32", "float64", "bfloat16"]
    workers: Annotated[Count | Auto, rule("a whole number, 1 or more, or auto")]
    out: Name
    report: Flag
    # The name of the experiment in force, if any.
    experiment: Name = None
    methods: Names = ()
    reference: str = "none"
    # The penalties among `methods`, with their keys.
    candidates: tuple[Penalty, ...] = ()
    posterior: Posterior | None = None
    prior: Prior | None = None
    # What the user overrode: each key as typed, with its resolved value; and the same as words.
    overrides: dict[str, Any] = Field(default_factory=dict)
    arguments: tuple[str, ...] = ()

    @property
    def automatic_steps(self) -> bool:
        return self.steps == "auto" and self.epochs is None

    def uses(self, strength: str) -> bool:
        """Whether any point of this job has a non-zero `strength`."""
        values = getattr(self, strength)
        return values == "auto" or any(values)
