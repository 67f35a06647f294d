"""Keys that would be silently ignored."""

from collections.abc import Sequence

from regexp.errors import UserError
from regexp.settings import STRENGTHS, Job, keys

TRAINING_KEYS = (
    *(*STRENGTHS, "lambda", "penalty", "schedule", "stopping", "optimizer"),
    *("ensemble", "mc_samples", "steps", "epochs", "batch_size"),
)


def require_effect(jobs: Sequence[Job]) -> None:
    """Every typed key must matter to some job. A sweep may well pass it to others too."""
    for key in dict.fromkeys(key for job in jobs for key in job.overrides):
        reasons = [_ignored(job, key) for job in jobs if key in job.overrides]
        if all(reasons):
            raise UserError(f"{key} has no effect {reasons[0]}. Leave it out.")


def _ignored(job: Job, key: str) -> str | None:
    """What makes a key idle in this job, if anything does."""
    group, leaf = [*key.split("."), ""][:2]
    if job.command == "bayes" and group in TRAINING_KEYS:
        return "in bayes, where the prior is the regularizer"
    if key == "cv.select" and job.command not in ("cv", "compare"):
        return f"in {job.command}"
    if keys.ONLY_FOR.get(group, job.command) != job.command:
        return f"in {job.command}"
    if job.command == "compare" and (idle := _idle_in_compare(job, group, leaf)) is not None:
        return idle or None
    if (
        group in keys.GROUPS
        and leaf
        and leaf not in keys.option(group, name := getattr(job, group).name)
    ):
        return f"with {group}={name}"
    return (
        _idle_beside(job).get(key)
        if job.overrides[key] not in (0, None, "constant", "auto")
        else None
    )


def _idle_in_compare(job: Job, group: str, leaf: str) -> str | None:
    """A reason, or "" for a key that some method takes, or None for one that is not a method's."""
    methods = (*job.methods, job.reference)
    if group in ("alpha", "lambda", "schedule", "penalty"):
        used = any(
            group != "penalty" or not leaf or leaf in keys.option(group, p.name)
            for p in job.candidates
        )
    elif group in (*STRENGTHS, "ensemble", "stopping"):
        used = {"stopping": "early_stopping"}.get(group, group) in methods
    else:
        return None
    if not used:
        return f"with methods=[{','.join(job.methods)}]"
    return None if leaf and group != "penalty" else ""


def _idle_beside(job: Job) -> dict[str, str]:
    """Keys that another setting leaves nothing to do."""
    return _idle_in_training(job) | _idle_in_data(job)


def _idle_in_training(job: Job) -> dict[str, str]:
    idle: dict[str, str] = {}
    if job.penalty.name == "none":
        idle |= dict.fromkeys(("alpha", "lambda", "schedule"), "with penalty=none")
    if not (job.uses("dropout") or job.uses("input_dropout")):
        idle["mc_samples"] = "with dropout=0"
    if job.command != "compare" and (
        job.penalty.name == "none" or (job.lambda_ or job.alpha) != "auto"
    ):
        idle["cv.points"] = "without alpha=auto"
    if job.optimizer.name == "lbfgs" and job.batch_size != "full":
        idle["batch_size"] = "with optimizer=lbfgs, which takes all rows"
    if job.optimizer.name == "lbfgs":
        idle["stopping.average"] = "with optimizer=lbfgs"
    if job.prior and job.prior.eta != "auto" and job.prior.groups != "shared":
        idle["prior.groups"] = f"with prior.eta={job.prior.eta:g}"
    if job.prior and job.prior.bias != "wide" and not job.model.target:
        idle["prior.bias_eta"] = f"with prior.bias={job.prior.bias}"
    return idle


def _idle_in_data(job: Job) -> dict[str, str]:
    idle: dict[str, str] = {}
    if job.model.name == "linear":
        idle["dataset.clip"] = "with model=linear"
    if job.dataset.test:
        idle |= dict.fromkeys(("holdout.fraction", "holdout.seed"), "with dataset.test")
    elif "n" in keys.option("dataset", job.dataset.name):
        idle["holdout.fraction"] = f"with dataset={job.dataset.name}, which draws a fresh holdout"
    elif job.split.name == "time" or not job.holdout.fraction:
        idle["holdout.seed"] = (
            "with holdout.fraction=0" if job.split.name != "time" else "with split=time"
        )
    if job.split.name == "time" and job.cv.repeats > 1:
        idle["cv.repeats"] = "with split=time, whose folds are fixed"
    if job.split.name == "time" and job.resample.name == "auto":
        idle |= dict.fromkeys(
            ("resample.replicates", "resample.seeds"), "with split=time and resample=auto"
        )
    if job.dataset.is_npz:
        on_tables = keys.option("dataset", "file").keys() - {
            "path",
            "test",
            "task",
            *keys.option("dataset", "digits"),
        }
        idle |= {f"dataset.{key}": "with an .npz of images" for key in on_tables}
    return idle
