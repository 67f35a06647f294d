"""A job: the resolved configuration as typed, frozen objects.

The values that users get stand in `configs/`. A default here is the neutral value of a key that
the chosen option does not have. A field's description completes the error "key=value must be …".
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

MAX_STEPS = 10_000_000
STRENGTHS = ("alpha", "dropout", "input_dropout", "weight_noise", "input_noise", "label_smoothing")


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a truth value is not a number")
    return value


def _listed(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(str(item) for item in _listed(value))


def _text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def rule(text: str, **limits: Any) -> Any:
    return Field(description=text, **limits)


Number = Annotated[float, BeforeValidator(_not_boolean)]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Positive = Annotated[Number, rule("a number above 0", gt=0)]
NonNegative = Annotated[Number, rule("a number, 0 or more", ge=0)]
Share = Annotated[Number, rule("a number from 0 up to, but not including, 1", ge=0, lt=1)]
Count = Annotated[Whole, rule("a whole number, 1 or more", ge=1)]
Several = Annotated[Whole, rule("a whole number, 2 or more", ge=2)]
Natural = Annotated[Whole, rule("a whole number, 0 or more", ge=0, lt=2**63)]
Flag = Annotated[bool, rule("true or false")]
Name = Annotated[str | None, BeforeValidator(_text), rule("one name")]
Names = Annotated[tuple[str, ...], BeforeValidator(_texts)]
Auto = Literal["auto"]
Listed = BeforeValidator(_listed)
Sizes = Annotated[
    Annotated[tuple[NonNegative, ...], Listed, Field(min_length=1)] | Auto,
    rule("a number that is 0 or more, a list of them, or auto"),
]
Shares = Annotated[
    Annotated[tuple[Share, ...], Listed, Field(min_length=1)] | Auto,
    rule("a number from 0 to below 1, a list of them, or auto"),
]


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        populate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


class Dataset(Settings):
    name: str
    n: Annotated[Whole, rule("a whole number from 4 to 10,000,000", ge=4, le=10**7)] = 4
    noise: NonNegative = 0
    seed: Natural = 0
    n_inputs: Count = 1
    n_active: Count = 1
    path: Name = None
    test: Name = None
    target: Names = ()
    task: Literal["auto", "regression", "classification"] = "auto"
    drop: Names = ()
    categorical: Names = ()
    missing: Names = ()
    weights: Name = None
    numeric: Names = ()
    header: Annotated[bool | None, rule("true, false or null")] = None
    delimiter: Name = None
    decimal: Name = None
    dayfirst: Annotated[bool | None, rule("true, false or null")] = None
    sheet: Name = None
    encoding: Name = None
    match_case: Flag = False
    clip: Annotated[Positive | None, rule("a number above 0, or null")] = None
    target_transform: Annotated[Literal["log"] | None, rule("log or null")] = None
    label_noise: Share = 0

    @property
    def is_npz(self) -> bool:
        return (self.path or "").endswith(".npz")


class Pluggable(Settings):
    """An option that may name the user's own code, and the arguments to call it with."""

    name: str
    target: Name = Field(default=None, alias="_target_")
    args: dict[str, Any] = {}


class Model(Pluggable):
    hidden: Annotated[tuple[Count, ...], Listed, rule("a width of 1 or more, or a list")] = ()
    activation: Literal["relu", "tanh", "sigmoid", "gelu", "silu"] = "relu"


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


class Split(Settings):
    name: str
    column: Name = None


class Resample(Settings):
    name: str
    replicates: Several = 2
    seeds: Count = 1


class Holdout(Settings):
    fraction: Share
    seed: Natural


class CrossValidation(Settings):
    folds: Several
    repeats: Count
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
    ensemble: Count
    mc_samples: Natural
    steps: Annotated[Count | Auto, rule("a whole number, 1 or more, or auto")]
    epochs: Annotated[Positive | None, rule("a number above 0")]
    batch_size: Annotated[Count | Literal["full", "auto"], rule("a whole number, full or auto")]
    refit: Flag
    seed: Natural
    device: Annotated[str, rule("auto, cpu, cuda or cuda:N", pattern=r"^(auto|cpu|cuda(:\d+)?)$")]
    dtype: Literal["float32", "float64", "bfloat16"]
    workers: Annotated[Count | Auto, rule("a whole number, 1 or more, or auto")]
    out: Name
    report: Flag
    methods: Names = ()
    reference: str = "none"
    # The penalties among `methods`, with their keys.
    candidates: tuple[Penalty, ...] = ()
    posterior: Posterior | None = None
    prior: Prior | None = None
    # What the user overrode: each key as typed, with its resolved value; and the same as words.
    overrides: dict[str, Any] = {}
    arguments: tuple[str, ...] = ()

    def uses(self, strength: str) -> bool:
        """Whether any point of this job has a non-zero `strength`."""
        values = getattr(self, strength)
        return values == "auto" or any(values)
