"""The folds and the posterior each give a λ, and the two answer different questions."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.views.lessons import CLEARLY, Lesson
from regexp.views.report.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Plot,
    legend_beside_,
    log_if_wide,
    panels,
)
from regexp.views.report.sweep import Sweep
from regexp.wording import amount

# Strengths within this factor of each other agree, as closely as folds can tell.
NEAR = 2


def _figure(path: pd.DataFrame, tuned: pd.Series, mean: pd.Series, draws: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, width=1.4, right=1.9)
    # The constant predictor's loss would flatten everything else.
    path = path[path["cv_loss"] < 4 * path["cv_loss"].min()]
    sweep = Sweep("lambda", {"": path.assign(x=path["lambda"])}, [], 0)
    line_ = partial(sweep.line_, axes, sweep.rows, marker="o")
    line_("cv_loss", "cv_se", color=BLUE, label="one network, on the folds")
    line_("holdout_loss", None, color=ORANGE, label="one network, on the holdout")
    axes.axvline(tuned["lambda"], color=GREY, linestyle="--", lw=1, label="the folds' λ")
    if len(draws):
        low, high = draws["lambda"].quantile([0.025, 0.975])
        axes.axvspan(low, high, color=GREEN, alpha=0.15, lw=0, label="95% of the posterior's λ")
    point = mean["lambda"], mean["holdout_loss"]
    axes.plot(*point, "*", color=GREEN, ms=12, label="the posterior, on the holdout")
    sweep.label_(axes)
    log_if_wide(axes, "y", path[["cv_loss", "holdout_loss"]].to_numpy(), ratio=3)
    legend_beside_(axes)
    return figure


def _explanation(path: pd.DataFrame, tuned: pd.Series, mean: pd.Series) -> str:
    ratio = tuned["lambda"] / mean["lambda"]
    at_that_strength = partial(np.interp, np.log(mean["lambda"]), np.log(path["lambda"]))
    alone, averaged = at_that_strength(path["holdout_loss"]), mean["holdout_loss"]
    losses = (
        f"At the posterior's lambda one network has a holdout loss of {amount(alone)} and the "
        f"posterior one of {amount(averaged)}; the folds' network has "
        f"{amount(tuned['holdout_loss'])}."
    )
    if 1 / NEAR < ratio < NEAR:
        return f"they agree. {losses}"
    apart = f"{amount(max(ratio, 1 / ratio), 2)} times apart."
    if ratio > 1 and alone > CLEARLY * averaged:
        return (
            f"{apart} The folds tune one network, whose variance only the penalty holds down. The "
            f"posterior averages many, and so needs less of it. {losses}"
        )
    if at_that_strength(path["cv_loss"]) <= tuned["cv_loss"] + tuned["cv_se"]:
        return f"{apart} The folds cannot tell the two apart: their curve is flat there. {losses}"
    return (
        f"{apart} The folds seek the lowest loss of one network, and the posterior the prior "
        f"under which the data are likeliest; here these differ. {losses}"
    )


def lesson(merged: Merged) -> Lesson | None:
    jobs = {job.command: job for job in merged.jobs}
    if len(merged.jobs) != 2 or set(jobs) != {"cv", "bayes"}:
        return None
    tuned, mean = jobs["cv"].chosen, jobs["bayes"].chosen
    if tuned is None or mean is None or not (tuned["lambda"] > 0 and mean["lambda"] > 0):
        return None
    path = jobs["cv"].sound.query("alpha > 0").sort_values("lambda")
    text = (
        f"The folds choose lambda={amount(tuned['lambda'])}, and the posterior implies "
        f"{amount(mean['lambda'])}: {_explanation(path, tuned, mean)}"
    )
    reading = (
        "The curves are single networks at each λ. The star's depth below the holdout's curve is "
        "what averaging over the posterior gains."
    )
    draw = partial(_figure, path, tuned, mean, merged.about("draws", mean))
    return Lesson(text, Plot("loss", "One λ, found two ways", reading, draw))
