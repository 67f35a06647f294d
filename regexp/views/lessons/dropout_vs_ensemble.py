"""An ensemble removes the variance that is due to the seed. Does dropout?"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.studies.shared.conclusions import bias_column, bias_name
from regexp.views.lessons import Lesson
from regexp.views.report.canvas import BLUE, RED, SKY, Plot, labelled_panels, legend_beside_
from regexp.wording import amount, change, loss_name

METHODS = ["none", "dropout", "ensemble"]
# Dropout's share of what the ensemble removes, from which it earns each answer.
ANSWERS = {0.8: "Dropout acts like an ensemble", 0.2: "Dropout acts in part like an ensemble"}


def _split(rows: pd.DataFrame) -> Figure:
    labels = [row["strength"] if method != "none" else method for method, row in rows.iterrows()]
    figure, (axes,) = labelled_panels(1, labels, width=1.4, right=1.7)
    bias, start = bias_column(rows), np.zeros(len(rows))
    parts = {
        bias: (bias_name(bias), RED),
        "variance_data": ("variance due to the data", BLUE),
        "variance_seed": ("variance due to the seed", SKY),
    }
    for column, (name, colour) in parts.items():
        sizes = rows[column].clip(lower=0).to_numpy()
        axes.barh(np.arange(len(rows)), sizes, 0.6, left=start, color=colour, label=name)
        start = start + sizes
    axes.set_xlabel(loss_name(rows))
    legend_beside_(axes)
    return figure


def lesson(merged: Merged) -> Lesson | None:
    if len(merged.jobs) != 1 or not merged.has("leaderboard"):
        return None
    rows = merged.table("leaderboard").set_index("method").reindex(METHODS)
    seed, data = rows["variance_seed"], rows["variance_data"]
    if not (seed > 0).all():
        return None
    removed = seed["none"] - seed
    earned = (
        words
        for share, words in ANSWERS.items()
        if removed["dropout"] >= share * removed["ensemble"] > 0
    )
    text = (
        f"{next(earned, 'Here dropout does not act like an ensemble')}: the variance due to the "
        f"seed, {amount(seed['none'], 2)} with neither, {change(seed['none'], seed['dropout'])} "
        f"under dropout and {change(seed['none'], seed['ensemble'])} in the ensemble. That due to "
        f"the data goes from {amount(data['none'], 2)} to {amount(data['dropout'], 2)} and "
        f"{amount(data['ensemble'], 2)}."
    )
    reading = "Averaging networks that saw the same rows can remove only the part due to the seed."
    return Lesson(text, Plot("variance", "The variance, split", reading, partial(_split, rows)))
