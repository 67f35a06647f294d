"""Rows that measure the same fit, which an average must count once.

A job can be in two runs, and a swept key can leave some of a job's methods untouched.
"""

from collections.abc import Sequence

import pandas as pd

from regexp.results.manifest import JobRecord
from regexp.results.merged import INCIDENTAL, Merged
from regexp.results.tables import SETTING
from regexp.settings import STRENGTHS
from regexp.wording import number

# Keys that say what to try or how to measure it, or whose value for one fit is in that fit's row.
NOT_OF_THE_FIT = {
    *INCIDENTAL,
    *("command", "experiment", "methods", "reference", "baselines", "cv", "resample", "refit"),
    *("penalty", "candidates", "schedule", "stopping", "mc_samples"),
    *(*STRENGTHS, "lambda", "ensemble", "steps", "epochs"),
}


def _data_of(record: JobRecord) -> object:
    """The rows and their split, under whatever path the files were given."""
    config = record["config"]
    dataset = {
        key: value for key, value in config["dataset"].items() if key not in ("path", "test")
    }
    return record["data"]["checksum"], dataset, config["split"], config["holdout"]


def _fit_of(row: pd.Series, record: JobRecord) -> str:
    """Equal for rows of results that come from the same network, by the same random numbers."""
    config = record["config"]
    if row["status"] != "ok" or row["method"] == "blend":
        return repr((record["identity"], number(row["method"])))
    used = {key: config[key] for key in config.keys() - NOT_OF_THE_FIT - {"dataset"}}
    if row["alpha"] > 0:
        penalties = [*config["candidates"], config["penalty"]]
        used["penalty"] = [each for each in penalties if each["name"] == row["penalty"]][:1]
        used["schedule"] = config["schedule"]
    if row["stopping"] != "fixed":
        used["stopping"] = config["stopping"]
    if row["dropout"] > 0 or row["input_dropout"] > 0:
        used["mc_samples"] = config["mc_samples"]
    own = ["method", *SETTING, *(key for key in row.index if key.startswith("model."))]
    # An older run has a gap for a strength that it did not know, where a newer one has 0.
    values = [number(row[key], 12) or "0" for key in own]
    return repr((_data_of(record), sorted(used.items()), values))


def _sources(merged: Merged, rows: pd.DataFrame) -> list[str]:
    """For each row of any table, what it measures."""
    records = merged.records(rows)
    if "status" in rows:
        return [
            _fit_of(row, record) for (_, row), record in zip(rows.iterrows(), records, strict=True)
        ]
    if "baseline" in rows:
        pairs = zip(records, rows["baseline"], strict=True)
        return [repr((_data_of(record), record["config"]["seed"], name)) for record, name in pairs]
    if "id" in rows:
        owner = [*merged.job_keys, "id"]
        fits = merged.results[owner].assign(fit=_sources(merged, merged.results))
        wholes = rows[owner].merge(fits, on=owner, how="left")["fit"].tolist()
    else:
        owner, wholes = merged.job_keys, [record["identity"] for record in records]
    codes, places = pd.factorize(pd.Series(wholes))[0], rows.groupby(owner).cumcount()
    return [f"{code} {place}" for code, place in zip(codes, places, strict=True)]


def without_repeats(merged: Merged, rows: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Within each group, one row for each fit. Repeats differ by rounding, and give their mean."""
    if rows.empty:
        return rows
    sources = pd.Series(_sources(merged, rows), index=rows.index)
    groups = rows.groupby([*(rows[key] for key in by), sources], dropna=False)
    measured = [name for name in rows.columns if rows[name].dtype.kind == "f" and name not in by]
    means = groups[measured].transform("mean")
    return rows.assign(**{name: means[name] for name in measured})[groups.cumcount() == 0]
