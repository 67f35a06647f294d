"""A fit is plain data: a recipe, strengths, rows and a seed. So is its result."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NotRequired, TypedDict

import numpy as np
import torch

from regexp.data.randomness import stream
from regexp.data.rows import Rows
from regexp.data.scaling import Scaler, Scaling, fit_scaler
from regexp.networks.architecture import Architecture
from regexp.networks.building import build
from regexp.settings import Model, Optimizer, Penalty, Schedule, Stopping


@dataclass(frozen=True)
class Strengths:
    """What may differ between the members of a stack."""

    alpha: float = 0
    dropout: float = 0
    input_dropout: float = 0
    weight_noise: float = 0
    input_noise: float = 0
    label_smoothing: float = 0
    mixup: float = 0
    max_norm: float = 0
    weight_average: float = 0

    def besides_alpha(self) -> tuple[str, ...]:
        """The names of the other strengths that are on."""
        return tuple(name for name, value in vars(self).items() if value and name != "alpha")


@dataclass(frozen=True)
class Recipe:
    """What the members of a stack have in common. A `batch_size` of None takes all rows."""

    model: Model
    penalty: Penalty
    optimizer: Optimizer
    steps: int
    batch_size: int | None = None
    schedule: Schedule = Schedule()
    stopping: Stopping = Stopping()
    scaling: Scaling = Scaling()
    mc_samples: int = 0
    dtype: str = "float32"

    @cached_property
    def key(self) -> str:
        """Thousands of fits share a recipe, and are hashed, compared and named by it."""
        return repr([getattr(self, field.name) for field in fields(self)])

    def __repr__(self) -> str:
        return f"Recipe({self.key})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def product_dtype(self) -> torch.dtype:
        return getattr(torch, self.dtype)

    @property
    def weight_dtype(self) -> torch.dtype:
        return torch.float64 if self.dtype == "float64" else torch.float32


@dataclass(frozen=True)
class Fit:
    """One network to train.

    Its random streams depend on `seed` alone. `stop` is the stopping set; `keep` asks for the
    weights and the history; `start` holds starting parameters as float64 bytes, to stay hashable.
    """

    recipe: Recipe
    strengths: Strengths
    train: Rows
    predict: Rows
    seed: tuple[int, ...]
    stop: Rows | None = None
    keep: bool = False
    start: bytes | None = None

    @cached_property
    def architecture(self) -> Architecture:
        data = self.train.data
        return build(self.recipe.model, self.recipe.scaling.n_inputs(data), data.n_outputs)

    @cached_property
    def scaler(self) -> Scaler:
        return fit_scaler(self.train, self.recipe.scaling)

    @property
    def full_batch(self) -> bool:
        return self.recipe.batch_size is None or self.recipe.batch_size >= len(self.train)

    @cached_property
    def width(self) -> int:
        """The rows in a batch. Full ones are padded, so that folds of near sizes share a stack."""
        if not self.full_batch:
            return self.recipe.batch_size or 0
        # Padding would enter the batch statistics of a module's normalization layers.
        return len(self.train) + (-len(self.train) % 16 if self.architecture.layers else 0)

    def random(self, purpose: str) -> np.random.Generator:
        return stream(self.seed, purpose)

    def initial(self) -> torch.Tensor:
        if self.start is None:
            return self.architecture.initial(self.random("weights"))
        return torch.from_numpy(np.frombuffer(self.start).copy())


class Fitted(TypedDict):
    """outputs: (rows, outputs) for the fit's `predict` rows, in the target's units or as logits.

    `restored_step` is the one whose weights a stopping rule kept, and otherwise the last.
    With `keep`: theta (parameters,), and history (logged steps, len(HISTORY)).
    """

    outputs: np.ndarray
    diverged: np.ndarray
    steps: np.ndarray
    restored_step: np.ndarray
    theta: NotRequired[np.ndarray]
    history: NotRequired[np.ndarray]
