"""The comparison that a sweep over data sets gets without asking for it."""

from regexp.errors import UserError
from regexp.results.merged import Merged, varying
from regexp.views.across import SEEDS, Comparison, comparison
from regexp.views.averages import to_average


def over_data_sets(merged: Merged) -> Comparison | None:
    if merged.n_data_sets < 2 or merged.sound.empty:
        return None
    across = ["dataset", *(key for key in merged.swept if key == "dataset.target")]
    if not (by := _entrant_keys(merged, across)):
        return None
    try:
        compared = comparison(merged, to_average(merged, merged.results, by), by, across)
        return compared if min(compared.block_ranks.shape) > 1 else None
    except UserError:  # Such as rows with no score. Nobody asked, so nobody is refused.
        return None


def _entrant_keys(merged: Merged, across: list[str]) -> list[str]:
    """`method`; failing that, what was given several values on one data set, seeds aside."""
    if merged.has("leaderboard") and merged.table("leaderboard")["method"].nunique() > 1:
        return ["method"]
    rows = merged.sound
    blocks = [rows[key] for key in across]
    keys = [
        "max_steps" if key == "steps" else key
        for key in merged.swept
        if merged.job_values(rows, key).groupby(blocks, dropna=False).nunique(dropna=False).max()
        > 1
    ]
    keys += [key for job in merged.jobs if job.chosen is None for key in varying(job.rows)]
    return [key for key in dict.fromkeys(keys) if key in rows and key not in SEEDS]
