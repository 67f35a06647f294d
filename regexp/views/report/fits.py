"""Figures of single fits: how they learned, and their shape over one or two inputs."""

import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regexp.results.manifest import DataRecord
from regexp.results.merged import Merged, independent, varying
from regexp.results.tables import SETTING
from regexp.studies.conclusions import suited_to
from regexp.views.report.canvas import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    MARKERS,
    ORANGE,
    SKY,
    Plot,
    legend_beside_,
    log_if_wide,
    panels,
)
from regexp.wording import LOSS_NAMES, plain, setting

HISTORY = {
    "train_loss": ("training", BLUE, "-"),
    "holdout_loss": ("holdout", ORANGE, "--"),
    "stopping_loss": ("stopping set", GREEN, ":"),
}
TITLE_LETTERS = 42
BAND = ("lower", "upper")
STYLES: dict[str, dict[str, Any]] = {
    "replicate": {"color": SKY, "linewidth": 0.7, "linestyle": "-"},
    "draw": {"color": SKY, "linewidth": 0.7, "linestyle": "-"},
    "truth": {"color": "black", "linewidth": 1.4, "linestyle": "--"},
    "model": {"color": "#003f66", "linewidth": 1.8, "linestyle": "-"},
}


def _few(rows: pd.DataFrame) -> pd.DataFrame:
    """The first, the chosen or middle, and the last."""
    if len(rows) <= 3:
        return rows
    chosen = np.flatnonzero(rows["is_chosen"].eq(True))
    middle = chosen[0] if len(chosen) == 1 else len(rows) // 2
    return rows.iloc[sorted({0, int(middle), len(rows) - 1})]


def _title(row: pd.Series, rows: pd.DataFrame) -> str:
    """What tells a panel from the others, on two lines at most."""
    keys = varying(rows)
    if rows["method"].nunique() > 1:  # Then the rest of the setting follows from the method.
        keys = [key for key in keys if key not in SETTING or key in ("dataset", "seed")]
    words = setting(row, independent(rows, keys))
    if row["is_min"] is True and row["is_chosen"] is True and "method" not in keys:
        words += " (chosen)"
    return textwrap.fill(words, TITLE_LETTERS, max_lines=2, placeholder=" …")


def learning(merged: Merged, rows: pd.DataFrame) -> Figure:
    figure, row_of_axes = panels(len(rows), width=1.4 if len(rows) == 1 else 0.8, right=1.2)
    for axes, (_, row) in zip(row_of_axes, rows.iterrows(), strict=True):
        history = merged.about("history", row)
        for column, (name, colour, dashes) in HISTORY.items():
            if history[column].count():
                axes.plot(history["step"], history[column], dashes, color=colour, label=name)
        if pd.notna(row["restored_step"]) and row["stopping"] != "fixed":
            axes.axvline(row["restored_step"], color=GREY, linewidth=1, label="restored step")
        _scale_losses_(axes, history)
        axes.set(xlabel="step", ylabel=LOSS_NAMES[row["loss"]], title=_title(row, rows))
        axes.set_xlim(0, rows["steps"].max())
    lines = {line.get_label(): line for axes in row_of_axes for line in axes.get_lines()}
    legend_beside_(row_of_axes[-1], list(lines.values()))
    return figure


def _scale_losses_(axes: Axes, history: pd.DataFrame) -> None:
    """To suit the holdout's curve, whose upturn a training loss near 0 would flatten."""
    watched = history["holdout_loss" if history["holdout_loss"].count() else "train_loss"]
    floor = watched.min() / 5
    if watched.max() > 25 * floor > 0:
        log_if_wide(axes, "y", np.array([floor, watched.max()]))
        axes.set_ylim(max(floor, history["train_loss"].min() / 1.2), 1.2 * watched.max())
    else:
        axes.set_ylim(0, None)


