"""Reading a run's folder."""

import json
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open

from regexp.errors import UserError, suggestion
from regexp.results.tables import TABLES, joined, read_csv

FORMAT = 1
MANIFEST = "run.json"
OUTPUTS = Path("outputs")
LATEST = OUTPUTS / ".latest"


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None unless the folder holds a run."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return (
        manifest
        if isinstance(manifest, dict) and {"format", "jobs", "status"} <= set(manifest)
        else None
    )


def _latest() -> Path:
    if LATEST.is_file() and read_manifest(named := Path(LATEST.read_text("utf-8"))):
        return named
    if manifests := list(OUTPUTS.glob(f"*/{MANIFEST}")):
        return max(manifests, key=lambda path: path.stat().st_mtime).parent
    raise UserError("There is no run under outputs/ yet. Try regexp train, or name a run's folder.")


class StoredRun:
    def __init__(self, path: str | PathLike[str]) -> None:
        path = Path(path).expanduser()
        self.path = (_latest() if path == Path("latest") and not path.exists() else path).absolute()
        if (manifest := read_manifest(self.path)) is None:
            raise UserError(f"{path} is not a run's folder: it has no readable {MANIFEST}.")
        if manifest["format"] != FORMAT:
            raise UserError(
                f"{path} has format {manifest['format']}, and this regexp reads {FORMAT}. Upgrade "
                "it."
            )
        self.manifest = manifest
        self.jobs: dict[int, dict[str, Any]] = {job["job"]: job for job in manifest["jobs"]}

    @property
    def tables(self) -> list[str]:
        """The names of the tables that this run has."""
        return [name for name in TABLES if (self.path / f"{name}.csv").is_file()]

    @property
    def files(self) -> list[Path]:
        """All that the run wrote, and not what the user has put beside it."""
        names = [MANIFEST, "report.html", *(f"{name}.csv" for name in self.tables)]
        inner = (path for name in ("models", "figures") for path in self.path.glob(f"{name}/*"))
        return [*(self.path / name for name in names), *inner]

    def table(self, name: str) -> pd.DataFrame:
        if (name := name.removesuffix(".csv")) == "results" and name not in self.tables:
            return joined(name, [pd.DataFrame()])
        if name not in self.tables:
            raise UserError(
                f"{self.path.name} has no table {name}. It has: "
                f"{', '.join(self.tables) or 'none yet'}."
            )
        return read_csv(self.path / f"{name}.csv")

    @cached_property
    def results(self) -> pd.DataFrame:
        return self.table("results")

    def chosen_id(self) -> str:
        """The job's choice or, among jobs on the same folds, the one of lowest `cv_loss`."""
        sound = [job for job in self.jobs.values() if job["status"] == "ok"]
        if not sound:
            raise UserError(f"{self.path.name} has no finished model. See regexp show {self.path}.")
        rows = self.results[self.results["id"].isin([job["chosen"] for job in sound])]
        comparable = len({job["folds"] for job in sound}) == 1 and rows["cv_loss"].notna().all()
        if len(rows) == len(sound) and (len(sound) == 1 or comparable):
            return rows.sort_values("cv_loss", kind="stable")["id"].iloc[0]
        ids = self.results.loc[self.results["status"] == "ok", "id"]
        if len(ids) == 1:
            return ids.iloc[0]
        ids = rows["id"] if len(rows) == len(sound) else ids
        raise UserError(
            "This run has several models, and no cross-validation on the same folds chose among "
            "them. "
            f"Name one with --model: {', '.join(ids[:8])}{', …' * (len(ids) > 8)}. regexp show "
            "lists them."
        )

    def model_parts(self, model: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The description and the arrays of the model with this id."""
        rows = self.results[self.results["id"] == model]
        if rows.empty:
            hint = suggestion(model, self.results["id"]) or " regexp show lists them."
            raise UserError(f"--model {model} is not an id in this run's results.{hint}")
        if (status := rows["status"].iloc[0]) != "ok":
            raise UserError(f"--model {model} has the status {status}, so there is no such model.")
        stem = self.path / "models" / f"j{int(rows['job'].iloc[0])}"
        try:
            with safe_open(stem.with_suffix(".safetensors"), "numpy") as stored:
                keys = [key for key in stored.offset_keys() if key.startswith(f"{model}/")]
                arrays = {key.partition("/")[2]: stored.get_tensor(key) for key in keys}
            return json.loads(stem.with_suffix(".json").read_bytes()), arrays
        except (OSError, ValueError, SafetensorError) as error:
            raise UserError(f"The saved model {stem} cannot be read: {error}") from error
