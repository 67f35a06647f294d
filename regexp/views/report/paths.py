"""Figures along whatever was swept: the loss, its parts, and the weights."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.studies.conclusions import suited_to
from regexp.studies.shared.conclusions import bias_column
from regexp.views.report.canvas import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    MARKERS,
    ORANGE,
    RED,
    Plot,
    log_if_wide,
    panels,
)
from regexp.views.report.sweep import Sweep, sweep_of
from regexp.wording import plain

NAMED_INPUTS, DRAWN_INPUTS = 7, 200


def _line_(
    axes: Axes, sweep: Sweep, rows: pd.DataFrame, column: str, se: str | None, **style: object
) -> None:
    errors = rows[se].astype(float).fillna(0) if se else None
    style = {"linestyle": "none"} | style if sweep.categories else style
    axes.errorbar(rows["x"], rows[column], errors, elinewidth=0.7, **style)  # type: ignore[arg-type]


def _mark_choices_(axes: Axes, rows: pd.DataFrame) -> None:
    for mark, name, dashes in (("is_min", "minimum", "--"), ("is_1se", "one standard error", ":")):
        picked = rows.loc[rows[mark].eq(True), "x"]
        if len(picked) == 1:
            axes.axvline(picked.iloc[0], color=GREY, linestyle=dashes, linewidth=1, label=name)


def _each_series_(axes: Axes, sweep: Sweep, column: str, se: str | None) -> None:
    for at, (label, rows) in enumerate(sweep.series.items()):
        _line_(axes, sweep, rows, column, se, color=COLOURS[at], marker=MARKERS[at], label=label)
        axes.plot(
            *rows.loc[rows["is_min"].eq(True), ["x", column]].T.to_numpy(),
            "o",
            ms=10,
            mfc="none",
            color=COLOURS[at],
        )
    log_if_wide(axes, "y", sweep.rows[column])


def _losses(sweep: Sweep) -> Figure:
    rows = sweep.rows
    curves = [
        ("cv_loss", "cv_se", "cross-validation"),
        ("holdout_loss", "holdout_se", "holdout"),
        ("train_loss", None, "training"),
    ]
    curves = [curve for curve in curves if rows[curve[0]].count()][:2]
    if len(sweep.series) > 1:
        figure, row = panels(len(curves))
        for axes, (column, se, name) in zip(row, curves, strict=True):
            _each_series_(axes, sweep, column, se)
            sweep.label_(axes)
            axes.set_title(name)
        row[0].legend()
        return figure
    figure, (axes,) = panels(1, width=1.6)
    for at, (column, se, name) in enumerate(curves):
        _line_(axes, sweep, rows, column, se, color=COLOURS[at], marker=MARKERS[at], label=name)
    _mark_choices_(axes, rows)
    sweep.label_(axes)
    if rows["cv_loss"].count():
        log_if_wide(axes, "y", rows[[curve[0] for curve in curves]].to_numpy())
    axes.legend()
    return figure


def _decomposition(sweep: Sweep) -> Figure:
    rows = sweep.rows
    bias = bias_column(rows)
    parts = [
        (bias, "bias2_se", "bias²" if bias == "bias2" else "bias² + noise"),
        ("variance", "variance_se", "variance"),
    ]
    if len(sweep.series) > 1:
        figure, row = panels(2)
        for axes, (column, se, name) in zip(row, parts, strict=True):
            _each_series_(axes, sweep, column, se)
            sweep.label_(axes, name)
        row[0].legend()
        return figure
    figure, (axes,) = panels(1, width=1.6)
    _line_(
        axes, sweep, rows, "expected_loss", None, color="black", marker=".", label="expected loss"
    )
    for (column, se, name), colour, marker in zip(parts, (RED, BLUE), "s^", strict=True):
        _line_(axes, sweep, rows, column, se, color=colour, marker=marker, label=name)
    if bias == "bias2":
        _line_(axes, sweep, rows, "noise", None, color=GREEN, marker="_", label="noise")
    _mark_choices_(axes, rows)
    sweep.label_(axes)
    # The constant predictor's bias would flatten everything else.
    loss = rows["expected_loss"]
    axes.set_ylim(0, 1.1 * min(loss.max(), max(3 * loss.min(), 1.2 * loss.iloc[0])))
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 0.97))
    return figure


def _weights(sweep: Sweep, inputs: pd.DataFrame) -> Figure:
    rows, signed = sweep.rows, inputs["weight"].notna().all()
    paths = inputs.pivot_table(
        index="id", columns="input", values="weight" if signed else "weight_norm"
    ).loc[rows["id"]]
    reference = (
        paths[rows["is_chosen"].eq(True).to_numpy()]
        if rows["is_chosen"].eq(True).sum() == 1
        else paths
    )
    order = reference.abs().mean().sort_values(ascending=False).index
    kept = inputs.groupby("id")["kept"].sum().loc[rows["id"]]
    figure, row = panels(*((2, 1) if kept.nunique() > 1 else (1, 1.6)))
    if len(order) > NAMED_INPUTS:
        row[0].plot(
            rows["x"], paths[order[NAMED_INPUTS:DRAWN_INPUTS]], color="#bbbbbb", linewidth=0.6
        )
    lines = row[0].plot(rows["x"], paths[order[:NAMED_INPUTS]])
    row[0].legend(lines, [" " + plain(name)[:28] for name in order[:NAMED_INPUTS]])
    sweep.label_(row[0], "weight (standardized)" if signed else "norm of the input's weights")
    for axes in row[1:]:
        axes.plot(rows["x"], np.asarray(kept), color=ORANGE, marker="o")
        sweep.label_(axes, "inputs kept")
    for axes in row:
        _mark_choices_(axes, rows)
    return figure


def plots(merged: Merged) -> Iterator[Plot]:
    rows = merged.sound
    rows = suited_to("path", rows)
    if rows.empty or (sweep := sweep_of(rows)) is None:
        return
    reading = "Lower is better, and bars are one standard error"
    reading += (
        "; only the cross-validation curve takes part in the choice."
        if rows["cv_loss"].count()
        else "."
    )
    yield Plot("loss", f"Loss against {sweep.key}", reading, partial(_losses, sweep))
    if sweep.rows["variance"].count():
        reading = (
            "Variance is how much the fit changes from one training set to another, and bias² is "
            "the error that stays in their average."
        )
        yield Plot("bias_variance", "Bias and variance", reading, partial(_decomposition, sweep))
    if (
        len(sweep.series) == 1
        and sweep.key == "alpha"
        and merged.has("inputs")
        and len(merged.runs) == 1
    ):
        inputs = merged.table("inputs")
        if set(rows["id"]) <= set(inputs["id"]):
            reading = (
                "Each line is one input, and those that hold out longest against the penalty "
                "matter most."
            )
            yield Plot(
                "weights", "Weights along the path", reading, partial(_weights, sweep, inputs)
            )
