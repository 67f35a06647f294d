"""Several runs as one set of tables, and the rows of them that matter most."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from regexp.cells import cell
from regexp.errors import UserError, suggestion
from regexp.results.stored import StoredRun
from regexp.results.tables import IDENTITY, MEASURES, RANKING, SETTING


class Merged:
    """With more than one run, every table gains a first column `run`."""

    def __init__(self, runs: Sequence[StoredRun]) -> None:
        names = [run.path.name for run in runs]
        distinct = len(set(names)) == len(names)
        self.runs = {run.path.name if distinct else str(run.path): run for run in runs}
        self._tables: dict[str, pd.DataFrame] = {}

    def has(self, name: str) -> bool:
        return any(name in run.tables for run in self.runs.values())

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            having = {key: run for key, run in self.runs.items() if name in run.tables} or self.runs
            parts = {key: run.table(name) for key, run in having.items()}
            table = pd.concat(parts, names=["run", None]).reset_index(
                "run", drop=len(self.runs) == 1
            )
            self._tables[name] = table.reset_index(drop=True)
            if name in ("results", "leaderboard") and len(self.runs) > 1:
                self._fill_defaults_(self._tables[name])
        return self._tables[name]

    def _fill_defaults_(self, table: pd.DataFrame) -> None:
        """A key that was typed for one run only gets, in the others, the value that they used."""
        for key in (key for key in _typed_keys(table) if table[key].isna().any()):
            used = [cell(self.record(row).get("config", {}), key) for _, row in table.iterrows()]
            table[key] = table[key].astype(object).where(table[key].notna(), used).infer_objects()

    @property
    def results(self) -> pd.DataFrame:
        return self.table("results")

    @property
    def job_keys(self) -> list[str]:
        return ["run", "job"][len(self.runs) == 1 :]

    def by_job(self, table: pd.DataFrame) -> list[pd.DataFrame]:
        return [rows for _, rows in table.groupby(self.job_keys, sort=False)]

    def record(self, row: pd.Series | dict[Any, Any]) -> dict[str, Any]:
        """What run.json says of a row's job."""
        run = self.runs[row["run"]] if "run" in row else next(iter(self.runs.values()))
        return run.jobs[int(row["job"])]

    def holdout(self, row: pd.Series) -> str:
        """Equal for rows that were scored on the same holdout."""
        record = self.record(row)
        return repr((record["data"]["checksum"], record["config"]["holdout"]))

    def about(self, name: str, row: pd.Series, key: str = "id") -> pd.DataFrame:
        """The rows of another table that belong to a row of results, or to its job."""
        if not self.has(name):
            return pd.DataFrame()
        table = self.table(name)
        same_run = table["run"] == row["run"] if "run" in row else True
        return table[(table[key] == row[key]) & same_run]

    def chosen(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each job's chosen rows, or all its rows where it has none."""
        if "is_chosen" not in table or table.empty:
            return table
        marked = table["is_chosen"].eq(True)
        return table[
            marked | ~marked.groupby([table[key] for key in self.job_keys]).transform("any")
        ]

    def preferred(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Where a job chose one row for each method, only the one that it prefers."""
        winners = [
            self.record(row).get("chosen") in (None, row["id"]) for _, row in rows.iterrows()
        ]
        return rows[np.array(winners, dtype=bool)]


def _typed_keys(results: pd.DataFrame) -> list[str]:
    """The columns that are there because the user overrode a key. A gap in one is a null."""
    core = ("run", *IDENTITY, *SETTING, *MEASURES, *RANKING)
    return [column for column in results.columns if column not in core]


def varying(results: pd.DataFrame) -> list[str]:
    """The columns of the setting that tell these rows apart."""
    implied = (*IDENTITY[:2], "status", "task", "lambda", *MEASURES, *RANKING)
    candidates = [column for column in results.columns if column not in implied]
    if results["resample"].nunique() > 1:
        candidates.append("resample")
    if "epochs" in results or results["n_train"].nunique() > 1:  # Then the steps only follow.
        candidates.remove("max_steps")
    strengths = [c for c in SETTING if results[c].dtype.kind == "f"]
    keys = [c for c in candidates if results[c].nunique(dropna=c in strengths) > 1]
    # A run's name says less than its settings, so it stands only where they do not suffice.
    others = [key for key in keys if key != "run"]
    return others if others and not results.duplicated(others).any() else keys


def require_columns(table: pd.DataFrame, names: Sequence[str], flag: str) -> None:
    for name in names:
        if name not in table:
            hint = suggestion(name, map(str, table)) or f" There are: {', '.join(map(str, table))}."
            raise UserError(f"{flag} {name} is not a column of this table.{hint}")
