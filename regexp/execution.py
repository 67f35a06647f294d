"""Carrying out a run: checked jobs go through the engine, and their findings into a folder."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from regexp.data.synthetic import MAKERS
from regexp.results.claims import claim
from regexp.results.folder import RunFolder
from regexp.results.manifest import DataRecord, JobRecord, new_manifest
from regexp.runtime.runner import Runner
from regexp.runtime.work import Machine, Study, together
from regexp.saved_models import flatten
from regexp.studies.plan import Planned, waves
from regexp.studies.shared.findings import Findings
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.scores import job_columns


def data_record(problem: Problem) -> DataRecord:
    table, schema = problem.source.table, problem.source.table.schema
    # A test set of the user's lies after the table's own rows.
    has_test_set = bool((problem.holdout.index >= len(table.y)).any())
    return DataRecord(
        name=problem.dataset_name,
        checksum=problem.train.data.checksum,
        task=schema.task,
        targets=schema.targets,
        classes=schema.classes,
        n_rows=len(table.y),
        n_dropped=table.n_dropped,
        n_duplicates=table.n_duplicates,
        notes=table.notes,
        shared_holdouts=problem.job.dataset.name not in MAKERS and not has_test_set,
        first_inputs=[feature.name for feature in schema.features[:2]],
    )


def job_record(planned: Planned) -> JobRecord:
    """What run.json says of a job before it runs."""
    job = planned.problem.job
    return JobRecord(
        job=planned.problem.number,
        status="waiting",
        identity=planned.identity(),
        config=job.model_dump(mode="json", exclude={"overrides", "arguments"}),
        overrides=job.overrides,
        data=data_record(planned.problem),
    )


def open_folder(planned: Sequence[Planned], out: Path | None, command_line: str) -> RunFolder:
    command = planned[0].problem.job.command
    return claim(out, new_manifest(command, command_line, [job_record(each) for each in planned]))


def remaining(planned: Sequence[Planned], folder: RunFolder) -> list[Planned]:
    """The jobs that the open folder lacks, under their numbers in it."""
    numbered = {n: each.renumbered(n) for n, each in zip(folder.numbers, planned, strict=True)}
    folder.fill_in(
        {n: job_columns(each.problem) for n, each in numbered.items() if folder.keeps(n)}
    )
    return [each for number, each in sorted(numbered.items()) if not folder.keeps(number)]


def execute(
    planned: Sequence[Planned], folder: RunFolder, progress: Callable[[float], None]
) -> None:
    """Run these jobs, keeping what is done if they are stopped. `progress` hears the share done."""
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
            folder.settle(each.problem.number for each in wave)
        finally:
            folder.flush()
        behind += expected


def _recorded(planned: Planned, folder: RunFolder, machine: Machine) -> Study[None]:
    started = time.perf_counter()
    findings = yield from planned.study()
    seconds = time.perf_counter() - started
    facts = JobRecord(device=machine.device, workers=machine.n_workers, seconds=seconds)
    record(planned, findings, folder, facts)


def record(planned: Planned, findings: Findings, folder: RunFolder, facts: JobRecord) -> None:
    number, results = planned.problem.number, findings.tables["results"]
    if findings.models:
        folder.write_models(number, *flatten(findings.models, planned.problem.source.table.schema))
    statuses = set(results["status"])
    facts = findings.facts | facts
    facts["status"] = "ok" if "ok" in statuses else statuses.pop()
    facts["cv_loss"] = _cv_loss(results, facts.get("chosen"))
    folder.add(number, findings.tables, facts)


def _cv_loss(results: pd.DataFrame, chosen: str | None) -> float | None:
    if chosen is None or "cv_loss" not in results:
        return None
    loss = results.loc[results["id"] == chosen, "cv_loss"].item()
    return float(loss) if pd.notna(loss) else None
