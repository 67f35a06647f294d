"""The loss falls, peaks where a network can just fit its rows, and falls again."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.views.lessons import CLEARLY, Lesson
from regexp.views.report.canvas import COLOURS, GREY, Plot, legend_beside_, panels, room_for
from regexp.views.report.sweep import Sweep, sweep_of
from regexp.wording import amount, number

# A network fits its rows once the training loss is below this share of the narrowest one's.
FITTED = 0.01


def _interpolating(path: pd.DataFrame) -> float | None:
    fitted = path[path["train_loss"] < FITTED * path["train_loss"].iloc[0]]
    return None if fitted.empty else fitted["x"].iloc[0]


def _curves(sweep: Sweep, score: str, threshold: float | None) -> Figure:
    labels = [f"{label} {name}" for label in sweep.series for name in ("", "training")]
    figure, (axes,) = panels(1, width=1.4, right=room_for([*labels, "first to fit its rows"]))
    for colour, (label, path) in zip(COLOURS, sweep.series.items(), strict=False):
        sweep.line_(axes, path, score, None, color=colour, marker="o", label=label or "new rows")
        training = f"{label} training".strip()
        sweep.line_(axes, path, "train_loss", None, color=colour, ls="--", lw=1, label=training)
    if threshold:
        axes.axvline(threshold, color=GREY, ls=":", lw=1, label="first to fit its rows")
    sweep.label_(axes)
    axes.set_ylim(0, None)
    legend_beside_(axes)
    return figure


def _shape(path: pd.DataFrame, score: str) -> str:
    losses, widths = path[score].to_numpy(), path["x"].to_numpy()
    peak = int(np.argmax(losses / np.minimum.accumulate(losses)))
    dip = int(np.argmin(losses[: peak + 1]))
    first, low, high, last = (
        f"{amount(losses[at])} at width {widths[at]:.0f}" for at in (0, dip, peak, -1)
    )
    if losses[peak] < CLEARLY * losses[dip]:
        return f"there is no peak, and so no double descent: the loss goes from {first} to {last}"
    if losses[peak] < CLEARLY * losses[-1]:
        return f"the loss rises from {low} to {high}, and no second descent follows"
    if losses[0] < CLEARLY * losses[dip]:
        return f"there is no first descent: the loss peaks at {high}, and falls to {last}"
    return f"the loss descends twice: from {first} to {low}, up to {high}, and down to {last}"


def lesson(merged: Merged) -> Lesson | None:
    sweep = sweep_of(merged.sound)
    if sweep is None or sweep.key != "model.hidden" or sweep.categories:
        return None
    score = "expected_loss" if sweep.rows["expected_loss"].notna().all() else "holdout_loss"
    weakest, *others = sorted(sweep.series.values(), key=lambda path: path["alpha"].max())
    words = [f"At alpha={number(weakest['alpha'].max())}, {_shape(weakest, score)}."]
    if threshold := _interpolating(weakest):
        words.append(f"From width {threshold:.0f} on, the network fits its training rows.")
    for path in others[-1:]:
        past = path.iloc[int(path[score].argmin()) :]
        if past[score].max() < CLEARLY * past[score].iloc[-1]:
            alpha, last = number(path["alpha"].max()), amount(past[score].iloc[-1])
            words.append(f"At alpha={alpha} there is no such peak, and the loss ends at {last}.")
        else:
            words.append(f"At alpha={number(path['alpha'].max())}, {_shape(path, score)}.")
    reading = (
        "Solid lines are the loss on new rows. A network that can only just fit its rows has "
        "the most variance, and a wider one finds a smoother fit."
    )
    draw = partial(_curves, sweep, score, threshold)
    return Lesson(" ".join(words), Plot("loss", "Loss against width", reading, draw))
