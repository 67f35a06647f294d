"""`show --by`: means and standard errors over everything else."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from regexp.errors import UserError
from regexp.results.manifest import JobRecord
from regexp.results.merged import Merged
from regexp.statistics.intervals import overlapping_se
from regexp.views.repeats import without_repeats

HEADLINE = (
    *("cv_loss", "holdout_loss", "holdout_rmse", "holdout_error", "holdout_nll"),
    *("bias2_plus_noise", "variance"),
)


class Mean(NamedTuple):
    value: float
    se: float


def to_average(merged: Merged, table: pd.DataFrame, named: Sequence[str]) -> pd.DataFrame:
    """Each job's chosen row or, if `method` is among the `named` columns, each method's."""
    rows = merged.chosen(table)
    return merged.preferred(rows) if "method" in rows and "method" not in named else rows


def averaged(
    merged: Merged, rows: pd.DataFrame, by: Sequence[str], columns: Sequence[str]
) -> pd.DataFrame:
    """One row for each value of `by`: `n`, and each column's mean with `<column>_se`.

    Rows without a result are counted in `n_failed` and blank their group: none is averaged away.
    """
    rows = without_repeats(merged, rows, by)
    numbers = [c for c in rows.columns if rows[c].dtype.kind in "fiu" and c != "job"]
    if words := [column for column in columns if column not in (*numbers, *by)]:
        raise UserError(f"--columns {words[0]} cannot be averaged. Add it to --by instead.")
    present = [column for column in numbers if rows[column].count()]
    wanted = columns or [column for column in HEADLINE if column in present] or present
    groups = rows.groupby(list(by), dropna=False, sort=False)
    summaries = [
        dict(zip(by, key, strict=True))
        | _summary(merged, group, [c for c in wanted if c not in by])
        for key, group in groups
    ]
    return pd.DataFrame(summaries or {column: [] for column in by})


def _summary(merged: Merged, rows: pd.DataFrame, columns: Sequence[str]) -> dict[str, float]:
    summary: dict[str, float] = {"n": len(rows)}
    if "status" in rows and (n_failed := int((rows["status"] != "ok").sum())):
        return summary | {"n_failed": n_failed}
    for column in columns:
        mean = mean_of(merged, rows, column)
        summary |= {column: mean.value, f"{column}_se": mean.se}
    return summary


def mean_of(merged: Merged, rows: pd.DataFrame, column: str) -> Mean:
    records, values = merged.records(rows), rows[column]
    _require_one_unit(records)
    if "n_holdout" not in rows or (holdouts := _shared_holdouts(records)) is None:
        return Mean(values.mean(), values.std() / np.sqrt(max(values.count(), 1)))
    means = values.groupby(holdouts).mean()
    ratio = (rows["n_holdout"] / rows["n_train"]).mean()
    return Mean(values.mean(), overlapping_se(means.std(), len(means), ratio))


def _require_one_unit(records: Sequence[JobRecord]) -> None:
    """Files with the same target may be averaged: they can be splits of one table."""
    units = {}
    for record in records:
        data, kind = record["data"], record["config"]["dataset"]["name"]
        units[kind, *data["targets"], bool(data["classes"])] = data
    if len(units) > 1:
        one, other, *_ = (f"{'+'.join(d['targets'])} of {d['name']}" for d in units.values())
        raise UserError(
            f"--by would average losses in different units: those of {one} and {other}. "
            "Add dataset, or the key that tells them apart, to --by or to --across."
        )


def _shared_holdouts(records: Sequence[JobRecord]) -> np.ndarray | None:
    """Each row's holdout seed, if several holdouts were drawn from the same table."""
    seeds = np.array([record["config"]["holdout"]["seed"] for record in records])
    shared = all(record["data"]["shared_holdouts"] for record in records)
    return seeds if shared and len(set(seeds)) > 1 else None
