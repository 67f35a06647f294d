"""Figures along whatever was swept: the loss, its parts, and the weights."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regexp.results.merged import JobResults, Merged
from regexp.studies.conclusions import suited_to
from regexp.studies.shared.conclusions import STRENGTH_COLUMNS, bias_column, bias_name, strength
from regexp.views.report.canvas import (
    BLUE,
    COLOURS,
    GREEN,
    MARKERS,
    ORANGE,
    RED,
    Plot,
    legend_beside_,
    log_if_wide,
    panels,
    room_for,
    shortened,
)
from regexp.views.report.sweep import Sweep, mark_choices_, sweep_of
from regexp.views.worth import by_importance
from regexp.wording import key_of

NAMED_INPUTS, DRAWN_INPUTS = 7, 200
# Each curve's column, that of its standard error, and its name.
Curve = tuple[str, str | None, str]
LOSSES: Sequence[Curve] = (
    ("cv_loss", "cv_se", "cross-validation"),
    ("holdout_loss", "holdout_se", "holdout"),
    ("train_loss", None, "training"),
)


def _panel_for_each(sweep: Sweep, curves: Sequence[Curve]) -> Figure:
    figure, row = panels(len(curves), width=0.9, right=room_for(list(sweep.series)))
    for axes, (column, se, name) in zip(row, curves, strict=True):
        sweep.each_series_(axes, column, se)
        sweep.label_(axes)
        axes.set_title(name)
    legend_beside_(row[-1])
    return figure


def _losses(sweep: Sweep) -> Figure:
    rows = sweep.rows
    curves = [(column, se, name) for column, se, name in LOSSES if rows[column].count()][:2]
    if len(sweep.series) > 1:
        return _panel_for_each(sweep, curves)
    figure, (axes,) = panels(1, width=1.4, right=1.45)
    for at, (column, se, name) in enumerate(curves):
        sweep.line_(axes, rows, column, se, color=COLOURS[at], marker=MARKERS[at], label=name)
    mark_choices_(axes, rows)
    sweep.label_(axes)
    if rows["cv_loss"].count():
        log_if_wide(axes, "y", rows[[column for column, _, _ in curves]].to_numpy())
    legend_beside_(axes)
    return figure


def decomposition(sweep: Sweep) -> Figure:
    rows = sweep.rows.dropna(subset="variance")
    bias = bias_column(rows)
    parts = [(bias, "bias2_se", bias_name(bias)), ("variance", "variance_se", "variance")]
    if len(sweep.series) > 1:
        return _panel_for_each(sweep, parts)
    figure, (axes,) = panels(1, width=1.4, right=1.45)
    line_ = partial(sweep.line_, axes, rows)
    line_("expected_loss", None, color="black", marker=".", label="expected loss")
    for (column, se, name), colour, marker in zip(parts, (RED, BLUE), "s^", strict=True):
        line_(column, se, color=colour, marker=marker, label=name)
    if bias == "bias2":
        line_("noise", None, color=GREEN, marker="_", label="noise")
    line_("train_loss", None, color=ORANGE, marker="x", ms=3, lw=1, label="training loss")
    mark_choices_(axes, rows)
    sweep.label_(axes)
    # The constant predictor's bias would flatten everything else.
    ordered = rows.sort_values(sweep.key, key=strength) if sweep.key in STRENGTH_COLUMNS else rows
    loss = ordered["expected_loss"]
    axes.set_ylim(0, 1.1 * min(loss.max(), max(3 * loss.min(), 1.2 * loss.iloc[0])))
    legend_beside_(axes)
    return figure


def weight_paths_(axes: Axes, sweep: Sweep, inputs: pd.DataFrame, named: Sequence[str]) -> None:
    """A line for each input along a single series, in grey unless it is `named`."""
    rows, signed = sweep.rows, inputs["weight"].notna().all()
    paths = inputs.pivot_table("weight" if signed else "weight_norm", "id", "input").loc[rows["id"]]
    others = paths.drop(columns=list(named)).iloc[:, :DRAWN_INPUTS]
    if others.size:
        axes.plot(rows["x"], others, color="#bbbbbb", linewidth=0.6)
    for name in named:
        # A leading underscore would hide a line from the legend.
        axes.plot(rows["x"], paths[name], label=f" {shortened(name)}")
    sweep.label_(axes, "weight (standardized)" if signed else "norm of the input's weights")
    mark_choices_(axes, rows)


def _named_inputs(job: JobResults) -> list[str]:
    """All of a few; or for each of the most important columns, the input of largest weight."""
    row = job.sound.iloc[0] if job.chosen is None else job.chosen
    inputs, importance = job.merged.about("inputs", row), by_importance(job.merged, row)
    if len(inputs) <= NAMED_INPUTS:
        return list(inputs["input"])
    if importance.empty:
        return []
    largest = inputs.sort_values("weight_norm").groupby("column")["input"].last()
    return list(largest.reindex(importance["column"]).dropna().head(NAMED_INPUTS))


def _weights(sweep: Sweep, inputs: pd.DataFrame, named: Sequence[str]) -> Figure:
    kept = inputs.groupby("id")["kept"].sum().loc[sweep.rows["id"]]
    right = room_for([*named, "one standard error"])
    if kept.nunique() > 1:
        figure, (counts, axes) = panels(2, width=0.9, right=right)
        counts.plot(sweep.rows["x"], kept, color=ORANGE, marker="o")
        counts.locator_params(axis="y", integer=True)
        sweep.label_(counts, "inputs kept")
        mark_choices_(counts, sweep.rows)
    else:
        figure, (axes,) = panels(1, width=1.4, right=right)
    weight_paths_(axes, sweep, inputs, named)
    legend_beside_(axes)
    return figure


def plots(merged: Merged) -> Iterator[Plot]:
    rows = suited_to("path", merged.sound)
    if (sweep := sweep_of(rows)) is None:
        return
    reading = "Lower is better, and bars are one standard error."
    if rows["cv_loss"].count():
        reading += " Only the cross-validation curve takes part in the choice."
    if sweep.n_left_out:
        reading += f" {sweep.n_left_out} more series are not drawn."
    yield Plot("loss", f"Loss against {key_of(sweep.key)}", reading, partial(_losses, sweep))
    if sweep.rows["variance"].count():
        reading = (
            "Variance is how much the fit changes from one training set to another, and bias² is "
            "the error that stays in their average."
        )
        yield Plot("bias_variance", "Bias and variance", reading, partial(decomposition, sweep))
    if len(sweep.series) > 1 or sweep.key != "alpha" or len(merged.runs) > 1:
        return
    if merged.has("inputs") and set(rows["id"]) <= set((inputs := merged.table("inputs"))["id"]):
        reading = (
            "Each line is one input. The size of a weight does not rank its input: where there "
            "are many, those named are from the columns of most importance."
        )
        draw = partial(_weights, sweep, inputs, _named_inputs(merged.jobs[0]))
        yield Plot("weights", "Weights along the path", reading, draw)
