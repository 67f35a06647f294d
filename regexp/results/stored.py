"""Reading a run's folder."""

import json
import re
from collections.abc import Mapping
from functools import cached_property
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import load

from regexp.errors import UserError, suggestion
from regexp.results.damage import CHANGED, MISSING, damage_error, is_intact
from regexp.results.manifest import (
    FORMAT,
    MANIFEST,
    SPARE,
    JobRecord,
    parse_manifest,
    read_manifest,
)
from regexp.results.places import latest
from regexp.results.tables import TABLES, joined, read_csv

MODEL_ID = re.compile(r"j(\d+)-(\d+)")
IDS_SHOWN = 8


def model_files(job: int) -> tuple[str, str]:
    """The description and the arrays of a job's models."""
    return f"models/j{job}.json", f"models/j{job}.safetensors"


class StoredRun:
    """`written` has files that are still in memory, by name. They are not read from the disk."""

    def __init__(
        self, path: str | PathLike[str], written: Mapping[str, bytes] | None = None
    ) -> None:
        path = Path(path).expanduser()
        self.path = (latest() if path == Path("latest") and not path.exists() else path).absolute()
        self._written = written or {}
        if MANIFEST in self._written:
            manifest = parse_manifest(self._written[MANIFEST])
        else:
            manifest = read_manifest(self.path)
        if manifest is None:
            if spare := read_manifest(self.path, SPARE):
                raise damage_error(self.path, spare, MANIFEST, "cannot be read")
            raise UserError(f"{path} is not a run's folder: it has no readable {MANIFEST}.")
        if manifest["format"] > FORMAT:
            raise UserError(
                f"{path} has format {manifest['format']}, and this regexp reads up to {FORMAT}. "
                "Upgrade regexp."
            )
        self.manifest = manifest
        self.jobs: dict[int, JobRecord] = {job["job"]: job for job in manifest["jobs"]}

    @property
    def tables(self) -> list[str]:
        """The names of the tables that this run has."""
        listed = self.manifest.get("checksums", {})
        return [n for n in TABLES if f"{n}.csv" in listed or (self.path / f"{n}.csv").is_file()]

    @property
    def files(self) -> list[Path]:
        """All that the run wrote, and not what the user has put beside it."""
        names = [MANIFEST, SPARE, "report.html", *(f"{name}.csv" for name in self.tables)]
        inner = (path for name in ("models", "figures") for path in self.path.glob(f"{name}/*"))
        return [*(self.path / name for name in names), *inner]

    def content(self, name: str) -> bytes:
        """One of the run's files, exactly as the run wrote it."""
        if name in self._written:
            return self._written[name]
        try:
            content = (self.path / name).read_bytes()
        except FileNotFoundError:
            raise self._damaged(name, MISSING) from None
        # The run may have gone on since it was opened.
        if not is_intact(self.manifest, name, content):
            now = read_manifest(self.path)
            if not (now and is_intact(now, name, content)):
                raise self._damaged(name, CHANGED)
        return content

    def _damaged(self, name: str, how: str) -> UserError:
        return damage_error(self.path, self.manifest, name, how)

    def table(self, name: str, verbatim: bool = False) -> pd.DataFrame:
        """`verbatim` leaves every cell as text."""
        name = name.removesuffix(".csv")
        if name not in self.tables:
            if name != "results":
                others = ", ".join(self.tables) or "none yet"
                raise UserError(f"{self.path.name} has no table {name}. It has: {others}.")
            if all(job["status"] == "waiting" for job in self.jobs.values()):
                return joined(name, [pd.DataFrame()])
        content = self.content(f"{name}.csv")
        try:
            table = read_csv(BytesIO(content), verbatim, name)
        except ValueError as error:
            raise self._damaged(f"{name}.csv", CHANGED) from error
        if "job" not in table or (name == "results" and not self._covers_the_jobs(table)):
            raise self._damaged(f"{name}.csv", CHANGED)
        return table

    def _covers_the_jobs(self, results: pd.DataFrame) -> bool:
        ended = {str(number) for number, job in self.jobs.items() if job["status"] != "waiting"}
        return {"id", "status"} <= set(results) and ended <= set(results["job"].astype(str))

    @cached_property
    def results(self) -> pd.DataFrame:
        return self.table("results")

    def chosen_id(self) -> str:
        """The job's choice or, among jobs on the same folds, the one of lowest `cv_loss`.

        The tables play no part, so a model still predicts after a spreadsheet has saved them.
        """
        sound = [job for job in self.jobs.values() if job["status"] == "ok"]
        if not sound:
            raise UserError(f"{self.path.name} has no finished model. See regexp show {self.path}.")
        if all(job["chosen"] for job in sound):
            ids = [str(job["chosen"]) for job in sound]
            if len(ids) > 1 and len({job["folds"] for job in sound}) == 1:
                losses = pd.Series([self._cv_loss(job) for job in sound], ids, dtype=float)
                ids = [str(losses.idxmin())] if losses.notna().all() else ids
        else:
            ids = [model for job in sound for model in self._model_ids(job["job"])]
        if len(ids) == 1:
            return ids[0]
        shown = ", ".join(ids[:IDS_SHOWN]) + (", …" if len(ids) > IDS_SHOWN else "")
        raise UserError(
            "This run has several models, and no cross-validation on the same folds chose among "
            f"them. Name one with --model: {shown}. regexp show lists them."
        )

    def _cv_loss(self, job: JobRecord) -> float | None:
        if "cv_loss" in job:
            return job["cv_loss"]
        # The first release kept it in the table alone.
        return self.results.loc[self.results["id"] == job["chosen"], "cv_loss"].min()

    def _arrays(self, job: int) -> dict[str, np.ndarray]:
        _, name = model_files(job)
        try:
            return load(self.content(name))
        except SafetensorError as error:
            raise self._damaged(name, CHANGED) from error

    def _model_ids(self, job: int) -> list[str]:
        ids = {key.partition("/")[0] for key in self._arrays(job)}
        return sorted(ids, key=lambda model: (len(model), model))

    def model_parts(self, model: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The description and the arrays of the model with this id."""
        found = MODEL_ID.fullmatch(str(model))
        job = self.jobs.get(int(found[1])) if found else None
        if job is None or job["status"] != "ok":
            raise self._no_such(model)
        arrays = {
            key.removeprefix(f"{model}/"): array
            for key, array in self._arrays(job["job"]).items()
            if key.startswith(f"{model}/")
        }
        if not arrays:
            raise self._no_such(model)
        name, _ = model_files(job["job"])
        content = self.content(name)
        try:
            return json.loads(content), arrays
        except ValueError as error:
            raise self._damaged(name, CHANGED) from error

    def _no_such(self, model: str) -> UserError:
        statuses = dict(zip(self.results["id"], self.results["status"], strict=True))
        if model not in statuses:
            hint = suggestion(str(model), statuses) or " regexp show lists them."
            return UserError(f"--model {model} is not an id in this run's results.{hint}")
        why = "was not kept" if statuses[model] == "ok" else f"has the status {statuses[model]}"
        return UserError(f"--model {model} {why}, so there is no such model.")
