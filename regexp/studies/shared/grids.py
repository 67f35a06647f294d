"""The settings that a job's strengths span."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np

from regexp.settings import STRENGTHS, Job
from regexp.studies.shared import defaults
from regexp.studies.shared.problem import Problem, Setting
from regexp.training.fit import Strengths

N_EXTRA = 3


def automatic_alpha(job: Job) -> bool:
    given = job.alpha if job.lambda_ is None else job.lambda_
    return job.penalty.name != "none" and given == "auto"


def axis(problem: Problem, job: Job, strength: str) -> tuple[float, ...]:
    """The distinct values of one strength, in rising order."""
    values = getattr(job, strength)
    if strength != "alpha":
        values = defaults.NOISE_GRIDS[strength] if values == "auto" else values
    elif job.penalty.name == "none":
        values = (0,)
    elif automatic_alpha(job):
        values = defaults.alpha_grid(job)
    elif job.lambda_ is not None:
        values = np.divide(job.lambda_, problem.lambda_per_alpha(job.penalty.name))
    return tuple(sorted({float(value) for value in values}))


def size(problem: Problem, job: Job) -> int:
    """How many settings there are, without listing them."""
    n_alphas = job.cv.points if automatic_alpha(job) else len(axis(problem, job, "alpha"))
    return n_alphas * prod(len(axis(problem, job, name)) for name in STRENGTHS[1:])


def settings(problem: Problem, job: Job, method: str = "") -> list[Setting]:
    axes = [axis(problem, job, name) for name in STRENGTHS]
    return [Setting(job, Strengths(*point), method) for point in product(*axes)]


def extension(tried: Sequence[Setting], losses: np.ndarray, errors: np.ndarray) -> list[Setting]:
    """More α beyond an edge, if the minimum lies there and the curve is still falling."""
    if not (automatic_alpha(tried[0].job) and np.isfinite(losses).any()):
        return []
    best = int(np.nanargmin(losses))
    alphas = sorted({setting.strengths.alpha for setting in tried})
    edge = tried[best].strengths.alpha
    if edge not in (alphas[0], alphas[-1]):
        return []
    inner = alphas[1] if edge == alphas[0] else alphas[-2]
    neighbour = tried.index(with_strengths(tried[best], alpha=inner))
    if not losses[neighbour] - losses[best] > errors[best] / 10:
        return []
    ratio = np.clip(edge / inner, 0.1, 10)
    return [
        with_strengths(setting, alpha=defaults.rounded(edge * ratio**power))
        for power in range(1, N_EXTRA + 1)
        for setting in tried
        if setting.strengths.alpha == edge
    ]


def with_strengths(setting: Setting, **strengths: float) -> Setting:
    return replace(setting, strengths=replace(setting.strengths, **strengths))
