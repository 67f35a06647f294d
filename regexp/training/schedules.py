"""How α and the learning rate change from step to step."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from regexp.settings import Schedule
from regexp.training.fit import Recipe

WARM_UP = 0.03
# How much of its mean square Adam keeps at each step.
BETA2 = 0.99


def _between(schedule: Schedule, share: np.ndarray) -> np.ndarray:
    return schedule.start + (schedule.end - schedule.start) * share


def _stairs(schedule: Schedule, t: np.ndarray) -> np.ndarray:
    last = schedule.stages - 1
    return _between(schedule, np.minimum(np.floor(t * schedule.stages), last) / last)


# The factor on α, as t runs from 0 at the first step to 1 at the last.
SCHEDULES: dict[str, Callable[[Schedule, np.ndarray], np.ndarray]] = {
    "constant": lambda schedule, t: np.ones_like(t),
    "linear": _between,
    "cosine": lambda schedule, t: _between(schedule, (1 - np.cos(np.pi * t)) / 2),
    "exponential": lambda schedule, t: schedule.start ** (1 - t) * schedule.end**t,
    "step": _stairs,
}


def alpha_factors(recipe: Recipe, steps: np.ndarray) -> np.ndarray:
    """The factor on α at each of the zero-based `steps`."""
    return SCHEDULES[recipe.schedule.name](recipe.schedule, steps / max(recipe.steps - 1, 1))


def rates(recipe: Recipe, steps: np.ndarray) -> np.ndarray:
    """Unless constant, the rate rises over the first 3% of the steps and then falls toward 0."""
    optimizer, t = recipe.optimizer, steps / recipe.steps
    peak = np.nan if optimizer.lr == "auto" else optimizer.lr
    if optimizer.lr_schedule == "constant":
        return np.full_like(t, peak)
    fall = 1 - t if optimizer.lr_schedule == "linear" else (1 + np.cos(np.pi * t)) / 2
    return peak * fall * np.minimum((steps + 1) / (WARM_UP * recipe.steps), 1)


class Clock:
    """The present step's number (from 1), rate, factor on α, and Adam's corrections for bias.

    They are tensors that stay in place, so that a captured CUDA graph reads the current values.
    """

    def __init__(self, recipe: Recipe, like: Tensor) -> None:
        self.recipe = recipe
        self.now = like.new_ones(5)
        self.count, self.rate, self.factor, self.mean_correction, self.root_correction = self.now

    def readings(self, start: int, end: int) -> Tensor:
        """(steps, 5): what `now` holds at each step."""
        steps = np.arange(start, end)
        columns = [
            steps + 1,
            rates(self.recipe, steps),
            alpha_factors(self.recipe, steps),
            1 / (1 - self.recipe.optimizer.momentum ** (steps + 1)),
            1 / np.sqrt(1 - BETA2 ** (steps + 1)),
        ]
        return torch.from_numpy(np.stack(columns, axis=1)).to(self.now)
