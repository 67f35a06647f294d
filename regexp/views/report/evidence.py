"""Figures of what a chosen model is worth, on the holdout."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.studies.shared.conclusions import bias_name
from regexp.views.report.canvas import (
    BLUE,
    GREY,
    RED,
    SKY,
    Plot,
    labelled_panels,
    legend_beside_,
    log_if_wide,
    panels,
    shortened,
)
from regexp.views.sentences import best_row
from regexp.views.worth import by_importance
from regexp.wording import LOSS_NAMES, number

DRAWN_COLUMNS, DRAWN_CLASSES, DRAWN_ROWS = 15, 12, 400


def _learning_curve(curve: pd.DataFrame, row: pd.Series) -> Figure:
    figure, (axes,) = panels(1, width=1.4, right=1.2)
    curve = curve.sort_values("n_rows")
    measured = curve[curve["measured"]]
    beyond = pd.concat([measured.tail(1), curve[~curve["measured"]]])
    parts = {
        "expected_loss": ("expected loss", "black"),
        "bias2_plus_noise": (bias_name("bias2_plus_noise"), RED),
        "variance": ("variance", BLUE),
    }
    for column, (name, colour) in parts.items():
        errors = curve[f"{column}_se"]
        axes.vlines(curve["n_rows"], curve[column] - errors, curve[column] + errors, colour, lw=0.7)
        axes.plot(beyond["n_rows"], beyond[column], "o--", color=colour, mfc="white")
        axes.plot(measured["n_rows"], measured[column], "o-", color=colour, label=name)
    axes.axvline(row["n_train"], color=GREY, linestyle=":", linewidth=1, label="your rows")
    log_if_wide(axes, "x", curve["n_rows"], ratio=4)
    axes.set(xlabel="training rows", ylabel=LOSS_NAMES[row["loss"]], ylim=(0, None))
    legend_beside_(axes)
    return figure


def _importance(table: pd.DataFrame, row: pd.Series) -> Figure:
    table = table.head(DRAWN_COLUMNS)
    figure, (axes,) = labelled_panels(1, list(table["column"]), width=1.3)
    places, percent = np.arange(len(table)), 100 / row["holdout_loss"]
    rises, errors = percent * table["importance"], percent * table["importance_se"]
    axes.hlines(places, 0, rises, color=SKY, linewidth=8)
    axes.hlines(places, rises - errors, rises + errors, color="black", linewidth=0.8)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_xlabel(f"rise in {LOSS_NAMES[row['loss']]} when shuffled, in percent")
    return figure


def _against_observed(predictions: pd.DataFrame, target: str, suffix: str) -> Figure:
    figure, (axes,) = panels(1, width=0.9, height=1.2, right=1.2)
    rows = predictions.iloc[:: 1 + (len(predictions) - 1) // DRAWN_ROWS]
    rows = rows.sort_values(f"prediction{suffix}")
    predicted, observed = rows[f"prediction{suffix}"], rows[f"observed{suffix}"]
    if f"lower{suffix}" in rows and rows[f"lower{suffix}"].count():
        ends = rows[f"lower{suffix}"], rows[f"upper{suffix}"]
        axes.fill_between(predicted, *ends, color=SKY, alpha=0.3, lw=0, label="95% interval")
    axes.plot(predicted, observed, "o", color=BLUE, ms=2.5, alpha=0.7, mew=0, label="holdout row")
    span = [predicted.min(), predicted.max()]
    axes.plot(span, span, color=GREY, linewidth=1, label="no error")
    axes.set(xlabel=f"predicted {shortened(target)}", ylabel=f"observed {shortened(target)}")
    legend_beside_(axes)
    return figure


def reliability(calibration: pd.DataFrame) -> pd.DataFrame:
    """The `predicted` and `observed` share in each bin, with the classes pooled."""
    shares, n = calibration[["predicted", "observed"]], calibration["n"]
    totals = shares.mul(n, axis="index").assign(n=n).groupby(calibration["bin"]).sum()
    bins = totals[["predicted", "observed"]].div(totals["n"], axis="index").assign(n=totals["n"])
    return bins.dropna().sort_values("predicted")


def reliability_axes_(axes: Axes, classes: Sequence[str]) -> None:
    of = f'"{shortened(classes[1], 20)}"' if len(classes) == 2 else "a class"
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, zorder=1)
    axes.set(xlabel=f"predicted probability of {of}", ylabel="observed share")
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))


def _calibration(calibration: pd.DataFrame, classes: Sequence[str]) -> Figure:
    figure, (axes,) = panels(1, width=0.9, height=1.2)
    bins = reliability(calibration)
    # The spread that a calibrated model would show, which unlike the observed one is never 0.
    errors = np.sqrt(bins["predicted"] * (1 - bins["predicted"]) / bins["n"])
    axes.errorbar(bins["predicted"], bins["observed"], errors, color=BLUE, marker="o", lw=1)
    reliability_axes_(axes, classes)
    return figure


def _confusion(confusion: pd.DataFrame) -> Figure:
    counts, shares = (
        confusion.pivot_table(value, "observed", "predicted", sort=False)
        for value in ("n", "share")
    )
    totals = counts.sum(axis="columns").sort_values(ascending=False, kind="stable")
    labels = [label for label in counts.index if label in totals.index[:DRAWN_CLASSES]]
    counts, shares = counts.reindex(labels, columns=labels), shares.reindex(labels, columns=labels)
    names = [shortened(number(label), 18) for label in labels]
    rows = [
        f"{name} (no rows)" if pd.isna(recall) else f"{name} ({recall:.0%})"
        for name, recall in zip(names, shares.to_numpy().diagonal().tolist(), strict=True)
    ]
    figure, (axes,) = labelled_panels(1, rows, width=max(0.8, len(labels) / 7), title_room=0.3)
    edges = np.arange(len(labels) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares.fillna(0), cmap="Blues", vmin=0, vmax=1.6)
    cells = counts.to_numpy()
    for down, across in np.argwhere(cells > 0).tolist():
        axes.text(across, down, f"{cells[down, across]:,.0f}", ha="center", va="center")
    letters = int(40 / min(len(labels), 6))
    axes.set_xticks(range(len(labels)), [shortened(name, letters) for name in names])
    axes.set(xlabel="predicted", ylabel="observed (recall)")
    return figure


def plots(merged: Merged) -> Iterator[Plot]:
    if (row := best_row(merged)) is None:
        return
    data = merged.record(row)["data"]
    if len(curve := merged.about("learning_curve", row)):
        reading = (
            "More rows lower the variance above all. Open points are extrapolated, and bars are "
            "one standard error."
        )
        draw = partial(_learning_curve, curve, row)
        yield Plot("learning_curve", "Loss against rows", reading, draw)
    if len(importance := by_importance(merged, row)) > 1 and row["holdout_loss"] > 0:
        reading = (
            "How much this model relies on each column, with one standard error. Columns that "
            "can stand in for each other share their importance."
        )
        draw = partial(_importance, importance, row)
        yield Plot("importance", "The columns that matter", reading, draw)
    if not data["classes"] and len(predictions := merged.about("predictions", row)):
        target, *others = data["targets"]
        reading = "A bend away from the line is bias, and a fan shows where the errors are larger."
        draw = partial(_against_observed, predictions, target, f"_{target}" if others else "")
        yield Plot("predictions", "Predicted against observed", reading, draw)
    if len(calibration := merged.about("calibration", row)):
        reading = (
            "Probabilities can be trusted where they lie on the diagonal, and a flatter curve is "
            "overconfident. Bars are one standard error."
        )
        draw = partial(_calibration, calibration, data["classes"])
        yield Plot("calibration", "Calibration", reading, draw)
    if len(confusion := merged.about("confusion", row)):
        reading = "Holdout rows, shaded by their share of the observed class."
        if len(data["classes"]) > DRAWN_CLASSES:
            reading += f" These are the {DRAWN_CLASSES} largest classes."
        yield Plot("confusion", "Confusion matrix", reading, partial(_confusion, confusion))
