"""Waiting for a launcher's jobs. It gives up at the first that dies, while the others go on."""

import glob
import time
from pathlib import Path

from filelock import Timeout
from omegaconf import DictConfig

from regexp.results.folder import WORK, lock_of
from regexp.results.manifest import MANIFEST

# How long to wait for another job to start, where there is no Slurm to say whether one will.
GRACE_SECONDS = 20
POLL_SECONDS = 0.5
SUBMITTED = "_submitted.pkl"


class Queue:
    """Make it before the launch, so that it can tell this attempt's jobs from earlier ones."""

    def __init__(self, launcher: DictConfig, jobs_folder: Path, n_jobs: int) -> None:
        self.jobs_folder = jobs_folder
        on_slurm = launcher._target_.endswith("SlurmLauncher")
        self._slurm_folder: str | None = launcher.submitit_folder if on_slurm else None
        self._earlier_ids = self._submitted_ids()
        self._n_jobs, self._time = n_jobs, time.time()

    def _submitted_ids(self) -> set[str]:
        if not self._slurm_folder:
            return set()
        pattern = glob.escape(self._slurm_folder).replace("%j", "*").replace("%A", "*")
        files = glob.glob(f"{pattern}/*{SUBMITTED}")  # noqa: PTH207
        return {Path(file).name.removesuffix(SUBMITTED) for file in files}

    def wait(self) -> None:
        if not self._slurm_folder:
            self._wait_while_jobs_start()
            return
        import submitit

        ids = self._submitted_ids() - self._earlier_ids
        jobs: list[submitit.Job[float]] = [
            submitit.SlurmJob(self._slurm_folder, job_id) for job_id in ids
        ]
        while jobs := [job for job in jobs if not job.done()]:
            time.sleep(POLL_SECONDS)

    def has_tried(self, number: int) -> bool:
        """After `wait`: whether the job had its turn."""
        was_submitted = bool(self._submitted_ids() - self._earlier_ids)
        return was_submitted or self.jobs_folder / str(number) / "run" in self._started()

    def _started(self) -> list[Path]:
        manifests = self.jobs_folder.glob(f"*/run/{MANIFEST}")
        return [path.parent for path in manifests if path.stat().st_mtime >= self._time]

    def _wait_while_jobs_start(self) -> None:
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline:
            if any(map(_is_running, started := self._started())):
                deadline = time.monotonic() + GRACE_SECONDS
            elif len(started) >= self._n_jobs:
                return
            time.sleep(POLL_SECONDS)


def _is_running(path: Path) -> bool:
    if not (path / WORK).exists():
        return False
    try:
        with lock_of(path):
            return False
    except Timeout:
        return True
