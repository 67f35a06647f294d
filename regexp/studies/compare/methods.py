"""The regularizers that `compare` ranks, each as a version of the user's job."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from regexp.settings import STRENGTHS, Job, Penalty, Schedule, Stopping
from regexp.studies.shared import grids
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.requirements import obstacle

NOISES = STRENGTHS[1:]
N_LENGTHS = 5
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
    if method in NOISES:
        return (method, "mc_samples") if "dropout" in method else (method,)
    if any(penalty.name == method for penalty in job.candidates):
        return ("penalty", "schedule", "alpha", "lambda_")
    return {"early_stopping": ("stopping",), "ensemble": ("ensemble",)}.get(method, ())


def version(job: Job, method: str) -> Job:
    own = {key: getattr(job, key) for key in keys_of(job, method)}
    if "penalty" in own:
        own["penalty"] = next(penalty for penalty in job.candidates if penalty.name == method)
    return job.model_copy(update=PLAIN | own)


def names(problem: Problem) -> tuple[list[str], dict[str, str]]:
    """The single methods to tune, the reference first; and why each other one is skipped."""
    job = problem.job
    wanted = [name for name in dict.fromkeys((job.reference, *job.methods)) if name != "mix"]
    if problem.task == "regression" and "methods" not in job.overrides:
        wanted = [name for name in wanted if name != "label_smoothing"]
    skipped = {name: why for name in wanted if (why := obstacle(problem, version(job, name)))}
    return [name for name in wanted if name not in skipped], skipped


def grid(problem: Problem, method: str) -> list[Setting]:
    """A method's settings, without a strength of zero: that is `none`."""
    settings = grids.settings(problem, job := version(problem.job, method), method)
    if method == "early_stopping":
        # Its strength is the length of the run: the rate falls sooner in a shorter one.
        most = problem.recipe(job).steps
        lengths = sorted({max(1, most // 2**power) for power in range(N_LENGTHS)})
        jobs = (job.model_copy(update={"steps": length, "epochs": None}) for length in lengths)
        return [replace(settings[0], job=each) for each in jobs]
    return [setting for setting in settings if any(vars(setting.strengths).values())] or settings
