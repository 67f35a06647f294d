"""`show --by`: means and standard errors over everything else."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regexp.results.merged import Merged
from regexp.statistics.intervals import overlapping_se

HEADLINE = (
    "cv_loss",
    "holdout_loss",
    "holdout_rmse",
    "holdout_error",
    "holdout_nll",
    "bias2_plus_noise",
    "variance",
)


def averaged(
    merged: Merged, table: pd.DataFrame, by: Sequence[str], columns: Sequence[str]
) -> pd.DataFrame:
    """One row for each value of `by`: `n`, and each column's mean with `<column>_se`.

    Rows without a result are counted in `n_failed` and blank their group: none is averaged away.
    """
    rows = merged.chosen(table)
    if "method" in rows and "method" not in by:
        rows = merged.preferred(rows)
    numbers = [
        c
        for c in rows.columns
        if rows[c].dtype.kind in "fiu" and rows[c].notna().any() and c != "job"
    ]
    wanted = columns or [c for c in HEADLINE if c in numbers] or numbers
    groups = rows.groupby(list(by), dropna=False, sort=False)
    summaries = [
        dict(zip(by, key, strict=True))
        | _summary(merged, group, [c for c in wanted if c not in by and c in numbers])
        for key, group in groups
    ]
    return pd.DataFrame(summaries)


def _summary(merged: Merged, rows: pd.DataFrame, columns: Sequence[str]) -> dict[str, float]:
    summary: dict[str, float] = {"n": len(rows)}
    if "status" in rows and (n_failed := int((rows["status"] != "ok").sum())):
        return summary | {"n_failed": n_failed}
    holdouts = _shared_holdouts(merged, rows)
    for column in columns:
        values = rows[column]
        if holdouts is None:
            se = values.std() / np.sqrt(max(values.count(), 1))
        else:
            means, ratio = (
                values.groupby(holdouts).mean(),
                (rows["n_holdout"] / rows["n_train"]).mean(),
            )
            se = overlapping_se(means.std(), len(means), ratio)
        summary |= {column: values.mean(), f"{column}_se": se}
    return summary


def _shared_holdouts(merged: Merged, rows: pd.DataFrame) -> np.ndarray | None:
    """Each row's holdout seed, if several holdouts were drawn from the same table."""
    if "n_holdout" not in rows:
        return None
    records = [merged.record(row) for _, row in rows.iterrows()]
    seeds = np.array([record["config"]["holdout"]["seed"] for record in records])
    shared = all(record["data"]["shared_holdouts"] for record in records)
    return seeds if shared and len(set(seeds)) > 1 else None
