"""Figures of single fits: how they learned, and their shape over one or two inputs."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regexp.results.merged import Merged, varying
from regexp.studies.conclusions import suited_to
from regexp.views.report.canvas import COLOURS, GREY, MARKERS, SKY, Plot, log_if_wide, panels
from regexp.wording import LOSS_NAMES, plain, setting

STYLES: dict[str, dict[str, Any]] = {
    "replicate": {"color": SKY, "linewidth": 0.7, "linestyle": "-"},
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
    if rows["method"].nunique() > 1:
        return setting(row, ["method"])
    words = setting(row, varying(rows))[:52]
    return f"{words} (chosen)" if row["is_min"] is True and row["is_chosen"] is True else words


def _learning(merged: Merged, rows: pd.DataFrame) -> Figure:
    figure, row_of_axes = panels(len(rows), width=1.6 if len(rows) == 1 else 0.8)
    curves = {"train_loss": "training", "holdout_loss": "holdout", "stopping_loss": "stopping set"}
    for axes, (_, row) in zip(row_of_axes, rows.iterrows(), strict=True):
        history = merged.about("history", row)
        for at, (column, name) in enumerate(curves.items()):
            if history[column].count():
                axes.plot(
                    history["step"],
                    history[column],
                    color=COLOURS[at],
                    linestyle=("-", "--", ":")[at],
                    label=name,
                )
        values = history[list(curves)].to_numpy()
        log_if_wide(axes, "y", values[values > 0])
        axes.set(xlabel="step", ylabel=LOSS_NAMES[row["loss"]], title=_title(row, rows))
    row_of_axes[0].legend()
    return figure


def _over_one_input_(
    axes: Axes, curves: pd.DataFrame, points: pd.DataFrame, data: dict[str, Any]
) -> None:
    for name, curve in reversed(list(curves.groupby("curve", sort=False))):
        axes.plot(curve["x1"], curve["value"], **STYLES[str(name).partition(" ")[0]])
    axes.plot(points["x1"], points["value"], "o", color=GREY, ms=2.5)
    low, high = points["value"].min(), points["value"].max()
    label = (
        f"probability of {data['classes'][1]}" if data["task"] == "binary" else data["targets"][0]
    )
    axes.set(ylabel=plain(label), ylim=(low - 0.3 * (high - low), high + 0.3 * (high - low)))


def _over_two_inputs_(
    axes: Axes, curves: pd.DataFrame, points: pd.DataFrame, data: dict[str, Any]
) -> None:
    levels = [0.5] if data["classes"] else [points["value"].median()]
    for name, curve in reversed(list(curves.groupby("curve", sort=False))):
        side = round(len(curve) ** 0.5)
        x1, x2, value = (
            curve[column].to_numpy().reshape(side, side) for column in ("x1", "x2", "value")
        )
        regions = (
            [value == label for label in np.unique(value)]
            if data["task"] == "multiclass"
            else [value]
        )
        line = STYLES[str(name).partition(" ")[0]]
        style: dict[str, Any] = {f"{key}s": [each] for key, each in line.items()}
        for region in (region for region in regions if region.min() < levels[0] < region.max()):
            axes.contour(x1, x2, region.astype(float), levels, **style)
    sides = points["value"] if data["classes"] else (points["value"] > levels[0]).astype(int)
    for label, own in points.groupby(sides):
        at = (int(str(label)) + 1) % len(COLOURS)
        name = (data["classes"] or ("below the median", "above"))[int(str(label))]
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
    shown = [name for name in STYLES if curves["curve"].str.startswith(name).any()]
    lines = [Line2D([], [], label=name, **STYLES[name]) for name in shown]
    handles = lines + axes.get_legend_handles_labels()[0][: len(COLOURS)]
    axes.legend(handles=handles, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def _having(merged: Merged, name: str, rows: pd.DataFrame) -> pd.DataFrame:
    if not merged.has(name):
        return rows.iloc[:0]
    keys = [*merged.job_keys[:-1], "id"]
    return rows.merge(merged.table(name)[keys].drop_duplicates(), on=keys)


def plots(merged: Merged) -> Iterator[Plot]:
    rows = merged.sound
    if not (drawn := _few(_having(merged, "curves", rows))).empty:
        data = merged.record(drawn.iloc[0])["data"]
        lines = (
            "fits"
            if len(data["first_inputs"]) == 1
            else "decision boundaries"
            if data["classes"]
            else "contours at the median target"
        )
        reading = (
            f"Thin lines are the {lines} from other training sets: their spread is variance, and "
            "their common miss is bias."
        )
        yield Plot("fits", "The fits themselves", reading, partial(_shapes, merged, drawn))
    if not (logged := _few(_having(merged, "history", suited_to("history", rows)))).empty:
        reading = (
            "A holdout loss that turns upward while the training loss keeps falling is overfitting."
        )
        yield Plot("learning", "Learning curves", reading, partial(_learning, merged, logged))
