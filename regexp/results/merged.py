"""Several runs as one set of tables, and the rows of them that matter most."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from regexp.cells import cell
from regexp.errors import UserError, suggestion
from regexp.results.manifest import JobRecord, Manifest
from regexp.results.tables import IDENTITY, MEASURES, RANKING, SETTING
from regexp.wording import number

CORE = (*IDENTITY, *SETTING, *MEASURES)
# These keys do not bear on the results.
INCIDENTAL = ("out", "workers", "report", "device")


class Viewable(Protocol):
    """What is needed of a run, whether it is stored or, with no path, in memory."""

    @property
    def path(self) -> Path | None: ...

    @property
    def manifest(self) -> Manifest: ...

    @property
    def jobs(self) -> Mapping[int, JobRecord]: ...

    @property
    def tables(self) -> Sequence[str]: ...

    def table(self, name: str) -> pd.DataFrame: ...


class Merged:
    """With more than one run, every table gains a first column `run`."""

    def __init__(self, runs: Sequence[Viewable]) -> None:
        paths = [run.path or Path(f"run {at}") for at, run in enumerate(runs)]
        distinct = len({path.name for path in paths}) == len(paths)
        names = [path.name if distinct else str(path) for path in paths]
        self.runs = dict(zip(names, runs, strict=True))
        self._tables: dict[str, pd.DataFrame] = {}
        self._places: dict[tuple[str, str], dict[Any, Any]] = {}
        self._names = {name for run in runs for name in run.tables}

    def has(self, name: str) -> bool:
        return name in self._names

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            having = {key: run for key, run in self.runs.items() if name in run.tables} or self.runs
            parts = {key: run.table(name) for key, run in having.items()}
            table = pd.concat(parts, names=["run", None])
            table = table.reset_index("run", drop=len(self.runs) == 1).reset_index(drop=True)
            if name in ("results", "leaderboard"):
                table = self._completed(table)
            self._tables[name] = table
        return self._tables[name]

    def _completed(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the columns that an older run lacks, and the keys typed for another run only."""
        table = table.reindex(columns=[*table, *(name for name in CORE if name not in table)])
        typed = [name for name in table if name not in ("run", *CORE, *RANKING)]
        for key in map(str, typed):
            if len(self.runs) > 1 and table[key].isna().any():
                used = self.job_values(table, key)
                table[key] = table[key].astype(object).fillna(used).infer_objects()
        return table

    @property
    def results(self) -> pd.DataFrame:
        return self.table("results")

    @cached_property
    def sound(self) -> pd.DataFrame:
        """The rows of results that neither failed nor diverged."""
        return self.results[self.results["status"] == "ok"]

    @property
    def job_keys(self) -> list[str]:
        return ["job"] if len(self.runs) == 1 else ["run", "job"]

    def by_job(self, table: pd.DataFrame) -> list[pd.DataFrame]:
        return [rows for _, rows in table.groupby(self.job_keys, sort=False)]

    @cached_property
    def jobs(self) -> list[JobResults]:
        """The jobs that have a result."""
        parts = self.by_job(self.results)
        return [JobResults(self, rows) for rows in parts if rows["status"].eq("ok").any()]

    def run_of(self, row: pd.Series | dict[Any, Any]) -> Viewable:
        return self.runs[row["run"]] if "run" in row else next(iter(self.runs.values()))

    def record(self, row: pd.Series | dict[Any, Any]) -> JobRecord:
        """What run.json says of a row's job."""
        return self.run_of(row).jobs[int(row["job"])]

    def records(self, rows: pd.DataFrame) -> list[JobRecord]:
        return [self.record(row) for row in rows[self.job_keys].to_dict("records")]

    def job_values(self, rows: pd.DataFrame, key: str) -> pd.Series:
        """What each row's job was given for a key, whether or not that row makes use of it."""
        values = [_given(record, key) for record in self.records(rows)]
        return pd.Series(values, index=rows.index, dtype=object)

    @cached_property
    def swept(self) -> list[str]:
        """The keys that were given different values in different jobs."""
        records = self.records(self.results.drop_duplicates(self.job_keys))
        typed = (key for record in records for key in record.get("overrides", ()))
        keys = dict.fromkeys(["command", "dataset", *typed])
        return [
            key
            for key in keys
            if key not in INCIDENTAL and len({_given(record, key) for record in records}) > 1
        ]

    @cached_property
    def naming_keys(self) -> list[str]:
        """Enough of the swept keys to tell the jobs apart."""
        jobs = self.results.drop_duplicates(self.job_keys)
        given = pd.DataFrame({key: self.job_values(jobs, key).map(repr) for key in self.swept})
        return independent(given, self.swept)

    @cached_property
    def n_data_sets(self) -> int:
        """Each target of a table counts as one, since its losses have a unit of their own."""
        data = (record["data"] for record in self.records(self.results))
        return len({(each["name"], *each["targets"]) for each in data})

    def holdout(self, row: pd.Series) -> str:
        """Equal for rows that were scored on the same holdout."""
        record = self.record(row)
        return repr((record["data"]["checksum"], record["config"]["holdout"]))

    def about(self, name: str, row: pd.Series, key: str = "id") -> pd.DataFrame:
        """The rows of another table that belong to a row of results, or to its job."""
        if not self.has(name):
            return pd.DataFrame()
        table = self.table(name)
        if (name, key) not in self._places:
            runs = table.get("run", pd.Series("", table.index))
            self._places[name, key] = table.groupby([runs, table[key]]).indices
        return table.take(self._places[name, key].get((row.get("run", ""), row[key]), []))

    def chosen(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each job's chosen rows, or all where it has none; and methods that gave no result."""
        if "is_chosen" not in table or table.empty:
            return table
        jobs = [table[key] for key in self.job_keys]
        marked, sound = table["is_chosen"].eq(True), table["status"].eq("ok")
        job_chose = marked.groupby(jobs).transform("any")
        method_works = sound.groupby([*jobs, table["method"]], dropna=False).transform("any")
        return table[marked | ~job_chose | ~method_works]

    def preferred(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Where a job chose one row for each method, only the one that it prefers."""
        pairs = zip(self.records(rows), rows["id"], strict=True)
        winners = [record.get("chosen") in (None, row_id) for record, row_id in pairs]
        return rows[np.array(winners, dtype=bool)]


@dataclass(frozen=True, eq=False)
class JobResults:
    """One job's rows of results, of which at least one is sound."""

    merged: Merged
    rows: pd.DataFrame

    @cached_property
    def sound(self) -> pd.DataFrame:
        return self.rows[self.rows["status"] == "ok"]

    @cached_property
    def record(self) -> JobRecord:
        return self.merged.record({key: self.rows[key].iloc[0] for key in self.merged.job_keys})

    @cached_property
    def chosen(self) -> pd.Series | None:
        """The row that `predict` uses."""
        ids, chosen = list(self.rows["id"]), self.record.get("chosen")
        return self.rows.iloc[ids.index(chosen)] if chosen in ids else None

    @property
    def command(self) -> str:
        return self.rows["command"].iloc[0]

    @property
    def label(self) -> str:
        """What tells this job from the others, as overrides."""
        values = {key: _given(self.record, key) for key in self.merged.naming_keys}
        words = (f"{key}={'null' if value is None else value}" for key, value in values.items())
        return " ".join(words) or str(self.rows.iloc[0].get("run", ""))

    def table(self, name: str) -> pd.DataFrame:
        return self.merged.about(name, self.rows.iloc[0], "job")

    def path_of(self, row: pd.Series) -> pd.DataFrame:
        """The rows among which this one could be chosen: those of its method."""
        return self.rows[self.rows["method"].map(number) == number(row["method"])]


def _given(record: JobRecord, key: str) -> Any:
    if key == "dataset":
        return record["data"]["name"]
    return record.get("overrides", {}).get(key, cell(record["config"], key))


def varying(results: pd.DataFrame) -> list[str]:
    """The columns of the setting that tell these rows apart."""
    implied = ("id", "job", "status", "task", "lambda", *MEASURES, *RANKING)
    candidates = [column for column in results.columns if column not in implied]
    if results["resample"].nunique() > 1:
        candidates.append("resample")
    steps_for_each_size = results.groupby("n_train")["max_steps"].nunique()
    if "epochs" in results or not (steps_for_each_size > 1).any():  # Then the steps only follow.
        candidates.remove("max_steps")
    # A gap in a typed key is a null. Elsewhere it is a row with no such setting, as a blend is.
    keys = [c for c in candidates if results[c].nunique(dropna=c in SETTING) > 1]
    # A run's name says less than its settings, so it stands only where they do not suffice.
    others = [key for key in keys if key != "run"]
    return others if others and not results.duplicated(others).any() else keys


def independent(rows: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    """Without any key that follows from those before it, as alpha=0 does from penalty=none."""
    kept: list[str] = []
    for key in keys:
        if not kept or rows.groupby(kept, dropna=False)[key].nunique(dropna=False).max() > 1:
            kept.append(key)
    return kept


def require_columns(table: pd.DataFrame, names: Sequence[str], flag: str) -> None:
    for name in names:
        if name not in table:
            hint = suggestion(name, map(str, table)) or f" There are: {', '.join(map(str, table))}."
            raise UserError(f"{flag} {name} is not a column of this table.{hint}")
