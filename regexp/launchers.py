"""Sweeps through Hydra's launchers and sweepers: each job runs alone, then all are gathered."""

import hashlib
import math
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from regexp import execution
from regexp.config import quoting
from regexp.config.composition import Request, as_user_errors
from regexp.config.hydra_internals import run_hydra
from regexp.config.merging import resolved
from regexp.config.overrides import for_hydra, key_of
from regexp.config.validation import to_job
from regexp.data.source import Library
from regexp.errors import UserError
from regexp.frames import Frames
from regexp.queues import Queue
from regexp.results import atomic
from regexp.results.claims import claim
from regexp.results.folder import RunFolder
from regexp.results.manifest import JobRecord, Search, new_manifest, read_manifest, versions
from regexp.results.stored import StoredRun
from regexp.runtime.resources import available_cores
from regexp.settings import Job
from regexp.studies.plan import NOT_IN_IDENTITY, Planned, plan
from regexp.studies.shared.findings import failed
from regexp.studies.shared.rules import rules_of

JOBS = "jobs"
NO_RESULT = "it ended without a result"


@dataclass(frozen=True)
class Site:
    """All that a job needs in order to run, perhaps on another machine."""

    working_folder: Path
    jobs_folder: Path
    command_line: str
    frames: Frames
    source_version: str

    def job_file(self, number: int) -> Path:
        return self.jobs_folder / str(number) / "job.json"

    def run(self, job: Job, number: int) -> float:
        """Returns the loss, for a sweeper."""
        if versions()["regexp-source"] != self.source_version:
            raise UserError("The machine that runs this job has another version of regexp.")
        if job.workers == "auto":
            job = job.model_copy(update={"workers": _granted_cores(HydraConfig.get().launcher)})
        out = self.jobs_folder / str(number) / "run"
        with chdir(self.working_folder):
            planned = [each.renumbered(number) for each in plan([job], Library(*self.frames))]
            # A sampler that does not repeat itself has another trial for this number now.
            earlier = read_manifest(out)
            if earlier and earlier["jobs"][0]["identity"] != planned[0].identity():
                shutil.rmtree(out)
            with execution.open_folder(planned, out, self.command_line) as folder:
                execution.execute(execution.remaining(planned, folder), folder, lambda share: None)
        loss = folder.jobs[number].get("cv_loss")
        return math.inf if loss is None else loss


@dataclass(frozen=True)
class ListedJob:
    """A launcher's task in a sweep. Hydra is given only the numbers of the jobs still to run."""

    site: Site

    def __call__(self, config: DictConfig) -> float:
        text = self.site.job_file(config.job_number).read_text("utf-8")
        return self.site.run(Job.model_validate_json(text), config.job_number)


@dataclass(frozen=True)
class SearchTrial:
    """A launcher's task in a search. `fixed` are the arguments that every trial has."""

    site: Site
    typed: tuple[str, ...]
    fixed: tuple[str, ...]

    def __call__(self, config: DictConfig) -> float:
        hydra, searched = HydraConfig.get(), set(self.typed) - set(map(key_of, self.fixed))
        drawn = [word.lstrip("+") for word in hydra.overrides.task if key_of(word) in searched]
        with as_user_errors():
            job = to_job(resolved(config), self.typed, [*self.fixed, *drawn])
        return self.site.run(job, hydra.job.num)


def _granted_cores(launcher: DictConfig) -> int:
    """Submitit is told a job's cores in its config. Ray and joblib say them in the environment."""
    if "cpus_per_task" in launcher:
        return min(launcher.cpus_per_task or 1, available_cores())
    return min(int(os.environ.get("OMP_NUM_THREADS") or available_cores()), available_cores())


def open_search(request: Request, planned: Sequence[Planned], command_line: str) -> RunFolder:
    """A search is known by its space and its sweeper. More trials extend it."""
    if {job.command for job in request.jobs} != {request.command}:
        raise UserError("hydra/sweeper cannot search over command. Make one run for each.")
    if len({job.dataset.path is None for job in request.jobs}) > 1:
        raise UserError("hydra/sweeper cannot search over files and built-in sets. Make two runs.")
    if not rules_of(request.command).chooses:
        raise UserError(
            f"hydra/sweeper needs a cv_loss to minimize, and {request.command} has none. Use "
            "regexp cv."
        )
    sweeper = dict(request.master.hydra.sweeper)
    n_trials = sweeper.pop("n_trials", 0)
    space = sorted(
        word
        for word in request.words
        if not key_of(word).startswith("hydra") and key_of(word) not in NOT_IN_IDENTITY
    )
    parts = sorted(each.identity() for each in planned), space, sweeper
    manifest = new_manifest(request.command, command_line, [])
    identity = hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
    manifest["search"] = Search(identity=identity, n_trials=n_trials)
    return claim(request.out, manifest)


