"""Carrying out a run: checked jobs go through the engine, and their findings into a folder."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from regexp.data.synthetic import MAKERS
from regexp.results.folder import RunFolder, claim
from regexp.runtime.runner import Runner
from regexp.runtime.work import Machine, Study, together
from regexp.saved_models import flatten
from regexp.studies.plan import Planned, waves
from regexp.studies.shared.findings import Findings
from regexp.studies.shared.problem import Problem


def data_record(problem: Problem) -> dict[str, Any]:
    dataset, table, schema = problem.job.dataset, problem.source.table, problem.source.table.schema
    return {
        "name": problem.dataset_name,
        "checksum": problem.train.data.checksum,
        "task": schema.task,
        "targets": schema.targets,
        "classes": schema.classes,
        "n_rows": len(table.y),
        "n_dropped": table.n_dropped,
        "n_duplicates": table.n_duplicates,
        "notes": table.notes,
        # Whether another holdout.seed draws again from the same rows.
        "shared_holdouts": dataset.name not in MAKERS and dataset.test is None,
        "first_inputs": [feature.name for feature in schema.features[:2]],
    }


def job_record(planned: Planned) -> dict[str, Any]:
    """What run.json says of a job before it runs."""
    job = planned.problem.job
    return {
        "job": planned.problem.number,
        "status": "waiting",
        "identity": planned.identity(),
        "config": job.model_dump(mode="json", exclude={"overrides", "arguments"}),
        "overrides": job.overrides,
        "data": data_record(planned.problem),
    }


def open_folder(planned: Sequence[Planned], out: Path | None) -> RunFolder:
    return claim(out, planned[0].problem.job.command, [job_record(each) for each in planned])


def execute(
    planned: Sequence[Planned], folder: RunFolder, progress: Callable[[float], None]
) -> None:
    """Finish the run, keeping what is done if it is stopped. `progress` hears the share done."""
    if folder.complete:
        return
    total, behind = sum(each.seconds for each in planned), 0.0
    for wave, machine in waves(planned):
        expected = sum(each.seconds for each in wave)

        def report(
            done: float, known: float, behind: float = behind, expected: float = expected
        ) -> None:
            # Later rounds are not packed yet, so the estimate stands in until the rounds exceed it.
            progress((behind + expected * done / max(known, expected)) / total)

        try:
            Runner(machine, folder.checkpoints, report).finish(
                together([_recorded(p, folder, machine) for p in wave])
            )
        finally:
            folder.flush()
        behind += expected


def _recorded(planned: Planned, folder: RunFolder, machine: Machine) -> Study[None]:
    started = time.perf_counter()
    findings = yield from planned.study()
    facts = {
        "device": machine.device,
        "workers": machine.n_workers,
        "seconds": time.perf_counter() - started,
    }
    record(planned, findings, folder, facts)


def record(planned: Planned, findings: Findings, folder: RunFolder, facts: dict[str, Any]) -> None:
    number = planned.problem.number
    if findings.models:
        folder.write_models(number, *flatten(findings.models, planned.problem.source.table.schema))
    statuses = set(findings.tables["results"]["status"])
    facts = findings.facts | facts | {"status": "ok" if "ok" in statuses else statuses.pop()}
    folder.add(
        number, {name: table.assign(job=number) for name, table in findings.tables.items()}, facts
    )
