"""Settings that contradict each other."""

from collections.abc import Iterator

from regexp.errors import UserError
from regexp.settings import Dataset, Job, keys
from regexp.studies.shared.rules import rules_of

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
    is_table = "drop" in keys.option("dataset", dataset.name) and not dataset.is_npz
    if job.split.name != "random" and not is_table:
        yield (
            f"split={job.split.name} needs a table, and dataset={dataset.path or dataset.name} is "
            "not one."
        )
    if job.stopping.name in ("patience", "generalization_loss") and not job.stopping.fraction:
        yield (
            f"stopping={job.stopping.name} needs rows to watch, and stopping.fraction=0 leaves "
            "none."
        )
    if job.schedule.name == "exponential" and not (job.schedule.start and job.schedule.end):
        yield "schedule=exponential needs schedule.start and schedule.end above 0."
    yield from _against_dataset(dataset)
    yield from rules_of(job.command).contradictions(job)


def _against_dataset(dataset: Dataset) -> Iterator[str]:
    if dataset.name == "friedman1" and dataset.n_inputs < 5:
        yield f"dataset.n_inputs={dataset.n_inputs} must be 5 or more for dataset=friedman1."
    if dataset.n_active > dataset.n_inputs:
        yield (
            f"dataset.n_active={dataset.n_active} must be at most "
            f"dataset.n_inputs={dataset.n_inputs}."
        )
    if dataset.name == "mixture" and not dataset.noise:
        yield (
            "dataset.noise=0 must be above 0 for dataset=mixture: it is each Gaussian's deviation."
        )
