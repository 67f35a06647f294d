"""Label smoothing tempers a network's confidence, and too much of it overshoots."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.views.lessons import CLEARLY, Lesson
from regexp.views.report.canvas import COLOURS, GREY, MARKERS, Plot, legend_beside_, panels
from regexp.views.report.evidence import reliability, reliability_axes_
from regexp.views.report.sweep import Sweep, sweep_of
from regexp.wording import amount, number


def _miss(bins: pd.DataFrame) -> float:
    """The mean distance between a predicted probability and the share observed."""
    return float(np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["n"]))


def _confidence(bins: pd.DataFrame) -> str:
    """Overconfident probabilities lie further from a half than the shares observed."""
    outward = np.sign(bins["predicted"] - 0.5) * (bins["predicted"] - bins["observed"])
    return "overconfident" if np.average(outward, weights=bins["n"]) > 0 else "underconfident"


def _figure(
    sweep: Sweep, bins: list[pd.DataFrame], drawn: list[int], classes: Sequence[str]
) -> Figure:
    figure, (left, right) = panels(2, width=0.85, height=1.1, right=1.6)
    rows = sweep.rows.assign(miss=list(map(_miss, bins)))
    sweep.line_(left, rows, "miss", None, color=GREY, marker=".")
    for colour, marker, at in zip(COLOURS, MARKERS, drawn, strict=False):
        row, own = rows.iloc[at], bins[at]
        left.plot(row["x"], row["miss"], marker, color=colour, ms=6)
        label = f"label_smoothing={number(row['label_smoothing'])}"
        right.plot(own["predicted"], own["observed"], color=colour, marker=marker, label=label)
    left.set(xlabel=sweep.key, ylabel="mean miss of a probability", ylim=(0, None))
    reliability_axes_(right, classes)
    legend_beside_(right)
    return figure


def lesson(merged: Merged) -> Lesson | None:
    sweep = sweep_of(merged.sound)
    if sweep is None or sweep.key != "label_smoothing" or len(sweep.series) > 1:
        return None
    path, classes = sweep.rows, merged.jobs[0].record["data"]["classes"]
    tables = [merged.about("calibration", row) for _, row in path.iterrows()]
    if any(table.empty for table in tables):
        return None
    bins = list(map(reliability, tables))
    misses, shares = list(map(_miss, bins)), list(map(number, path["label_smoothing"]))
    best, last = int(np.argmin(misses)), len(path) - 1
    words = [
        f"At label_smoothing={shares[0]} the network is {_confidence(bins[0])}: its probabilities "
        f"miss the observed shares by {amount(misses[0], 2)} on average."
    ]
    if misses[0] > CLEARLY * misses[best]:
        errors = path["holdout_error"]
        words.append(
            f"Smoothing by {shares[best]} cuts that to {amount(misses[best], 2)}, while the error "
            f"rate goes from {errors.iloc[0]:.1%} to {errors.iloc[best]:.1%}."
        )
    else:
        words.append("Here smoothing does not improve on that.")
    if misses[last] > CLEARLY * misses[best]:
        words.append(
            f"At {shares[last]} it is {_confidence(bins[last])}, and misses by "
            f"{amount(misses[last], 2)}."
        )
    reading = "On the right, a curve flatter than the diagonal is overconfident; a steeper, timid."
    draw = partial(_figure, sweep, bins, sorted({0, best, last}), classes)
    return Lesson(" ".join(words), Plot("calibration", "Smoothing and calibration", reading, draw))
