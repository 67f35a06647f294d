"""L1 sets weights to zero, where L2 only shrinks them."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from regexp.results.merged import JobResults, Merged
from regexp.views.lessons import CLEARLY, Lesson
from regexp.views.report.canvas import Plot, legend_beside_, panels
from regexp.views.report.paths import NAMED_INPUTS, weight_paths_
from regexp.views.report.sweep import Sweep, sweep_of
from regexp.wording import amount


def _real_inputs(job: JobResults, inputs: pd.DataFrame) -> list[str]:
    """Those that the truth uses, where it is known."""
    dataset = job.record["config"]["dataset"]
    known = dataset["name"] == "sparse_linear"
    return list(inputs["input"].head(dataset["n_active"])) if known else []


def _paths(jobs: Sequence[JobResults], sweeps: Sequence[Sweep], real: Sequence[str]) -> Figure:
    figure, row = panels(len(jobs), width=0.9, right=1.4)
    for axes, job, sweep in zip(row, jobs, sweeps, strict=True):
        weight_paths_(axes, sweep, job.table("inputs"), real[:NAMED_INPUTS])
        axes.set_title(job.label)
        if axes is not row[0]:
            axes.set_ylim(row[0].get_ylim())
    legend_beside_(row[-1])
    return figure


def lesson(merged: Merged) -> Lesson | None:
    chosen = {job.chosen["penalty"]: job.chosen for job in merged.jobs if job.chosen is not None}
    sweeps = [sweep for job in merged.jobs if (sweep := sweep_of(job.sound))]
    paths = [(sweep.key, len(sweep.series)) for sweep in sweeps]
    if set(chosen) != {"l1", "l2"} or paths != [("alpha", 1), ("alpha", 1)]:
        return None
    lasso, ridge = (merged.about("inputs", chosen[name]) for name in ("l1", "l2"))
    if lasso.empty:
        return None
    real, kept = _real_inputs(merged.jobs[0], lasso), lasso.loc[lasso["kept"], "input"]
    among = f", with {kept.isin(real).sum()} of the {len(real)} real ones" if real else ""
    sparse, dense = chosen["l1"]["holdout_loss"], chosen["l2"]["holdout_loss"]
    moral = "Sparsity pays" if CLEARLY * sparse < dense else "Here sparsity does not pay"
    text = (
        f"At the strengths that the folds choose, L1 keeps {len(kept)} of {len(lasso)} "
        f"inputs{among}, and L2 keeps {ridge['kept'].sum()}. {moral}: the holdout loss is "
        f"{amount(sparse)} under L1, and {amount(dense)} under L2."
    )
    reading = "Each line is one input's weight. L1 takes them to zero in turn; L2 shrinks them all."
    if real:
        reading += " The real inputs are in colour."
    draw = partial(_paths, merged.jobs, sweeps, real)
    return Lesson(text, Plot("coefficients", "Coefficient paths", reading, draw))
