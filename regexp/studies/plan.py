"""From jobs to checked problems, in waves whose fits are fused."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from regexp.data.source import Library
from regexp.networks.user_code import source
from regexp.runtime.devices import machine_for, require_device
from regexp.runtime.packing import step_seconds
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
        settings = job.model_dump_json(
            exclude={"out", "workers", "report", "overrides", "arguments"}
        )
        code = [
            source(o.target)
            for o in (job.model, job.penalty, *job.candidates)
            if o.target and o.name != "cnn"
        ]
        table = self.problem.source.table
        parts = [settings, self.problem.train.key, repr(table.schema), *code]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

    def study(self) -> Study[Findings]:
        """The job's study. Whatever goes wrong in it becomes its row, and spares the other jobs."""
        study, results = command_of(self.problem.job).study(self.problem), None
        try:
            while True:
                results = yield study.send(results)  # type: ignore[arg-type]
                if failure := next((r for r in results if isinstance(r, Failure)), None):
                    return failed(self.problem, failure.reason)
        except StopIteration as end:
            return end.value
        except Exception as error:
            return failed(self.problem, f"{type(error).__name__}: {error}")


def plan(jobs: Sequence[Job], first_number: int = 0) -> list[Planned]:
    """Load the data and check every job. Nothing is trained or written."""
    library, planned, n_fits = Library(), [], 0
    for number, job in enumerate(jobs, first_number):
        limits.require_drawable(job)
        require_device(job.device)
        problem = Problem(number, job, library.source(job.dataset, job.split, job.holdout))
        require_data(problem)
        own = command_of(job).n_fits(problem)
        limits.require_fits(n_fits := n_fits + own)
        limits.require_room(problem, own)
        command_of(job).check(problem)
        planned.append(
            Planned(problem, own * _fit_seconds(problem), limits.result_bytes(problem, own))
        )
    return planned


def _fit_seconds(problem: Problem) -> float:
    recipe = problem.recipe(problem.job)
    fit = Fit(recipe, Strengths(), problem.train, problem.holdout, ())
    if not (n_moves := rules_of(problem.job.command).n_gradients(problem.job)):
        return recipe.steps * step_seconds(fit)
    return n_moves * step_seconds(fit) * len(problem.train) / fit.width


def waves(planned: Sequence[Planned]) -> Iterator[tuple[list[Planned], Machine]]:
    """Runs of consecutive jobs, each with the machine that it asks for."""
    seconds = sum(each.seconds for each in planned)

    def machine(job: Job) -> Machine:
        return machine_for(job, seconds)

    wave: list[Planned] = []
    for each, following in zip(planned, [*planned[1:], None], strict=True):
        wave.append(each)
        own = machine(each.problem.job)
        long = sum(p.seconds for p in wave) > WAVE_SECONDS * (
            own.n_workers if own.device == "cpu" else 100
        )
        large = sum(p.n_bytes for p in wave) > WAVE_BYTES
        if following is None or long or large or machine(following.problem.job) != own:
            yield wave, own
            wave = []
