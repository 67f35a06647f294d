"""The regularizers that `compare` ranks, each as a version of the user's job."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from regexp.settings import STRENGTHS, Job, Penalty, Schedule, Stopping
from regexp.studies.shared import grids
from regexp.studies.shared.grids import Grid
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.requirements import obstacle

BESIDES_ALPHA = tuple(name for name in STRENGTHS if name != "alpha")
SEARCHES = ("mix", "blend")
N_LENGTHS = 6
PLAIN: dict[str, Any] = {
    **dict.fromkeys(STRENGTHS, (0,)),
    "lambda_": None,
    "penalty": Penalty(name="none"),
    "schedule": Schedule(),
    "stopping": Stopping(),
    "ensemble": 1,
    "mc_samples": 0,
}


def keys_of(job: Job, method: str) -> Sequence[str]:
    """The keys that a method takes from the user's job. For all others it is plain."""
    if method in BESIDES_ALPHA:
        return (method, "mc_samples") if "dropout" in method else (method,)
    if any(penalty.name == method for penalty in job.candidates):
        return ("penalty", "schedule", "alpha", "lambda_")
    return {"early_stopping": ("stopping",), "ensemble": ("ensemble",)}.get(method, ())


def axis_of(job: Job, method: str) -> str | None:
    """The strength that a method tunes, if it has one."""
    if method in BESIDES_ALPHA:
        return method
    if method == "early_stopping":
        return "steps"
    return "alpha" if "penalty" in keys_of(job, method) else None


def plain(job: Job) -> Job:
    """Without any regularizer. A list of steps is the grid of early stopping alone."""
    return job.model_copy(
        update=PLAIN | ({"steps": "auto"} if isinstance(job.steps, tuple) else {})
    )


def version(job: Job, method: str) -> Job:
    own = {key: getattr(job, key) for key in keys_of(job, method)}
    if "penalty" in own:
        own["penalty"] = next(penalty for penalty in job.candidates if penalty.name == method)
    return plain(job).model_copy(update=own)


def names(problem: Problem) -> tuple[list[str], dict[str, str]]:
    """The single methods to tune, the reference first; and why each other one is skipped."""
    job = problem.job
    wanted = [name for name in dict.fromkeys((job.reference, *job.methods)) if name not in SEARCHES]
    if problem.task == "regression" and "methods" not in job.overrides:
        wanted = [name for name in wanted if name != "label_smoothing"]
    skipped = {name: why for name in wanted if (why := obstacle(problem, version(job, name)))}
    return [name for name in wanted if name not in skipped], skipped


def grid(problem: Problem, method: str) -> Grid:
    """A method's settings, without a strength of zero: that is `none`."""
    job, axis = problem.job, axis_of(problem.job, method)
    whole = grids.grid(problem, version(job, method), method)
    if axis is None:
        return whole
    if axis != "steps":
        return whole.with_values(axis, [value for value in whole.values[axis] if value] or [0])
    if isinstance(job.steps, tuple):
        return whole.with_values(axis, job.steps)
    # Without a rule to end it, the whole length is `none` again.
    first = 1 if job.stopping.name == "fixed" else 0
    lengths = [max(1, problem.steps(job) // 2**power) for power in range(first, N_LENGTHS)]
    return replace(whole.with_values(axis, lengths), automatic=(axis,))
