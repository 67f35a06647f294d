"""The shipped studies' lessons: one module for each, named as its experiment.

A lesson is computed from the results, and says so where the textbook's effect does not appear.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from regexp.results.merged import Merged

if TYPE_CHECKING:
    from regexp.views.report.canvas import Plot

NAMES = (
    *("bias_variance", "cv_vs_bayes", "double_descent", "dropout_vs_ensemble", "early_stopping"),
    *("flat_minima", "l1_vs_l2", "label_smoothing"),
)
# One loss is clearly above another from this ratio on.
CLEARLY = 1.05


@dataclass(frozen=True)
class Lesson:
    text: str
    plot: Plot


def of(merged: Merged) -> Lesson | None:
    """None also where overrides, or jobs yet to finish, leave a study without the rows it needs."""
    names = {job.record["config"].get("experiment") for job in merged.jobs}
    if len(names) != 1 or (name := names.pop()) not in NAMES:
        return None
    if merged.n_data_sets > 1 or merged.sound["holdout_loss"].isna().any():
        return None
    # Only now is matplotlib imported.
    return import_module(f"{__name__}.{name}").lesson(merged)
