"""Claiming a run's folder, and writing to it. Only this run's files are ever overwritten."""

import json
import platform
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from regexp.errors import UserError
from regexp.results import atomic
from regexp.results.checkpoints import Checkpoints, to_bytes
from regexp.results.stored import FORMAT, LATEST, MANIFEST, OUTPUTS, read_manifest
from regexp.results.tables import joined, to_csv

WORK = ".unfinished"
LIBRARIES = ("regexp-nn", "torch", "numpy", "pandas", "hydra-core")
Record = dict[str, Any]


def lock_of(folder: Path) -> FileLock:
    """Held while a process works in the folder, and freed by the system however it ends."""
    return FileLock(folder / WORK / "lock", timeout=0)


def claim(out: Path | None, command: str, jobs: Sequence[Record], sweep: str = "") -> "RunFolder":
    """A new folder, or `out` if it is empty or holds this very run, which then resumes.

    A run is known by its jobs, and by its `sweep` where a sweeper makes them up as it goes.
    """
    identity = [*(job["identity"] for job in jobs), *[sweep] * bool(sweep)]
    try:
        path = out.expanduser() if out else _new_folder(command)
        previous = _previous(path, identity)
        lock = lock_of(path)
        if not (previous and previous["status"] == "complete"):
            lock.acquire()
            previous = _previous(path, identity)
    except Timeout:
        raise UserError(
            f"out={out} is in use by a run that is still going. Wait, or choose another out."
        ) from None
    except OSError as error:
        raise UserError(
            f"out={out or OUTPUTS} cannot be written: {error.strerror}. Choose another out."
        ) from error
    manifest = {"format": FORMAT, "command": command, "status": "unfinished", "identity": identity}
    manifest |= {"started": datetime.now().astimezone().isoformat(timespec="seconds"), "seconds": 0}
    return RunFolder(
        path, lock, previous or manifest | {"versions": _versions(), "jobs": list(jobs)}
    )


def report_folder(out: str | None) -> Path:
    """Where a report on several runs goes: a new folder, or `out` if that holds nothing else."""
    if not out:
        return _new_folder("report")
    path = Path(out).expanduser()
    if path.is_file() or any(
        entry.name not in ("report.html", "figures") for entry in path.glob("*")
    ):
        raise UserError(f"--report {out} holds other files. Choose a new or empty folder.")
    return path


def _new_folder(command: str) -> Path:
    name = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{command}"
    OUTPUTS.mkdir(exist_ok=True)
    for attempt in count(1):
        with suppress(FileExistsError):
            (path := OUTPUTS / (name if attempt == 1 else f"{name}_{attempt}")).mkdir()
            break
    return path


def _previous(path: Path, identity: list[str]) -> Record | None:
    """The manifest of an earlier attempt at this run. Anything else in the folder is refused."""
    if (manifest := read_manifest(path)) is None:
        entries = path.iterdir() if path.exists() else ()
        if any(entry.name != WORK and entry.suffix != atomic.PARTIAL for entry in entries):
            raise UserError(
                f"out={path} holds files that are not a run's. Choose a new or empty folder."
            )
    elif manifest.get("identity") != identity:
        raise UserError(
            f"out={path} holds a different run: its settings, data or code are not these. "
            "Choose another out, or repeat that run's command to resume it."
        )
    return manifest


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


class RunFolder:
    """Use it in a `with`: leaving it without an error marks the run as ended."""

    def __init__(self, path: Path, lock: FileLock, manifest: Record) -> None:
        self.path, self.lock, self.manifest = path, lock, manifest
        self.complete = manifest["status"] == "complete"
        self.checkpoints = Checkpoints(path / WORK)
        self.jobs: dict[int, Record] = {job["job"]: job for job in manifest["jobs"]}
        self.tables: dict[int, Mapping[str, pd.DataFrame]] = {}
        self.n_written = sum(job["status"] == "ok" for job in manifest["jobs"])
        self.unwritten, self.started = False, time.perf_counter() - manifest["seconds"]

    def __enter__(self) -> "RunFolder":
        if not self.complete:
            for stale in self.path.rglob(f".*{atomic.PARTIAL}"):
                stale.unlink(missing_ok=True)
            self._write_manifest("unfinished")
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None and not self.complete:
                self.flush()
                # A failure may pass, so its run stays open to another attempt.
                self.complete = all(
                    job["status"] in ("ok", "diverged") for job in self.jobs.values()
                )
                self._write_manifest("complete" if self.complete else "failed")
        finally:
            self.lock.release()
        if self.complete:
            shutil.rmtree(self.path / WORK, ignore_errors=True)

    def mark_latest(self) -> None:
        with suppress(OSError):  # A run elsewhere does not need a working folder it can write to.
            atomic.write(LATEST, str(self.path.absolute()))

    def write_models(self, job: int, description: Record, arrays: Mapping[str, np.ndarray]) -> None:
        atomic.write(self.path / "models" / f"j{job}.safetensors", to_bytes(arrays))
        atomic.write(self.path / "models" / f"j{job}.json", json.dumps(description, indent=1))

    def add(self, job: int, tables: Mapping[str, pd.DataFrame], facts: Record) -> None:
        self.tables[job], self.jobs[job] = tables, self.jobs.get(job, {}) | facts
        self.unwritten = True

    def flush(self) -> None:
        """Write the tables of the jobs so far, unless an earlier attempt wrote more."""
        if not self.unwritten or len(self.tables) < self.n_written:
            return
        jobs = [self.tables[job] for job in sorted(self.tables)]
        # results.csv comes last, so that its ids are always in the other tables.
        for name in sorted({name for job in jobs for name in job}, key="results".__eq__):
            table = joined(name, [job[name] for job in jobs if name in job])
            atomic.write(self.path / f"{name}.csv", to_csv(table))
        self.unwritten = False
        self._write_manifest("unfinished")

    def _write_manifest(self, status: str) -> None:
        jobs = [self.jobs[job] for job in sorted(self.jobs)]
        self.manifest |= {
            "status": status,
            "seconds": time.perf_counter() - self.started,
            "jobs": jobs,
        }
        atomic.write(self.path / MANIFEST, json.dumps(self.manifest, indent=1, ensure_ascii=False))