def _lines(curves: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Each curve with the name of its style, the model last so that it lies on top."""
    groups = curves[~curves["curve"].isin(BAND)].groupby("curve", sort=False)
    return [(str(name).partition(" ")[0], curve) for name, curve in reversed(list(groups))]


def _over_one_input_(
    axes: Axes, curves: pd.DataFrame, points: pd.DataFrame, data: DataRecord
) -> None:
    lower, upper = (curves[curves["curve"] == end] for end in BAND)
    if len(lower):
        band: dict[str, Any] = {"color": SKY, "alpha": 0.25, "lw": 0, "label": "95% interval"}
        axes.fill_between(lower["x1"], lower["value"], upper["value"], **band)
    for name, curve in _lines(curves):
        axes.plot(curve["x1"], curve["value"], **STYLES[name])
    axes.plot(points["x1"], points["value"], "o", color=GREY, ms=2.5)
    low, high = points["value"].min(), points["value"].max()
    label = (
        f"probability of {data['classes'][1]}" if data["task"] == "binary" else data["targets"][0]
    )
    axes.set(ylabel=plain(label), ylim=(low - 0.3 * (high - low), high + 0.3 * (high - low)))


def _over_two_inputs_(
    axes: Axes, curves: pd.DataFrame, points: pd.DataFrame, data: DataRecord
) -> None:
    levels = [0.5] if data["classes"] else [points["value"].median()]
    for name, curve in _lines(curves):
        side = round(len(curve) ** 0.5)
        x1, x2, value = (
            curve[column].to_numpy().reshape(side, side) for column in ("x1", "x2", "value")
        )
        regions = (
            [value == label for label in np.unique(value)]
            if data["task"] == "multiclass"
            else [value]
        )
        line = STYLES[name]
        style: dict[str, Any] = {f"{key}s": [each] for key, each in line.items()}
        for region in (region for region in regions if region.min() < levels[0] < region.max()):
            axes.contour(x1, x2, region.astype(float), levels, **style)
    sides = points["value"] if data["classes"] else points["value"] > levels[0]
    for side, name in enumerate(data["classes"] or ("below the median", "above")):
        own, at = points[sides == side], (side + 1) % len(COLOURS)
        style = {"color": COLOURS[at], "ms": 2.5, "zorder": 1, "label": " " + plain(name)[:20]}
        axes.plot(own["x1"], own["x2"], MARKERS[at], **style)
    axes.set(ylabel=plain(data["first_inputs"][1]))


def _shapes(merged: Merged, rows: pd.DataFrame) -> Figure:
    figure, row_of_axes = panels(len(rows), width=1.3 if len(rows) == 1 else 0.75, right=1.2)
    for axes, (_, row) in zip(row_of_axes, rows.iterrows(), strict=True):
        data, curves = merged.record(row)["data"], merged.about("curves", row)
        draw_ = _over_one_input_ if len(data["first_inputs"]) == 1 else _over_two_inputs_
        draw_(axes, curves, merged.about("points", row, "job"), data)
        axes.set(xlabel=plain(data["first_inputs"][0]), title=_title(row, rows))
    kinds = {name for _, row in rows.iterrows() for name, _ in _lines(merged.about("curves", row))}
    shown = [name for name in STYLES if name in kinds]
    lines = [Line2D([], [], label=name, **STYLES[name]) for name in shown]
    handles = lines + row_of_axes[0].get_legend_handles_labels()[0][: len(COLOURS)]
    legend_beside_(axes, handles)
    return figure


def _having(merged: Merged, name: str, rows: pd.DataFrame) -> pd.DataFrame:
    if not merged.has(name):
        return rows.iloc[:0]
    keys = [*merged.job_keys[:-1], "id"]
    return rows.merge(merged.table(name)[keys].drop_duplicates(), on=keys)


def _reading(data: DataRecord, curves: pd.DataFrame) -> str:
    lines = "decision boundaries" if data["classes"] else "contours at the median target"
    lines = "fits" if len(data["first_inputs"]) == 1 else lines
    kinds = {name for name, _ in _lines(curves)}
    if "draw" in kinds:
        return (
            f"Thin lines are the {lines} of draws from the posterior: they part where rows are few."
        )
    if "replicate" in kinds:
        return (
            f"Thin lines are the {lines} from other training sets: their spread is variance, and "
            "their common miss is bias."
        )
    return f"The {lines}, over the training rows."


def plots(merged: Merged) -> Iterator[Plot]:
    rows = merged.sound
    if not (drawn := _few(_having(merged, "curves", rows))).empty:
        data = merged.record(drawn.iloc[0])["data"]
        reading = _reading(data, merged.about("curves", drawn.iloc[0]))
        yield Plot("fits", "The fits themselves", reading, partial(_shapes, merged, drawn))
    if not (logged := _few(_having(merged, "history", suited_to("history", rows)))).empty:
        reading = (
            "A holdout loss that turns upward while the training loss keeps falling is overfitting."
        )
        yield Plot("learning", "Learning curves", reading, partial(learning, merged, logged))
