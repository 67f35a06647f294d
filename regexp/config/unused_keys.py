"""Keys that would be silently ignored."""

from collections.abc import Sequence

from regexp.errors import UserError
from regexp.settings import Job, keys
from regexp.studies.shared.rules import foreign_keys, rules_of

# Values that ask for nothing, and so may be typed where their key is idle.
NEUTRAL = (0, None, "constant", "auto")


def require_effect(jobs: Sequence[Job]) -> None:
    """Every typed key must matter to some job. A sweep may well pass it to others too."""
    for key in dict.fromkeys(key for job in jobs for key in job.overrides):
        having = [job for job in jobs if key in job.overrides]
        if all(why_unused(job, key) for job in having):
            raise UserError(f"{key} has no effect {why_unused(having[0], key)}. Leave it out.")


def why_unused(job: Job, key: str) -> str | None:
    """What makes a key idle in this job, if anything does."""
    rules = rules_of(job.command)
    group, _, rest = key.partition(".")
    if group in foreign_keys(job.command) or (key == "cv.select" and not rules.chooses):
        return f"in {job.command}"
    if reason := rules.why_unused(job, key):
        return reason
    if rules.uses(job, key):
        return None
    if group in keys.GROUPS and rest:
        name = getattr(job, group).name
        if rest.partition(".")[0] not in keys.option(group, name):
            return f"with {group}={name}"
    if key in job.overrides and job.overrides[key] in NEUTRAL:
        return None
    return (_idle_in_training(job) | _idle_in_data(job)).get(key)


def _idle_in_training(job: Job) -> dict[str, str]:
    idle: dict[str, str] = {}
    if job.penalty.name == "none":
        idle |= dict.fromkeys(("alpha", "lambda", "schedule"), "with penalty=none")
    if not (job.uses("dropout") or job.uses("input_dropout")):
        idle["mc_samples"] = "with dropout=0"
    if job.penalty.name == "none" or (job.lambda_ or job.alpha) != "auto":
        idle["cv.points"] = "without alpha=auto"
    if job.optimizer.name == "lbfgs" and job.batch_size != "full":
        idle["batch_size"] = "with optimizer=lbfgs, which takes all rows"
    if job.optimizer.name == "lbfgs":
        idle["stopping.average"] = "with optimizer=lbfgs"
    return idle


def _idle_in_data(job: Job) -> dict[str, str]:
    idle: dict[str, str] = {}
    if job.model.name == "linear":
        idle["dataset.clip"] = "with model=linear"
    if not job.model.bins and "blend" not in job.methods:
        idle["model.bins_only"] = "with model.bins=0"
    if job.dataset.test:
        idle |= dict.fromkeys(("holdout.fraction", "holdout.seed"), "with dataset.test")
    elif "n" in keys.option("dataset", job.dataset.name):
        idle["holdout.fraction"] = f"with dataset={job.dataset.name}, which draws a fresh holdout"
    elif job.split.name == "time" or not job.holdout.fraction:
        idle["holdout.seed"] = (
            "with holdout.fraction=0" if job.split.name != "time" else "with split=time"
        )
    if job.split.name == "time" and job.cv.repeats != 1:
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
