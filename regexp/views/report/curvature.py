"""The figure of `spectrum`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regexp.results.merged import Merged, varying
from regexp.statistics.curvature import shrinkage
from regexp.views.report.canvas import COLOURS, MARKERS, Plot, log_if_wide, panels
from regexp.wording import setting

DRAWN_SETTINGS, DRAWN_DIRECTIONS = 4, 600


def _shrinkage_(axes: Axes, table: pd.DataFrame, alpha: float, at: int) -> None:
    # A ratio is noisy along a direction that had little weight, so such points are drawn small.
    area = 1 + 40 * table["weight"].abs() / table["weight"].abs().max()
    h, colour = table["eigenvalue"], COLOURS[at]
    # The curve goes on past alpha, so that it shows where the eigenvalues lie on it.
    grid = np.geomspace(min(alpha, h.min()) / 3, max(alpha, h.max()) * 3, 100)
    axes.plot(grid, shrinkage(grid, alpha), color=colour, label=None if at else "predicted")
    dots = axes.scatter(h, table["measured"], area, colour, marker=MARKERS[at], alpha=0.6, lw=0)
    dots.set_label(None if at else "measured, sized by the weight")


def _spectrum(merged: Merged, rows: pd.DataFrame) -> Figure:
    penalized = bool(rows["alpha"].any())
    figure, (left, *right) = panels(2) if penalized else panels(1, width=1.6)
    values = []
    for at, (_, row) in enumerate(rows.head(DRAWN_SETTINGS).iterrows()):
        table = merged.about("spectrum", row).query("eigenvalue > 0")
        table = table.iloc[:: 1 + len(table) // DRAWN_DIRECTIONS]
        label, colour = setting(row, varying(rows) or ["alpha"]), COLOURS[at]
        left.plot(table["direction"], table["eigenvalue"], MARKERS[at], c=colour, ms=2, label=label)
        values += [*table["eigenvalue"], row["alpha"]]
        if row["alpha"]:
            left.axhline(row["alpha"], color=colour, linestyle="--", linewidth=1)
            _shrinkage_(right[0], table, row["alpha"], at)
    positive = np.array([value for value in values if value > 0])
    log_if_wide(left, "y", positive)
    left.locator_params(axis="x", integer=True)
    left.set(xlabel="eigen-direction", ylabel="eigenvalue h")
    left.legend(loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=2)
    for axes in right:
        log_if_wide(axes, "x", np.array([positive.min() / 3, positive.max() * 3]))
        axes.set(xlabel="eigenvalue h", ylabel="weight after, over before", ylim=(-0.3, 1.3))
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=2)
    return figure


def plots(merged: Merged) -> Iterator[Plot]:
    rows = merged.sound
    if not merged.has("spectrum"):
        return
    measured = rows[[not merged.about("spectrum", row).empty for _, row in rows.iterrows()]]
    if len(measured):
        reading = "Lower eigenvalues mean a flatter minimum"
        if measured["alpha"].any():
            reading = (
                "L2 keeps the directions whose eigenvalue is well above alpha (dashed) and "
                "removes those below, by the factor h/(h + alpha)"
            )
        yield Plot("spectrum", "Curvature", f"{reading}.", partial(_spectrum, merged, measured))
