"""The comparison that a sweep over data sets gets without asking for it."""

from regexp.errors import UserError
from regexp.results.merged import Merged, varying
from regexp.views.across import Comparison, comparison
from regexp.views.averages import to_average


def over_data_sets(merged: Merged) -> Comparison | None:
    if merged.sound["dataset"].nunique() < 2:
        return None
    across = ["dataset", *(key for key in merged.swept if key == "dataset.target")]
    if not (by := _entrant_keys(merged, across)):
        return None
    try:
        return comparison(merged, to_average(merged, merged.results, by), by, across)
    except UserError:  # Such as rows with no score. Nobody asked, so nobody is refused.
        return None


def _entrant_keys(merged: Merged, across: list[str]) -> list[str]:
    """`method`; failing that, what was given several values on one data set, seeds aside."""
    if merged.has("leaderboard") and merged.table("leaderboard")["method"].nunique() > 1:
        return ["method"]
    given = ["max_steps" if key == "steps" else key for key in merged.swept]
    given += [key for job in merged.jobs if job.chosen is None for key in varying(job.rows)]
    rows = merged.sound
    return [
        key
        for key in dict.fromkeys(given)
        if key in rows
        and not key.endswith("seed")
        and rows.groupby(across, dropna=False)[key].nunique(dropna=False).max() > 1
    ]
