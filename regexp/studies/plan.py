"""From jobs to checked problems, in waves whose fits are fused."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import groupby
from typing import Any, Protocol, cast

import numpy as np

from regexp.data.source import Library
from regexp.networks.user_code import forget_edited_code, source
from regexp.runtime.costs import step_seconds
from regexp.runtime.devices import machine_for, require_device
from regexp.runtime.packing import group_by
from regexp.runtime.work import Failure, Machine, Study
from regexp.settings import Job
from regexp.studies.shared import limits
from regexp.studies.shared.findings import Findings, failed
from regexp.studies.shared.problem import Problem
from regexp.studies.shared.requirements import require_data
from regexp.studies.shared.rules import rules_of
from regexp.training.fit import Fit, Strengths

# A wave is long enough to fill its stacks, and short enough that its tables soon reach the disk.
WAVE_SECONDS, WAVE_BYTES = 30, 2**28
# The cores that a GPU is taken to be worth.
GPU_CORES = 100
NOT_IN_IDENTITY = {"out", "workers", "device", "report", "overrides", "arguments"}


class Command(Protocol):
    """What each command's module defines."""

    def check(self, problem: Problem) -> None: ...

    def n_fits(self, problem: Problem) -> int: ...

    def study(self, problem: Problem) -> Study[Findings]: ...


def command_of(job: Job) -> Command:
    return cast(Command, import_module(f"regexp.studies.{job.command}.study"))


@dataclass(frozen=True)
class Planned:
    """A problem, with estimates of its seconds on one core and of its results' bytes."""

    problem: Problem
    seconds: float
    n_bytes: float

    def identity(self) -> str:
        """A checksum of all that the results depend on: settings, data, and the user's code."""
        job = self.problem.job
        settings = job.model_dump_json(exclude=NOT_IN_IDENTITY)
        code = [
            source(o.target)
            for o in (job.model, job.penalty, *job.candidates)
            if o.target and o.name != "cnn"
        ]
        table = self.problem.source.table
        parts = [settings, self.problem.train.key, repr(table.schema), *code]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

    def renumbered(self, number: int) -> Planned:
        if number == self.problem.number:
            return self
        return replace(self, problem=replace(self.problem, number=number))

    def study(self) -> Study[Findings]:
        """The job's study. Whatever goes wrong in it becomes its row, and spares the other jobs."""
        study, results = command_of(self.problem.job).study(self.problem), None
        try:
            while True:
                # A prediction may well be infinite, and the tables then say so.
                with np.errstate(all="ignore"):
                    members = study.send(results)  # type: ignore[arg-type]
                results = yield members
                if failure := next((r for r in results if isinstance(r, Failure)), None):
                    return failed(self.problem, failure.reason)
        except StopIteration as end:
            return end.value
        except Exception as error:
            return failed(self.problem, f"{type(error).__name__}: {error}")


def plan(jobs: Sequence[Job], library: Library) -> list[Planned]:
    """Load the data and check every job. Nothing is trained or written."""
    forget_edited_code()
    limits.require_fits(_total_fits(jobs, library))
    planned = []
    for number, job in enumerate(jobs):
        problem = _problem(number, job, library)
        n_fits = command_of(job).n_fits(problem)
        limits.require_room(problem, n_fits)
        command_of(job).check(problem)
        seconds = n_fits * _fit_seconds(problem)
        planned.append(Planned(problem, seconds, limits.result_bytes(problem, n_fits)))
    return planned


def _problem(number: int, job: Job, library: Library) -> Problem:
    limits.require_drawable(job)
    require_device(job.device)
    problem = Problem(number, job, library.source(job.dataset, job.split, job.holdout))
    require_data(problem)
    return problem


def _total_fits(jobs: Sequence[Job], library: Library) -> int:
    """Jobs that differ only in their draws are counted by the first, to spare the others' data."""
    draws: dict[str, Any] = {
        **dict.fromkeys(("seed", "overrides", "arguments"), True),
        "dataset": {"seed", "noise", "label_noise"},
        "holdout": {"seed"},
    }
    return sum(
        len(alike) * command_of(alike[0]).n_fits(_problem(0, alike[0], library))
        for alike in group_by(jobs, lambda job: job.model_dump_json(exclude=draws))
    )


def _fit_seconds(problem: Problem) -> float:
    recipe = problem.recipe(problem.job)
    fit = Fit(recipe, Strengths(), problem.train, problem.holdout, ())
    if not (n_moves := rules_of(problem.job.command).n_gradients(problem.job)):
        return recipe.steps * step_seconds(fit)
    return n_moves * step_seconds(fit) * len(problem.train) / fit.width


def waves(planned: Sequence[Planned]) -> Iterator[tuple[list[Planned], Machine]]:
    """Runs of consecutive jobs, each with the machine that it asks for."""
    seconds = sum(each.seconds for each in planned)

    for own, run in groupby(planned, lambda each: machine_for(each.problem.job, seconds)):
        most_seconds = WAVE_SECONDS * (own.n_workers if own.device == "cpu" else GPU_CORES)
        wave, wave_seconds, wave_bytes = [], 0.0, 0.0
        for each in run:
            wave.append(each)
            wave_seconds, wave_bytes = wave_seconds + each.seconds, wave_bytes + each.n_bytes
            if wave_seconds > most_seconds or wave_bytes > WAVE_BYTES:
                yield wave, own
                wave, wave_seconds, wave_bytes = [], 0.0, 0.0
        if wave:
            yield wave, own
