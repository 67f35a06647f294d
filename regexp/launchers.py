"""Sweeps through Hydra's launchers and sweepers: each job runs alone, then all are gathered."""

import hashlib
import math
import os
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from filelock import Timeout
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from regexp import execution
from regexp.config import quoting
from regexp.config.composition import Request, as_user_errors, job_from
from regexp.config.hydra_internals import run_hydra
from regexp.config.overrides import for_hydra, key_of, names_a_file
from regexp.errors import UserError
from regexp.results.folder import WORK, RunFolder, claim, lock_of
from regexp.results.stored import StoredRun, read_manifest
from regexp.results.tables import read_csv
from regexp.runtime.resources import available_cores
from regexp.studies.plan import Planned, plan
from regexp.studies.shared.findings import failed
from regexp.studies.shared.rules import rules_of

JOBS = "jobs"
# How long to wait for another job to start, once the launcher itself has given up.
GRACE_SECONDS = 20


@dataclass(frozen=True)
class Task:
    """What a launcher calls, perhaps on another machine. It returns the loss for a sweeper."""

    working_folder: Path
    jobs_folder: Path
    typed: tuple[str, ...]

    def __call__(self, config: DictConfig) -> float:
        hydra = HydraConfig.get()
        with chdir(self.working_folder), as_user_errors():
            job = job_from(config, self.typed, [word.lstrip("+") for word in hydra.overrides.task])
            if job.workers == "auto":
                job = job.model_copy(update={"workers": _granted_cores(hydra.launcher)})
            planned = plan([job], hydra.job.num)
            with execution.open_folder(
                planned, self.jobs_folder / str(hydra.job.num) / "run"
            ) as folder:
                execution.execute(planned, folder, lambda share: None)
        run = StoredRun(folder.path)
        losses = run.results.loc[
            run.results["id"] == run.jobs[hydra.job.num].get("chosen"), "cv_loss"
        ].dropna()
        return float(losses.iloc[0]) if len(losses) else math.inf


def _granted_cores(launcher: DictConfig) -> int:
    """Submitit is told a job's cores in its config. Ray and joblib say them in the environment."""
    if "cpus_per_task" in launcher:
        return min(launcher.cpus_per_task or 1, available_cores())
    return min(int(os.environ.get("OMP_NUM_THREADS") or available_cores()), available_cores())


def open_folder(request: Request, planned: Sequence[Planned], out: Path | None) -> RunFolder:
    if any(len(set(map(names_a_file, axis))) > 1 for axis in request.axes):
        raise UserError(
            "A launcher cannot sweep dataset over files and built-in sets at once. Make two runs."
        )
    if len({each.problem.job.command for each in planned} | {request.command}) > 1:
        raise UserError(
            "A launcher cannot sweep command. Leave hydra/launcher and hydra/sweeper out."
        )
    if not request.searches:
        return execution.open_folder(planned, out)
    if not rules_of(request.command).chooses:
        raise UserError(
            f"hydra/sweeper needs a cv_loss to minimize, and {request.command} has none. Use "
            "regexp cv."
        )
    identities = [each.identity() for each in planned]
    search = hashlib.sha256(repr((identities, request.master.hydra.sweeper)).encode()).hexdigest()
    return claim(out, request.command, [], search)


def launch(request: Request, planned: Sequence[Planned], folder: RunFolder) -> None:
    if folder.complete:
        return
    jobs_folder = folder.path.absolute() / JOBS
    words = [word for word in for_hydra(request.words) if key_of(word) != "hydra.sweep.dir"]
    words += [
        f"hydra.sweep.dir={quoting.literal(str(jobs_folder))}",
        "hydra.sweep.subdir=${hydra.job.num}",
    ]
    task = Task(Path.cwd(), jobs_folder, tuple(planned[0].problem.job.overrides))
    known = [] if request.searches else planned
    reason = "it ended without a result"
    try:
        with redirect_stdout(sys.stderr):
            run_hydra(request.command, request.flags, words, task)
    except Exception as error:
        reason = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        _wait_for_the_rest(jobs_folder, len(known))
        if not known and not any(jobs_folder.glob("*/run")):
            raise UserError(f"The sweeper ran no job. {reason}") from error
    finally:
        _gather(jobs_folder, folder)
    _add_failures(known, folder, reason)


def _is_running(path: Path) -> bool:
    if not (path / WORK).exists():
        return False
    try:
        with lock_of(path):
            return False
    except Timeout:
        return True


def _wait_for_the_rest(jobs_folder: Path, n_jobs: int) -> None:
    """A launcher stops waiting at the first job that dies, while others may still run."""
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline:
        started = [path.parent for path in jobs_folder.glob("*/run/run.json")]
        if any(map(_is_running, started)):
            deadline = time.monotonic() + GRACE_SECONDS
        elif len(started) >= n_jobs:
            return
        time.sleep(0.5)


def _gather(jobs_folder: Path, folder: RunFolder) -> None:
    for path in jobs_folder.glob("*/run"):
        if (manifest := read_manifest(path)) is None:
            continue
        (record,) = manifest["jobs"]
        if record["status"] == "waiting":
            folder.jobs.setdefault(record["job"], record)
            continue
        if (path / "models").is_dir():
            shutil.copytree(path / "models", folder.path / "models", dirs_exist_ok=True)
        tables = {
            name: read_csv(path / f"{name}.csv", verbatim=True) for name in StoredRun(path).tables
        }
        folder.add(record["job"], tables, record)
    folder.flush()


def _add_failures(known: Sequence[Planned], folder: RunFolder, reason: str) -> None:
    for number in folder.jobs.keys() - folder.tables.keys():
        if known:
            execution.record(known[number], failed(known[number].problem, reason), folder, {})
        else:
            row = {
                "id": f"j{number}-0",
                "job": number,
                "command": folder.manifest["command"],
                "status": "failed",
                "error": reason,
            }
            folder.add(number, {"results": pd.DataFrame([row])}, {"status": "failed"})
