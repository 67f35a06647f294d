"""Writing to a run's folder. Only this run's files are ever overwritten."""

import json
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from regexp.results import atomic
from regexp.results.checkpoints import Checkpoints, to_bytes
from regexp.results.damage import checksum
from regexp.results.manifest import DONE, MANIFEST, SPARE, JobRecord, Manifest
from regexp.results.stored import model_files
from regexp.results.tables import TABLES, joined, read_csv, to_csv

WORK = ".unfinished"
# The tables that have a column for each key that the user typed.
WITH_TYPED_KEYS = ("results", "leaderboard")


def lock_of(folder: Path) -> FileLock:
    """Held while a process works in the folder, and freed by the system however it ends."""
    return FileLock(folder / WORK / "lock", timeout=0)


def _as_bytes(table: pd.DataFrame) -> bytes:
    return to_csv(table).encode(errors="replace")


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as a file would spell it, to stand beside cells that came from one."""
    return read_csv(BytesIO(_as_bytes(table)), verbatim=True)


def _with_jobs(name: str, by_job: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    jobs = np.repeat(list(by_job), [len(table) for table in by_job.values()])
    return joined(name, [pd.concat(by_job.values(), ignore_index=True).assign(job=jobs)])


class RunFolder:
    """Use it in a `with`: leaving it without an error marks the run as ended.

    `numbers` are those of the wanted jobs, in order. `written` keeps the tables and the manifest
    as last written, for the views.
    """

    def __init__(
        self,
        path: Path,
        lock: FileLock,
        manifest: Manifest,
        numbers: Sequence[int],
        damaged: Sequence[str],
    ) -> None:
        self.path, self.lock, self.manifest = path, lock, manifest
        self.numbers, self.damaged = numbers, damaged
        self.complete = manifest["status"] == "complete"
        self.checkpoints = Checkpoints(path / WORK)
        self.jobs = {job["job"]: job for job in manifest["jobs"]}
        self.written: dict[str, bytes] = {}
        # This attempt's tables by job, and earlier attempts' by name, as text.
        self._tables: dict[int, Mapping[str, pd.DataFrame]] = {}
        self._earlier: dict[str, pd.DataFrame] = {}
        self._unwritten: dict[int, JobRecord] = {}
        self._started = time.perf_counter() - manifest["seconds"]

    def __enter__(self) -> RunFolder:
        if self.complete:
            return self
        for stale in self.path.rglob(f".*{atomic.PARTIAL}"):
            stale.unlink(missing_ok=True)
        for name in self.damaged:
            # What changed it may have been the user, with notes of their own.
            if name.endswith(".csv") and (self.path / name).is_file():
                (self.path / name).replace(self.path / f"{name}.damaged")
        for name in TABLES:
            if (file := self.path / f"{name}.csv").name in self.manifest["checksums"]:
                self.manifest["checksums"][file.name] = checksum(file.name, file.read_bytes())
                self._earlier[name] = read_csv(file, verbatim=True)
        self._write_manifest()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None and not self.complete:
                self.flush()
                all_done = all(job["status"] in DONE for job in self.jobs.values())
                ended = all_done and "error" not in self.manifest
                self.manifest["status"] = "complete" if ended else "failed"
                self._write_manifest()
                atomic.write(self.path / SPARE, self.written[MANIFEST])
                self.complete = ended
        finally:
            self.lock.release()
        if self.complete:
            shutil.rmtree(self.path / WORK, ignore_errors=True)

    def keeps(self, job: int) -> bool:
        """Whether the job is done, and need not run again."""
        record = self.jobs.get(job, {})
        return record.get("settled", False) and record["status"] in DONE

    def has_added(self, job: int) -> bool:
        return job in self._tables

    def write(self, name: str, content: bytes) -> None:
        atomic.write(self.path / name, content)
        self.manifest["checksums"][name] = checksum(name, content)

    def write_models(
        self, job: int, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> None:
        description_file, arrays_file = model_files(job)
        self.write(arrays_file, to_bytes(arrays))
        self.write(description_file, json.dumps(description, indent=1).encode())

    def add(self, job: int, tables: Mapping[str, pd.DataFrame], facts: JobRecord) -> None:
        """A job's outcome. run.json learns of it once the tables hold its rows."""
        self._tables[job], self._unwritten[job] = tables, self.jobs.get(job, {}) | facts

    def settle(self, jobs: Iterable[int]) -> None:
        for job in jobs:
            self._unwritten[job]["settled"] = True

    def fill_in(self, columns: Mapping[int, Mapping[str, Any]]) -> None:
        """Give kept jobs the columns of keys that only this attempt's command names."""
        if not columns:
            return
        for name in self._earlier.keys() & WITH_TYPED_KEYS:
            table = self._earlier[name]
            new = _as_text(pd.DataFrame([{**own, "job": job} for job, own in columns.items()]))
            absent = [column for column in new if column not in table]
            self._earlier[name] = table.merge(new[["job", *absent]], "left", on="job")

    def flush(self) -> None:
        """Write the tables of all jobs so far."""
        if not self._unwritten:
            return
        names = {*self._earlier, *(name for tables in self._tables.values() for name in tables)}
        # results.csv comes last, so that its ids are always in the other tables.
        files = {f"{n}.csv": self._content(n) for n in sorted(names, key="results".__eq__)}
        # Wherever the writing stops, each file matches either its old checksum or its new one.
        self.manifest["incoming"] = {name: checksum(name, each) for name, each in files.items()}
        self._write_manifest()
        for name, content in files.items():
            atomic.write(self.path / name, content)
        self.manifest["checksums"] |= self.manifest.pop("incoming")
        self.written |= files
        self.jobs |= self._unwritten
        self._unwritten = {}
        self._write_manifest()

    def _content(self, name: str) -> bytes:
        own = {job: tables[name] for job, tables in sorted(self._tables.items()) if name in tables}
        if name not in self._earlier:
            return _as_bytes(_with_jobs(name, own))
        earlier = self._earlier[name]
        parts = [earlier[~earlier["job"].astype(int).isin(self._tables)]]
        if own:
            parts.append(_as_text(_with_jobs(name, own)))
        table = joined(name, parts)
        return _as_bytes(table.sort_values("job", key=pd.to_numeric, kind="stable"))

    def _write_manifest(self) -> None:
        self.manifest["seconds"] = time.perf_counter() - self._started
        self.manifest["jobs"] = [job for _, job in sorted(self.jobs.items())]
        text = json.dumps(self.manifest, indent=1, ensure_ascii=False)
        self.written[MANIFEST] = text.encode(errors="replace")
        atomic.write(self.path / MANIFEST, self.written[MANIFEST])
