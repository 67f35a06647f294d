"""The settings that a job's strengths span."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np

from regexp.settings import AXES, STRENGTHS, Job
from regexp.studies.shared import defaults
from regexp.studies.shared.problem import Problem, Setting


@dataclass(frozen=True)
class Grid:
    """Every combination of the `values` of each axis. The `automatic` axes may get more."""

    job: Job
    values: Mapping[str, tuple[float, ...]]
    automatic: tuple[str, ...] = ()
    method: str = ""

    def settings(self) -> list[Setting]:
        """From the weakest to the strongest."""
        points = (
            dict(zip(self.values, each, strict=True)) for each in product(*self.values.values())
        )
        found = [Setting(self.job, method=self.method).moved(**point) for point in points]
        return sorted(found, key=lambda setting: setting.order)

    def with_values(self, axis: str, values: Sequence[float]) -> Grid:
        return replace(self, values={**self.values, axis: tuple(sorted(set(values)))})


def is_automatic(job: Job, axis: str) -> bool:
    """`steps=auto` is one number, and not a grid."""
    if axis != "alpha":
        return axis in STRENGTHS and getattr(job, axis) == "auto"
    given = job.alpha if job.lambda_ is None else job.lambda_
    return job.penalty.name != "none" and given == "auto"


def _values(problem: Problem, job: Job, axis: str) -> tuple[float, ...]:
    """The distinct values along one axis, rising."""
    values = getattr(job, axis)
    if axis == "steps":
        values = values if isinstance(values, tuple) else (problem.steps(job),)
    elif axis != "alpha":
        values = defaults.GRIDS[axis] if values == "auto" else values
    elif job.penalty.name == "none":
        values = (0,)
    elif is_automatic(job, axis):
        values = defaults.geometric(*defaults.alpha_range(job), job.cv.points)
    elif job.lambda_ is not None:
        values = np.divide(job.lambda_, problem.lambda_per_alpha(job.penalty.name))
    return tuple(sorted({float(value) for value in values}))


def grid(problem: Problem, job: Job, method: str = "") -> Grid:
    values = {axis: _values(problem, job, axis) for axis in AXES}
    return Grid(job, values, tuple(axis for axis in AXES if is_automatic(job, axis)), method)


def size(problem: Problem, job: Job) -> int:
    """How many settings there are, without listing them."""
    n_alphas = job.cv.points if is_automatic(job, "alpha") else len(_values(problem, job, "alpha"))
    return n_alphas * prod(len(_values(problem, job, axis)) for axis in AXES if axis != "alpha")


def settings(problem: Problem, job: Job) -> list[Setting]:
    return grid(problem, job).settings()