def launch(request: Request, planned: Sequence[Planned], frames: Frames, folder: RunFolder) -> None:
    """Run these jobs of a sweep through the launcher."""
    site, jobs = _site(frames, folder), {each.problem.number: each for each in planned}
    if not jobs:
        return
    for number, each in jobs.items():
        atomic.write(site.job_file(number), each.problem.job.model_dump_json(exclude_unset=True))
    words = [
        *request.first,
        "hydra.sweeper.params=null",
        f"+job_number={','.join(map(str, jobs))}",
        "hydra.sweep.subdir=${job_number}",
    ]
    queue = _queue(request, site, len(jobs))
    reason = _hand_over(request, words, ListedJob(site), queue, folder)
    for number, each in jobs.items():
        if folder.has_added(number):
            continue
        if reason and not queue.has_tried(number):
            folder.manifest["error"] = reason
        else:
            execution.record(each, failed(each.problem, reason or NO_RESULT), folder, {})


def search(request: Request, frames: Frames, folder: RunFolder) -> None:
    """Run a sweeper. Its sampler is seeded, so a resumed search meets its finished trials again."""
    site, first = _site(frames, folder), request.jobs[0]
    words = [*request.words, "hydra.sweep.subdir=${hydra.job.num}"]
    if OmegaConf.select(request.master, "hydra.sweeper.sampler.seed", default=0) is None:
        words.append(f"hydra.sweeper.sampler.seed={first.seed % 2**32}")
    fixed = [w for w in first.arguments if all(w in job.arguments for job in request.jobs)]
    task = SearchTrial(site, tuple(first.overrides), tuple(fixed))
    reason = _hand_over(request, words, task, _queue(request, site, 0), folder)
    if reason and not folder.jobs:
        raise UserError(f"The sweeper ran no job. {reason}")
    if reason:
        folder.manifest["error"] = reason
    for number in [number for number, job in folder.jobs.items() if job["status"] == "waiting"]:
        row = {"id": f"j{number}-0", "job": number, "command": request.command}
        row |= {"status": "failed", "error": reason or NO_RESULT}
        folder.add(number, {"results": pd.DataFrame([row])}, JobRecord(status="failed"))


def _site(frames: Frames, folder: RunFolder) -> Site:
    line, version = folder.manifest["command_line"], versions()["regexp-source"]
    return Site(Path.cwd(), folder.path.absolute() / JOBS, line, frames, version)


def _queue(request: Request, site: Site, n_jobs: int) -> Queue:
    config = request.master.copy()
    config.hydra.sweep.dir = str(site.jobs_folder).replace("${", r"\${")
    return Queue(config.hydra.launcher, site.jobs_folder, n_jobs)


def _hand_over(
    request: Request,
    words: Sequence[str],
    task: Callable[[DictConfig], float],
    queue: Queue,
    folder: RunFolder,
) -> str | None:
    """Let Hydra run the jobs, and gather them. Returns why it gave up, if it did."""
    words = [*for_hydra(words), f"hydra.sweep.dir={quoting.literal(str(queue.jobs_folder))}"]
    try:
        with redirect_stdout(sys.stderr):
            run_hydra(request.command, request.flags, _last_of_each_key(words), task)
    except Exception as error:
        queue.wait()
        first_line, _, _ = str(error).strip().partition("\n")
        return f"{type(error).__name__}: {first_line}"
    finally:
        _gather(queue.jobs_folder, folder)
    return None


def _last_of_each_key(words: Sequence[str]) -> list[str]:
    return list({key_of(word): word for word in words}.values())


def _gather(jobs_folder: Path, folder: RunFolder) -> None:
    for path in jobs_folder.glob("*/run"):
        if (manifest := read_manifest(path)) is None:
            continue
        (record,) = manifest["jobs"]
        number = record["job"]
        if folder.keeps(number) and folder.jobs[number]["identity"] == record["identity"]:
            continue
        if record["status"] == "waiting":
            folder.jobs.setdefault(number, record)
            continue
        run = StoredRun(path)
        for name in manifest["checksums"]:
            if name.startswith("models/"):
                folder.write(name, run.content(name))
        folder.add(number, {name: run.table(name, verbatim=True) for name in run.tables}, record)
    folder.flush()
