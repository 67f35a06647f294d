"""Settings that contradict each other, or that would be silently ignored."""

from collections.abc import Iterator, Sequence

from regexp.cli import keys
from regexp.errors import UserError
from regexp.settings import STRENGTHS, Job

TRAINING_KEYS = (
    *(*STRENGTHS, "lambda", "penalty", "schedule", "stopping", "optimizer"),
    *("ensemble", "mc_samples", "steps", "epochs", "batch_size"),
)
# Keys that rule each other out.
RIVALS = (("alpha", "lambda"), ("steps", "epochs"))


def require_consistent(job: Job) -> None:
    if contradiction := next(_contradictions(job), None):
        raise UserError(contradiction)


def _contradictions(job: Job) -> Iterator[str]:
    dataset = job.dataset
    for first, second in RIVALS:
        if job.overrides.get(first) is not None and job.overrides.get(second) is not None:
            yield f"{first} and {second} set the same thing. Give only one of them."
    if dataset.name == "file" and not dataset.path:
        yield "dataset=file needs dataset.path. For short, write dataset=PATH."
    for group, option in (
        ("model", job.model),
        *(("penalty", p) for p in (job.penalty, *job.candidates)),
    ):
        if option.name in ("module", "custom") and not option.target:
            yield f"{group}={option.name} needs {group}._target_, as my_file.my_name."
    if job.model.name == "mlp" and not job.model.hidden:
        yield "model.hidden=[] leaves model=mlp no hidden layer. Set model=linear."
    if job.split.name == "group" and not job.split.column:
        yield "split=group needs split.column, the column that names each row's group."
    if job.split.name != "random" and (
        dataset.name == "digits"
        or "n" in keys.option("dataset", dataset.name)
        or (dataset.path or "").endswith(".npz")
    ):
        yield f"split={job.split.name} needs a table, and dataset={dataset.path or dataset.name} is not one."
    if job.stopping.name in ("patience", "generalization_loss") and not job.stopping.fraction:
        yield f"stopping={job.stopping.name} needs rows to watch, and stopping.fraction=0 leaves none."
    if job.schedule.name == "exponential" and not (job.schedule.start and job.schedule.end):
        yield "schedule=exponential needs schedule.start and schedule.end above 0."
    if dataset.name == "friedman1" and dataset.n_inputs < 5:
        yield f"dataset.n_inputs={dataset.n_inputs} must be 5 or more for dataset=friedman1."
    if dataset.n_active > dataset.n_inputs:
        yield f"dataset.n_active={dataset.n_active} must be at most dataset.n_inputs={dataset.n_inputs}."
    if dataset.name == "mixture" and not dataset.noise:
        yield "dataset.noise=0 must be above 0 for dataset=mixture: it is each Gaussian's deviation."
    yield from _against_command(job)


def _against_command(job: Job) -> Iterator[str]:
    if job.command == "spectrum" and job.penalty.name not in ("l2", "none"):
        yield f"spectrum predicts the shrinkage of penalty=l2, and not of penalty={job.penalty.name}."
    if job.command == "spectrum" and (
        job.ensemble > 1 or job.mc_samples or job.refit or job.resample.name != "none"
    ):
        yield "spectrum looks at one network, which rules out ensemble, mc_samples, refit and resample."
    if job.command == "spectrum" and (job.penalty.layer_scale or job.schedule.name != "constant"):
        yield "spectrum needs one fixed alpha, which rules out penalty.layer_scale and schedule."
    if job.command == "bayes":
        given = [name for name in STRENGTHS[1:] if job.uses(name)] + ["stopping"] * (
            job.stopping.name != "fixed"
        )
        if given:
            yield f"{given[0]} has no meaning in bayes, where the prior is the regularizer. Leave it out."
    if (
        job.command == "compare"
        and job.stopping.name == "fixed"
        and "early_stopping" in job.methods
    ):
        yield "stopping=fixed leaves the method early_stopping no rule. Leave it out of methods instead."
    if job.command == "compare" and job.ensemble == 1 and "ensemble" in job.methods:
        yield "ensemble=1 makes the method ensemble the same as none. Leave it out of methods instead."


def require_effect(jobs: Sequence[Job]) -> None:
    """Every typed key must matter to some job. A sweep may well pass it to others too."""
    for key in dict.fromkeys(key for job in jobs for key in job.overrides):
        reasons = [_ignored(job, key) for job in jobs if key in job.overrides]
        if all(reasons):
            raise UserError(f"{key} has no effect {reasons[0]}. Leave one of them out.")


def _ignored(job: Job, key: str) -> str | None:
    """What makes a key idle in this job, if anything does."""
    group, leaf = [*key.split("."), ""][:2]
    if job.command == "bayes" and group in TRAINING_KEYS:
        return "in bayes, where the prior is the regularizer"
    if key == "cv.select" and job.command not in ("cv", "compare"):
        return f"in {job.command}"
    if group in ("methods", "reference", "posterior", "prior"):
        if job.command != ("compare" if group in ("methods", "reference") else "bayes"):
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
    idle = {}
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
    if job.prior and job.prior.eta != "auto" and job.prior.groups != "shared":
        idle["prior.groups"] = f"with prior.eta={job.prior.eta:g}"
    if job.prior and job.prior.bias != "wide" and not job.model.target:
        idle["prior.bias_eta"] = f"with prior.bias={job.prior.bias}"
    if (job.dataset.path or "").endswith(".npz"):
        on_tables = keys.option("dataset", "file").keys() - {
            "path",
            "test",
            "task",
            *keys.option("dataset", "digits"),
        }
        idle |= {f"dataset.{key}": "with an .npz of images" for key in on_tables}
    return idle
